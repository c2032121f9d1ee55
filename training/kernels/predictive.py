"""The one update behind Word2Vec and FastText, skip-gram and CBOW, negative sampling and Huffman paths.

A word's hidden vector h is the mean of its input rows: one row in Word2Vec, many in FastText. It is
gathered once, when the word enters the sliding window, and trained in a small ring buffer. When the word
leaves, its change is added to each of its rows, undivided.

Threads may run this on the same weights without locks (Hogwild). Rows are only ever added to, so a
collision loses one small update at worst.
"""

import numpy as np

from training.kernels import inlined, kernel
from training.kernels.simd import (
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
    row,
    spread,
    store,
    total,
    totals,
    zero,
    zero_group,
    zero_scores,
)
from wordvane.arrays import Floats, Ints

LINE = 16  # floats in a cache line
AHEAD = 2  # positions between fetching a row and using it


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
def step(hidden: Floats, members: Ints, count: int, targets: Row, upcoming: Row, signs: Vectors, rate: float, gradients: Floats) -> Vectors:
    """One gradient step on Σ -log σ(sign · h·o), for `count` hidden vectors h against one group of rows o.

    With g = rate · sign · σ(-sign · h·o), each h gains Σ g·o and each o gains Σ g·h. Returns the losses.
    """
    width = hidden.shape[1]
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
def gather(weights: Floats, rows: Ints, start: int, stop: int, into: Row) -> None:
    """The mean of the rows `rows[start:stop]`."""
    share = np.float32(1 / (stop - start))
    for column in range(0, weights.shape[1], LANES):
        store(into, column, load(row(weights, rows[start]), column) * share)
    for at in range(start + 1, stop):
        source = row(weights, rows[at])
        for column in range(0, weights.shape[1], LANES):
            add_to(into, column, load(source, column) * share)


@inlined
def scatter(weights: Floats, rows: Ints, start: int, stop: int, now: Row, before: Row) -> None:
    """Add `now - before` to each of the rows `rows[start:stop]`."""
    for at in range(start, stop):
        target = row(weights, rows[at])
        for column in range(0, weights.shape[1], LANES):
            add_to(target, column, load(now, column) - load(before, column))


@kernel
def train_windows(
    weights: Floats,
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
    hidden: Floats,
    members: Ints,
    gradients: Floats,
) -> tuple[float, int]:
    """Train each centre `words[first:last]` against its window. Returns the summed loss and example count.

    Word w's inputs are `input_rows[input_starts[w]:input_starts[w + 1]]`. Position p's targets and signs
    are the groups from `group_starts[keys[p]]` to the next start. The last three arrays are scratch;
    `hidden` holds a ring of 2^n vectors, the same ring as it was gathered, and the same two for CBOW's mean.
    """
    width = weights.shape[1]
    ring = len(hidden) // 2 - 1
    mean, mask = 2 * ring, ring - 1
    loss, examples = 0.0, 0
    end = len(words) - 1
    for centre in range(-window, len(words) + window):
        word = words[min(centre + window + AHEAD, end)]
        for at in range(input_starts[word], input_starts[word + 1]):
            for column in range(0, width, LINE):
                prefetch(row(weights, input_rows[at]), column)
        prefetch(input_rows, input_starts[words[min(centre + window + 2 * AHEAD, end)]])
        prefetch(input_starts, words[min(centre + window + 3 * AHEAD, end)])

        entering, leaving = centre + window, centre - window
        if entering <= end:
            word, h = words[entering], row(hidden, entering & mask)
            gather(weights, input_rows, input_starts[word], input_starts[word + 1], h)
            for column in range(0, width, LANES):
                store(row(hidden, ring + (entering & mask)), column, load(h, column))

        count = windows[centre, 1] - windows[centre, 0] - 1 if first <= centre < last else 0
        if count > 0:
            terms = 0
            if cbow:
                for column in range(0, width, LANES):
                    store(row(hidden, mean), column, zero())
            for member in range(count):
                position = windows[centre, 0] + member
                position += position >= centre
                members[member + 1] = position & mask
                if cbow:
                    size = input_starts[words[position] + 1] - input_starts[words[position]]
                    terms += size
                    for column in range(0, width, LANES):
                        add_to(row(hidden, mean), column, load(row(hidden, position & mask), column) * np.float32(size))
            if cbow:
                members[0] = mean
                for column in range(0, width, LANES):
                    value = load(row(hidden, mean), column) * np.float32(1 / terms)
                    store(row(hidden, mean), column, value)
                    store(row(hidden, mean + 1), column, value)
            scored = members[:1] if cbow else members[1 : count + 1]
            key, later = keys[centre], keys[min(centre + AHEAD, end)]
            losses = zero_scores()
            for which in range(group_starts[key], group_starts[key + 1]):
                upcoming = group_starts[later + 1] - min(group_starts[key + 1] - which, group_starts[later + 1] - group_starts[later])
                losses += step(hidden, scored, len(scored), group(weights, targets, which), group(weights, targets, upcoming),
                               load_scores(row(signs, which), 0), np.float32(rate), gradients)
            loss += total(losses)
            examples += len(scored)
            if cbow:
                scatter(hidden, members, 1, count + 1, row(hidden, mean), row(hidden, mean + 1))

        if leaving >= 0:
            word, slot = words[leaving], leaving & mask
            scatter(weights, input_rows, input_starts[word], input_starts[word + 1], row(hidden, slot), row(hidden, ring + slot))
    return loss, examples


@kernel
def compose(weights: Floats, input_starts: Ints, input_rows: Ints, vectors: Floats) -> None:
    """The hidden vector of each word that `input_starts` covers."""
    for word in range(len(vectors)):
        gather(weights, input_rows, input_starts[word], input_starts[word + 1], row(vectors, word))
