"""A model in other processes, and in the libraries that copy it."""

import copy
import multiprocessing
import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from torch.utils.data import DataLoader

import wordvane
from tests.helpers import publish
from wordvane import ModelError


def nearest(model, word):
    return model.neighbors(word, 1)[0].word


def embed(words, model):
    return model[words]


class NearestRows:
    """A data set of each word's nearest word."""

    def __init__(self, model):
        self.model = model

    def __len__(self):
        return 8

    def __getitem__(self, row):
        return self.model.row(nearest(self.model, self.model.words()[row]))


def test_a_pickle_is_a_reference_that_survives_a_chdir_and_a_moved_link(english, plain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "live").symlink_to(english.path)
    model = wordvane.load("live")
    monkeypatch.chdir("/")
    (tmp_path / "live").unlink()
    (tmp_path / "live").symlink_to(plain.path)
    pickled = pickle.dumps(model)
    assert len(pickled) < 1000
    for twin in pickle.loads(pickled), copy.deepcopy(model), copy.copy(model):
        assert (twin.name, twin.neighbors("goverment")) == ("live", english.neighbors("goverment"))


def test_another_generation_is_never_given_silently(tmp_path):
    model = publish(tmp_path / "m", 1)
    pickled = pickle.dumps(model)
    publish(tmp_path / "m", 2)
    with pytest.raises(ModelError, match=f"in place of {model.manifest.generation}"):
        pickle.loads(pickled)
    with pytest.raises(ModelError, match="Load it again"):
        pickle.dumps(model)
    assert copy.deepcopy(model)["a"][0] == 1


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_takes_a_model_and_returns_its_errors(plain, method):
    words = plain.words()[:6]
    with multiprocessing.get_context(method).Pool(2) as pool:
        found = pool.starmap_async(nearest, [(plain, word) for word in words]).get(120)
        with pytest.raises(KeyError, match="Did you mean: paris"):
            pool.apply_async(nearest, (plain, "pariss")).get(120)
    assert found == [nearest(plain, word) for word in words]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_data_loaders_workers_can_search(english, method):
    data = NearestRows(english)
    expected = [data[row] for row in range(len(data))]
    loader = DataLoader(data, batch_size=4, num_workers=2, multiprocessing_context=method, timeout=120)
    assert np.concatenate(list(loader)).tolist() == expected


@pytest.mark.parametrize("jobs", [1, 2])
def test_cross_validation_clones_and_ships_a_model(english, jobs):
    countries = ["france", "spain", "germany", "russia", "mexico", "china", "japan", "italy", "cuba"]
    numbers = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    pipeline = make_pipeline(FunctionTransformer(embed, kw_args={"model": english}), LogisticRegression())
    scores = cross_val_score(pipeline, countries + numbers, [0] * 9 + [1] * 9, cv=3, n_jobs=jobs, error_score="raise")
    assert scores.mean() > 0.9
