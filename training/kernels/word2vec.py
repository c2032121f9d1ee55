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
    Row,
    Rows,
    Vectors,
    add_to,
    copysign,
    floor,
    fold,
    group,
    load,
    load_scores,
    maximum,
    power_of_two,
    prefetch,
    prefetch_row,
    read,
    row,
    spread,
    store,
    total,
    totals,
    width_of,
    write,
    zero_group,
    zero_scores,
)

AHEAD = 3  # positions between fetching a row and using it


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

    hidden: Array  # (2 × size + 2,) rows: the vectors in training, the same as gathered, and both for CBOW's mean
    sizes: Floats  # (size,): how many input rows each vector is the mean of
    members: Ints  # (size,): the slots of one centre's context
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
    """
    width = width_of(hidden)
    for member in range(count):
        h = row(hidden, members[member])
        products = zero_group()
        for column in range(0, width, LANES):
            products += load(targets, column) * load(h, column)
        store(row(gradients, member), 0, totals(products) * signs)
    losses = zero_scores()
    for member in range(count):
        error, loss = logistic(load_scores(row(gradients, member), 0))
        store(row(gradients, member), 0, error * (signs * rate))
        losses += loss
    for column in range(0, width, LANES):
        prefetch(upcoming, column)
        outputs = load(targets, column)
        changes = zero_group()
        for member in range(count):
            h, g = row(hidden, members[member]), spread(row(gradients, member))
            values = load(h, column)
            changes += g * values
            store(h, column, fold(values, g * outputs))
        add_to(targets, column, changes)
    return losses * signs * signs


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


@kernel
def train_windows(
    weights: Rows, inputs: Inputs, text: Text, targets: Targets, objective: Objective, rate: float, ring: Ring
) -> tuple[float, int]:
    """Train each centre of the text against its window. Returns the summed loss and the number of examples."""
    words, windows, first, last, window = text
    keys, group_starts, target_rows, signs = targets
    hidden, sizes, members, gradients = ring
    cbow, decays = objective
    gathered, mean, mask, end = len(sizes), 2 * len(sizes), len(sizes) - 1, len(words) - 1
    losses, examples = zero_scores(), 0
    for centre in range(-window, len(words) + window):
        entering, leaving = centre + window, centre - window
        word = words[min(entering + AHEAD, end)]
        for at in range(inputs.starts[word], inputs.starts[word + 1]):
            prefetch_row(weights, inputs.rows[at])
        prefetch(inputs.rows, inputs.starts[words[min(entering + 2 * AHEAD, end)]])
        prefetch(inputs.starts, words[min(entering + 3 * AHEAD, end)])

        if entering <= end:
            word, slot = words[entering], entering & mask
            h = gather(weights, inputs.rows, inputs.starts[word], inputs.starts[word + 1])
            write(hidden, slot, h)
            write(hidden, gathered + slot, h)
            sizes[slot] = inputs.starts[word + 1] - inputs.starts[word]

        count = windows[centre, 1] - windows[centre, 0] - 1 if first <= centre < last else 0
        if count > 0:
            for member in range(count):
                position = windows[centre, 0] + member
                members[member] = position + (position >= centre) & mask
            if cbow:
                h = blend(hidden, sizes, members, count)
                write(hidden, mean, h)
                write(hidden, mean + 1, h)
            key, later = keys[centre], keys[min(centre + AHEAD, end)]
            for which in range(group_starts[key], group_starts[key + 1]):
                upcoming = max(group_starts[later], group_starts[later + 1] - group_starts[key + 1] + which)
                rows, next_rows = group(weights, target_rows, which), group(weights, target_rows, upcoming)
                sign = load_scores(row(signs, which), 0)
                if cbow:
                    losses += step(hidden, (mean,), 1, rows, next_rows, sign, np.float32(rate), gradients)
                else:
                    losses += step(hidden, members, count, rows, next_rows, sign, np.float32(rate), gradients)
            if cbow:
                scatter(hidden, members, 0, count, read(hidden, mean) - read(hidden, mean + 1))
            examples += 1 if cbow else count
            decay = np.float32(rate) * decays[words[centre]]
            if decay > 0:
                _shrink(hidden, centre & mask, decay)
                _shrink(weights, target_rows[group_starts[key], 0], decay)

        if leaving >= 0:
            word, slot = words[leaving], leaving & mask
            change = read(hidden, slot) - read(hidden, gathered + slot)
            scatter(weights, inputs.rows, inputs.starts[word], inputs.starts[word + 1], change)
    return total(losses), examples


@kernel
def compose(weights: Array, inputs: Inputs, words: Ints, vectors: Array) -> None:
    """Fill `vectors` with these words' hidden vectors."""
    for place, word in enumerate(words):
        write(vectors, place, gather(weights, inputs.rows, inputs.starts[word], inputs.starts[word + 1]))
