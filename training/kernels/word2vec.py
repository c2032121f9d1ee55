"""Word2Vec and FastText on a stretch of text: a window slides along it, and each centre is stepped against its context.

Threads may run this on the same weights without locks (Hogwild). Rows are only ever added to, so a
collision loses one small update at worst.
"""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Floats, Ints
from wordvane.training.kernels import inlined, kernel
from wordvane.training.kernels.layout import aligned_zeros
from wordvane.training.kernels.ring import Inputs, Ring, change_of, enter, fetch, leave, put, slot_of
from wordvane.training.kernels.sampling import Targets, Text
from wordvane.training.kernels.simd import SCORES, Rows, Vectors, pick, prefetch, read, row, total, write, zeros_for
from wordvane.training.kernels.step import Group, Members, step

AHEAD = 2  # steps between fetching something and using it
Loss = tuple[Vectors, int]  # summed over so many examples


class Objective(NamedTuple):
    """What is predicted from what, and how strongly each word is drawn toward zero."""

    cbow: bool
    decays: Floats  # (words,): the L2 penalty on a word's hidden vector and its output, each time it is a centre


class Workspace(NamedTuple):
    """What a thread trains in."""

    words: Ring
    means: Ring  # CBOW's, one for each centre
    slots: Ints  # these three are for `Members`
    predicts: Floats
    gradients: Floats

    @classmethod
    def of(cls, text: Text, targets: Targets, width: int) -> "Workspace":
        """Room to train such a text against such targets."""
        centres = len(targets.centres)
        members = 2 * text.window + centres + 1
        rings = Ring.of(members + text.stay, width), Ring.of(centres, width)
        return cls(
            *rings, np.zeros(members, np.uint32), aligned_zeros(members, centres), aligned_zeros(members, SCORES)
        )


@inlined
def _window(text: Text, centre: int) -> tuple[int, int]:
    return text.windows[np.uint64(centre), 0], text.windows[np.uint64(centre), 1]


@inlined
def _has_context(text: Text, centre: int) -> bool:
    start, stop = _window(text, centre)
    return stop - start > 1


@inlined
def _context_slot(ring: Ring, text: Text, centre: int, position: int) -> int:
    """The slot of a word in a window, counting positions as if the centre were not there."""
    return slot_of(ring, text, position + (position >= centre))


@inlined
def _at(values: Ints, text: Text, position: int) -> int:
    """The value at a position, or at the text's last."""
    return np.uint32(values[np.uint64(min(position, len(text.words) - 1))])  # type: ignore[return-value]


@inlined
def _step_all(
    weights: Rows, text: Text, targets: Targets, first: int, members: Members, count: int, rate: float
) -> Vectors:
    """Step against each group of the centres from `first` on, while fetching those of later centres."""
    keys, starts, rows, signs, centres, lanes = targets
    key, later = _at(keys, text, first), _at(keys, text, first + AHEAD * len(centres))
    losses = zeros_for(row(signs, 0))
    for which in range(starts[key], starts[key + 1]):
        upcoming = max(starts[later], starts[later + 1] - starts[key + 1] + which)
        now, soon = pick(weights, rows, which, lanes), pick(weights, rows, upcoming, lanes)
        losses += step(members, count, Group(now, soon, row(signs, which), centres), rate)
    return losses


@inlined
def _skipgram(weights: Rows, text: Text, targets: Targets, first: int, rate: float, space: Workspace) -> Loss:
    """Each word in a centre's window predicts it."""
    ring, _, slots, predicts, gradients = space
    centres = len(targets.centres)
    (start, stop), (last_start, last_stop) = _window(text, first), _window(text, first + centres - 1)
    start, stop = min(start, last_start), max(stop, last_stop)
    alone = centres == 1  # such a centre is no member, where each of two is the other's context
    count, examples = stop - start - alone, 0
    for member in range(count):
        position = start + member + (alone & (start + member >= first))
        slots[member] = slot_of(ring, text, position)
        for centre in range(centres):
            low, high = _window(text, first + centre)
            inside = (low <= position) & (position < high) & (position != first + centre)
            predicts[member, centre] = inside
            examples += inside
    slots[np.uint64(count)] = len(ring.sizes)  # the row of zeros
    for centre in range(centres):
        predicts[np.uint64(count), centre] = 0
    members = Members(ring.hidden, slots, predicts, gradients)
    return _step_all(weights, text, targets, first, members, count, rate), examples


@inlined
def _cbow(weights: Rows, text: Text, targets: Targets, first: int, rate: float, space: Workspace) -> Loss:
    """The mean of all the input rows in each centre's window predicts it. Each word gets the mean's whole change."""
    ring, means, _, predicts, gradients = space
    centres, examples = len(targets.centres), 0
    for centre in range(centres):
        start, stop = _window(text, first + centre)
        summed, terms = read(ring.hidden, len(ring.sizes)), np.float32(0)
        for position in range(start, stop - 1):
            slot = _context_slot(ring, text, first + centre, position)
            summed, terms = summed + read(ring.hidden, slot) * ring.sizes[slot], terms + ring.sizes[slot]
        put(means, centre, summed * (np.float32(1) / max(terms, np.float32(1))), terms)
        predicts[centre, centre] = terms > 0
        examples += int(terms > 0)
    members = Members(means.hidden, targets.centres, predicts, gradients)
    losses = _step_all(weights, text, targets, first, members, centres, rate)
    for centre in range(centres):
        start, stop = _window(text, first + centre)
        change = change_of(means, centre)
        for position in range(start, stop - 1):
            slot = _context_slot(ring, text, first + centre, position)
            write(ring.hidden, slot, read(ring.hidden, slot) + change)
    return losses, examples


@inlined
def _decay(weights: Rows, text: Text, targets: Targets, first: int, decays: Floats, rate: float, ring: Ring) -> None:
    """Shrink each centre's hidden vector and output row."""
    for centre in range(len(targets.centres)):
        if _has_context(text, first + centre):
            kept = np.float32(1) - rate * decays[np.uint32(text.words[np.uint64(first + centre)])]
            if kept < 1:
                slot = slot_of(ring, text, first + centre)
                output = targets.rows[targets.starts[targets.keys[first]], centre]
                write(ring.hidden, slot, read(ring.hidden, slot) * kept)
                write(weights, output, read(weights, output) * kept)


@inlined
def _fetch_indices(inputs: Inputs, text: Text, targets: Targets, decays: Floats, position: int) -> None:
    """Start fetching what says which rows come next. Each earlier link in a chain of lookups is further ahead."""
    ahead = AHEAD * len(targets.centres)
    prefetch(decays, _at(text.words, text, position + ahead))
    prefetch(inputs.rows, inputs.starts[_at(text.words, text, position + 2 * ahead)])
    prefetch(inputs.starts, _at(text.words, text, position + 3 * ahead))
    which = targets.starts[_at(targets.keys, text, position + 2 * ahead)]
    prefetch(row(targets.rows, which), 0)
    prefetch(row(targets.signs, which), 0)
    prefetch(targets.starts, _at(targets.keys, text, position + 3 * ahead))
    prefetch(targets.keys, position + 8 * ahead)


@kernel
def train_windows(
    weights: Rows, inputs: Inputs, text: Text, targets: Targets, objective: Objective, rate: float, space: Workspace
) -> tuple[float, int]:
    """Train each centre of the text against its window. Returns the summed loss and the number of examples."""
    size, window, centres, ring = len(text.words), text.window, len(targets.centres), space.words
    losses, examples, ahead = zeros_for(row(targets.signs, 0)), 0, AHEAD * centres
    for first in range(-window // centres * centres, size + window, centres):
        for centre in range(centres):
            entering = first + centre + window
            _fetch_indices(inputs, text, targets, objective.decays, entering)
            fetch(weights, inputs, text, entering + ahead, 0, ring)
            if 0 <= entering < size:
                enter(weights, inputs, text, entering, ring)
            fetch(weights, inputs, text, entering + ahead, 1, ring)

        if 0 <= first < size and (_has_context(text, first) | _has_context(text, first + centres - 1)):
            if objective.cbow:
                loss, count = _cbow(weights, text, targets, first, np.float32(rate), space)
            else:
                loss, count = _skipgram(weights, text, targets, first, np.float32(rate), space)
            losses, examples = losses + loss, examples + count
            _decay(weights, text, targets, first, objective.decays, np.float32(rate), ring)

        for centre in range(centres):
            leaving = first + centre - window
            fetch(weights, inputs, text, leaving + 2 * window + ahead, 2, ring)
            if 0 <= leaving < size:
                leave(weights, inputs, text, leaving, ring)
    return total(losses), examples
