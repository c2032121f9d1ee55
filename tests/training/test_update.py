"""Updating a model: what moves, what stays, and what it can start from."""

import random
import unicodedata

import numpy as np
import pytest

import wordvane
from benchmarks.scorecard.measures import precision
from benchmarks.scorecard.shop import Shop
from tests.helpers import TINY, command, topic_lines, topic_purity, topic_words, write_lines
from wordvane.arrays import unit

FIRST, NEWCOMERS = topic_words()[0], topic_words(1, seed=9)[0]
NEWS = topic_lines(random.Random(2), 300, [[*FIRST, "freshword"], NEWCOMERS])


@pytest.mark.parametrize("kind", ["word2vec", "fasttext", "glove", "bin", "text", "tiny arrays"])
def test_an_update_learns_new_words_and_keeps_the_old(topics, tmp_path, kind):
    algorithm = {"bin": "fasttext", "text": "glove", "tiny arrays": "word2vec"}.get(kind, kind)
    old = wordvane.train(topics, tmp_path / "old", **TINY | {"algorithm": algorithm, "epochs": 15, "buckets": 50_000})
    start, scale = old.path, 0.01 if kind == "tiny arrays" else 1
    if kind in ("bin", "text"):
        wordvane.export_vectors(old, start := tmp_path / "old.vectors", "fasttext" if kind == "bin" else "glove")
    elif kind == "tiny arrays":
        start = wordvane.from_arrays(old.words(), old.vectors() * scale, tmp_path / "arrays").path
    new = wordvane.train(NEWS, tmp_path / "new", update=start, quiet=True)

    assert set(new) == {*old, *NEWCOMERS, "freshword"}
    assert new.neighbors("freshword")[0].word in FIRST
    assert topic_purity(new, [NEWCOMERS]) > 0.9
    assert topic_purity(new, [[*FIRST, "freshword"], *topic_words()[1:]]) > 0.95
    absent = [word for word in old if word not in " ".join(NEWS)]
    np.testing.assert_allclose(new[absent], old[absent] * scale, atol=1e-5 * scale)
    assert 0.7 < (unit(new[FIRST]) * unit(old[FIRST])).sum(axis=1).min() < 0.9999
    assert 0.3 < np.linalg.norm(new[NEWCOMERS]) / np.linalg.norm(new[FIRST]) < 3
    assert wordvane.load(old.path, verify=True).manifest == old.manifest
    with pytest.raises(wordvane.InputError, match="cannot change dim"):
        wordvane.train(NEWS, tmp_path / "other", update=start, dim=5)


@pytest.mark.parametrize(("fade", "low", "high"), [(None, 0.9, 1), (0, 0, 0.6)])
def test_nightly_updates_follow_items_that_move_as_fast_as_evidence_fades(tmp_path, fade, low, high):
    shop, settings = Shop(600, 12), {"dim": 32, "threads": 1, "quiet": True, "overwrite": True}
    model = wordvane.train(shop.visits(6000), tmp_path / "m", **settings)
    moved = shop.move(12)
    for _ in range(7):
        model = wordvane.train(shop.visits(600), model.path, update=model.path, fade=fade, **settings)
    assert low <= precision(model, shop.categories, moved) <= high
    assert precision(model, shop.categories) > 0.95
    assert model.manifest.description.text.items and len(list(model.path.iterdir())) == 2


def test_an_update_follows_its_bases_rules(korean, tmp_path):
    corpus = write_lines(tmp_path / "new.txt", ["서울에서 영화를 covid-19"] * 9)
    assert command("train", corpus, "-o", tmp_path / "m", "--update", korean.path, "--dim", 12).returncode == 0
    updated = wordvane.load(tmp_path / "m")
    assert updated.manifest.description.text == korean.manifest.description.text
    assert set(updated) - set(korean) == {"영화를", "covid-19"}
    with pytest.raises(wordvane.InputError, match="cannot change tokenizer"):
        wordvane.train(corpus, tmp_path / "other", update=korean.path, tokenizer="korean")
    with pytest.raises(wordvane.ModelError, match="overwrite"):
        wordvane.train(corpus, tmp_path / "m", update=tmp_path / "m")


@pytest.mark.parametrize(("stored", "typed", "tokenizer"), [("NFD", "NFC", None), ("NFC", "NFD", "whitespace")])
def test_an_update_trains_its_bases_words_in_any_unicode_form(tmp_path, stored, typed, tokenizer):
    words = [unicodedata.normalize(stored, word) for word in ("사과", "café", "l’eau")]
    if tokenizer:
        old = wordvane.train([" ".join(words)] * 30, tmp_path / "old", tokenizer=tokenizer, **TINY)
    else:
        old = wordvane.from_arrays(words, np.eye(3), tmp_path / "old")
    news = [unicodedata.normalize(typed, "사과 café l'eau fresh")] * 30
    new = wordvane.train(news, tmp_path / "new", update=old.path, quiet=True)
    assert set(new) == {*words, "fresh"} and (new[words] != old[words]).any(axis=1).all()
