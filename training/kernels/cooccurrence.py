"""Counting GloVe's co-occurrences a word at a time, into a dense row that stays in cache."""

import numpy as np

from wordvane.arrays import Array, Ints
from wordvane.training.kernels import inlined, kernel
from wordvane.training.kernels.random import below, random_bits
from wordvane.training.kernels.simd import prefetch

RECORD = np.dtype([("word", np.int32), ("context", np.int32), ("amount", np.float32)])
AHEAD = 6  # occurrences between fetching a window and reading it


@kernel
def index_positions(ids: Ints, first: int, last: int, cursors: Ints, positions: Ints) -> None:
    """List where each word occurs in `ids[first:last]`, from `positions[cursors[word]]` on."""
    for at in range(first, last):
        if ids[at] >= 0:
            positions[cursors[ids[at]]] = at
            cursors[ids[at]] += 1


@inlined
def _add(context: int, amount: float, sums: Array, touched: Ints, size: int) -> int:
    touched[size] = context
    size += sums[context] == 0  # no branch, as it would be mispredicted
    sums[context] += amount
    return size


@inlined
def _flush(word: int, classes: int, sums: Array, touched: Ints, size: int, records: Array, written: int) -> int:
    """Empty the dense row. The matrix is symmetric, so contexts of a lower class than the word's are left out."""
    own = np.uint32(word) % np.uint32(classes)
    for place in range(size):
        context, record = touched[place], records[written]
        record.word, record.context, record.amount = word, context, sums[context]
        written += bool(np.uint32(context) % np.uint32(classes) >= own)
        sums[context] = 0
    return written


@kernel
def count_rows(
    ids: Ints,
    starts: Ints,
    positions: Ints,
    words: Ints,
    weights: Array,
    classes: int,
    sums: Array,
    touched: Ints,
    records: Array,
) -> int:
    """Write the records of `words`, where a pair at distance d counts `weights[d - 1]`. Returns how many.

    `ids` starts and ends with a line end. `sums` is all zero before and after.
    """
    written = 0
    for word in words:
        size = 0
        for occurrence in range(starts[word], starts[word + 1]):
            later = positions[min(occurrence + AHEAD, len(positions) - 1)]
            for offset in (-len(weights), 0, len(weights)):
                prefetch(ids, later + offset)
            for direction in (-1, 1):
                at = np.int64(positions[occurrence])
                for distance in range(len(weights)):
                    at += direction
                    context = ids[np.uint64(at)]
                    if context < 0:
                        break
                    size = _add(np.uint32(context), weights[distance], sums, touched, size)
        written = _flush(word, classes, sums, touched, size, records, written)
    return written


@kernel
def add_up(parts: Array, sums: Array, touched: Ints, records: Array) -> int:
    """Sum the records of `parts`, which is ordered by word, that are for the same pair. Returns how many."""
    written = size = 0
    for at in range(len(parts)):
        size = _add(parts[at].context, parts[at].amount, sums, touched, size)
        if at + 1 == len(parts) or parts[at + 1].word != parts[at].word:
            written = _flush(parts[at].word, 1, sums, touched, size, records, written)
            size = 0
    return written


@kernel
def deal_tiles(records: Array, starts: Ints, filled: Ints, seed: int, tiles: Array) -> None:
    """Deal records into one tile for each context class, shuffling each tile as it fills (Fisher-Yates)."""
    for at in range(len(records)):
        tile = np.uint32(records[at].context) % np.uint32(len(filled))
        swap = starts[tile] + below(random_bits(seed, at), filled[tile] + 1)
        tiles[starts[tile] + filled[tile]] = tiles[swap]
        tiles[swap] = records[at]
        filled[tile] += 1
