"""Vector files as other tools and people write them: read rightly, or refused with the cause."""

import csv
import gzip
import io
import itertools
import mmap
import shutil
import struct
import subprocess
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pandas
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath

import wordvane
from tests.formats.test_formats import needs_fasttext
from tests.fuzzing import mutations
from tests.helpers import ROOT, command, publish, write_lines
from wordvane import InputError
from wordvane.formats.importing import MAX_LINE, read_vectors

CASES = ROOT / "tests" / "cases"
FRUIT = ["apple", "pear", "plum"], [[0.5, 0.25, -0.125, 0.75], [0.25, 0.5, 0.125, -0.75], [-0.5, 0.25, 0.375, 0.125]]
WORDS = ["the", ",", '"', "1999", "new york", "word", "서울", "a;b", "0.5", "it's", "#1", "x|y"]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype(np.float32)


@pytest.fixture
def imported(tmp_path):
    def load(content, **options):
        if not isinstance(content, Path):
            (tmp_path / "vectors").write_bytes(content.encode() if isinstance(content, str) else content)
        file = content if isinstance(content, Path) else tmp_path / "vectors"
        return wordvane.import_vectors(file, tmp_path / "m", overwrite=True, **options)

    return load


def content_of(model):
    return model.words(), model.vectors().tolist()


@pytest.mark.parametrize("name", ["pandas-vectors.tsv", "vectors.csv", "r-write-table.txt"])
def test_tables(imported, name):
    model = imported(CASES / name)
    assert content_of(model) == FRUIT and model.manifest.description.source["format"] == "table"


@pytest.mark.parametrize("separator", ",;\t| ")
@pytest.mark.parametrize("layout", ["index", "column", "numbered", "last", "extras"])
def test_tables_as_pandas_writes_them(imported, separator, layout):
    frame = pandas.DataFrame(VECTORS, index=WORDS)
    frame = {
        "index": frame,
        "column": frame.add_prefix("dim_").rename_axis("Wort").reset_index(),
        "numbered": frame.rename_axis("word").reset_index(),
        "last": frame.assign(token=WORDS),
        "extras": frame.assign(count=range(99, 87, -1), pos=["N", "V"] * 6).rename_axis("lemma"),
    }[layout]
    options = {"sep": separator, "index": layout not in ("column", "last"), "decimal": ".,"[separator == ";"]}
    for header, quoting in itertools.product([True, False], [csv.QUOTE_MINIMAL, csv.QUOTE_ALL]):
        if header or layout != "extras":
            model = imported(frame.to_csv(header=header, quoting=quoting, **options))
            assert content_of(model) == (WORDS, VECTORS.tolist()), (header, quoting)


@pytest.mark.parametrize(
    "text",
    [
        '"V1" "V2" "V3" "V4"\n' + (CASES / "r-write-table.txt").read_text(),
        "My vectors\n\n" + (CASES / "vectors.csv").read_text() + ",,,,\n",
        "".join(f"{n} {word} {' '.join(map(str, row))}\n" for n, (word, row) in enumerate(zip(*FRUIT, strict=True))),
        "".join(f"{word}\tNOUN\t" + "\t".join(map(str, row)) + "\n" for word, row in zip(*FRUIT, strict=True)),
        "".join(f"{word}, {', '.join(map(str, row))}\r" for word, row in zip(*FRUIT, strict=True)),
    ],
)
def test_typed_tables(imported, text):
    assert content_of(imported(text)) == FRUIT


def test_total_is_a_word_if_it_is_no_sum(imported):
    assert imported("word,0,1\na,0.5,0.1\nb,0.2,0.3\ntotal,0.7,0.9\n").words() == ["a", "b", "total"]


def test_numeric_words_need_a_header_or_the_flag(imported):
    rows, expected = "7 0.5 1.5\n3 2.5 3.5\n", (["7", "3"], [[0.5, 1.5], [2.5, 3.5]])
    assert content_of(imported("2 2\n" + rows)) == expected
    assert content_of(imported("node,x,y\n" + rows.replace(" ", ","))) == expected
    assert content_of(imported(rows, word_column=1)) == expected
    assert imported("".join(f"{n * n} 0.5 1.5\n" for n in range(99)) + "a 1 2\n").words()[-2:] == ["9604", "a"]
    assert imported("a 0 1 2 3\nb 4 5 6 7\n").words() == ["a", "b"]
    assert imported("item 1\t0.5\t1.5\nitem 2\t2.5\t3.5\n").words() == ["item 1", "item 2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CASES / "projector-vectors.tsv", "only numbers.*words.*word_column=1"),
        (",0,1\n0,0.5,1.5\n1,2.5,3.5\n", "only numbers"),
        ("0,1,2\n0.5,1.5,1\n2.5,3.5,1\n", "only numbers"),
        (CASES / "short-row.vec", "line 3"),
        (CASES / "spaced-word.bin", "space.*'red apple'"),
        (CASES / "spaced-word-3.bin", "space.*'hot dog'"),
        (CASES / "cp949.vec", "not utf-8.*encoding='cp949'"),
        (CASES / "empty.bin", "is empty"),
        (CASES / "lfs-pointer.bin", "Git LFS pointer"),
        (CASES / "download-page.bin", "starts '<!DOCTYPE html>'"),
        (CASES / "pairs-clean.tsv", r"not a word2vec.*starts 'cat\\tdog"),
        ("the 1061396\nof 593677\n", "not a word2vec"),
        ("a,0.5 0.25 1\nb,-0.5 0.75 1\n", "mixes its separators"),
        ("a 0.5,0.25,1\nb -0.5,0.75,1\n", "mixes its separators"),
        ('a,"[0.5, 0.25]"\nb,"[0.5, 0.75]"\n', "not a word2vec"),
        ("2 2\na 0,5 0,25\nb 0,5 0,75\n", "line 2.*'0,5'"),
        ("2 2\n0 a 0.5 1\n1 b 0.5 2\n", "row number"),
        ("a 90 0.5 0.1\nb 70 0.2 0.3\nc 20 0.1 0.9\n", "whole numbers.*word_column=1"),
        ("a 0.5 0.1\nb 0.2 0.3 0.4\nc 0.1 0.9\n", "line 2.*found more"),
        ("a\t0.5\t0.1\nb\t7\t0.3\t0.4\nc\t0.1\t0.9\n", "line 2.*found 3"),
        ("a,x,0.5,0.1\nb,y,0.2,0.3\n", "word_column"),
        ("word,0,1\na,0.5,0.1\nb,,0.3\n", "line 3"),
        ("word,0,1\na,0.5,0.1\nb,0.2,0.3\nTotal,0.7,0.4\n", "'Total'.*sums up"),
        ("a\t0.5\t0.1\nb\t0.2\t0.3\nAverage\t0.35\t0.2\n", "'Average'.*sums up"),
        ("word,0,1\na,0.5,0.1\n,0.2,0.3\n", "line 3.*missing"),
        ("a " + "1" * 30_000 + "x\n", "not a word2vec"),
        ("a" * (MAX_LINE + 1), "line 1 has over"),
    ],
    ids=lambda value: str(getattr(value, "name", value))[:30],
)
def test_what_would_be_misread_is_refused(imported, content, message):
    with pytest.raises(InputError, match=message):
        imported(content)


@pytest.mark.parametrize("dim", [3, 50])
def test_every_spaced_word_that_gensim_writes_as_binary_is_refused(tmp_path, dim):
    generator = np.random.default_rng(dim)
    for row, rest in itertools.product([0, 2, 4], ["b", "of", "dog", "york", "서울", "angeles", "de la mer"]):
        keyed, words = KeyedVectors(dim), list("vwxyz")
        words[row] = f"a {rest}"
        keyed.add_vectors(words, generator.normal(size=(5, dim)))
        keyed.save_word2vec_format(str(tmp_path / "v.bin"), binary=True)
        with pytest.raises(InputError, match="space"):
            read_vectors(tmp_path / "v.bin")


def test_no_sound_binary_file_is_taken_for_one(imported):
    vectors = np.random.default_rng(0).normal(size=(30_000, 8)).astype(np.float32)
    records = b"".join(b"w%d %b" % (n, row.tobytes()) for n, row in enumerate(vectors))
    assert imported(b"30000 8\n" + records).vectors().tobytes() == vectors.tobytes()


def test_our_projector_export_comes_back(plain, imported, tmp_path):
    wordvane.export_vectors(plain, tmp_path / "board", "projector")
    assert content_of(imported(tmp_path / "board" / "vectors.tsv")) == content_of(plain)


@pytest.mark.parametrize(
    "listing",
    [
        "apple\npear\nplum",
        "word\r\napple\r\npear\r\nplum\r\n",
        "apple 9\npear 7\nplum 2\n",
        "n\tWord\n1\tapple\n2\tpear\n3\tplum\n",
    ],
)
def test_word_lists(imported, tmp_path, listing):
    (tmp_path / "words").write_bytes(listing.encode())
    np.save(array := io.BytesIO(), np.asfortranarray(FRUIT[1]))
    tables = (
        CASES / "projector-vectors.tsv",
        pandas.DataFrame(FRUIT[1]).to_csv(),
        pandas.DataFrame(FRUIT[1]).to_csv(index=False),
    )
    for content in array.getvalue(), gzip.compress(array.getvalue()), *tables:
        assert content_of(imported(content, words=tmp_path / "words")) == FRUIT


def test_a_npy_needs_a_word_for_each_row(imported, tmp_path):
    np.save(tmp_path / "v.npy", np.ones((2, 3)))
    for words in ["item 1", "item 2"], ["new york", "los angeles"]:
        assert imported(tmp_path / "v.npy", words=write_lines(tmp_path / "words", words)).words() == words
    assert "--words" in command("import", tmp_path / "v.npy", "-o", tmp_path / "n").stderr
    with pytest.raises(InputError, match="3 words, but there are 2 vectors"):
        imported(tmp_path / "v.npy", words=write_lines(tmp_path / "words", "abc"))
    np.save(tmp_path / "v.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="allow_pickle"):
        imported(tmp_path / "v.npy", words=tmp_path / "words")


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_encodings(imported, encoding):
    files = [text.encode(encoding) for text in ("2 2\n사과 1 0\n배 0 1\n", "단어,x,y\n사과,1,0\n배,0,1\n")]
    if encoding == "cp949":
        files.append(
            b"2 2\n%b %b%b %b"
            % ("사과".encode(encoding), struct.pack("<2f", 1, 0), "배".encode(encoding), struct.pack("<2f", 0, 1))
        )
    for content in files:
        assert content_of(imported(content, encoding=encoding)) == (["사과", "배"], [[1, 0], [0, 1]])


def test_errors_lose_no_word(imported):
    content = b"a\xff 1 0\na\xfe 0 1\na 1 1\n"
    assert imported(content, errors="ignore").words() == ["a\\1", "a\\2", "a"]
    assert imported(content, errors="backslashreplace").words() == ["a\\xff", "a\\xfe", "a"]
    with pytest.raises(InputError, match="not utf-8"):
        imported(b"a\xed\x95 1 0\n", errors="strict")


def test_a_bin_in_another_encoding(imported):
    file = Path(datapath("cp852_fasttext.bin"))
    with pytest.raises(InputError, match="69 of its words"):
        imported(file)
    model = imported(file, encoding="cp852")
    assert model.words() == load_facebook_vectors(str(file), encoding="cp852").index_to_key


@needs_fasttext
def test_its_words_have_the_fasttext_programs_vectors(imported, tmp_path):
    (tmp_path / "c.txt").write_bytes("강아지 고양이 호랑이 night\n".encode("cp949") * 9)
    flags = "-dim 4 -bucket 999 -thread 10 -epoch 1 -verbose 0".split()  # noqa: SIM905
    subprocess.run(
        ["fasttext", "skipgram", "-input", tmp_path / "c.txt", "-output", tmp_path / "ft", *flags], check=True
    )
    ours, theirs = (content_of(imported(tmp_path / name, encoding="cp949")) for name in ("ft.bin", "ft.vec"))
    assert ours[0] == theirs[0] and "강아지" in ours[0]
    np.testing.assert_allclose(ours[1], theirs[1], atol=1e-5, rtol=1e-4)


def test_a_bin_keeps_its_training_arrays_out_of_memory(tmp_path):
    file = Path(datapath("crime-and-punishment.bin"))
    (_, held), (_, spilled) = read_vectors(file), read_vectors(file, scratch=tmp_path)
    assert all(np.array_equal(held[name], spilled[name]) for name in ("inputs", "outputs"))
    assert all(isinstance(array.base, mmap.mmap) for array in spilled.values()) and not list(tmp_path.iterdir())


def test_a_word_is_found_in_any_unicode_form(imported, tmp_path):
    assert (
        imported(CASES / "nfd.vec")["사과"].tolist()
        == imported(CASES / "phrase-keys.vec")["New York"].tolist()
        == [1, 0]
    )
    stored = ["vie\u0302\u0323t", "\u095c", "don't", "l’eau", "café", "cafe\u0301", "i\u0307zmir"]
    model = wordvane.from_arrays(stored, np.eye(len(stored)), tmp_path / "forms")
    assert [model.row(word) for word in stored] == list(range(len(stored)))
    for form in "NFC", "NFD":
        assert [model.row(unicodedata.normalize(form, word)) for word in stored[:2]] == [0, 1]
    assert model.text_vector("Don’t l'eau VIỆT İzmir").skipped == []
    assert [model.row(word) for word in ("don’t", "L'eau", "İzmir")] == [2, 3, 6]


def test_case_is_judged_in_every_script(imported):
    assert not imported("Москва 1 0\nРоссия 0 1\nгород 1 1\n").manifest.description.text.lowercase


def test_export_writes_the_open_model_after_its_path_has_moved_on(tmp_path):
    old = publish(tmp_path / "m", 1)
    publish(tmp_path / "m", 5)
    for format in "glove", "fasttext":
        wordvane.export_vectors(old, tmp_path / format, format)
        assert wordvane.import_vectors(tmp_path / format, tmp_path / f"{format}-m")["a"].tolist() == [1, 1]
        shutil.rmtree(tmp_path / "m", ignore_errors=True)


def test_the_projector_cannot_hold_a_blank_word(tmp_path):
    model = wordvane.from_arrays(["a", "\u00a0", "\u3000\ufeff", "b"], np.eye(4), tmp_path / "m")
    assert wordvane.export_vectors(model, tmp_path / "board", "projector", skip_unfit=True) == 2


@pytest.mark.parametrize(("place", "value", "cause"), [(8, 1, "encrypted"), (10, 9, "deflate64")])
def test_zips_that_python_cannot_open(imported, place, value, cause):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("./vectors.csv", (CASES / "vectors.csv").read_bytes())
    content = bytearray(packed.getvalue())
    assert content_of(imported(content)) == FRUIT
    content[content.index(b"PK\x01\x02") + place] = value
    with pytest.raises(InputError, match=cause):
        imported(content)


def test_damaged_files_are_read_or_refused(tmp_path):
    wordvane.export_vectors(publish(tmp_path / "m"), tmp_path / "tiny.bin", "fasttext")
    wordvane.export_vectors(tmp_path / "m", tmp_path / "word2vec.bin", "word2vec-binary")
    files = [*CASES.glob("*vec*"), CASES / "r-write-table.txt", CASES / "spaced-word.bin", *tmp_path.glob("*.bin")]
    outcomes = set()
    for content in mutations(files, 1500):
        (tmp_path / "file").write_bytes(content)
        try:
            embeddings, _ = read_vectors(tmp_path / "file")
            outcomes.add(
                np.isfinite(embeddings.norms).all() and len(set(embeddings.vocabulary)) == len(embeddings.norms)
            )
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
