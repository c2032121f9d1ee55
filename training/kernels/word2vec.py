"""The one update behind Word2Vec and FastText, skip-gram and CBOW, negative sampling and Huffman paths.

A word's hidden vector h is the mean of its input rows: one row in Word2Vec, many in FastText. It is
gathered once, when the word enters the sliding window, and trained in a small ring buffer. When the word
leaves, its change is added to each of its rows, undivided.

Threads may run this on the same weights without locks (Hogwild). Rows are only ever added to, so a
collision loses one small update at worst.
"""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import inlined, kernel
from wordvane.training.kernels.sampling import Targets, Text
from wordvane.training.kernels.simd import (
    LANES,
    TOGETHER,
    Row,
    Rows,
    Vectors,
    add_to,
    copysign,
    deal,
    floor,
    fold,
    group,
    join,
    load,
    load_signs,
    maximum,
    power_of_two,
    prefetch,
    prefetch_row,
    read,
    repeat,
    row,
    spread,
    store,
    together,
    total,
    totals,
    width_of,
    write,
    zero_group,
    zero_scores,
)

AHEAD = 3  # positions between fetching a row and using it
PARTS = 3  # a word's rows are fetched between other work, as all at once would stall the core until most had come


class Inputs(NamedTuple):
    """Word w's input rows are `rows[starts[w]:starts[w + 1]]`."""

    starts: Ints  # (words + 1,)
    rows: Ints


class Objective(NamedTuple):
    """What is predicted from what, and how strongly each word is drawn toward zero."""

    cbow: bool
    decays: Floats  # (words,): the L2 penalty on a word's hidden vector and its output, each time it is a centre


class Ring(NamedTuple):
    """A thread's work space for the words in the sliding window. Its size is a power of two above 2 × window."""

    hidden: Array  # (2 × size + 3,) rows: the vectors in training, the same as gathered, both for CBOW's mean, zeros
    sizes: Floats  # (size,): how many input rows each vector is the mean of
    members: Ints  # (size,): the slots of one centre's context, then the row of zeros to complete the last pair
    gradients: Floats  # (size, SCORES)


@inlined
def logistic(margins: Vectors) -> tuple[Vectors, Vectors]:
    """σ(-z) and the loss -log σ(z), each within 2e-5. Both come from t = exp(-|z|), which cannot overflow."""
    exponent = maximum(copysign(margins, -1.0) * 1.442695041, -40.0)
    whole = floor(exponent)
    f = exponent - whole
    t = power_of_two(whole) * (1.0 + f * (0.69304401 + f * (0.24128269 + f * (0.05224090 + f * 0.01342655))))
    error = 0.5 - copysign(1.0 / (1.0 + t) - 0.5, margins)
    log1p = t * (0.99949556 + t * (-0.49190896 + t * (0.28947478 + t * (-0.13606275 + t * 0.03215845))))
    return error, maximum(0.0 - margins, 0.0) + log1p


@inlined
def step(
    hidden: Array,
    members: Ints,
    count: int,
    targets: Row,
    upcoming: Row,
    signs: Vectors,
    rate: float,
    gradients: Floats,
) -> Vectors:
    """One gradient step on Σ -log σ(sign · h·o), for `count` hidden vectors h against one group of rows o.

    With g = rate · sign · σ(-sign · h·o), each h gains Σ g·o and each o gains Σ g·h. Returns the losses.
    With AVX-512, the hidden vectors go two at a time, which fills its registers.
    """
    width = width_of(hidden)
    for member in range(0, count, TOGETHER):
        h = together(hidden, members, member)
        products = repeat(load(h, 0)) * load(targets, 0)
        for column in range(LANES, width, LANES):
            products += repeat(load(h, column)) * load(targets, column)
        store(row(gradients, member), 0, totals(products))
    losses = zero_scores()
    for member in range(0, count, TOGETHER):
        both = join(signs, signs * np.float32(member + 1 < count))
        error, loss = logistic(load(row(gradients, member), 0) * both)
        store(row(gradients, member), 0, error * (both * rate))
        losses += loss * (both * both)
    for column in range(0, width, LANES):
        prefetch(upcoming, column)
        outputs = load(targets, column)
        changes = zero_group()
        for member in range(0, count, TOGETHER):
            h = together(hidden, members, member)
            g, values = spread(row(gradients, member), h), load(h, column)
            changes = deal(changes, g * repeat(values))
            store(h, column, fold(values, g * outputs))
        add_to(targets, column, changes)
    return losses


@inlined
def gather(weights: Rows, rows: Ints, start: int, stop: int) -> Vectors:
    """The mean of the rows `rows[start:stop]`."""
    summed = read(weights, rows[start])
    for at in range(start + 1, stop):
        summed += read(weights, rows[at])
    return summed * (np.float32(1) / np.float32(stop - start))


@inlined
def scatter(weights: Rows, rows: Ints, start: int, stop: int, change: Vectors) -> None:
    """Add a change to each of the rows `rows[start:stop]`."""
    for at in range(start, stop):
        write(weights, rows[at], read(weights, rows[at]) + change)


@inlined
def _fetch(weights: Rows, inputs: Inputs, word: int, part: int) -> None:
    start, size = inputs.starts[word], np.uint32(inputs.starts[word + 1] - inputs.starts[word])
    for at in range(start + size * part // PARTS, start + size * (part + 1) // PARTS):
        prefetch_row(weights, inputs.rows[np.uint64(at)])


@inlined
def _shrink(weights: Rows, index: int, decay: float) -> None:
    write(weights, index, read(weights, index) * (np.float32(1) - decay))


@inlined
def blend(hidden: Array, sizes: Floats, members: Ints, count: int) -> Vectors:
    """CBOW's input: the flat mean of all the input rows behind some hidden vectors."""
    summed, terms = read(hidden, members[0]) * sizes[members[0]], sizes[members[0]]
    for member in range(1, count):
        summed += read(hidden, members[member]) * sizes[members[member]]
        terms += sizes[members[member]]
    return summed * (np.float32(1) / terms)


@inlined
def _enter(weights: Rows, inputs: Inputs, word: int, ring: Ring, slot: int) -> None:
    start, stop = inputs.starts[word], inputs.starts[word + 1]
    h = gather(weights, inputs.rows, start, stop)
    write(ring.hidden, slot, h)
    write(ring.hidden, len(ring.sizes) + slot, h)
    ring.sizes[slot] = stop - start


@inlined
def _leave(weights: Rows, inputs: Inputs, word: int, ring: Ring, slot: int) -> None:
    change = read(ring.hidden, slot) - read(ring.hidden, len(ring.sizes) + slot)
    scatter(weights, inputs.rows, inputs.starts[word], inputs.starts[word + 1], change)


@inlined
def _train_centre(
    weights: Rows, targets: Targets, key: int, later: int, count: int, cbow: bool, rate: float, ring: Ring
) -> Vectors:
    """Step the ring's first `count` members against the groups of `key`, while fetching those of `later`."""
    _, starts, target_rows, signs = targets
    hidden, sizes, members, gradients = ring
    mean, losses = 2 * len(sizes), zero_scores()
    if cbow:
        h = blend(hidden, sizes, members, count)
        write(hidden, mean, h)
        write(hidden, mean + 1, h)
    for which in range(starts[key], starts[key + 1]):
        upcoming = max(starts[later], starts[later + 1] - starts[key + 1] + which)
        rows, next_rows = group(weights, target_rows, which), group(weights, target_rows, upcoming)
        sign = load_signs(row(signs, which), 0)
        if cbow:
            losses += step(hidden, (mean,), 1, rows, next_rows, sign, rate, gradients)
        else:
            losses += step(hidden, members, count, rows, next_rows, sign, rate, gradients)
    if cbow:
        scatter(hidden, members, 0, count, read(hidden, mean) - read(hidden, mean + 1))
    return losses


@kernel
def train_windows(
    weights: Rows, inputs: Inputs, text: Text, targets: Targets, objective: Objective, rate: float, ring: Ring
) -> tuple[float, int]:
    """Train each centre of the text against its window. Returns the summed loss and the number of examples."""
    words, windows, first, last, window = text
    cbow, decays = objective
    mask, end = len(ring.sizes) - 1, len(words) - 1
    losses, examples = zero_scores(), 0
    for centre in range(-window, len(words) + window):
        entering, leaving = centre + window, centre - window
        coming = words[min(entering + AHEAD, end)]
        _fetch(weights, inputs, coming, 0)
        prefetch(decays, coming)
        prefetch(inputs.rows, inputs.starts[words[min(entering + 2 * AHEAD, end)]])
        prefetch(inputs.starts, words[min(entering + 3 * AHEAD, end)])
        if entering <= end:
            _enter(weights, inputs, words[entering], ring, entering & mask)
        _fetch(weights, inputs, coming, 1)

        count = windows[centre, 1] - windows[centre, 0] - 1 if first <= centre < last else 0
        if count > 0:
            for member in range(count):
                position = windows[centre, 0] + member
                ring.members[member] = position + (position >= centre) & mask
            ring.members[count] = len(ring.hidden) - 1
            key, later = targets.keys[centre], targets.keys[min(centre + AHEAD, end)]
            furthest = targets.starts[targets.keys[min(centre + 3 * AHEAD, end)]]
            prefetch(targets.rows[furthest], 0)
            prefetch(targets.signs[furthest], 0)
            losses += _train_centre(weights, targets, key, later, count, cbow, np.float32(rate), ring)
            examples += 1 if cbow else count
            decay = np.float32(rate) * decays[words[centre]]
            if decay > 0:
                _shrink(ring.hidden, centre & mask, decay)
                _shrink(weights, targets.rows[targets.starts[key], 0], decay)

        _fetch(weights, inputs, coming, 2)
        if leaving >= 0:
            _leave(weights, inputs, words[leaving], ring, leaving & mask)
    return total(losses), examples


@kernel
def compose(weights: Array, inputs: Inputs, words: Ints, vectors: Array) -> None:
    """Fill `vectors` with these words' hidden vectors."""
    for place, word in enumerate(words):
        write(vectors, place, gather(weights, inputs.rows, inputs.starts[word], inputs.starts[word + 1]))
