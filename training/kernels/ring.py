"""Words' hidden vectors, between their input rows and the ring buffer in which they are trained.

A word's hidden vector is the mean of its input rows: one row in Word2Vec, many in FastText. It is gathered into the
ring when the word enters the sliding window. When the word leaves, its change is added to each of its rows, undivided.
A word that will soon be back stays in the ring until then.
"""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import inlined, kernel
from wordvane.training.kernels.layout import aligned_zeros, as_rows
from wordvane.training.kernels.merge import not_yet_made
from wordvane.training.kernels.sampling import Text
from wordvane.training.kernels.simd import Rows, Vectors, prefetch_row, read, write

PARTS = 3  # a word's rows are fetched between other work, as all at once would stall the core until most had come


class Inputs(NamedTuple):
    """Word w's input rows are `rows[starts[w]:starts[w + 1]]`."""

    starts: Ints  # (words + 1,)
    rows: Ints


class Ring(NamedTuple):
    """Hidden vectors in training."""

    hidden: Array  # (size + 1,) rows: the last stays zero
    origins: Array  # (size,) rows: each as it was gathered
    sizes: Floats  # (size,): how many input rows each is the mean of

    @classmethod
    def of(cls, least: int, width: int) -> "Ring":
        """Room for at least so many vectors. The size is a power of two."""
        size = 1 << (least - 1).bit_length()
        return cls(as_rows(aligned_zeros(size + 1, width)), as_rows(aligned_zeros(size, width)), aligned_zeros(size))


@inlined
def gather(weights: Rows, inputs: Inputs, word: int) -> Vectors:
    """The mean of a word's input rows."""
    start, stop = inputs.starts[word], inputs.starts[word + 1]
    summed = read(weights, inputs.rows[np.uint64(start)])
    for at in range(start + 1, stop):
        summed += read(weights, inputs.rows[np.uint64(at)])
    return summed * (np.float32(1) / np.float32(stop - start))


@inlined
def scatter(weights: Rows, inputs: Inputs, word: int, change: Vectors) -> None:
    """Add a change to each of a word's input rows."""
    for at in range(inputs.starts[word], inputs.starts[word + 1]):
        index = inputs.rows[np.uint64(at)]
        write(weights, index, read(weights, index) + change)


@inlined
def slot_of(ring: Ring, text: Text, position: int) -> int:
    """Where the word at a position is in the ring."""
    return np.uint64(text.since[np.uint64(position)] & (len(ring.sizes) - 1))  # type: ignore[return-value]


@inlined
def put(ring: Ring, slot: int, h: Vectors, size: float) -> None:
    """Start training a vector that is the mean of `size` rows."""
    write(ring.hidden, slot, h)
    write(ring.origins, slot, h)
    ring.sizes[slot] = size


@inlined
def change_of(ring: Ring, slot: int) -> Vectors:
    """What a vector has learned since it was put there."""
    return read(ring.hidden, slot) - read(ring.origins, slot)


@inlined
def enter(weights: Rows, inputs: Inputs, text: Text, position: int, ring: Ring) -> None:
    """Gather the word at a position, unless it has stayed in the ring."""
    if text.since[np.uint64(position)] == position:
        word = np.uint32(text.words[np.uint64(position)])
        size = inputs.starts[word + 1] - inputs.starts[word]
        put(ring, slot_of(ring, text, position), gather(weights, inputs, word), size)


@inlined
def leave(weights: Rows, inputs: Inputs, text: Text, position: int, ring: Ring) -> None:
    """Scatter the change of the word at a position, unless it stays.

    During a stay, its rows may have been moved the same way by other threads, or by words that share them.
    """
    if not text.stays[np.uint64(position)]:
        word, slot = np.uint32(text.words[np.uint64(position)]), slot_of(ring, text, position)
        change = change_of(ring, slot)
        if text.since[np.uint64(position)] < position:
            change = not_yet_made(change, gather(weights, inputs, word) - read(ring.origins, slot))
        scatter(weights, inputs, word, change)


@inlined
def _fetch_part(weights: Rows, inputs: Inputs, word: int, part: int) -> None:
    start, size = inputs.starts[word], np.uint32(inputs.starts[word + 1] - inputs.starts[word])
    for at in range(start + size * part // PARTS, start + size * (part + 1) // PARTS):
        prefetch_row(weights, inputs.rows[np.uint64(at)])


@inlined
def fetch(weights: Rows, inputs: Inputs, text: Text, entering: int, part: int, ring: Ring) -> None:
    """Start fetching one of the PARTS of the rows that are needed when a position enters, and another then leaves."""
    coming = np.uint64(min(entering, len(text.words) - 1))
    if text.since[coming] == coming:
        _fetch_part(weights, inputs, np.uint32(text.words[coming]), part)
    elif part == 0:
        prefetch_row(ring.hidden, slot_of(ring, text, coming))
    going = np.uint64(min(max(entering - 2 * text.window, 0), len(text.words) - 1))
    if (text.since[going] < going) & (not text.stays[going]):  # after a stay, its rows are no longer in cache
        _fetch_part(weights, inputs, np.uint32(text.words[going]), part)


@kernel
def compose(weights: Array, inputs: Inputs, words: Ints, vectors: Array) -> None:
    """Fill `vectors` with these words' hidden vectors."""
    for place, word in enumerate(words):
        write(vectors, place, gather(weights, inputs, word))
