"""Mutual neighbours, against the whole matrix of cosines."""

import random

import numpy as np
import pytest

import wordvane
from tests.helpers import TINY, clustered, topic_lines, topic_words
from wordvane import InputError, find_synonyms
from wordvane.arrays import unit


def pairs_of(synonyms):
    return {(word, synonym): score for word, found in synonyms.items() for synonym, score in found}


def mutual_pairs(words, vectors, k, min_score):
    cosines = unit(vectors) @ unit(vectors).T
    np.fill_diagonal(cosines, -2)
    near = (cosines >= np.sort(cosines)[:, -k, None]) & (cosines >= min_score)
    return {(words[a], words[b]): cosines[a, b] for a, b in np.argwhere(near & near.T)}


@pytest.fixture(scope="module")
def items(tmp_path_factory):
    return wordvane.from_arrays(range(1500), clustered(1500, 16), tmp_path_factory.mktemp("items") / "m")


@pytest.mark.parametrize(("k", "most_frequent", "min_score"), [(1, 1500, -1), (5, 1200, 0.8), (30, 40, 0.1)])
def test_they_are_the_mutual_neighbours_above_the_threshold(items, k, most_frequent, min_score):
    found = find_synonyms(items, k=k, most_frequent=most_frequent, min_score=min_score)
    expected = mutual_pairs(items.words()[:most_frequent], items.vectors()[:most_frequent], k, min_score)
    assert expected and pairs_of(found) == pytest.approx(expected, abs=1e-5)
    assert all(own == sorted(own, key=lambda synonym: -synonym.score) for own in found.values())


def test_a_list_may_hold_rare_repeated_and_unknown_words(items):
    asked = [*range(1400, 1450), 3, "3", "new"]
    found = find_synonyms(items, asked, most_frequent=300, min_score=0)
    words = [str(row) for row in (*range(300), *range(1400, 1450))]
    expected = {pair for pair in mutual_pairs(words, items[words], 5, 0) if pair[0] in map(str, asked)}
    assert pairs_of(found).keys() == expected and found.unknown == ["new"]


@pytest.mark.parametrize("shared_direction", [0, 3])
def test_the_threshold_suits_the_model(tmp_path, shared_direction):
    """Unrelated words have a cosine near 0 in one model, and near 0.9 in the other."""
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(600, 100))
    vectors[1:100:2] = vectors[:100:2] + 0.5 * generator.normal(size=(50, 100))
    model = wordvane.from_arrays(range(600), vectors + shared_direction, tmp_path / "m")
    found, planted = pairs_of(find_synonyms(model)), {(str(row), str(row ^ 1)) for row in range(100)}
    assert planted <= found.keys() and len(found) < 150 < 750 < len(pairs_of(find_synonyms(model, min_score=0)))


def test_real_words(english):
    found, others = pairs_of(find_synonyms(english)), pairs_of(find_synonyms(english, variants=False))
    assert ("soldiers", "sailors") in found.keys() & others.keys()
    assert ("tax", "taxes") in found.keys() - others.keys()
    assert not any(word in ("the", "it's") or (word.isdigit() and other.isdigit()) for word, other in found)
    assert min(english.word_info(word).count for word, _ in found) == 20


def test_a_phrase_is_written_as_a_query_has_it(tmp_path):
    topics = topic_words()
    lines = topic_lines(random.Random(0), 1000, [[*topics[0], "new york", "snake_case"], *topics[1:]])
    model = wordvane.train(lines, tmp_path / "m", phrases=True, algorithm="word2vec", **TINY)
    assert list(find_synonyms(model, ["New York", "snake_case"], 20, min_score=0)) == ["new york", "snake_case"]


def test_models_with_nothing_to_pair(tmp_path):
    assert find_synonyms(wordvane.from_arrays(["x"], [[1, 0]], tmp_path / "one")) == {}
    assert find_synonyms(wordvane.from_arrays(["x", "?"], [[0, 0], [1, 0]], tmp_path / "none"), ["x", "?"]) == {}


@pytest.mark.parametrize("bad", [{"k": 0}, {"most_frequent": 0}, {"min_score": 70}, {"min_score": np.nan}])
def test_bad_options_are_named(items, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        find_synonyms(items, **bad)
