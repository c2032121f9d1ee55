"""A thread's part of a round: it takes the next piece of work, reads it and trains on it, until none is left."""

from typing import Any, NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import inlined, kernel
from wordvane.training.kernels.glove import Optimizer, train_tile
from wordvane.training.kernels.merge import (
    NO_SLOT,
    HotRows,
    Loans,
    copy_hot_rows,
    lend,
    merge_hot_rows,
    merge_loans,
    reserve,
)
from wordvane.training.kernels.ring import Inputs
from wordvane.training.kernels.sampling import POOL, Noise, Targets, Text, draw_negatives, draw_windows, plan_stays
from wordvane.training.kernels.system import increment, read_items, wait_for
from wordvane.training.kernels.word2vec import Objective, Workspace, train_windows

# A tile is its file's pairs from `start` to `stop`. It shares rows with the two earlier tiles in `after`.
TILE = np.dtype([("start", np.int64), ("stop", np.int64), ("mirrored", np.bool_), ("after", np.int64, 2)], align=True)
UNREADABLE_CORPUS = "Cannot read the scratch file that holds the corpus."


class Queue(NamedTuple):
    """Work that threads take in order."""

    items: Array  # (items,) of CHUNK or TILE
    taken: Ints  # (1,)
    finished: Ints  # (items,): counters, for work that must wait for other work
    losses: Array  # (items, 2): each item's summed loss and its number of examples

    @classmethod
    def of(cls, items: Array) -> "Queue":
        """A queue from which nothing has been taken."""
        return cls(items.copy(), np.zeros(1, np.int64), np.zeros(len(items), np.int64), np.zeros((len(items), 2)))


class Sampler(NamedTuple):
    """What a thread needs to turn a chunk of the corpus into examples."""

    file: int
    keep: Floats  # the chance that subsampling keeps each word
    noise: Noise
    text: Text
    targets: Targets  # for the hierarchical loss, the words' paths with the text's words as their keys
    pool: Ints  # work space, as are the rest: empty for the hierarchical loss
    ids: Ints  # (tokens in a chunk,)
    radii: Ints
    recent: Ints

    @classmethod
    def of(cls, file: int, keep: Floats, noise: Noise, negative: int, text: Text, targets: Targets) -> "Sampler":
        """A sampler that fills this text and these targets."""
        keep = keep[: np.flatnonzero(keep < 1).max(initial=-1) + 2]  # the rest are all 1, and would crowd the cache
        sizes = negative * POOL, len(text.words), len(text.words), 4 << text.stay.bit_length()
        return cls(file, keep, noise, text, targets, *(np.zeros(size, np.int32) for size in sizes))


@inlined
def _sample(chunk: Any, sampler: Sampler) -> tuple[Text, bool]:
    """A chunk's text, whose targets are left in the sampler, and whether it could be read."""
    file, keep, noise, room, targets, pool, buffer, radii, recent = sampler
    ids = buffer[: chunk.stop - chunk.start]
    readable = read_items(file, chunk.start, ids)
    count = draw_windows(ids, chunk.first, chunk.last, keep, chunk.seed, radii, room) if readable else 0
    text = Text(room.words[:count], *room[1:])
    if text.stay:
        plan_stays(text, recent)
    if len(pool):
        draw_negatives(text.words, noise, chunk.seed + 1, pool, targets)
    return text, readable


@kernel
def train_chunks(
    weights: Array, queue: Queue, sampler: Sampler, inputs: Inputs, objective: Objective, space: Workspace, hot: HotRows
) -> None:
    """Train Word2Vec or FastText. A negative row number in `inputs` or `sampler` means the thread's own copy."""
    copy_hot_rows(weights, hot)
    while True:
        at = increment(queue.taken, 0)
        if at >= len(queue.items):
            break
        text, readable = _sample(queue.items[at], sampler)
        if not readable:
            raise OSError(UNREADABLE_CORPUS)
        if len(text.words):
            rows, rate = (weights, hot.copies), queue.items[at].rate
            loss, examples = train_windows(rows, inputs, text, sampler.targets, objective, rate, space)
            queue.losses[at, 0], queue.losses[at, 1] = loss, examples
            merge_hot_rows(weights, hot)


@kernel
def _borrow(weights: Array, loans: Loans, lane: int, used: int, words: Ints, inputs: Inputs, targets: Targets) -> int:
    """Give a lane its copies of all the rows that these words use. Returns the new number of its slots in use."""
    before = used
    for position, word in enumerate(words):
        start, key = inputs.starts[word], targets.keys[position]
        if loans.slots[lane, inputs.rows[start]] == NO_SLOT:  # the word's own row, which came with all its others
            for at in range(start, inputs.starts[word + 1]):
                used = reserve(loans, lane, inputs.rows[at], used)
        for which in range(targets.starts[key], targets.starts[key + 1]):
            for place in targets.lanes:
                used = reserve(loans, lane, targets.rows[which, place], used)
    lend(weights, loans, lane, before, used)
    return used


@kernel
def train_lanes(
    weights: Array,
    queue: Queue,
    sampler: Sampler,
    inputs: Inputs,
    objective: Objective,
    space: Workspace,
    loans: Loans,
    stride: int,
) -> None:
    """Train Word2Vec or FastText so that the result does not depend on which thread does what.

    Each `stride` chunks are dealt to the lanes, which train on their own copies of the rows. Then all copies are
    merged, in as many parts. Each of these two phases waits for the whole of the one before.
    """
    lanes, chunks, failed = len(loans.slots), queue.items, False
    while True:
        phase, lane = divmod(increment(queue.taken, 0), lanes)
        start = phase // 2 * stride
        if start >= len(chunks):
            break
        wait_for(queue.finished, 0, phase * lanes)
        if phase % 2:
            merge_loans(weights, loans, lane)
        else:
            used = np.int64(0)
            for at in range(start + lane, min(start + stride, len(chunks)), lanes):
                text, readable = _sample(chunks[at], sampler)
                failed |= not readable  # and go on, or other threads would wait for ever
                if len(text.words):
                    used = _borrow(weights, loans, lane, used, text.words, inputs, sampler.targets)
                    rows = loans.slots[lane], loans.copies[lane]
                    loss, examples = train_windows(
                        rows, inputs, text, sampler.targets, objective, chunks[at].rate, space
                    )
                    queue.losses[at, 0], queue.losses[at, 1] = loss, examples
        increment(queue.finished, 0)
    if failed:
        raise OSError(UNREADABLE_CORPUS)


@kernel
def train_tiles(weights: Array, queue: Queue, file: int, buffer: Array, optimizer: Optimizer) -> None:
    """Train GloVe. A tile waits for those that used its rows, so any number of threads gives the same result."""
    while True:
        at = increment(queue.taken, 0)
        if at >= len(queue.items):
            break
        tile = queue.items[at]
        pairs = buffer[: tile.stop - tile.start]
        readable = read_items(file, tile.start, pairs)
        for before in range(2):
            if tile.after[before] >= 0:
                wait_for(queue.finished, tile.after[before], 1)
        if readable:
            queue.losses[at, 0], queue.losses[at, 1] = train_tile(weights, pairs, tile.mirrored, optimizer), len(pairs)
        increment(queue.finished, at)  # even after a failure, or other threads would wait for ever
        if not readable:
            raise OSError("Cannot read the scratch file that holds the co-occurrences.")
