"""The commands, against the Python API."""

import json

import pytest
from gensim.test.utils import datapath

import wordvane
from tests.helpers import python, serving
from wordvane.app.cli import COMMANDS, main


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        output = capsys.readouterr()
        assert (1 if isinstance(stop.value.code, str) else stop.value.code) == status, (stop.value.code, output)
        return output.out if status == 0 else f"{output.err}{stop.value.code}"

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(run, name):
    assert name in run("--help") and COMMANDS[name][1][:25] in run(name, "--help")


def test_queries_print_what_python_returns(run, english):
    m = english.path

    def words(output):
        return [line.split()[-2] for line in output.splitlines()]

    assert [float(value) for value in run("vector", m, "france").split()[1:]] == pytest.approx(english.vector("france"))
    assert [line.split()[0] for line in run("vector", m, "France", "goverment").splitlines()] == ["france", "goverment"]
    assert len(run("text-vector", m, "the union").split()) == english.dim
    assert float(run("similarity", m, "he", "she")) == pytest.approx(english.similarity("he", "she"), abs=1e-4)
    assert float(run("set-similarity", m, "-a", "he", "-a", "it", "-b", "she")) == pytest.approx(
        english.set_similarity(["he", "it"], ["she"]), abs=1e-4
    )
    assert run("similarity-matrix", m, "he", "she").split()[:4] == ["he", "she", "he", "1.0000"]
    assert run("odd-one-out", m, "france", "tax", "spain") == "tax\n"
    assert words(run("neighbors", m, "he", "-k", 3, "--exclude", "his")) == list(
        dict(english.neighbors("he", 3, exclude=["his"]))
    )
    assert len(words(run("neighbors", m, "he", "she", "--k", 2))) == 4
    assert words(run("neighbors", m, "tax", "--no-variants")) == list(dict(english.neighbors("tax", variants=False)))
    assert words(run("analogy", m, "he", "his", "she", "--method", "3cosmul")) == list(
        dict(english.analogy("he", "his", "she", method="3cosmul"))
    )
    weighted = run("search", m, "-p", '{"word": "his", "weight": 2}', "-p", "she", "-n", "he", "--json")
    assert {found["word"]: found["score"] for found in json.loads(weighted)["neighbors"]} == dict(
        english.search([("his", 2), "she"], ["he"])
    )
    assert json.loads(run("word", m, "the", "--json"))["rank"] == 1
    assert run("vocabulary", m, "--prefix", "gov", "--limit", 1).split()[0] == "government"
    assert run("ngrams", m, "he").split()[:2] == ["<he", "trained"]
    assert "fasttext" in run("info", m) and json.loads(run("info", m, "--json"))["words"] == len(english)
    sets = datapath("questions-words.txt"), datapath("wordsim353.tsv")
    assert f"{english.evaluate(sets[1]).spearman:.4f}" in run("evaluate", m, *sets)
    assert [report["kind"] for report in json.loads(run("evaluate", m, *sets, "--json"))["results"]] == [
        "analogies",
        "pairs",
    ]


def test_failures_name_the_cause(run, english, tmp_path):
    assert "გამარჯობა" in run("neighbors", english.path, "გამარჯობა", status=1)
    assert "გამარჯობა" in run("vector", english.path, "he", "გამარჯობა", status=1)
    assert "--k: " in run("neighbors", english.path, "he", "-k", 0, status=1)
    assert "Error: word: " in run("vector", english.path, "", status=1)
    assert "Pass --overwrite" in run("import", datapath("test_glove.txt"), "-o", english.path, status=1)
    assert "--max-words must" in run("compress", english.path, "-o", tmp_path / "m", "--max-words", 0, status=1)
    assert "--max-k: " in run("serve", english.path, "--max-k", 0, status=1)
    assert "Did you mean 'neighbors'" in run("nieghbors", status=2)
    assert "no model at" in run("info", tmp_path / "none", status=1)
    assert "does not exist" in run("evaluate", english.path, tmp_path / "none", status=1)


def test_conversions(run, tmp_path):
    run("import", datapath("lee_fasttext_new.bin"), "-o", tmp_path / "m")
    assert "× smaller" in run("compress", tmp_path / "m", "-o", tmp_path / "small", "--max-words", 500)
    run("index", tmp_path / "small", "--recall", 0.9)
    run("export", tmp_path / "small", tmp_path / "out.txt", "--format", "glove")
    assert (
        wordvane.import_vectors(tmp_path / "out.txt", tmp_path / "again").words()
        == wordvane.load(tmp_path / "m").words()[:500]
    )


def test_synonyms_of_a_list_go_through_review(run, english, tmp_path):
    words, table, rules = tmp_path / "words.txt", tmp_path / "review.csv", tmp_path / "synonyms.txt"
    words.write_text("France\nxyzzy\nsoldiers\n")
    run("synonyms", english.path, table, "--words", words, "-k", 8, "--min-score", 0.3, "--no-variants")
    run("synonyms", table, rules)
    found = wordvane.find_synonyms(english, ["france", "soldiers"], 8, min_score=0.3, variants=False)
    assert rules.read_text().splitlines()[1:] == [
        f"{word} => {', '.join([word, *dict(found[word])])}" for word in ("france", "soldiers")
    ]
    assert "Pass --overwrite" in run("synonyms", english.path, rules, status=1)
    assert "leave out --min-score" in run("synonyms", table, rules, "--overwrite", "--min-score", 0.5, status=1)
    words.write_text("xyzzy\n")
    assert "none of the words" in run("synonyms", english.path, rules, "--overwrite", "--words", words, status=1)
    assert "france =>" in rules.read_text()


def test_align_and_compare(run, plain, tmp_path):
    vectors = plain.vectors()[:, ::-1].copy()
    vectors[[20, 30]] = vectors[[30, 20]]
    other = wordvane.from_arrays(plain.words(), vectors, tmp_path / "other")
    run("align", other.path, plain.path, "-o", tmp_path / "aligned")
    assert plain.similarity("w1", wordvane.load(tmp_path / "aligned")["w1"]) > 0.99
    moved = json.loads(run("compare", plain.path, other.path, "--json"))["words"]
    assert {word["word"] for word in moved[:2]} == {"w9", "w19"} and moved[1]["shift"] > 10 * moved[2]["shift"]
    assert run("compare", plain.path, other.path, "--word", "w5").splitlines()[1].split()[0] == "w5"


def test_cooccurrence_takes_several_probes(run, speeches):
    rows = [
        line.split() for line in run("cooccurrence", speeches, "army", "navy", "--probe", "ships", "the").splitlines()
    ]
    assert rows[0] == ["k", "P(k|army)", "P(k|navy)", "ratio"]
    assert float(rows[1][3]) < 0.5 < float(rows[2][3]) < 2


def test_demo_trains_once(topics, tmp_path):
    for trains in True, False:
        with serving(tmp_path / "log", "--folder", tmp_path, "--corpus", topics, verb="demo") as client:
            assert client.get("/v1/info").json()["name"] == "topics"
        assert ("Training" in (tmp_path / "log").read_text()) == trains


def test_a_query_imports_neither_the_server_nor_the_trainer(plain):
    code = """
import atexit, runpy, sys
atexit.register(lambda: print({"fastapi", "starlette", "uvicorn", "numba"} & set(sys.modules)))
runpy.run_module("wordvane", run_name="__main__")
"""
    assert python(code, "similarity", plain.path, "w1", "w1").split() == ["1.0000", "set()"]
