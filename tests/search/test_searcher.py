"""Filters, and searches that cannot be done."""

import numpy as np
import pytest

from wordvane import InputError, NoVectorError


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
