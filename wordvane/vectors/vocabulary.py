"""A list of strings with a hash index, held in four flat arrays so that it opens by memory map."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Self

import numpy as np
from xxhash import xxh3_64_intdigest

from wordvane.arrays import Array, Ints, offsets
from wordvane.text.forms import canonical

SEPARATOR = b"\xff"  # never occurs in UTF-8, so a word may hold any character


class Vocabulary:
    """Distinct words, most frequent first. A word's position is its row in the model's matrices."""

    def __init__(self, text: Array, starts: Ints, slots: Ints, rows: Ints) -> None:
        # Word r is text[starts[r]:starts[r + 1] - 1]. Hash slot s holds rows[slots[s]:slots[s + 1]].
        self._arrays = {"text": text, "starts": starts, "slots": slots, "rows": rows}
        # A word is in the slot of its spelling, and in that of its canonical form if that differs.
        # Indexing a memoryview costs a third of indexing an array.
        self._text, self._starts, self._slots, self._rows = text.data, starts.data, slots.data, rows.data
        self._slot_count = len(slots) - 1

    @classmethod
    def of(cls, words: Sequence[bytes]) -> Self:
        """Index distinct UTF-8 words."""
        count = len(words)
        text = np.frombuffer(SEPARATOR.join([b"", *words, b""]), np.uint8)
        starts = offsets(np.fromiter(map(len, words), np.int64, count) + 1) + 1
        aliases = _canonical_forms(words, text)
        keys = np.fromiter(map(xxh3_64_intdigest, chain(words, aliases.values())), np.uint64, count + len(aliases))
        rows = np.concatenate([np.arange(count, dtype=np.int32), np.fromiter(aliases, np.int32)])
        slot = (keys % (count + 1)).astype(np.int64)
        slots = offsets(np.bincount(slot, minlength=count + 1))
        return cls(text, starts, slots.astype(np.int32), rows[slot.argsort(kind="stable")])

    def arrays(self) -> dict[str, Array]:
        """What to store: the constructor's arguments."""
        return self._arrays

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, row: int) -> str:
        return str(self._text[self._starts[row] : self._starts[row + 1] - 1], "utf-8")

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, self.encoded())

    def __contains__(self, word: str) -> bool:
        return self.find(word) is not None

    def encoded(self, count: int | None = None) -> list[bytes]:
        """The first `count` words, or all, as UTF-8."""
        end = self._starts[len(self) if count is None else min(count, len(self))]
        return bytes(self._text[:end]).split(SEPARATOR)[1:-1]

    def find(self, word: str) -> int | None:
        """The row of the word exactly as spelt."""
        encoded = word.encode("utf-8", "surrogatepass")
        slot = xxh3_64_intdigest(encoded) % self._slot_count
        starts = self._starts
        for row in self._rows[self._slots[slot] : self._slots[slot + 1]]:
            if self._text[starts[row] : starts[row + 1] - 1] == encoded:
                return row
        return None

    def find_equivalent(self, word: str) -> int | None:
        """The first row whose word has the same canonical form."""
        form = canonical(word)
        slot = xxh3_64_intdigest(form.encode("utf-8", "surrogatepass")) % self._slot_count
        rows = self._rows[self._slots[slot] : self._slots[slot + 1]]
        return min((row for row in rows if canonical(self[row]) == form), default=None)

    def starting_with(self, prefix: str, offset: int, limit: int) -> list[int]:
        """One page of the rows whose word has this prefix, most frequent first."""
        if not prefix:
            return list(range(len(self))[offset : offset + limit])
        pattern = re.escape(SEPARATOR + prefix.encode("utf-8", "surrogatepass"))
        matches = islice(re.finditer(pattern, self._text), min(offset, len(self)), min(offset + limit, len(self)))
        return self._arrays["starts"].searchsorted([match.start() + 1 for match in matches]).tolist()


def _canonical_forms(words: Sequence[bytes], text: Array) -> dict[int, bytes]:
    """By row, the canonical forms that differ from their words."""
    joined = text.tobytes().replace(SEPARATOR, b" ").decode()
    if canonical(joined) == joined:
        return {}
    spellings = ((row, word.decode()) for row, word in enumerate(words) if not word.isascii())
    return {row: form.encode() for row, word in spellings if (form := canonical(word)) != word}
