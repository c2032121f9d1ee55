"""Turning bytes into ids: a hash table of byte strings, and the rewriting of one id stream as another."""

import numpy as np

from wordvane.arrays import Array, Ints
from wordvane.training.kernels import inlined, kernel

NEWLINE = 10
LINE_END = -1
EXACT_BYTES = 7  # a string this short is its own key, and needs no comparing


@inlined
def _home(key: np.uint64, mask: int) -> int:
    return np.int64((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & mask  # type: ignore[return-value]


@inlined
def _same(data: Array, start: int, stop: int, text: Array, starts: Ints, number: int) -> bool:
    if starts[number + 1] - starts[number] - 1 != stop - start:
        return False
    difference = 0
    for offset in range(stop - start):
        difference |= data[start + offset] ^ text[starts[number] + offset]
    return difference == 0


@kernel
def intern(
    data: Array,
    at: int,
    splits: Array,
    ids: Ints,
    written: int,
    table: Array,
    text: Array,
    starts: Ints,
    counts: Ints,
    size: int,
) -> tuple[int, int, int]:
    """Append to `ids` the number of each string in `data[at:]`, and LINE_END for each newline.

    `data` ends in a byte that `splits`. Slots of `table` hold (key, number + 1). New strings go to `text`,
    each followed by a newline. Stops early if `counts` is full. Returns the new `at`, `written` and `size`.
    """
    mask = len(table) - 1
    while at < len(data) and size < len(counts):
        start = at
        packed = mixed = np.uint64(1)
        while not splits[data[at]]:
            packed = packed << np.uint64(8) | np.uint64(data[at])
            mixed = (mixed ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
            at += 1
        if at > start:
            short = at - start <= EXACT_BYTES
            key = packed if short else mixed | np.uint64(1 << 63)
            slot = _home(key, mask)
            while table[slot, 1] and not (
                table[slot, 0] == key and (short or _same(data, start, at, text, starts, np.int64(table[slot, 1]) - 1))
            ):
                slot = (slot + 1) & mask
            number = int(np.int64(table[slot, 1])) - 1
            if number < 0:
                number, size = size, size + 1
                table[slot, 0], table[slot, 1] = key, size
                for offset in range(at - start):
                    text[starts[number] + offset] = data[start + offset]
                starts[size] = starts[number] + at - start + 1
                text[starts[size] - 1] = NEWLINE
            counts[number] += 1
            ids[written] = number
            written += 1
        if data[at] == NEWLINE:
            ids[written] = LINE_END
            written += 1
        at += 1
    return at, written, size


@kernel
def rehash(old: Array, table: Array) -> None:
    """Move every entry to a larger, empty table."""
    for entry in range(len(old)):
        if old[entry, 1]:
            slot = _home(old[entry, 0], len(table) - 1)
            while table[slot, 1]:
                slot = (slot + 1) & (len(table) - 1)
            table[slot, 0], table[slot, 1] = old[entry, 0], old[entry, 1]


@kernel
def rewrite(ids: Ints, at: int, starts: Ints, replacements: Ints, previous: int, out: Ints) -> tuple[int, int]:
    """Replace id n by `replacements[starts[n]:starts[n + 1]]`, and drop empty lines, until `out` is full.

    `previous` is the last id of the output so far. Returns the new `at` and the number of ids written.
    """
    written = 0
    while at < len(ids) and written < len(out):
        number = ids[at]
        if number >= 0:
            if written + starts[number + 1] - starts[number] > len(out):
                break
            for place in range(starts[number], starts[number + 1]):
                previous = out[written] = replacements[place]
                written += 1
        elif previous != LINE_END:
            previous = out[written] = LINE_END
            written += 1
        at += 1
    return at, written
