"""Unseen words in a model: under each rule, for each kind of model, and through what is done to a model."""

import pickle
import random
import unicodedata

import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath
from scipy.sparse import csr_matrix
from sklearn.linear_model import Ridge

import wordvane
from tests.helpers import ROOT, TINY, command, korean_lines
from wordvane import InputError, NoVectorError
from wordvane.arrays import offsets, unit
from wordvane.vectors import ngram_fit
from wordvane.vectors.sparse import SparseRows

SLIPS = {"goverment": "government", "becuase": "because", "recieve": "receive", "presidant": "president"}


@pytest.fixture(scope="module")
def bare(english, tmp_path_factory):
    """Words and vectors with nothing else, as Word2Vec or GloVe leaves them."""
    return wordvane.from_arrays(english.words(), english.vectors(), tmp_path_factory.mktemp("bare") / "m")


@pytest.fixture(scope="module")
def fitted(bare, tmp_path_factory):
    return wordvane.import_vectors(bare.path, tmp_path_factory.mktemp("fitted") / "m", unseen="spelling")


def assert_corrects(model):
    assert {slip: model.neighbors(slip, 1)[0].word for slip in SLIPS} == SLIPS


def test_fasttext_corrects_by_default(english):
    assert_corrects(english)
    entry = english.lookup("Goverment")
    assert not entry.known and entry.spellings[0].word == "government" and entry.spellings[0].probability > 0.9
    assert np.linalg.norm(entry.vector) == pytest.approx(np.linalg.norm(english["government"]), rel=0.1)


@pytest.mark.parametrize("word", ["hippopotamus", "government15", "20311"])
def test_a_word_with_no_spelling_is_its_ngram_sum(english, word):
    assert english.lookup(word).spellings == ()
    np.testing.assert_array_equal(english[word], english.with_unseen("ngrams")[word])


def test_the_ngram_rule_is_fasttexts(english, tmp_path):
    wordvane.export_vectors(english, tmp_path / "m.bin", "fasttext")
    plain = english.with_unseen("ngrams")
    assert plain.lookup("goverment").spellings == ()
    np.testing.assert_allclose(plain["goverment"], load_facebook_vectors(tmp_path / "m.bin")["goverment"], atol=1e-6)


def test_a_model_can_be_asked_for_less_but_not_more(english, bare):
    strict = pickle.loads(pickle.dumps(english.with_unseen("none")))
    with pytest.raises(NoVectorError) as caught:
        strict["goverment"]
    assert caught.value.spellings == list(english.lookup("goverment").spellings)
    assert strict.text_vector("the goverment").skipped == ["goverment"]
    with pytest.raises(InputError, match=r"wordvane import"):
        bare.with_unseen("ngrams")


def test_an_analogy_never_answers_with_what_a_slip_meant(english):
    assert english.analogy("he", "presidant", "she") != []
    assert "president" not in dict(english.analogy("he", "presidant", "she"))


def test_korean_is_compared_by_jamo_and_without_particles(tmp_path):
    model = wordvane.train(korean_lines(random.Random(0)), tmp_path / "m", **TINY)
    assert [model.neighbors(word, 1)[0].word for word in ("강아쥐", "호랭이", "고양히를")] == [
        "강아지",
        "호랑이",
        "고양이",
    ]
    assert model.text_vector("강아쥐가 서울에서").words == ["강아쥐가", "서울"]
    assert model.lookup("강아쥐가").meant == "강아지"


def test_other_models_only_suggest_by_default(bare):
    with pytest.raises(NoVectorError, match="Did you mean: government") as caught:
        bare["goverment"]
    assert caught.value.spellings[0].word == "government" and caught.value.spellings[0].probability > 0.9


def test_any_vectors_can_get_unseen_words(english, fitted):
    assert_corrects(fitted)
    np.testing.assert_array_equal(fitted.vectors(), english.vectors())


def test_fitted_ngrams_predict_words_that_were_held_out(english, tmp_path):
    words, vectors = np.array(english.words()), english.vectors()
    held = np.arange(len(words)) % 20 == 19
    model = wordvane.from_arrays(words[~held].tolist(), vectors[~held], tmp_path / "m", unseen="ngrams")
    built = model.text_vectors([[word] for word in words[held]])
    cosines = built @ unit(vectors[held]).T
    assert np.diag(cosines).mean() > cosines.mean() + 0.3


def test_the_regression_is_scikit_learns(monkeypatch):
    monkeypatch.setattr(ngram_fit, "STEPS", 60)
    generator = np.random.default_rng(0)
    starts = offsets(generator.integers(0, 7, 80))
    rows = SparseRows(starts, generator.integers(0, 30, starts[-1]), generator.random(starts[-1], np.float32))
    targets, matrix = generator.random((80, 5), np.float32), csr_matrix((rows.weights, rows.columns, starts), (80, 30))
    expected = Ridge(ngram_fit.RIDGE, fit_intercept=False).fit(matrix.toarray(), targets).coef_.T
    np.testing.assert_allclose(ngram_fit.ridge(rows, 30, targets), expected, atol=1e-4)


@pytest.mark.parametrize("algorithm", ["word2vec", "glove"])
def test_training_takes_the_rule_and_an_update_keeps_it(tmp_path, algorithm):
    first, second = (["the government of the people"] * 50), (["the parliament of the people"] * 50)
    base = wordvane.train(first, tmp_path / "a", algorithm=algorithm, unseen="spelling", **TINY)
    updated = wordvane.train(second, tmp_path / "b", update=base.path, **TINY)
    assert [updated.lookup(slip).spellings[0].word for slip in ("goverment", "parliment")] == [
        "government",
        "parliament",
    ]


def test_compressing_keeps_the_rule_for_the_words_that_are_left(fitted, tmp_path):
    wordvane.compress(fitted.path, tmp_path / "m", max_words=3000, max_ngrams=5000)
    assert_corrects(wordvane.load(tmp_path / "m"))


def test_an_imported_bin_stays_at_ngrams(tmp_path):
    model = wordvane.import_vectors(datapath("crime-and-punishment.bin"), tmp_path / "m")
    assert model.manifest.description.unseen == "ngrams"


def test_a_released_model_gets_the_new_rules_and_keeps_its_words(tmp_path):
    old = wordvane.load(ROOT / "tests" / "released" / "v1" / "fasttext")
    new = wordvane.import_vectors(old.path, tmp_path / "m", pooling="weighted")
    rules = [(model.manifest.description.unseen, model.manifest.description.pooling) for model in (old, new)]
    assert rules == [("ngrams", "mean"), ("spelling", "weighted")]
    np.testing.assert_array_equal(new.vectors(), old.vectors())


def test_ids_are_refused_before_training(tmp_path):
    visits = [f"SKU-{n % 50} SKU-{n % 49}" for n in range(2000)]
    with pytest.raises(InputError, match="ids"):
        wordvane.train(visits, tmp_path / "m", unseen="spelling", epochs=100_000)


def test_an_export_says_what_it_leaves_out(english, tmp_path):
    said = {
        kind: command("export", english.path, tmp_path / kind, "--format", kind).stderr
        for kind in ("glove", "fasttext")
    }
    assert all("spelling" in text and "pooling" in text for text in said.values())
    assert "n-grams" in said["glove"] and "n-grams" not in said["fasttext"]


def test_fitted_ngrams_do_not_depend_on_the_vocabularys_unicode_form(korean, tmp_path):
    def unseen_vector(form):
        words = [unicodedata.normalize(form, word) for word in korean]
        return wordvane.from_arrays(words, korean.vectors(), tmp_path / form, unseen="ngrams")["강아지들"]

    np.testing.assert_array_equal(unseen_vector("NFD"), unseen_vector("NFC"))


def test_importing_a_model_changes_only_what_is_asked(english, tmp_path, monkeypatch):
    monkeypatch.setattr("wordvane.search.calibration.EXACT_VALUES", 0)  # as if it were large
    folder = wordvane.import_vectors(english.path, tmp_path / "m", unseen="ngrams", recall=1).path
    for changes in {"pooling": "mean"}, {}:
        model = wordvane.import_vectors(folder, folder, overwrite=True, **changes)
        assert (model.unseen, model.manifest.description.pooling, model.index.info.exact) == ("ngrams", "mean", True)
    with pytest.raises(InputError, match="leave out words"):
        wordvane.import_vectors(folder, tmp_path / "other", words="words.txt")
