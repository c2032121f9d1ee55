"""Aligning, against SciPy's Procrustes and against rotations that are known."""

import random
import unicodedata

import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_vectors
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

import wordvane
from tests.helpers import TINY, topic_lines, topic_words
from wordvane import InputError, ModelError, align
from wordvane.arrays import unit

TEXTS = ["the goverment raised taxes", "peace with france and spain", "our soldiers are brave"]
REFITTED = 0.97  # the least cosine under a pooling that was fitted in another space, where it finds other axes


def cosines(a, b):
    return (unit(a) * unit(b)).sum(axis=1)


@pytest.fixture(scope="module")
def turned(english, tmp_path_factory):
    """A known rotation, the English model's commoner words under it, and the English model aligned to those."""
    folder, rotation = tmp_path_factory.mktemp("turned"), ortho_group.rvs(english.dim, random_state=0)
    target = wordvane.from_arrays(english.words()[:3000], english.vectors()[:3000] @ rotation, folder / "target")
    return rotation, target, align(english, target, folder / "aligned", pooling="weighted")


def test_words_unseen_words_and_texts_all_turn(english, turned):
    rotation, _, aligned = turned
    words = [*english.words(), "goverment", "hippopotamus"]
    np.testing.assert_allclose(aligned[words], english[words] @ rotation, atol=1e-4)
    np.testing.assert_allclose(aligned.text_vectors(TEXTS), english.text_vectors(TEXTS) @ rotation, atol=1e-4)
    assert list(dict(aligned.neighbors("france"))) == list(dict(english.neighbors("france")))
    assert aligned.manifest.description.source["aligned"] == {"to": "target", "shared_words": 3000, "agreement": 1}


def test_texts_with_numbers_match_those_of_the_target(english, turned, tmp_path):
    back, texts = align(turned[2], english, tmp_path / "back"), [*TEXTS, "in 1990", "flight 714"]
    np.testing.assert_allclose(back.text_vectors(texts), english.text_vectors(texts), atol=1e-4)
    # A model that was fitted in the other space hashes the same numbers to the same vectors.
    native = wordvane.import_vectors(turned[2].path, tmp_path / "mean", pooling="mean")
    native = wordvane.import_vectors(native.path, tmp_path / "native", pooling="weighted")
    assert cosines(turned[2].text_vectors(texts), native.text_vectors(texts)).min() > REFITTED


def test_it_pools_as_the_target_does(english, turned, tmp_path):
    target, texts = turned[1], TEXTS[1:]
    aligned = align(english, target, tmp_path / "mean")
    np.testing.assert_allclose(aligned.text_vectors(texts), target.text_vectors(texts), atol=1e-4)
    back = align(aligned, english, tmp_path / "weighted")
    assert cosines(back.text_vectors(texts), english.text_vectors(texts)).min() > REFITTED


@pytest.mark.parametrize("algorithm", ["word2vec", "glove", "fasttext"])
def test_a_retrained_model_matches_scipy_and_still_updates(topics, tmp_path, algorithm):
    a, b = (
        wordvane.train(topics, tmp_path / str(seed), algorithm=algorithm, seed=seed, deterministic=True, **TINY)
        for seed in (1, 2)
    )
    aligned, words = align(a.path, b.path, tmp_path / "aligned"), a.words()
    roots = np.array([[a.word_info(word).count ** 0.25] for word in words])
    rotation, _ = orthogonal_procrustes(roots * unit(a[words]), roots * unit(b[words]))
    np.testing.assert_allclose(aligned[words], a[words] @ rotation, atol=2e-3)
    assert cosines(aligned[words], b[words]).mean() > 0.9 > cosines(a[words], b[words]).mean()

    # Training commutes with a rotation, but for the new word's random start and GloVe's AdaGrad.
    more = topic_lines(random.Random(1), 500, [[*topic_words()[0], "newcomer"], *topic_words()[1:]])
    first, second = (
        wordvane.train(more, tmp_path / f"{base.name}-updated", update=base.path, deterministic=True, quiet=True)
        for base in (a, aligned)
    )
    assert cosines(first[words] @ rotation, second[words]).min() > 0.99
    assert second.neighbors("newcomer", 1)[0].word in topic_words()[0]


def test_it_exports_and_compresses(topics, tmp_path):
    a, b = (wordvane.train(topics, tmp_path / str(seed), seed=seed, buckets=5000, **TINY) for seed in (1, 2))
    aligned, words = align(a, b, tmp_path / "aligned").with_unseen("ngrams"), [*a.words(), a.words()[0] + "s"]
    wordvane.export_vectors(aligned, tmp_path / "aligned.bin", "fasttext")
    np.testing.assert_allclose(load_facebook_vectors(tmp_path / "aligned.bin")[words], aligned[words], atol=1e-4)
    for model in a, aligned:
        wordvane.compress(model.path, tmp_path / f"{model.name}-small")
    for small in wordvane.load(tmp_path / "aligned-small"), align(tmp_path / "1-small", b, tmp_path / "small-aligned"):
        assert small.manifest.precision == "int8"
        assert cosines(small.with_unseen("ngrams")[words], aligned[words]).min() > 0.999


def test_case_is_ignored_when_only_one_model_keeps_it(english, turned, tmp_path):
    cased = wordvane.from_arrays([word.title() for word in turned[1]], turned[1].vectors(), tmp_path / "cased")
    np.testing.assert_allclose(align(cased, english, tmp_path / "aligned")["France"], english["france"], atol=1e-4)


def test_words_are_shared_in_any_unicode_form(korean, tmp_path):
    nfd = wordvane.from_arrays([unicodedata.normalize("NFD", w) for w in korean], -korean.vectors(), tmp_path / "nfd")
    np.testing.assert_allclose(align(nfd, korean, tmp_path / "aligned")["서울"], korean["서울"], atol=1e-2)


def test_refusals_name_the_cause_and_leave_nothing(english, plain, tmp_path):
    few = wordvane.from_arrays(plain.words()[:5], plain.vectors()[:5], tmp_path / "few")
    for model, cause in (english, r"100 dimensions and .* has 12"), (few, r"share 5 words.* at least 12"):
        with pytest.raises(InputError, match=cause):
            align(model, plain, tmp_path / "out")
        assert not (tmp_path / "out").exists()
    with pytest.raises(ModelError, match="overwrite"):
        align(plain, plain, few.path)
