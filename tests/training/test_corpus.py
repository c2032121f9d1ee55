"""Corpora in every form give the same tokens."""

import csv
import io
import json
import random
import subprocess
import unicodedata
import zipfile
from collections import Counter

import numpy as np
import pandas
import pytest
from gensim.models.phrases import Phrases
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from tests.helpers import TINY, command, write_lines
from wordvane import InputError, training
from wordvane.text.rules import TextRules
from wordvane.training.corpus.encoding import read_corpus
from wordvane.training.corpus.sources import open_corpus
from wordvane.training.corpus.strings import StringTable

LINES = ['The cat, "Tom", sat.', "고양이는 서울에 산다", "The dog sat; 3.14 times"]
TOKENS = [["the", "cat", "tom", "sat"], ["고양이는", "서울에", "산다"], ["the", "dog", "sat", "3.14", "times"]]
LETTERS = str.maketrans("0123456789", "abcdefghij")  # words with digits would be taken for ids
TEXT = "\n".join(LINES) + "\n"


def tokens(source, folder, **settings):
    chosen = training.Settings(**{"min_count": 1} | settings)
    corpus = read_corpus(open_corpus(source, chosen), chosen, folder)
    lines = [[]]
    for word in corpus.ids[0 : len(corpus.ids)].tolist():
        lines[-1].append(corpus.words[word].decode()) if word >= 0 else lines.append([])
    assert Counter(word for line in lines for word in line) == dict(
        zip(map(bytes.decode, corpus.words), corpus.counts, strict=True)
    )
    return lines[:-1]


def table(delimiter=",", before="", header=("id", "Text")):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([header, *enumerate(LINES)])
    return before + out.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        *((f"a.txt{suffix}", TEXT, {}) for suffix in ("", ".gz", ".bz2", ".xz", ".zst")),
        ("bom.txt", "\ufeff" + TEXT.replace("\n", "\r\n\r\n").strip(), {}),
        ("cr.txt", TEXT.replace("\n", "\r"), {}),
        ("nfd.txt", unicodedata.normalize("NFD", TEXT), {}),
        ("cp949.txt", TEXT, {"encoding": "cp949"}),
        ("utf16.txt", TEXT, {"encoding": "utf-16"}),
        ("a.jsonl.gz", "\n\n".join(json.dumps({"id": 1, "text": line}) for line in LINES), {"text_field": "text"}),
        ("nested.jsonl", "\n".join(json.dumps({"doc": {"body": line}}) for line in LINES), {"text_field": "doc.body"}),
        ("a.csv", table(), {"text_field": "text"}),
        ("semicolons.csv", table(";", "\ufeffMy export\r\n\r\n"), {"text_field": "Text"}),
        ("quoted.tsv", table("\t"), {"text_field": "text"}),
        ("headerless.tsv", "".join(f"{2 - n}\t{line}\t1\n" for n, line in enumerate(LINES)), {"text_field": "2"}),
        ("headerless.csv", table().partition("\n")[2], {"text_field": "2"}),
        ("headerless.txt", table(";").partition("\n")[2], {"text_field": "2"}),
        ("titled.csv", "My export\n\n" + table().partition("\n")[2], {"text_field": "2"}),
        ("pandas.csv", table(header=("0", "1")), {"text_field": "1"}),
        ("lists.jsonl", "\n".join(json.dumps({"words": line}) for line in TOKENS), {"text_field": "words"}),
        ("bare.tsv", "id\ttext\n" + "".join(f'1\t"{line}\n' for line in LINES), {"text_field": "text"}),
    ],
)
def test_files(tmp_path, name, content, settings):
    with xopen(tmp_path / name, "wb", threads=0) as file:
        file.write(content.encode(settings.get("encoding", "utf-8")))
    assert tokens(tmp_path / name, tmp_path, **settings) == TOKENS


def test_several_files_folders_globs_and_zips(tmp_path):
    folder = tmp_path / "corpus"
    (folder / "z").mkdir(parents=True)
    files = [folder / "a.txt", folder / "b.txt", folder / "z" / "c.txt"]
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for file, line in zip(files, LINES, strict=True):
            file.write_text(line, encoding="utf-8")
            archive.write(file, file.name)
        archive.writestr("__MACOSX/._a.txt", b"\xff\0")
    (folder / ".DS_Store").write_bytes(b"\xff\0")
    for source in files, list(map(str, files)), folder, f"{folder}/**/*.txt", tmp_path / "all.zip":
        assert tokens(source, tmp_path) == TOKENS


def test_iterables(tmp_path):
    for source in LINES, iter(LINES), TOKENS, (iter(line) for line in TOKENS):
        assert tokens(source, tmp_path) == TOKENS
    assert tokens([["New York", "서울/NNP", "."]], tmp_path) == [["New York", "서울/NNP", "."]]


@pytest.mark.parametrize("column", [LINES, TOKENS], ids=["texts", "lists"])
def test_pandas_columns_and_parquet(tmp_path, column):
    frame = pandas.DataFrame({"id": range(5), "text": [None, *column[:2], None, column[2]]})
    frame.to_parquet(tmp_path / "a.parquet")
    assert tokens(frame["text"], tmp_path) == TOKENS
    assert tokens(tmp_path / "a.parquet", tmp_path, text_field="text") == TOKENS
    assert tokens(pandas.read_parquet(tmp_path / "a.parquet")["text"], tmp_path) == TOKENS
    with pytest.raises(InputError, match="one column of it"):
        tokens(frame, tmp_path)
    with pytest.raises(InputError, match="has the columns id, text"):
        tokens(tmp_path / "a.parquet", tmp_path)


def test_standard_input(tmp_path):
    assert command("train", "-", "-o", tmp_path / "m", "--min-count", 1, "--dim", 12, input=TEXT).returncode == 0
    assert "고양이는" in command("vocabulary", tmp_path / "m").stdout


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "korean", "icu"])
@given(text=st.text("aB é\u0301한국을-北京,.'1\n\t_+\u00a0", max_size=80))
def test_compiled_path_equals_the_python_tokenizer(tmp_path_factory, tokenizer, text):
    rules, text = TextRules.for_new_model(tokenizer), "x y " * 99 + f"\n{text}"
    expected = [found for line in text.split("\n") if (found := rules.scan(line))]
    assert tokens(iter([text]), tmp_path_factory.getbasetemp(), tokenizer=tokenizer) == expected


def test_one_long_line_is_kept_whole(tmp_path):
    words = [f"word{n % 70_000}longer".translate(LETTERS) for n in range(400_000)]
    (tmp_path / "line.txt").write_text(" ".join(words))
    assert tokens(tmp_path / "line.txt", tmp_path) == [words]


def test_rare_words_vanish_before_windows_are_formed(tmp_path):
    assert tokens(["a rare b", "odd", "a b"], tmp_path, min_count=2) == [["a", "b"], ["a", "b"]]


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("a.txt", b"", {}, "empty"),
        ("a.txt", b"... !!\n", {}, "empty"),
        ("a.txt", b"one\ntwo\n", {}, "one word a line"),
        ("a.txt", b"a b", {"min_count": 5}, "min_count"),
        ("a.txt", TEXT.encode("cp949"), {}, r"a\.txt is not utf-8.*encoding"),
        ("a.txt", b"a b", {"encoding": "klingon"}, "klingon"),
        ("a.txt.gz", b"\x1f\x8b\x08\0cut", {}, r"Cannot read .*a\.txt\.gz"),
        ("a.txt", b'{"text": "a b"}\n', {}, "text_field"),
        ("a.csv", table().encode(), {}, "text_field"),
        ("a.csv", table().encode(), {"text_field": "body"}, "no column 'body'"),
        ("a.csv", b"id,text\n1,a, b\n", {"text_field": "text"}, "line 2"),
        ("a.jsonl", b'{"text": "a b"}\n{"text": ', {"text_field": "text"}, "line 2"),
        ("a.xml", b"<page>a b</page>", {}, "XML"),
        ("a.txt", "我们今天去北京大学参观。他们明天要回上海工作。\n".encode(), {"tokenizer": "words"}, "icu"),
        ("a.tsv", b"1\ta b\n2\tc d\n", {"text_field": "3"}, "numbered from 1 to 2"),
        ("a.parquet", b"PAR1 cut off", {}, r"Cannot read .*a\.parquet"),
    ],
)
def test_bad_corpora_are_named(tmp_path, name, content, settings, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        tokens(tmp_path / name, tmp_path, **settings)


def test_pretokenised_chinese_is_welcome(tmp_path):
    assert tokens(["我们 今天 去 北京大学 参观"], tmp_path) == [["我们", "今天", "去", "北京大学", "参观"]]


@pytest.mark.parametrize("memory", ["1G", "1M"])
def test_phrases_equal_gensims(speeches, tmp_path, memory):
    lines = tokens(speeches, tmp_path)[:1500]
    joined = tokens(lines, tmp_path, phrases=True, memory=memory, min_count=1)
    phrases = Phrases(lines, min_count=1, threshold=10)
    assert joined == [phrases[line] for line in lines]


def test_queries_join_the_same_phrases(tmp_path):
    draw = random.Random(0)
    lines = [f"w{draw.randrange(900)} w{draw.randrange(900)}" + " New York" * (n % 40 == 0) for n in range(3000)]
    lines = [line.translate(LETTERS) for line in lines]
    model = training.train(
        write_lines(tmp_path / "a.txt", lines), tmp_path / "m", **TINY | {"phrases": True, "phrase_threshold": 30}
    )
    assert model.lookup("New York")[::2] == model.lookup("new_york")[::2]
    assert model.lookup("New York").known
    assert model.text_vector("New York!").words == ["new_york"]


def test_cooccurrence_ratios_are_distance_weighted():
    lines = ["ice solid water", "steam gas water", "steam water solid"]
    found = training.cooccurrence_ratios(lines, "Ice", "steam", ["solid", "gas", "water"], min_count=1)
    expected = [(1 / 1.5, 0.5 / 3, 4), (0, 1 / 3, 0), (0.5 / 1.5, 1.5 / 3, 2 / 3)]
    assert [ratio[1:] for ratio in found] == [pytest.approx(row) for row in expected]


@given(st.lists(st.text("a\0é \n", max_size=40).map(str.encode), max_size=8))
def test_strings_are_numbered_as_a_dictionary_would(blocks):
    """Long strings that differ in one byte, or only by zero bytes, are told apart."""
    table, numbers = StringTable(b" "), {}
    for block in [*blocks, *(b"a" * at + b"b" + b"a" * (30 - at) for at in range(30)), *blocks]:
        lines = [line.split(b" ") for line in block.split(b"\n")]
        expected = [[*(numbers.setdefault(word, len(numbers)) for word in line if word), -1] for line in lines]
        assert table.add(block + b"\n").tolist() == [number for line in expected for number in line]
    assert table.strings(np.arange(len(table))) == list(numbers)


@pytest.mark.parametrize(
    ("tokenizer", "letters"), [("korean", "고양이는서울에산다 "), ("icu", "猫は東京に住んでいる ")]
)
def test_processes_cut_words_as_this_one_does(tmp_path, monkeypatch, tokenizer, letters):
    draw, started, run = random.Random(0), [], subprocess.run
    lines = ["".join(draw.choices(letters, k=30)) for _ in range(100)]
    monkeypatch.setattr("wordvane.training.corpus.tokens.PROCESS_WORDS", 10)
    monkeypatch.setattr(subprocess, "run", lambda *job, **options: started.append(job) or run(*job, **options))
    alone = tokens(lines, tmp_path, tokenizer=tokenizer, threads=1)
    assert not started
    assert tokens(lines, tmp_path, tokenizer=tokenizer, threads=3) == alone and len(started) == 3
