"""Numbering the distinct strings of a byte stream."""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array, Ints
from wordvane.training.kernels.interning import WORD, cut, intern, rehash


def _grown(array: Array, length: int) -> Array:
    larger = np.zeros(length, array.dtype)
    larger[: len(array)] = array
    return larger


class Block(NamedTuple):
    """Bytes that are cut into strings: see `cut`."""

    data: Array
    bounds: Ints
    keys: Array


class StringTable:
    """Distinct byte strings, numbered in order of first appearance, with their counts."""

    def __init__(self, separators: bytes) -> None:
        self._splits = np.zeros(256, bool)
        self._splits[list(separators + b"\n")] = True
        self._table = np.zeros((1 << 16, 2), np.uint64)
        self._counts = np.zeros(len(self._table) // 2, np.int64)
        self._starts = np.zeros(len(self._counts) + 1, np.int64)
        self._text = np.zeros(0, np.uint8)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    @property
    def counts(self) -> Ints:
        """How often each string was added."""
        return self._counts[: self._size]

    @property
    def sizes(self) -> Ints:
        """Each string's length in bytes."""
        return np.diff(self._starts[: self._size + 1]) - 1

    def cut(self, data: bytes) -> Block:
        """The half of `add` that leaves the table alone, so that another thread can do it."""
        padded = np.frombuffer(data + bytes(WORD), np.uint8)
        bounds, keys = np.empty(len(data) + 1, np.int64), np.empty(len(data), np.uint64)
        return Block(padded, bounds, keys[: cut(padded, self._splits, bounds, keys)])

    def number(self, block: Block) -> Ints:
        """The other half."""
        data, bounds, keys = block
        if (needed := self._starts[self._size] + len(data)) > len(self._text):
            self._text = _grown(self._text[: self._starts[self._size]], 2 * needed)
        ids = np.empty(2 * len(keys), np.int32)
        done = written = 0
        while done < len(keys):
            if self._size == len(self._counts):
                self._grow()
            state = self._table, self._text, self._starts, self._counts, self._size
            taken, written, self._size = intern(data, bounds[done:], keys[done:], ids, written, *state)
            done += taken
        return ids[:written]

    def add(self, data: bytes) -> Ints:
        """The number of each string in `data`, which ends in a separator, and -1 for each newline."""
        return self.number(self.cut(data))

    def lines(self, span: slice) -> bytes:
        """A range of the strings, each followed by a newline."""
        return self._text[self._starts[span.start] : self._starts[span.stop]].tobytes()

    def strings(self, numbers: Ints) -> list[bytes]:
        """The strings with these numbers."""
        text, starts, stops = (self._text.data, self._starts[numbers].tolist(), self._starts[numbers + 1].tolist())
        return [bytes(text[start : stop - 1]) for start, stop in zip(starts, stops, strict=True)]

    def _grow(self) -> None:
        old, self._table = self._table, np.zeros((2 * len(self._table), 2), np.uint64)
        rehash(old, self._table)
        self._counts = _grown(self._counts, len(self._table) // 2)
        self._starts = _grown(self._starts, len(self._counts) + 1)
