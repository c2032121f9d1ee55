"""What every reader collects: distinct words with their rows."""

from collections.abc import Generator
from io import BufferedReader
from itertools import chain
from typing import Any

import numpy as np

from wordvane.arrays import Floats, Ints
from wordvane.errors import InputError
from wordvane.storage.manifest import Description
from wordvane.text.rules import DIGIT, TextRules
from wordvane.textfiles.opening import not_in_encoding
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.vocabulary import Vocabulary

MAX_DIM = 65_536
MAX_WORD_BYTES = 65_536


class Table:
    """Words in file order. Of a repeated word, the first row is kept."""

    def __init__(self, name: str, dim: int) -> None:
        if not 0 < dim <= MAX_DIM:
            raise InputError(f"{name} claims {dim:,} dimensions; from 1 to {MAX_DIM:,} are supported.")
        self.name = name
        self.dim = dim
        self.records: dict[bytes, int] = {}  # each word's place in the file
        self.repeated: list[bytes] = []
        self._values = bytearray()  # grows in place, so that memory stays near one copy

    def __len__(self) -> int:
        return len(self.records) + len(self.repeated)

    def add(self, word: bytes, row: bytes | memoryview = b"") -> None:
        """Add a word, with its row as float32 bytes."""
        if word in self.records:
            self.repeated.append(word)
        else:
            self.records[word] = len(self.records) + len(self.repeated)
            self._values += row

    def check_count(self, announced: int) -> None:
        """Refuse a file whose header is wrong or whose end is missing."""
        if len(self) != announced:
            raise InputError(f"{self.name} has {len(self):,} vectors, but its header announces {announced:,}.")

    def vectors(self) -> Floats:
        """The rows that were added."""
        return np.frombuffer(self._values, "<f4").reshape(-1, self.dim)

    def kept_rows(self) -> Ints | slice:
        """Which of the file's rows belong to the words that were kept."""
        return np.array(list(self.records.values())) if self.repeated else slice(len(self))

    def words(self, encoding: str, errors: str | None) -> tuple[list[bytes], list[bytes]]:
        r"""The words in UTF-8, and those among them in which stray bytes were spelt \xNN.

        Without `errors`, that is done for UTF-8 alone, and not if so many need it that the encoding must be another.
        """
        words, foreign = list(self.records), 0
        if encoding == "utf-8" and is_utf8(b" ".join(words)):
            return words, []
        undecoded: dict[int, UnicodeDecodeError] = {}
        for row, word in enumerate(words):
            if not word.isascii():
                foreign += 1
                try:
                    words[row] = word.decode(encoding).encode()
                except UnicodeDecodeError as error:
                    undecoded[row] = error
        # word2vec.c cuts long words at a byte count, even inside a character.
        garbled = [row for row, error in undecoded.items() if error.reason != "unexpected end of data"]
        lenient = encoding == "utf-8" and len(garbled) <= max(1, foreign - len(undecoded), len(words) // 100)
        if undecoded and (errors == "strict" or not (errors or lenient)):
            word = words[(garbled or list(undecoded))[0]]
            raise not_in_encoding(self.name, encoding, f" in {len(undecoded):,} of its words, such as {word[:60]!r}")
        if undecoded or encoding != "utf-8":
            _respell(words, {row: words[row].decode(encoding, errors or "backslashreplace") for row in undecoded})
        return words, [words[row] for row in undecoded] if errors in (None, "backslashreplace") else []

    def check_finite(self, vectors: Floats) -> None:
        """Refuse NaN and infinity, naming the record."""
        if (row := first_unusable_row(vectors)) is not None:
            word, record = list(self.records.items())[row]
            raise InputError(f"{self.name}, vector {record + 1:,} ({shown(word)}): a value is nan or infinite.")


def _respell(words: list[bytes], spellings: dict[int, str]) -> None:
    """Give some rows new spellings. A word that another row has gets its row's number, so that none is lost."""
    owners: dict[bytes, int] = {}
    for row in chain((row for row in range(len(words)) if row not in spellings), spellings):
        word = spellings[row].encode() if row in spellings else words[row]
        while not word or owners.setdefault(word, row) != row:
            word += b"\\%d" % (row + 1)
        words[row] = word


def plain_embeddings(words: list[bytes], vectors: Floats, source: dict[str, Any]) -> Embeddings:
    """Embeddings of words and vectors that came with nothing else. The text rules are inferred from the words."""
    # A few capitals (UNK, <S>) do not make a vocabulary cased.
    first = [word.decode() for word in words[:10_000]]
    cased = sum(word != word.lower() for word in first) > len(first) // 200
    # A table of ids may start with <pad> and <unk>.
    items = len(first) > 2 and all(DIGIT.search(word) for word in first[2:])
    rules = TextRules.for_new_model("ids" if items else "words", items)
    rules = rules.model_copy(update={"lowercase": not cased, "codes": False})
    description = Description(algorithm="imported", text=rules, source=source)
    return Embeddings.build(description, Vocabulary.of(words), Matrix(vectors))


def first_unusable_row(vectors: Floats) -> int | None:
    """The first row with a value that is NaN, or so large that its cosines would be."""
    for span in Matrix(vectors).spans():
        if not -1e18 < vectors[span].min() <= vectors[span].max() < 1e18:
            return span.start + int((np.abs(vectors[span]) < 1e18).all(axis=1).argmin())
    return None


def is_utf8(data: bytes) -> bool:
    """Whether bytes are valid UTF-8."""
    return data.isascii() or len(data.decode(errors="ignore").encode()) == len(data)


def shown(word: bytes) -> str:
    """A word as messages quote it."""
    return repr(word[:60].decode(errors="replace"))


def read_records(file: BufferedReader, name: str, terminator: bytes, size: int) -> Generator[tuple[bytes, memoryview]]:
    """Records of a word, its terminator and `size` bytes. Once closed, it leaves the file after the last one."""
    number = 0
    while block := file.peek():
        view, at = memoryview(block), 0
        try:
            while 0 <= (cut := block.find(terminator, at)) < len(block) - size:
                start, at, number = at, cut + 1 + size, number + 1
                yield block[start:cut], view[cut + 1 : at]
        finally:
            file.read(at)
        word = bytearray()  # this record straddles two blocks
        while (byte := file.read(1)) and byte != terminator and len(word) < MAX_WORD_BYTES:
            word += byte
        payload, number = file.read(size), number + 1
        if byte == terminator and len(payload) == size:
            yield bytes(word), memoryview(payload)
        elif byte or word.strip():
            raise InputError(f"{name} is cut off or damaged in record {number:,} ({shown(bytes(word).lstrip())}).")
