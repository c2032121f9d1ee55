"""The one update behind Word2Vec and FastText, skip-gram and CBOW, negative sampling and Huffman paths.

A word's hidden vector h is the mean of its input rows: one row in Word2Vec, many in FastText. It is
gathered once, when the word enters the sliding window, and trained in a small ring buffer. When the word
leaves, its change is added to each of its rows, undivided.

Threads may run this on the same weights without locks (Hogwild). Rows are only ever added to, so a
collision loses one small update at worst.
"""

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import inlined, kernel
from wordvane.training.kernels.simd import (
    LANES,
    Row,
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
def gather(weights: Array, rows: Ints, start: int, stop: int) -> Vectors:
    """The mean of the rows `rows[start:stop]`."""
    summed = read(weights, rows[start])
    for at in range(start + 1, stop):
        summed += read(weights, rows[at])
    return summed * (np.float32(1) / np.float32(stop - start))


@inlined
def scatter(weights: Array, rows: Ints, start: int, stop: int, change: Vectors) -> None:
    """Add a change to each of the rows `rows[start:stop]`."""
    for at in range(start, stop):
        write(weights, rows[at], read(weights, rows[at]) + change)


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
    weights: Array,
    input_starts: Ints,
    input_rows: Ints,
    words: Ints,
    windows: Ints,
    first: int,
    last: int,
    keys: Ints,
    group_starts: Ints,
    targets: Ints,
    signs: Floats,
    cbow: bool,
    rate: float,
    window: int,
    hidden: Array,
    sizes: Floats,
    members: Ints,
    gradients: Floats,
) -> tuple[float, int]:
    """Train each centre `words[first:last]` against its window. Returns the summed loss and example count.

    Word w's inputs are `input_rows[input_starts[w]:input_starts[w + 1]]`. Position p's targets and signs
    are the groups from `group_starts[keys[p]]` to the next start. The last four arrays are scratch;
    `hidden` holds a ring of 2^n vectors, the same ring as it was gathered, and the same two for CBOW's mean.
    """
    ring = len(sizes)
    mean, mask, end = 2 * ring, ring - 1, len(words) - 1
    losses, examples = zero_scores(), 0
    for centre in range(-window, len(words) + window):
        entering, leaving = centre + window, centre - window
        word = words[min(entering + AHEAD, end)]
        for at in range(input_starts[word], input_starts[word + 1]):
            prefetch_row(weights, input_rows[at])
        prefetch(input_rows, input_starts[words[min(entering + 2 * AHEAD, end)]])
        prefetch(input_starts, words[min(entering + 3 * AHEAD, end)])

        if entering <= end:
            word, slot = words[entering], entering & mask
            h = gather(weights, input_rows, input_starts[word], input_starts[word + 1])
            write(hidden, slot, h)
            write(hidden, ring + slot, h)
            sizes[slot] = input_starts[word + 1] - input_starts[word]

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
                rows, next_rows = group(weights, targets, which), group(weights, targets, upcoming)
                sign = load_scores(row(signs, which), 0)
                if cbow:
                    losses += step(hidden, (mean,), 1, rows, next_rows, sign, np.float32(rate), gradients)
                else:
                    losses += step(hidden, members, count, rows, next_rows, sign, np.float32(rate), gradients)
            if cbow:
                scatter(hidden, members, 0, count, read(hidden, mean) - read(hidden, mean + 1))
            examples += 1 if cbow else count

        if leaving >= 0:
            word, slot = words[leaving], leaving & mask
            change = read(hidden, slot) - read(hidden, ring + slot)
            scatter(weights, input_rows, input_starts[word], input_starts[word + 1], change)
    return total(losses), examples


@kernel
def compose(weights: Array, input_starts: Ints, input_rows: Ints, vectors: Array) -> None:
    """The hidden vector of each word that `input_starts` covers."""
    for word in range(len(vectors)):
        write(vectors, word, gather(weights, input_rows, input_starts[word], input_starts[word + 1]))
