"""Other tools' files, in and out, against gensim and the fastText program."""

import pickle
import random
import shutil
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath
from xopen import xopen

import wordvane
from tests.helpers import TINY, korean_lines, write_lines
from wordvane import InputError, NoVectorError

CLEAN = b"3 2\nThe 0.5 -1\ncat 2.5e-1 3\ndog 4 5\n"
WORDS, VECTORS = ["The", "cat", "dog"], [[0.5, -1], [0.25, 3], [4, 5]]
UNSEEN = ["nightly", "éléphant", "고양이들", "Достоевскийх", "x", "😀😀"]
needs_fasttext = pytest.mark.skipif(not shutil.which("fasttext"), reason="the fastText program is not installed")


@pytest.fixture
def imported(tmp_path):
    def load(content, name="vectors"):
        with xopen(tmp_path / name, "wb", threads=0) as file:
            file.write(content)
        return wordvane.import_vectors(tmp_path / name, tmp_path / "m", overwrite=True)

    return load


def binary(words=WORDS, vectors=VECTORS, between=b"\n", count=None):
    records = (w if isinstance(w, bytes) else w.encode() for w in words)
    body = b"".join(
        word + b" " + np.float32(row).tobytes() + between for word, row in zip(records, vectors, strict=True)
    )
    return b"%d %d\n" % (count or len(words), len(vectors[0])) + body


def fasttext_vectors(file, words):
    result = subprocess.run(
        ["fasttext", "print-word-vectors", file],
        input="\n".join(words),
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    return np.array([line.split()[1:] for line in result.stdout.splitlines()], np.float32)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN[4:],
        b"\xef\xbb\xbf" + CLEAN,
        b"\xef\xbb\xbf" + CLEAN[4:],
        CLEAN.replace(b"\n", b" \r\n"),
        CLEAN.replace(b" ", b"\t"),
        CLEAN.replace(b" ", b"  "),
        b"\n" + CLEAN.replace(b"\n", b"\n\n"),
        CLEAN.strip(),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.replace(b"0.5", b"+.5").replace(b" 4", b" 4."),
        binary(),
        binary(between=b""),
    ],
)
def test_every_spelling_of_a_file_gives_the_same_model(imported, content):
    model = imported(content)
    assert (model.words(), model.vectors().tolist()) == (WORDS, VECTORS)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("content", [CLEAN, binary()], ids=["text", "binary"])
def test_compressed_files(imported, suffix, content):
    assert imported(content, f"vectors{suffix}").vectors().tolist() == VECTORS


def test_a_zip_of_several_files_asks_which(tmp_path):
    with zipfile.ZipFile(tmp_path / "v.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", CLEAN)
    assert wordvane.import_vectors(tmp_path / "v.zip", tmp_path / "one").words() == WORDS
    with zipfile.ZipFile(tmp_path / "v.zip", "a") as archive:
        archive.writestr("b.bin", binary(["x", "y", "z"]))
    with pytest.raises(InputError, match=r"Pass member .*a\.txt, b\.bin"):
        wordvane.import_vectors(tmp_path / "v.zip", tmp_path / "two")
    assert wordvane.import_vectors(tmp_path / "v.zip", tmp_path / "two", member="b.bin").words() == ["x", "y", "z"]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("first", range(4))
def test_awkward_tokens_load_exactly(imported, header, first):
    words = [
        "1999",
        ". . .",
        "route 66",
        "0.5",
        "at name@domain.com",
        "\u00a0",
        "\u0085",
        "a\u2028b",
        " ",
        "true",
        "web 2.0",
        "nan",
    ]
    words.insert(0, words.pop(first))
    lines = [f"{word} {row}.5 -1 2" for row, word in enumerate(words)]
    model = imported("\n".join([f"{len(words)} 3"] * header + lines).encode())
    assert model.words() == words
    assert [model.vector(word)[0] for word in words] == [row + 0.5 for row in range(len(words))]


def test_binary_values_may_look_like_separators(imported, monkeypatch):
    monkeypatch.setattr("wordvane.formats.importing.BUFFER_BYTES", 64)
    vectors = np.frombuffer(b"\n \n " * 200, np.float32).reshape(100, 2)
    model = imported(binary([f"w{n}" for n in range(100)], vectors, b""))
    assert model.words()[-1] == "w99" and model.vectors().tobytes() == vectors.tobytes()


def test_cut_characters_and_repeats_are_reported(imported):
    words = [b"\xed\x95", b"\xed\x96", b"cat", b"cat", rb"\xed\x95"]
    model = imported(binary(words, [[n, 1] for n in range(5)]))
    assert [model.vector(word)[0] for word in model.words()] == [0, 1, 2, 4]
    repeated, repaired = model.manifest.description.notes()
    assert "1 (such as cat)" in repeated and "UTF-8" in repaired and ": 2 " in repaired


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"4" + CLEAN[1:], "has 3 vectors.*announces 4"),
        (b"2" + CLEAN[1:], "has 3 vectors.*announces 2"),
        (b"3 5" + CLEAN[3:], "has 2 numbers.*announces 5"),
        (b"3 1" + CLEAN[3:], "has 2 numbers.*announces 1"),
        (binary(count=4), "has 3 vectors.*announces 4"),
        (binary(count=2), "has 3 vectors.*announces 2"),
        (CLEAN.replace(b" 3\n", b"\n"), "line 3.*found 1"),
        (CLEAN[4:].replace(b" -1", b""), "line 1.*found 1"),
        (CLEAN.replace(b" 4 ", b" 0.1234 4 "), "line 4.*found more"),
        (CLEAN.replace(b"0.5", b"nan"), "line 2.*'nan'"),
        (CLEAN.replace(b" 4 ", b" 1e99 "), "line 4"),
        (CLEAN.replace(b" 4 ", b" true "), "line 4"),
        (CLEAN[:-3], "line 4"),
        (binary()[:-3], "cut off.*record 3"),
        (binary(vectors=[[1, 1], [1, np.nan], [1, 1]]), "vector 2.*'cat'.*nan"),
        (b"", "not a word2vec"),
        (b"just some prose\n", "not a word2vec"),
        (b"0 5\n", "no vectors"),
        (pickle.dumps({"a": 1}), "pickle.*save_word2vec_format"),
        (Path(datapath("pang_lee_polarity_fasttext.bin")).read_bytes()[:5000], r"supervised.*\.vec"),
        (Path(datapath("lee_fasttext_new.bin")).read_bytes()[:-9], "cut off.*output matrix"),
        (struct.pack("<2i", 793712314, 13) + bytes(99), "version 13"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named_and_leave_nothing(imported, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        imported(content)
    assert not (tmp_path / "m").exists()


def test_a_quantised_matrix_is_refused(imported):
    content = Path(datapath("crime-and-punishment.bin")).read_bytes()
    at = content.index(struct.pack("<2q", 291 + 100, 5))
    with pytest.raises(InputError, match="quantised"):
        imported(content[: at - 1] + b"\1" + content[at:])


@pytest.mark.parametrize(
    ("name", "options"),
    [("test_glove.txt", {"no_header": True}), ("lee_fasttext.vec", {}), ("euclidean_vectors.bin", {"binary": True})],
)
def test_published_files_equal_gensims(tmp_path, name, options):
    model, theirs = (
        wordvane.import_vectors(datapath(name), tmp_path / "m"),
        KeyedVectors.load_word2vec_format(datapath(name), **options),
    )
    assert model.words() == theirs.index_to_key and model.vectors().tobytes() == theirs.vectors.tobytes()
    with pytest.raises(NoVectorError, match="no n-grams"):
        model.vector("nightlyy")


@pytest.mark.parametrize(
    "name", ["lee_fasttext.bin", "lee_fasttext_new.bin", "crime-and-punishment.bin", "non_ascii_fasttext.bin"]
)
def test_all_three_bin_layouts_equal_gensims(tmp_path, name):
    model, theirs = (wordvane.import_vectors(datapath(name), tmp_path / "m"), load_facebook_vectors(datapath(name)))
    assert model.words() == theirs.index_to_key
    words = [word for word in model.words() + UNSEEN if word != "</s>"]
    np.testing.assert_allclose(model.vectors(words), theirs[words], atol=1e-5)


@needs_fasttext
def test_a_bin_answers_as_the_fasttext_program_does(tmp_path):
    corpus = write_lines(tmp_path / "c.txt", korean_lines(random.Random(0))[:200] + ["Élan café night"] * 9)
    flags = [
        "-dim",
        "7",
        "-bucket",
        "5000",
        "-minn",
        "4",
        "-maxn",
        "5",
        "-thread",
        "10",
        "-epoch",
        "1",
        "-verbose",
        "0",
    ]
    subprocess.run(["fasttext", "skipgram", "-input", corpus, "-output", tmp_path / "ft", *flags], check=True)
    model = wordvane.import_vectors(tmp_path / "ft.bin", tmp_path / "m")
    words = [word for word in model.words() + UNSEEN if word != "x"]
    np.testing.assert_allclose(model.vectors(words), fasttext_vectors(tmp_path / "ft.bin", words), atol=1e-5, rtol=1e-4)
    with pytest.raises(NoVectorError, match="too short"):
        model.vector("x")


@pytest.fixture(scope="module")
def subword_model(tmp_path_factory):
    lines = ["night éléphant 고양이 Достоевский nightfall x", "고양이 night 😀 éléphant"] * 50
    return wordvane.train(
        lines, tmp_path_factory.mktemp("export") / "m", buckets=999, subwords="chars", context_weight=0.5, **TINY
    )


@pytest.mark.parametrize(
    ("format", "options"),
    [("word2vec-text", {}), ("word2vec-binary", {"binary": True}), ("glove", {"no_header": True})],
)
@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_gensim_reads_our_word_files(subword_model, tmp_path, format, options, name):
    wordvane.export_vectors(subword_model, tmp_path / name, format)
    theirs = KeyedVectors.load_word2vec_format(str(tmp_path / name), **options)
    assert (
        theirs.index_to_key == subword_model.words() and theirs.vectors.tobytes() == subword_model.vectors().tobytes()
    )
    with pytest.raises(InputError, match="overwrite=True"):
        wordvane.export_vectors(subword_model, tmp_path / name, format)


@pytest.mark.parametrize("reader", ["gensim", "wordvane", pytest.param("fasttext", marks=needs_fasttext)])
def test_our_bin_gives_the_same_vectors_unseen_words_included(subword_model, tmp_path, reader):
    file, words = tmp_path / "out.bin", [*subword_model.words(), "nightly", "éléphants", "고양이들"]
    wordvane.export_vectors(subword_model, file, "fasttext")
    read = {
        "gensim": lambda: load_facebook_vectors(str(file))[words],
        "wordvane": lambda: wordvane.import_vectors(file, tmp_path / "m").vectors(words),
        "fasttext": lambda: fasttext_vectors(file, words),
    }
    np.testing.assert_allclose(read[reader](), subword_model.with_unseen("ngrams").vectors(words), atol=1e-5, rtol=1e-4)


def test_a_model_without_ngrams_exports_as_a_bin(plain, tmp_path):
    wordvane.export_vectors(plain, tmp_path / "out.bin", "fasttext")
    np.testing.assert_array_equal(load_facebook_vectors(str(tmp_path / "out.bin"))[plain.words()], plain.vectors())


def test_projector_files(plain, tmp_path):
    wordvane.export_vectors(plain, tmp_path / "board", "projector")
    np.testing.assert_array_equal(
        np.loadtxt(tmp_path / "board" / "vectors.tsv", np.float32, delimiter="\t"), plain.vectors()
    )
    assert (tmp_path / "board" / "metadata.tsv").read_text(encoding="utf-8").splitlines() == plain.words()


def test_what_a_format_cannot_hold_is_refused_by_name(plain, korean, tmp_path):
    for model, format, message in ((plain, "word2vec-binary", "space.*'new york'"), (korean, "fasttext", "jamo")):
        with pytest.raises(InputError, match=message):
            wordvane.export_vectors(model, tmp_path / "out", format)
    assert not list(tmp_path.iterdir())
    assert wordvane.export_vectors(plain, tmp_path / "out", "word2vec-binary", skip_unfit=True) == len(plain) - 1
