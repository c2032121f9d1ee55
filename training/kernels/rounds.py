"""A thread's part of a round: it takes the next piece of work, reads it and trains on it, until none is left."""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import kernel
from wordvane.training.kernels.glove import Optimizer, train_tile
from wordvane.training.kernels.merge import HotRows, copy_hot_rows, merge_hot_rows
from wordvane.training.kernels.sampling import Noise, Targets, Text, draw_negatives, draw_windows
from wordvane.training.kernels.system import increment, read_items, wait_for
from wordvane.training.kernels.word2vec import Inputs, Objective, Ring, train_windows

# A tile is its file's pairs from `start` to `stop`. It shares rows with the two earlier tiles in `after`.
TILE = np.dtype([("start", np.int64), ("stop", np.int64), ("mirrored", np.bool_), ("after", np.int64, 2)], align=True)


class Queue(NamedTuple):
    """Work that threads take in order."""

    items: Array  # (items,) of CHUNK or TILE
    taken: Ints  # (1,)
    losses: Array  # (items, 2): each item's summed loss and its number of examples

    @classmethod
    def of(cls, items: Array) -> "Queue":
        """A queue from which nothing has been taken."""
        return cls(items.copy(), np.zeros(1, np.int64), np.zeros((len(items), 2)))


class Sampler(NamedTuple):
    """What a thread needs to turn a chunk of the corpus into examples."""

    file: int
    keep: Floats  # (words,): the chance that subsampling keeps each word
    window: int
    noise: Noise
    pool: Ints  # work space, as are the rest: (negatives for each example, POOL), so empty for the hierarchical loss
    ids: Ints  # (tokens in a chunk,)
    words: Ints
    windows: Ints
    targets: Targets  # for the hierarchical loss, the words' paths with `words` as their keys


@kernel
def train_chunks(
    weights: Array, queue: Queue, sampler: Sampler, inputs: Inputs, objective: Objective, ring: Ring, hot: HotRows
) -> None:
    """Train Word2Vec or FastText. A negative row number in `inputs` or `sampler` means the thread's own copy."""
    file, keep, window, noise, pool, buffer, words, windows, targets = sampler
    copy_hot_rows(weights, hot)
    while True:
        at = increment(queue.taken, 0)
        if at >= len(queue.items):
            break
        chunk = queue.items[at]
        ids = buffer[: chunk.stop - chunk.start]
        if not read_items(file, chunk.start, ids):
            raise OSError("Cannot read the scratch file that holds the corpus.")
        count, first, last = draw_windows(ids, chunk.first, chunk.last, keep, window, chunk.seed, words, windows)
        if first == last:
            continue
        text = Text(words[:count], windows, first, last, window)
        if len(pool):
            draw_negatives(text.words, noise, chunk.seed + 1, pool, targets)
        loss, examples = train_windows((weights, hot.copies), inputs, text, targets, objective, chunk.rate, ring)
        queue.losses[at, 0], queue.losses[at, 1] = loss, examples
        merge_hot_rows(weights, hot)


@kernel
def train_tiles(weights: Array, queue: Queue, finished: Ints, file: int, buffer: Array, optimizer: Optimizer) -> None:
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
                wait_for(finished, tile.after[before])
        if readable:
            queue.losses[at, 0], queue.losses[at, 1] = train_tile(weights, pairs, tile.mirrored, optimizer), len(pairs)
        increment(finished, at)  # even after a failure, or other threads would wait for ever
        if not readable:
            raise OSError("Cannot read the scratch file that holds the co-occurrences.")
