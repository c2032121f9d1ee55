"""Smaller models, against the originals."""

import numpy as np
import pytest
from gensim.test.utils import datapath

import wordvane
from tests.helpers import clustered
from wordvane.vectors.matrix import Matrix


@pytest.mark.parametrize(("precision", "ratio", "cosine"), [("float16", 1.8, 0.99999), ("int8", 2.8, 0.9999)])
def test_compression_reports_its_real_loss(english, tmp_path, precision, ratio, cosine):
    report = wordvane.compress(english.path, tmp_path / "m", precision=precision)
    small = wordvane.load(tmp_path / "m")
    assert report.bytes_after == sum(file.stat().st_size for file in small.path.glob("data-*/*"))
    assert report.bytes_before > ratio * report.bytes_after
    assert min(report.word_cosine, report.unseen_cosine) > cosine and report.neighbor_overlap > 0.97
    for word in "france", "goverment":
        assert small.similarity(small.vector(word), english.vector(word)) > cosine
    scores = [model.evaluate(datapath("questions-words.txt")).accuracy for model in (english, small)]
    assert scores[0] == pytest.approx(scores[1], abs=0.01)


def test_pruned_models_still_build_unseen_words(english, tmp_path):
    report = wordvane.compress(english.path, tmp_path / "m", max_words=3000, max_ngrams=20_000)
    small = wordvane.load(tmp_path / "m")
    assert small.words() == english.words()[:3000] and report.ngrams == 20_000 and 0.7 < report.unseen_cosine < 1
    assert small.similarity(small.vector("goverment"), english.vector("goverment")) > 0.9
    assert small.lookup("hippopotamus").ngram_coverage < english.lookup("hippopotamus").ngram_coverage


def test_an_exact_model_stays_exact(tmp_path, monkeypatch):
    monkeypatch.setattr("wordvane.search.calibration.EXACT_VALUES", 1000)
    model = wordvane.from_arrays(range(2000), clustered(2000, 16), tmp_path / "m", recall=1)
    wordvane.compress(model.path, tmp_path / "small")
    assert wordvane.load(tmp_path / "small").neighbors("7").exact


def test_products_read_every_finite_float16_exactly():
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    values = values[np.isfinite(values), None]
    products = Matrix(values, np.ones(len(values), np.float32)).products(np.float32([[1], [-0.5]]), slice(None))
    np.testing.assert_array_equal(products, [values[:, 0], values[:, 0].astype(np.float32) / -2])
