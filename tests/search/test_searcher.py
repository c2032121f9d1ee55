"""Filters, and searches that cannot be done."""

import numpy as np
import pytest

from tests.helpers import assert_same_neighbors
from wordvane import InputError, NoVectorError
from wordvane.arrays import unit
from wordvane.search import query
from wordvane.search.exact import scan


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_filters_always_apply(english, method):
    everything = english.analogy("he", "his", "she", len(english), method=method)
    assert len(everything) == len(english) - 3
    allowed, banned, floor = (english.words()[::7], [found.word for found in everything[:40]], everything[900].score)
    found = english.analogy(
        "he",
        "his",
        "she",
        500,
        method=method,
        within=allowed,
        exclude=banned,
        most_frequent=3000,
        min_score=floor + 1e-6,
    )
    wanted = set(allowed) & set(english.words()[:3000]) - set(banned)
    assert found and [word for word, _ in found] == [word for word, _ in everything[:900] if word in wanted]
    assert english.neighbors("he", within=[]) == []


def test_a_zero_row_is_never_scored_or_offered(plain):
    assert not plain.vector("zero").any()
    for options in {}, {"method": "3cosmul"}, {"within": plain.words()}:
        found = plain.neighbors("w1", 1000, **options)
        assert len(found) == len(plain) - 2 and "zero" not in dict(found) and np.isfinite([s for _, s in found]).all()
    with pytest.raises(NoVectorError, match="all zeros"):
        plain.similarity("zero", "w1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "at least one"),
        ({"positive": ["w1"], "negative": ["w1"]}, "cancel out"),
        ({"positive": [[1.0, 2.0]]}, "needs 12 numbers"),
        ({"positive": [[float("nan")] * 12]}, "finite"),
        ({"positive": ["w1"], "k": 0}, "k must be"),
        ({"negative": ["w1"], "method": "3cosmul"}, "positive term"),
    ],
)
def test_impossible_searches_are_named(plain, arguments, message):
    with pytest.raises(InputError, match=message):
        plain.search(**arguments)


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
@pytest.mark.parametrize("filtered", [["exclude"], ["within"], ["most_frequent", "exclude"]], ids="+".join)
def test_a_filtered_batch_is_one_shallow_scan(english, monkeypatch, method, filtered):
    vocabulary, depths = english.words(), []
    words, filters = vocabulary[100:140], {"exclude": vocabulary[::2], "within": vocabulary[::3], "most_frequent": 900}
    filters = {name: filters[name] for name in filtered}
    monkeypatch.setattr(query, "scan", lambda *given, **named: depths.append(given[2]) or scan(*given, **named))
    results = english.batch_neighbors(words, 5, method=method, **filters)
    assert depths == [6]

    allowed = set(filters.get("within", vocabulary[: filters.get("most_frequent")])) - set(filters.get("exclude", ()))
    for word, found in zip(words, results, strict=True):
        cosines = unit(english.vectors()) @ unit(english[word])
        scores = cosines if method == "3cosadd" else (cosines + 1) / 2 / (1 + 1e-6)
        ranked = [(vocabulary[row], scores[row]) for row in np.argsort(-scores)]
        assert_same_neighbors(found, [pair for pair in ranked if pair[0] in allowed and pair[0] != word][:5])


def test_searches_with_different_filters_keep_their_own(plain):
    searcher, filters = plain.searcher, [(["w2", "w3"], []), (["w4", "w5"], []), (["w4", "w5"], ["w4"])]
    options = [searcher.options(5, "3cosadd", False, within, exclude, None, None) for within, exclude in filters]
    results = searcher.run([searcher.query(["w1"], (), own) for own in options])
    assert [sorted(dict(found)) for found in results] == [["w2", "w3"], ["w4", "w5"], ["w5"]]


@pytest.mark.parametrize(("count", "weight"), [(400, 1), (1, 1000), (2, 300)])
def test_3cosmul_keeps_its_order_where_a_float32_product_would_vanish(english, count, weight):
    vocabulary = english.words()
    words = vocabulary[500 : 500 + count]
    factors = (1 + unit(english.vectors()).astype(np.float64) @ unit(english[[*words, "the"]]).T) / 2
    scores = (factors[:, :-1] ** weight).prod(axis=1) / (factors[:, -1] + 1e-6)
    best = [row for row in np.argsort(-scores) if vocabulary[row] not in [*words, "the"]][:10]
    found = english.search([(word, weight) for word in words], ["the"], method="3cosmul")
    assert [word for word, _ in found] == [vocabulary[row] for row in best]
    np.testing.assert_allclose([score for _, score in found], scores[best], rtol=1e-3)
