"""Test sets as people have them give the clean file's items, or an error that names the cause."""

import json
import random
from pathlib import Path

import pandas
import pytest
from gensim.test.utils import datapath

import wordvane
from tests.fuzzing import mutations
from tests.helpers import ROOT, command
from wordvane import InputError
from wordvane.evaluation import score_file
from wordvane.evaluation.testsets import read_test_set

CASES = ROOT / "tests" / "cases"
SIMLEX = pandas.read_csv(datapath("simlex999.txt"), sep="\t", comment="#", names=["word1", "word2", "score"])[:120]
QUESTIONS = [line.split() for line in Path(datapath("questions-words.txt")).read_text().splitlines() if line[0] != ":"]


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return wordvane.import_vectors(CASES / "toy.vec", tmp_path_factory.mktemp("toy") / "m")


@pytest.fixture
def read(tmp_path):
    def run(text, **options):
        (tmp_path / "set").write_text(text, encoding="utf-8")
        return read_test_set(tmp_path / "set", **options)

    return run


@pytest.mark.parametrize("file", sorted(CASES.glob("pairs-*")), ids=lambda file: file.name)
def test_pair_layouts(toy, file):
    report = toy.evaluate(file)
    assert (report.answered, report.total, report.spearman) == (6, 6, pytest.approx(1))


@pytest.mark.parametrize("file", sorted(CASES.glob("analogies-*")), ids=lambda file: file.name)
def test_analogy_layouts(toy, file):
    report = toy.evaluate(file)
    assert (report.answered, report.total, report.accuracy) == (4, 4, 1)
    assert [section.name for section in report.sections] == ["family"]


@pytest.mark.parametrize("seed", range(60))
def test_pairs_as_pandas_writes_them(read, seed):
    draw = random.Random(seed)
    header = seed % 3 > 0
    frame = SIMLEX.sample(frac=1, random_state=seed) if header else SIMLEX.copy()
    extras = {"POS": draw.choices("NVA", k=len(frame)), "pair_id": [f"p{n}" for n in range(len(frame))]}
    extras |= {"note": [f'seen, "twice"; by rater {n} today' for n in range(len(frame))]}
    extras |= {"sd": [round(draw.random(), 2) for _ in range(len(frame))]} if header else {}
    frame = frame.assign(**{name: extras[name] for name in draw.sample(list(extras), draw.randrange(4))})
    order = draw.sample(list(frame), frame.shape[1])
    order.remove("word2")
    order.insert(order.index("word1") + 1, "word2")
    separator = draw.choice(",;\t| ")
    options = {"index": draw.random() < 0.5, "quoting": draw.choice([0, 1, 2]), "decimal": ".,"[separator == ";"]}
    pairs = read(frame[order].to_csv(sep=separator, header=header, **options))
    assert pairs == (list(zip(frame.word1, frame.word2, strict=True)), list(frame.score))


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("names", [["a", "b", "c", "d"], ["word1", "word2", "word3", "target"], None])
def test_analogies_as_pandas_writes_them(read, separator, names):
    frame = pandas.DataFrame(QUESTIONS[::97], columns=names)
    frame.insert(0, "type", ["first"] * 100 + ["second"] * (len(frame) - 100))
    if names:
        frame = frame[["type", names[3], *names[:3]]]
    sections = read(frame.to_csv(sep=separator, header=bool(names))).sections
    assert sections == {"first": QUESTIONS[::97][:100], "second": QUESTIONS[::97][100:]}


@pytest.mark.parametrize(
    ("text", "words", "scores"),
    [
        (
            "word1\tword2\tPOS\tSimLex999\tconc(w1)\tSimAssoc333\tSD(SimLex)\nold\tnew\tA\t1.58\t2.72\t1\t0.41",
            "old new",
            1.58,
        ),
        ("Word 1,Word 2,Human (mean),1,2\nlove,sex,6.77,9,6", "love sex", 6.77),
        ('"word1" "word2" "sim"\n"1" "old" "new" 1.5', "old new", 1.5),
        ("score,word1,word2,\n1.5,old,new,0", "old new", 1.5),
        (",0,1,2\n0,old,new,1.5", "old new", 1.5),
        ("item1,item2,score\n17,42,0.5", "17 42", 0.5),
        ("Wort A;Wort B;Ähnlichkeit\nalt;neu;1,5", "alt neu", 1.5),
        ("# a comment\n#odd\n#cat\t#bus\t3", "#cat #bus", 3),
        (':)\t"\t3', ':) "', 3),
    ],
)
def test_published_and_typed_layouts(read, text, words, scores):
    assert read(text) == ([tuple(words.split())], [scores])


@pytest.mark.parametrize(
    ("text", "columns", "first"),
    [
        ("cat,dog,pet,9\nbus,car,road,8", ["1", "2", "4"], ("cat", "dog")),
        ("17 42 9\n23 5 8", [1, 2, 3], ("17", "42")),
        (
            "word1,word2,similarity,relatedness\ncat,dog,1,9\nbus,car,2,8",
            ["word1", "word2", "Relatedness"],
            ("cat", "dog"),
        ),
        (",word1,word2\n9,cat,dog\n8,bus,car", [2, 3, 1], ("cat", "dog")),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_option_that_settles_it(read, text, columns, first):
    with pytest.raises(InputError, match="Give columns"):
        read(text)
    assert read(text, columns=columns).words[0] == first and read(text, columns=columns).scores == [9, 8]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,\nc,d,1\ne,f,2", "line 1"),
        ("a,b,3\nc,d,3,5\ne,f,2", "line 2"),
        ("a;b;987\nc;d;1,234", "line 2.*thousands"),
        ('a,b,1\nc,d,2\n"e,f,3\ng,h,4', "line 3.*quotes"),
        ("word1,word2,score", "no rows"),
        ("a,b,about 9.5\nc,d,1\ne,f,2", "line 1"),
        ("", "neither"),
        (": s\nx y z\nv w x y\nw x y z", "line 2"),
    ],
)
def test_odd_files_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_nothing_scored_is_an_error(toy, tmp_path):
    (tmp_path / "men.txt").write_text("cat-n dog-n 50\ncar-n bus-n 40\n")
    with pytest.raises(InputError, match=r"Nothing .* can be scored.*'cat-n', 'dog-n'"):
        toy.evaluate(tmp_path / "men.txt")


def test_the_command_takes_columns(toy):
    result = command("evaluate", toy.path, CASES / "pairs-label-first-header.tsv", "--columns", "1,word1,4", "--json")
    assert json.loads(result.stdout)["results"][0]["spearman"] < 0.95


def test_damaged_files_are_scored_or_refused(toy, tmp_path):
    outcomes = set()
    for content in mutations([*CASES.glob("pairs-*"), *CASES.glob("analogies-*")], 800):
        (tmp_path / "set").write_bytes(content)
        try:
            outcomes.add(score_file(toy.embeddings, tmp_path / "set", 99, True, False, "utf-8").answered > 0)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
