"""fastText's `.bin`: settings, dictionary, input matrix (words, then buckets) and output matrix."""

import mmap
import struct
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints, spans
from wordvane.errors import InputError
from wordvane.formats.table import MAX_DIM, Table, first_unusable_row, read_records
from wordvane.text.subwords import SubwordRules
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.ngrams import NgramTable

MAGIC, VERSION = 793712314, 12
ARGUMENTS, ENTRY = "<12id", "<qb"
LOSSES = {1: "hierarchical", 2: "negative", 3: "softmax", 4: "negative"}
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3
WORDS_AT_A_TIME = 1 << 13
BLOCK_VALUES = 1 << 20
_WAY_FORWARD = "Import the .vec that fastText wrote beside it, or make one with `fasttext print-word-vectors`."


class Arguments(NamedTuple):
    """fastText's training settings, in file order."""

    dim: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    min_n: int
    max_n: int
    rate_updates: int
    sample: float

    def settings(self) -> dict[str, Any]:
        """The same under our names."""
        named = {name: getattr(self, name) for name in ("dim", "window", "epochs", "min_count", "negative", "sample")}
        named |= {"architecture": "cbow" if self.model == CBOW else "skipgram", "loss": LOSSES[self.loss]}
        if not (self.buckets and self.max_n):
            return named | {"algorithm": "word2vec"}
        subwords = {"subwords": "chars", "min_n": max(1, self.min_n), "max_n": self.max_n, "buckets": self.buckets}
        return named | subwords | {"algorithm": "fasttext"}


class Content(NamedTuple):
    """What a `.bin` holds, with each word's vector composed."""

    table: Table
    vectors: Floats
    counts: Ints
    ngrams: NgramTable | None
    settings: dict[str, Any]
    training: dict[str, Array]


def recognizes(head: bytes) -> bool:
    """Whether a file has the signature, or opens with plausible settings as the oldest files do."""
    if len(head) < struct.calcsize(ARGUMENTS):
        return head.startswith(struct.pack("<i", MAGIC))
    arguments = Arguments(*struct.unpack_from(ARGUMENTS, head))
    return arguments.dim == MAGIC or _plausible(arguments)


def _plausible(arguments: Arguments) -> bool:
    named = arguments.loss in LOSSES and arguments.model in (CBOW, SKIPGRAM, SUPERVISED)
    return named and 0 < arguments.dim <= MAX_DIM and min(arguments) >= 0


class _Reader:
    def __init__(self, file: BufferedReader, name: str) -> None:
        self.file = file
        self.name = name
        self.signed = file.peek().startswith(struct.pack("<i", MAGIC))

    def require(self, condition: bool, part: str) -> None:
        if not condition:
            raise InputError(f"{self.name} is cut off or damaged in its {part}.")

    def unpack(self, layout: str, part: str) -> tuple[Any, ...]:
        data = self.file.read(struct.calcsize(layout))
        self.require(len(data) == struct.calcsize(layout), part)
        return struct.unpack(layout, data)

    def arguments(self) -> Arguments:
        if self.signed and (version := self.unpack("<2i", "signature")[1]) > VERSION:
            raise InputError(f"{self.name} has fastText format version {version}; {VERSION} is the newest known.")
        arguments = Arguments(*self.unpack(ARGUMENTS, "settings"))
        self.require(_plausible(arguments), "settings")
        if arguments.model == SUPERVISED:
            raise InputError(
                f"{self.name} is a supervised or quantised fastText classifier, not word vectors. {_WAY_FORWARD}"
            )
        return arguments

    def dictionary(self, dim: int) -> tuple[Table, Ints]:
        size, words, _, _ = self.unpack("<3iq", "dictionary")
        pruned = self.unpack("<q", "dictionary")[0] if self.signed else -1
        self.require(0 < words <= size, "dictionary")
        table = Table(self.name, dim)
        counts: list[int] = []
        with closing(read_records(self.file, self.name, b"\0", struct.calcsize(ENTRY))) as entries:
            for word, entry in islice(entries, size):
                if len(counts) < words:  # labels follow the words, and have no row
                    table.add(word)
                    counts.append(struct.unpack(ENTRY, entry)[0])
        self.require(len(counts) == words and pruned <= 0, "dictionary")
        return table, np.array(counts, np.int64)

    def blocks(self, rows: int, dim: int, part: str) -> Iterator[Floats]:
        """A matrix, some rows at a time. A false size then costs no more than the file has."""
        if self.signed and self.unpack("<?", part)[0] and part == "input matrix":
            raise InputError(f"{self.name} is a quantised fastText model. {_WAY_FORWARD}")
        if (shape := self.unpack("<2q", part)) != (rows, dim):
            raise InputError(
                f"{self.name} is damaged: its {part} is {shape[0]:,} × {shape[1]:,}, not {rows:,} × {dim:,}."
            )
        for span in spans(rows, BLOCK_VALUES // dim):
            data = self.file.read(size := 4 * dim * (span.stop - span.start))
            self.require(len(data) == size, part)
            block = np.frombuffer(data, "<f4").reshape(-1, dim)
            if (row := first_unusable_row(block)) is not None:
                raise InputError(
                    f"{self.name}, row {span.start + row + 1:,} of the {part}: a value is nan or infinite."
                )
            yield block


def read(file: BufferedReader, name: str, scratch: Path | None) -> Content:
    """Read any of the three layouts: unsigned, version 11 and version 12.

    Given a `scratch` folder, what only further training needs waits there, and memory holds the input matrix alone.
    """
    reader = _Reader(file, name)
    arguments = reader.arguments()
    dim, settings = arguments.dim, arguments.settings()
    table, counts = reader.dictionary(dim)
    kept = table.kept_rows()
    inputs = _joined(reader.blocks(len(table) + arguments.buckets, dim, "input matrix"), dim, None)
    vectors, ngrams = inputs[kept], None
    outputs = _joined(reader.blocks(len(table), dim, "output matrix"), dim, scratch)
    training = {"inputs": _joined([vectors], dim, scratch), "outputs": outputs[kept] if table.repeated else outputs}
    if settings["algorithm"] == "fasttext":
        rules = SubwordRules(min_n=settings["min_n"], max_n=arguments.max_n, buckets=arguments.buckets)
        ngrams = NgramTable(rules, Matrix(inputs[len(table) :]), np.arange(arguments.buckets, dtype=np.uint32), None)
        words = list(table.records)  # as the file spells them, which is what fastText hashed
        for span in spans(len(words), WORDS_AT_A_TIME):
            sums, terms = ngrams.sums(words[span])
            vectors[span] += sums
            vectors[span] /= terms
    return Content(table, vectors, counts[kept], ngrams, settings, training)


def _joined(blocks: Iterable[Floats], dim: int, folder: Path | None) -> Floats:
    """A copy of these rows as one matrix: in memory, or else mapped from a nameless file in the folder."""
    values: bytearray | mmap.mmap
    if folder is None:
        values = bytearray()
        for block in blocks:
            values += block.data
    else:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.writelines(block.data for block in blocks)
            file.flush()
            values = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.ndarray((len(values) // (4 * dim), dim), "<f4", values)


def write(file: IO[bytes], embeddings: Embeddings, rows: Ints, words: list[bytes], outputs: Array | None) -> None:
    """Write version 12. Each word's own row is solved for, so that fastText's mean is our vector."""
    ngrams, dim = embeddings.ngrams, embeddings.vectors.dim
    arguments = _arguments(embeddings)
    counts = np.arange(len(rows), 0, -1) if embeddings.counts is None else embeddings.counts[rows]
    file.write(struct.pack("<2i", MAGIC, VERSION) + struct.pack(ARGUMENTS, *arguments))
    file.write(struct.pack("<3i2q", len(words), len(words), 0, counts.sum(), -1))
    file.writelines(
        word + b"\0" + struct.pack(ENTRY, count, 0) for word, count in zip(words, counts.tolist(), strict=True)
    )

    file.write(struct.pack("<?2q", False, len(words) + arguments.buckets, dim))
    for span in spans(len(words), WORDS_AT_A_TIME):
        vectors = embeddings.vectors[rows[span]]
        if ngrams:
            sums, terms = ngrams.sums(words[span])
            vectors = vectors * terms - sums
        file.write(vectors.tobytes())
    for span in embeddings.vectors.spans(arguments.buckets):
        assert ngrams
        block = np.zeros((span.stop - span.start, dim), np.float32)
        stored = slice(*ngrams.buckets.searchsorted(np.array([span.start, span.stop], np.uint32)))
        block[ngrams.buckets[stored] - span.start] = ngrams.rows[stored]
        file.write(block.tobytes())

    file.write(struct.pack("<?2q", False, len(words), dim))
    for span in embeddings.vectors.spans(len(words)):
        file.write(bytes(4 * dim * len(rows[span])) if outputs is None else outputs[rows[span]].tobytes())


def _arguments(embeddings: Embeddings) -> Arguments:
    settings, rules = embeddings.description.settings, embeddings.description.subwords
    return Arguments(
        dim=embeddings.vectors.dim,
        window=settings.get("window", 5),
        epochs=settings.get("epochs", 5),
        min_count=min(settings.get("min_count", 1), 2**31 - 1),
        negative=settings.get("negative", 5),
        word_ngrams=1,
        loss=1 if settings.get("loss") == "hierarchical" else 2,
        model=CBOW if settings.get("architecture") == "cbow" else SKIPGRAM,
        buckets=rules.buckets if rules else 0,
        min_n=rules.min_n if rules else 0,
        max_n=rules.max_n if rules else 0,
        rate_updates=100,
        sample=settings.get("sample", 1e-4),
    )
