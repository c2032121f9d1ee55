"""Turning bytes into ids: a hash table of byte strings, and the rewriting of one id stream as another."""

import numpy as np

from wordvane.arrays import Array, Ints
from wordvane.training.kernels import inlined, kernel
from wordvane.training.kernels.simd import prefetch
from wordvane.training.kernels.system import eight_bytes

NEWLINE = 10
LINE_END = -1
WORD = 8  # bytes that are read at once. As many spare ones must follow the text.
HASHED = np.uint64(1 << 63)  # marks the key of a string of WORD bytes or more. A shorter one is its own key.
AHEAD = 16  # strings between fetching a slot and reading it
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _home(key: np.uint64, mask: int) -> int:
    return np.int64((key ^ key >> np.uint64(29)) * _MIXER >> np.uint64(32)) & mask  # type: ignore[return-value]


@inlined
def _key(data: Array, start: int, stop: int) -> np.uint64:
    first, last = eight_bytes(data, start), eight_bytes(data, max(start, stop - WORD))
    marker = np.uint64(1) << np.uint64(8 * min(stop - start, WORD - 1))
    mixed = (first + np.uint64(stop - start)) * _MIXER
    for at in range(start + WORD, stop - WORD, WORD):
        mixed = (mixed ^ mixed >> np.uint64(29) ^ eight_bytes(data, at)) * _MIXER
    mixed = (mixed ^ mixed >> np.uint64(29) ^ last) * _MIXER
    return first & marker - np.uint64(1) | marker if stop - start < WORD else mixed | HASHED


@inlined
def _same(data: Array, start: int, stop: int, text: Array, starts: Ints, number: int) -> bool:
    """Whether a string of WORD bytes or more is the one with this number."""
    own, size = starts[number], stop - start
    if starts[number + 1] - own - 1 != size:
        return False
    difference = eight_bytes(data, stop - WORD) ^ eight_bytes(text, own + size - WORD)
    difference |= eight_bytes(data, start) ^ eight_bytes(text, own)
    for offset in range(WORD, size - WORD, WORD):
        difference |= eight_bytes(data, start + offset) ^ eight_bytes(text, own + offset)
    return difference == 0


@kernel
def cut(data: Array, splits: Array, bounds: Ints, keys: Array) -> int:
    """Find the strings between the bytes that `splits`, and return how many there are.

    String n is `data[bounds[n]:bounds[n + 1] - 1]`, which may be empty, and has the key `keys[n]`.
    """
    bounds[0] = count = 0
    for at in range(len(data) - WORD):
        bounds[np.uint64(count + 1)] = at + 1
        count += splits[data[at]]  # no branch, as it would be mispredicted
    for n in range(count):
        keys[n] = _key(data, bounds[n], bounds[n + 1] - 1)
    return count


@kernel
def intern(
    data: Array,
    bounds: Ints,
    keys: Array,
    ids: Ints,
    written: int,
    table: Array,
    text: Array,
    starts: Ints,
    counts: Ints,
    size: int,
) -> tuple[int, int, int]:
    """Append to `ids` the number of each string that `cut` found, and LINE_END for each newline.

    Slots of `table` hold (key, number + 1). New strings go to `text`, each followed by a newline. Stops early if
    `counts` is full. Returns how many strings were taken, and the new `written` and `size`.
    """
    mask = len(table) - 1
    for n in range(len(keys)):
        if size == len(counts):
            return n, written, size
        prefetch(table, 2 * _home(keys[min(n + AHEAD, len(keys) - 1)], mask))
        start, stop, key = bounds[n], bounds[n + 1] - 1, keys[n]
        if stop > start:
            slot = _home(key, mask)
            while table[slot, 1] and not (
                table[slot, 0] == key
                and (key < HASHED or _same(data, start, stop, text, starts, np.int64(table[slot, 1]) - 1))
            ):
                slot = (slot + 1) & mask
            number = int(np.int64(table[slot, 1])) - 1
            if number < 0:
                number, size = size, size + 1
                table[slot, 0], table[slot, 1] = key, size
                for offset in range(stop - start):
                    text[starts[number] + offset] = data[start + offset]
                starts[size] = starts[number] + stop - start + 1
                text[starts[size] - 1] = NEWLINE
            counts[number] += 1
            ids[written] = number
            written += 1
        if data[stop] == NEWLINE:
            ids[written] = LINE_END
            written += 1
    return len(keys), written, size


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
