"""A corpus is judged by its content: read rightly, or refused with the way forward."""

import base64
import io
import json
import random
import tarfile
from pathlib import Path

import pandas
import pytest
from gensim.test.utils import datapath

import wordvane
from tests.fuzzing import mutations
from tests.helpers import ROOT, TINY, write_lines
from tests.training.test_corpus import LINES, TEXT, TOKENS, tokens
from wordvane import InputError, training
from wordvane.training.corpus.sources import open_corpus

CASES = ROOT / "tests" / "cases"
FOUR = [line.split() for line in map(str.strip, (CASES / "wiki_00").read_text().splitlines()[1:12:3])]
RECORDS = [{"id": 2**70, "text": line, "score": float("nan"), "name": "\ud83d", "x": float("inf")} for line in LINES]


@pytest.fixture
def read(tmp_path):
    def run(content, name="corpus.txt", **settings):
        if not isinstance(content, Path):
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tokens(content if isinstance(content, Path) else tmp_path / name, tmp_path, **settings)

    return run


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("wiki_00", None),
        ("reviews.txt", "document"),
        ("nan-field.jsonl", "text"),
        ("tokens.jsonl", "tokens"),
        ("array-one-line.json", "text"),
    ],
)
def test_only_the_text_is_read(read, name, field):
    assert set(map(tuple, read(CASES / name, text_field=field))) == set(map(tuple, FOUR))


@pytest.mark.parametrize(
    ("content", "field"),
    [
        ("\n".join(map(json.dumps, [*RECORDS, {"text": float("nan")}])), "text"),
        (json.dumps(RECORDS), "text"),
        (json.dumps(RECORDS, indent=2), "text"),
        ("\n".join(json.dumps(record, indent=2) for record in RECORDS), "text"),
        (json.dumps(LINES), None),
        (json.dumps(TOKENS, indent=1), None),
        ("\n".join(map(json.dumps, TOKENS)), None),
        ("\n".join(map(json.dumps, LINES)), None),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("block", [40, 1 << 20])
def test_json_as_python_writes_it(read, monkeypatch, content, field, block):
    monkeypatch.setattr("wordvane.training.corpus.sources.SAMPLE_CHARACTERS", max(block, 150))
    monkeypatch.setattr("wordvane.training.corpus.json_records.BLOCK_CHARACTERS", block)
    assert read(content, text_field=field) == TOKENS


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("columns", [["id", "body"], ["body", "stars"], ["label", "body"], ["id", "body", "label"]])
@pytest.mark.parametrize("header", [True, False])
def test_tables_under_any_name_equal_pandas(read, speeches, separator, columns, header):
    draw = random.Random(0)
    texts = [line[:300] for line in speeches.read_text(encoding="utf-8")[:90_000].splitlines() if len(line) > 99][:60]
    texts[7] = 'She said, "yes;\nno | maybe"'
    texts[9] += separator
    frame = pandas.DataFrame({"id": range(60), "body": texts, "stars": draw.choices(range(5), k=60)})
    content = frame.assign(label=draw.choices(["pos", "neg"], k=60))[columns].to_csv(
        sep=separator, header=header, index=False
    )
    with pytest.raises(InputError, match="text_field"):
        read(content)
    assert read(content, text_field="body" if header else str(columns.index("body") + 1)) == read("\n".join(texts))


def tar():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.add(CASES / "three-lines.txt", "a.txt")
    return packed.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CASES / "dump.xml-p1p9.bz2", "markup.*plain_text"),
        (Path(datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2")), "markup"),
        (CASES / "download-page.bin", "markup"),
        ("Fox\n" + 'the <a href="x">red</a> [[fox]] &lt;ref&gt; runs\n' * 3, "markup"),
        ("1\n00:00:01,000 --> 00:00:02,000\nThe red fox\n", "subtitles"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nThe red fox\n", "subtitles"),
        ("{'text': 'the red fox'}\n", "records"),
        ("# text = The fox\n1\tThe\tthe\tDET\n2\tfox\tfox\tNOUN\n", "records"),
        (CASES / "reviews.txt", "records.*text_field"),
        (CASES / "array-one-line.json", "records.*text_field"),
        (CASES / "tagged-corpus.txt", "tokenizer='whitespace'"),
        (CASES / "lfs-pointer.bin", "Git LFS"),
        (tar(), "tar archive"),
        ("EU NNP B-NP B-ORG\nrejects VBZ B-VP O\n\nPeter NNP B-NP B-PER\n", "records"),
        ("The\tDT\nfox\tNN\nruns\tVBZ\n", "records"),
        ('// export\n{"text": "the fox"}\n{"text": "a dog"}\n', "records"),
        ("0:00:01.000,0:00:02.000\nThe red fox\n", "subtitles"),
        (json.dumps(LINES)[:-9], "record 3: not JSON"),
        ("x" * 5000, "only tokens of over 1,000 bytes"),
        ("".join(f"{n} the red fox runs\n" for n in range(1, 20)), "numbered lines.*plain_text"),
        ("doc-7::the red fox runs\n12 :: a dog sleeps\n", "records"),
    ],
    ids=range(21),
)
def test_what_is_not_prose_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_ways_forward_work(read):
    assert read(CASES / "tagged-corpus.txt", tokenizer="whitespace")[0] == ["사과/Noun", "를/Josa", "먹다/Verb"]
    assert read(CASES / "reviews.txt", plain_text=True)[0] == ["id", "document", "label"]


@pytest.mark.parametrize(
    "content",
    [
        "<s> the <unk> runs </s>\n<s> a dog sleeps </s>\n" * 9,
        "A fine film.<br /><br />See it, twice.\nDull, and long.<br />Skip it.\n",
        "\tIt was late, and dark.\n\tShe left, he stayed.\n\tWell, that was the end of it.\n",
        "Yes, the fox runs fast\nNo, the dog sleeps all day\nWell, it cost 1,000 pounds\n",
        "the\tred\tfox\na\tsmall\tdog\nan\told\ttree\n",
        '"Hello," she said.\n[Applause] Thank you, all of you.\n',
        Path(datapath("lee_background.cor")).read_text(),
        "".join(f"{n} {n + 7} {n * 3}\n" for n in range(20)),
        "".join(f"{n}. The fox runs\nand the dog sleeps\n" for n in range(20)),
        "std::vector holds values\nand it grows as needed\nby doubling\n",
    ],
    ids=range(10),
)
def test_prose_is_not_mistaken(read, content):
    assert read(content) == read(content, plain_text=True) == read(content, "corpus.xml")


def test_a_bad_byte_is_placed_and_can_be_passed_over(read):
    content = TEXT.encode() * 20_000 + b"a bad\xff byte\n"
    with pytest.raises(InputError, match=r"line 60,001, near .*bad\\xff.*errors='replace'"):
        read(content)
    assert read(content, errors="replace")[-1] == ["a", "bad", "byte"]


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
@pytest.mark.parametrize("spell", [bytes.hex, lambda data: base64.b64encode(data).decode()], ids=["hex", "base64"])
def test_blobs_are_dropped_and_counted(tmp_path, spell, tokenizer):
    lines = [f"the red fox {spell(random.Random(0).randbytes(9999))} runs"] * 5
    model = wordvane.train(lines, tmp_path / "m", tokenizer=tokenizer, **TINY)
    description = model.manifest.description
    assert sorted(model) == ["fox", "red", "runs", "the"] and description.corpus["overlong_tokens"] == 5
    assert "left out: 5" in description.warnings[0]


def test_linked_folders_are_read_once_and_models_not_at_all(tmp_path):
    corpus, elsewhere = tmp_path / "corpus", tmp_path / "elsewhere"
    for folder, lines in (corpus, LINES[:1]), (elsewhere, LINES[1:]):
        folder.mkdir()
        write_lines(folder / "a.txt", lines)
    (corpus / "linked").symlink_to(elsewhere)
    (elsewhere / "back").symlink_to(corpus)
    wordvane.from_arrays(["a", "b"], [[1], [2]], corpus / "model")
    (corpus / "stopped").mkdir()
    (corpus / "stopped" / "checkpoint.npz").write_bytes(b"PK\3\4")
    assert tokens(corpus, tmp_path) == TOKENS
    (elsewhere / "back").unlink()
    assert tokens(f"{corpus}/**", tmp_path) == TOKENS


def test_a_tiny_corpus_is_trained_on(tmp_path):
    model = wordvane.train(CASES / "three-lines.txt", tmp_path / "m", dim=12, min_count=1, quiet=True)
    losses = model.manifest.description.losses
    assert 0 < losses[-1] < losses[0]


def test_the_turkish_capital_i(read):
    assert sum(read(CASES / "turkish.txt"), []).count("istanbul") == 2  # noqa: RUF017


def test_damaged_files_are_read_or_refused(tmp_path):
    outcomes = set()
    files = [*CASES.glob("*.json*"), CASES / "reviews.txt", CASES / "wiki_00"]
    for number, content in enumerate(mutations(files, 800)):
        (tmp_path / "file").write_bytes(content)
        settings = training.Settings(text_field=[None, "text", "document", "2"][number % 4])
        try:
            outcomes.add(b"".join(open_corpus(tmp_path / "file", settings).blocks).decode() is not None)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
