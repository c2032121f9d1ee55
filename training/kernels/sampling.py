"""Making Word2Vec's examples: subsampled words, their windows, and the rows that they are scored against."""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import kernel
from wordvane.training.kernels.random import below, chance, random_bits
from wordvane.training.kernels.simd import GROUP

POOL = 64  # positions in a block


class Text(NamedTuple):
    """Subsampled words with their windows. Those from `first` to `last` are centres; the rest are only context."""

    words: Ints  # (positions,)
    windows: Ints  # (positions, 2): where each position's window starts and stops
    first: int
    last: int
    window: int  # the largest radius


class Targets(NamedTuple):
    """What the centres are scored against. Position p has the groups from `starts[keys[p]]` to the next start."""

    keys: Ints  # (positions,)
    starts: Ints
    rows: Ints  # (groups, GROUP)
    signs: Floats  # (groups, SCORES): +1 for a row to predict, -1 for one to reject, 0 for padding


class Noise(NamedTuple):
    """How negatives are drawn."""

    shares: Floats  # (words,): see `build_alias`
    choices: Ints  # (words, 2): the output rows of a slot's other word, and of its own
    reuse: int  # how many blocks of positions a pool of draws serves

    @classmethod
    def of(cls, alias: Array, output_rows: Ints, reuse: int) -> "Noise":
        """An alias table of words, as one of their output rows."""
        return cls(alias["share"].copy(), np.stack([output_rows[alias["other"]], output_rows], axis=1), reuse)


@kernel
def draw_windows(
    ids: Ints, first: int, last: int, keep: Floats, window: int, seed: int, words: Ints, windows: Ints
) -> tuple[int, int, int]:
    """Subsample `ids` into `words`, and give each a window `windows[p] = (start, stop)` within its line.

    Negative ids end lines. Returns the number of words, and the range of them that came from
    `ids[first:last]`: those are the centres, and the rest are only context.
    """
    count = line_start = first_centre = last_centre = 0
    for at in range(len(ids) + 1):
        word = ids[at] if at < len(ids) else -1
        if word >= 0:
            bits = random_bits(seed, at)
            radius = 1 + below(bits, window)
            words[count] = word
            windows[count, 0] = max(line_start, count - radius)
            windows[count, 1] = count + radius + 1
            count += chance(bits) < keep[word]  # no branch, as it would be mispredicted
        else:
            for position in range(max(line_start, count - window), count):
                windows[position, 1] = min(windows[position, 1], count)
            line_start = count
        first_centre = count if at < first else first_centre
        last_centre = count if at < last else last_centre
    return count, first_centre, last_centre


@kernel
def draw_negatives(words: Ints, noise: Noise, seed: int, pool: Ints, targets: Targets) -> None:
    """Fill each word's groups with its own output row (sign +1) and `len(pool)` drawn ones (sign -1).

    Negatives are drawn into a pool, which serves `reuse` blocks of positions in changing combinations, so
    that their rows are still in cache. A draw that hits the word itself gets sign 0, and has no effect.
    """
    shares, choices, reuse = noise
    negative, groups = len(pool), len(pool) // GROUP + 1
    for block in range(-(-len(words) // POOL)):
        if block % reuse == 0:
            for place in range(negative):
                for entry in range(POOL):
                    bits = random_bits(seed, (block * negative + place) * POOL + entry)
                    slot = np.uint32(below(bits, len(shares)))
                    pool[place, entry] = choices[slot, np.uint8(chance(bits) < shares[slot])]
        for position in range(block * POOL, min(len(words), (block + 1) * POOL)):
            own = choices[np.uint32(words[np.uint64(position)]), 1]
            for part in range(groups):
                which = np.uint64(position * groups + part)
                for lane in range(GROUP):
                    place = part * GROUP + lane
                    entry = (position + place * block) & (POOL - 1)
                    target = pool[np.uint64(place - 1), entry] if 0 < place <= negative else own
                    targets.rows[which, lane] = target
                    targets.signs[which, lane] = (place == 0) - (target != own)


@kernel
def build_alias(shares: Array, order: Ints, alias: Array) -> None:
    """Walker's alias table for weights with mean 1, given in rising `order`. `shares` is used up."""
    large = len(order) - 1
    for small in range(len(order)):
        alias[order[small]].share, alias[order[small]].other = 1.0, order[small]
    for small in range(len(order)):
        poor = order[small]
        while small < large and shares[poor] < 1:
            rich = order[large]
            alias[poor].share, alias[poor].other = shares[poor], rich
            shares[rich] -= 1 - shares[poor]
            if shares[rich] >= 1 or large - 1 <= small:
                break
            poor, large = rich, large - 1  # the donor has become poor, and the next one tops it up


@kernel
def build_huffman(counts: Ints, parents: Ints, branches: Floats) -> None:
    """Join the two lightest nodes until one is left.

    `counts` holds the words' in falling order, then room for the inner nodes'. `branches` gets ±1.
    """
    words = (len(counts) + 1) // 2
    leaf, inner = words - 1, words
    for node in range(words, len(counts)):
        counts[node] = 0
        for branch in (1, -1):
            if leaf >= 0 and (inner == node or counts[leaf] <= counts[inner]):
                child, leaf = leaf, leaf - 1
            else:
                child, inner = inner, inner + 1
            counts[node] += counts[child]
            parents[child], branches[child] = node, branch
