"""Synonym files as Lucene reads them, tables for review, and word lists as people save them."""

import csv
import os
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import wordvane
from wordvane import InputError, find_synonyms, read_synonyms, write_synonyms
from wordvane.search.query import Neighbor
from wordvane.synonyms.wordlist import read_word_list

JARS = [jar for name in ("core", "analyzers-common") for jar in Path("/usr/share/java").glob(f"lucene-{name}-8*.jar")]
needs_lucene = pytest.mark.skipif(not (JARS and shutil.which("javac")), reason="needs a JDK and liblucene8-java")
AWKWARD = ["a,b", "x=>y", "back\\slash", "end\\", "#tag", "c#", "1,000", "new york", "서울", "=cmd()", '"quoted"', "x="]
UNSEARCHABLE = [",", "=>", "😀", "ﾟ", "two\nlines", "nul\0", "the", "It's"]


def expanded_by_lucene(file, queries, *flags):
    result = subprocess.run(
        ["java", "-cp", os.pathsep.join(map(str, JARS)), Path(__file__).with_name("Expand.java"), file, *flags],
        input="".join(f"{query}\n" for query in queries),
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stderr
    return {query: set(line.split("\t")) for query, line in zip(queries, result.stdout.splitlines(), strict=True)}


def expansions(synonyms):
    return {word: {word, *dict(found)} for word, found in synonyms.items()}


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Each awkward word has one near neighbour, which is an ordinary word."""
    draw = random.Random(0)
    drawn = ("".join(draw.sample([*draw.choices("\\,=>#;'\"|", k=4), "z"], 5)) for _ in range(100))
    words = [*AWKWARD, *UNSEARCHABLE, *dict.fromkeys(drawn)]
    vectors = np.random.default_rng(0).normal(size=(len(words), 100))
    partners = [f"partner{n}" for n in range(len(words))]
    model = wordvane.from_arrays(words + partners, np.r_[vectors, vectors + 0.1], tmp_path_factory.mktemp("m") / "m")
    found = find_synonyms(model)
    assert found.keys() & set(words) == set(words) - set(UNSEARCHABLE)
    return found


@needs_lucene
def test_lucene_gets_back_every_awkward_word(awkward, tmp_path):
    write_synonyms(awkward, tmp_path / "synonyms.txt")
    assert expanded_by_lucene(tmp_path / "synonyms.txt", awkward) == expansions(awkward)


@needs_lucene
def test_lucene_takes_a_real_model_even_with_stop_words_removed(english, tmp_path):
    found = find_synonyms(english, most_frequent=len(english))
    write_synonyms(found, tmp_path / "synonyms.txt")
    assert len(found) > 5000 and expanded_by_lucene(tmp_path / "synonyms.txt", found, "--english") == expansions(found)


@pytest.mark.parametrize("name", ["review.csv", "review.TSV", "review.csv.gz"])
def test_a_table_reads_back(awkward, tmp_path, name):
    write_synonyms(awkward, tmp_path / name)
    assert read_synonyms(tmp_path / name) == {
        word: [(synonym, round(score, 4)) for synonym, score in found] for word, found in awkward.items()
    }


def test_a_spreadsheet_gets_text(tmp_path):
    changed, kept = (
        ["=1+1", "+x", "-x", "@x", "'x", "007", "1/2", "1e5", "1" * 16, "true"],
        ["x=1", "1990", "3d", "서울"],
    )
    write_synonyms({word: [Neighbor(word, 0.5)] for word in changed + kept}, tmp_path / "review.csv")
    with (tmp_path / "review.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))
    assert rows[1:] == [[cell, cell, "0.5000"] for cell in [f"'{word}" for word in changed] + kept]


def test_a_table_as_a_reviewer_saves_it(tmp_path):
    file = tmp_path / "review.csv"
    file.write_bytes(
        "Checked;;;\r\nWord;Synonym;Score;Note\r\n차;자동차 ;0,75;ok\r\n;;;\r\n차;승용차\r\n".encode("cp949")
    )
    assert read_synonyms(file, encoding="cp949") == {"차": [("자동차", 0.75), ("승용차", 1)]}
    for content, cause in ("word,synonym,score\ncar,,0.5\n", "line 2"), ("car,auto\n", "no row names"), ("", "no row"):
        file.write_text(content)
        with pytest.raises(InputError, match=cause):
            read_synonyms(file)


def test_a_refused_write_loses_nothing(tmp_path):
    file = tmp_path / "synonyms.txt"
    file.write_text("mine")
    with pytest.raises(InputError, match="overwrite"):
        write_synonyms({}, file)
    with pytest.raises(InputError, match="refuse the whole file"):
        write_synonyms({"car": [Neighbor("x\ny => z", 1)]}, file, overwrite=True)
    assert file.read_text() == "mine"


@pytest.mark.parametrize(
    "content",
    [
        "name\nnew york\n1,000\n서울",
        "\ufeffname \r\n\r\n new york\r\n1,000\r\n서울\r\n \r\n",
        "name\rnew york\r1,000\r서울\r",
        'Word\nname\n"new york"\n"1,000"\n서울\n',
        'name,,\nnew york,,\n,,\n"1,000",,\n서울,,\n',
        "name\t90\nnew york\t50\n1,000\t7\n서울\t3\n",
        ',word,note\n0,name,x\n1,new york,y\n2,"1,000",z\n3,서울,\n',
    ],
)
def test_word_lists(tmp_path, content):
    (tmp_path / "words").write_bytes(content.encode())
    assert read_word_list(tmp_path / "words", "utf-8", "strict") == ["name", "new york", "1,000", "서울"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("\n \n", "no words"), ("word,count\n", "no words"), ("car, bus, van\n", "one word on each line")],
)
def test_unclear_word_lists(tmp_path, content, cause):
    (tmp_path / "words").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_word_list(tmp_path / "words", "utf-8", "strict")
