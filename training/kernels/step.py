"""The one update behind Word2Vec and FastText, skip-gram and CBOW, negative sampling and Huffman paths."""

from typing import NamedTuple

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import inlined
from wordvane.training.kernels.layout import LANES
from wordvane.training.kernels.simd import (
    SCORES,
    TOGETHER,
    Row,
    Vectors,
    add_to,
    copysign,
    deal,
    floor,
    fold,
    join,
    load,
    load_signs,
    maximum,
    power_of_two,
    prefetch,
    repeat,
    row,
    spread,
    store,
    together,
    totals,
    width_of,
    zeros_for,
)


class Members(NamedTuple):
    """The hidden vectors that a step trains. After the last comes one that predicts nothing, to complete a pair."""

    hidden: Array  # rows
    slots: Ints | tuple[int, ...]  # (members + 1,): which of those rows they are
    predicts: Floats  # (members + 1, centres): 1 for each centre that a member predicts, else 0
    gradients: Floats  # (members + 1, SCORES): work space


class Group(NamedTuple):
    """The rows that a step scores them against."""

    rows: Row
    upcoming: Row  # a later step's, to be fetched meanwhile
    signs: Row  # a set of SCORES for each centre
    centres: tuple[int, ...]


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
def _labels(group: Group, predicts: Floats, member: int) -> Vectors:
    """Each row's signs, summed over the centres that a member predicts. A shared negative can so count twice."""
    labels = load_signs(group.signs, 0) * predicts[member, 0]
    for centre in range(1, len(group.centres)):
        labels += load_signs(group.signs, centre * SCORES) * predicts[member, centre]
    return labels


@inlined
def step(members: Members, count: int, group: Group, rate: float) -> Vectors:
    """One gradient step on Σ -log σ(sign · h·o), for `count` hidden vectors h against one group of rows o.

    With g = rate · sign · σ(-sign · h·o), each h gains Σ g·o and each o gains Σ g·h. Returns the losses.
    With AVX-512, the hidden vectors go two at a time, which fills its registers.
    """
    hidden, slots, predicts, gradients = members
    targets, width = group.rows, width_of(hidden)
    for member in range(0, count, TOGETHER):
        h = together(hidden, slots, member)
        products = repeat(load(h, 0), targets) * load(targets, 0)
        for column in range(LANES, width, LANES):
            products += repeat(load(h, column), targets) * load(targets, column)
        store(row(gradients, member), 0, totals(products, targets))
    losses = zeros_for(group.signs)
    for member in range(0, count, TOGETHER):
        labels = join(_labels(group, predicts, member), _labels(group, predicts, member + 1))
        signs = copysign(1.0, labels)
        error, loss = logistic(load(row(gradients, member), 0) * signs)
        store(row(gradients, member), 0, error * (labels * rate))
        losses += loss * (labels * signs)
    for column in range(0, width, LANES):
        prefetch(group.upcoming, column)
        outputs, changes = load(targets, column), zeros_for(targets)
        for member in range(0, count, TOGETHER):
            h = together(hidden, slots, member)
            g, values = spread(row(gradients, member), h, targets), load(h, column)
            changes = deal(changes, g * repeat(values, targets))
            store(h, column, fold(values, g * outputs))
        add_to(targets, column, changes)
    return losses
