"""Corpora of ids, from training to every interface."""

import json

import numpy as np
import pandas
import pytest

import wordvane
from benchmarks.scorecard.measures import precision
from benchmarks.scorecard.shop import Shop
from tests.helpers import TINY, command, serving, write_lines

SHOP = Shop(600, 12)
VISITS = SHOP.visits(6000)


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    visits = pandas.Series([np.array([int(item[4:]) for item in visit.split()]) for visit in VISITS])
    return wordvane.train(visits, tmp_path_factory.mktemp("items") / "m", **TINY)


@pytest.mark.parametrize("spell", [" ".join, ",".join, ", ".join, str], ids=["spaces", "commas", "both", "lists"])
def test_ids_are_recognised_and_come_back_as_written(tmp_path, capsys, spell):
    corpus = write_lines(tmp_path / "visits.txt", (spell(visit.split()) for visit in VISITS))
    model = wordvane.train(corpus, tmp_path / "m", threads=1)
    assert "mostly ids" in capsys.readouterr().err and "mostly ids" in model.manifest.description.choices
    assert set(model) == set(SHOP.categories) and precision(model, SHOP.categories) >= 0.98
    with pytest.raises(wordvane.NoVectorError, match=r"build it from\.$"):
        model["SKU-00601"]


def test_the_flags_override_what_was_recognised(tmp_path):
    ids, names = (
        write_lines(tmp_path / "ids.txt", VISITS[:200]),
        write_lines(tmp_path / "names.txt", ["Red-Hat,Blue"] * 9),
    )
    for corpus, flag in (ids, "--no-items"), (names, "--items"):
        assert command("train", corpus, "-o", tmp_path / corpus.stem, flag, "--dim", 12).returncode == 0
    assert not wordvane.load(tmp_path / "ids").lookup("sku-00601").known
    assert set(wordvane.load(tmp_path / "names")) == {"Red-Hat", "Blue"}


def test_imported_ids_stay_whole_in_an_update(tmp_path):
    ids = list(SHOP.categories)
    base = wordvane.from_arrays(ids, np.random.default_rng(0).normal(size=(len(ids), 12)), tmp_path / "base")
    updated = wordvane.train(VISITS, tmp_path / "m", update=base.path, quiet=True)
    assert updated.words() == ids and precision(updated, SHOP.categories) > 0.9


def test_an_integer_is_an_id_in_every_query(numbered, english):
    assert 7 in numbered and 601 not in numbered
    np.testing.assert_array_equal(numbered[np.array([7, 8])], [numbered["7"], numbered[8]])
    assert numbered.neighbors(7, exclude=[8]) == numbered.neighbors("7", exclude=["8"])
    assert numbered.search([(7, 2.0), 8], [9]) == numbered.search([("7", 2.0), "8"], ["9"])
    assert numbered.similarity(7, 8) == numbered.similarity("7", "8")
    assert numbered.text_vector([7, 8]).words == ["7", "8"]
    with pytest.raises(TypeError, match="must be a string"):
        english[7]


def test_new_stock_in_a_filter_is_reported_and_the_rest_answers(numbered, tmp_path):
    found = numbered.neighbors(7, within=[8, 9, 999])
    assert (set(dict(found)), found.unknown) == ({"8", "9"}, ["999"])
    result = command("neighbors", numbered.path, 7, "--within", 8, "--within", 999)
    assert result.stdout.split()[0] == "8" and "999" in result.stderr
    with serving(tmp_path / "log", numbered.path) as client:
        single = client.get("/v1/neighbors?word=7&within=8&within=999").json()
        batch = client.post("/v1/batch-neighbors", content=json.dumps({"words": [7], "within": [8, 999]})).json()
    assert single.pop("unknown") == batch["unknown"] == ["999"]
    assert batch["results"] == [single] and single["neighbors"][0]["word"] == "8"
