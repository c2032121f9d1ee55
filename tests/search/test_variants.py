"""Leaving a word's spelling variants out of a search."""

import numpy as np
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

import wordvane
from tests.helpers import assert_same_neighbors
from wordvane.app import create_router
from wordvane.budget import Budget, OverBudget
from wordvane.search.variants import are_variants

SAME = """color/colour color/colours city/cities cat/cats run/running walked/walking Paris/paris café/cafe e-mail/email
government/goverment recieve/receive king/kingdom examining/examination dc/dc's
학교/학교에서 서울/서울시 쓰레기/쓰래기"""
DIFFERENT = """king/queen king/ring cat/car iran/iraq austria/australia increase/decrease father/mother north/south
fiction/diction iphone14/iphone15 1990/1991 he/her 남자/여자 한국/한글 중학교/고등학교 北京/南京"""


@pytest.mark.parametrize(("pairs", "expected"), [(SAME, True), (DIFFERENT, False)], ids=["same", "different"])
def test_known_pairs(pairs, expected):
    assert [pair for pair in pairs.split() if are_variants(*pair.split("/")) != expected] == []


@given(st.text("aeyst1-'é한", max_size=9) | st.text(), st.text("aeyst1-'é한", max_size=9))
def test_it_is_reflexive_and_symmetric(a, b):
    assert are_variants(a, a) and are_variants(a, b) == are_variants(b, a)


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_a_search_is_the_full_list_without_them(english, method):
    for terms in ["govern"], ["nation"], ["tax", "law"]:
        everything = english.search(terms, k=200, method=method)
        kept = [found for found in everything if not any(are_variants(found.word, term) for term in terms)]
        assert kept[:10] != everything[:10]
        assert_same_neighbors(english.search(terms, method=method, variants=False), kept[:10])


def test_a_slip_loses_the_word_that_it_stands_for(english):
    assert not {"government", "governments"} & dict(english.neighbors("goverment", variants=False)).keys()


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Three hundred variants of a word are nearer to it than anything else."""
    words = ["stem", *(f"stem{'x' * (n // 26)}{chr(97 + n % 26)}" for n in range(300)), "branch", "root"]
    angles = np.linspace(0, 1.5, len(words))
    return wordvane.from_arrays(words, np.c_[np.cos(angles), np.sin(angles)], tmp_path_factory.mktemp("m") / "m")


def test_it_searches_deeper_until_it_has_enough_or_there_are_no_more(crowded):
    assert [list(dict(crowded.neighbors("stem", k, variants=False))) for k in (1, 5)] == [
        ["branch"],
        ["branch", "root"],
    ]
    assert wordvane.find_synonyms(crowded, ["stem"], 1, min_score=0, variants=False) == {}
    assert list(dict(wordvane.find_synonyms(crowded, ["stem"], 303, min_score=0, variants=False)["stem"])) == [
        "branch",
        "root",
    ]
    with pytest.raises(OverBudget, match="variants"):
        Budget(0.002).run(lambda: crowded.neighbors("stem", 1, variants=False))


def test_over_http(crowded):
    app = FastAPI()
    app.include_router(create_router([crowded.path]))
    with TestClient(app) as client:
        one = client.get("/v1/neighbors?word=stem&k=1&variants=false").json()
        many = client.post("/v1/batch-neighbors", json={"words": ["stem"], "k": 1, "variants": False}).json()
    assert one["neighbors"][0]["word"] == many["results"][0]["neighbors"][0]["word"] == "branch"


def test_ids_have_no_variants(tmp_path):
    model = wordvane.from_arrays(["SKU-1-red", "SKU-1-reds", "SKU-2"], [[1, 0], [1, 0.1], [0, 1]], tmp_path / "m")
    assert model.neighbors("SKU-1-red", 1, variants=False)[0].word == "SKU-1-reds"
