"""Making Word2Vec's examples: subsampled words, their windows, and the rows that they are scored against."""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import inlined, kernel
from wordvane.training.kernels.layout import aligned_zeros
from wordvane.training.kernels.random import below, chance, random_bits
from wordvane.training.kernels.simd import SCORES, prefetch

POOL = 64  # steps in a block
NEGATIVES = 5  # in a group, beside the centres: twice seven vectors about fill AVX2's sixteen registers
MIN_GAP = 3  # between the uses in a stay: a step could train nearer ones together, and one update would be lost
NOISE = np.dtype([("share", np.float32), ("rows", np.int32, 2)])


def group_size(centres: int) -> int:
    """How many rows so many centres are scored against at once."""
    return centres + NEGATIVES


class Text(NamedTuple):
    """Subsampled words with their windows."""

    words: Ints  # (positions,)
    windows: Ints  # (positions + 1, 2): where each one starts and stops. It is empty if the word is only context.
    since: Ints  # (positions,): the position at which the word came into the ring
    stays: Array  # (positions,): whether it stays there for a later use
    window: int  # the largest radius
    stay: int  # the most positions from a word's first use to its last, in one stay

    @classmethod
    def empty(cls, positions: int, window: int, stay: int) -> "Text":
        """Room for so many words, of which none stays until `plan_stays` says so."""
        words, windows = np.zeros(positions, np.int32), np.zeros((positions + 1, 2), np.int32)
        return cls(words, windows, np.arange(positions, dtype=np.int32), np.zeros(positions, np.bool_), window, stay)


class Targets(NamedTuple):
    """What the centres are scored against. Position p has the groups from `starts[keys[p]]` to the next start.

    The tuples only count up from 0. Their lengths are part of their types, and so constants to the compiler.
    """

    keys: Ints  # (positions,)
    starts: Ints
    rows: Ints  # (groups, lanes)
    signs: Floats  # (groups, centres × SCORES): +1 for a row to predict, -1 for one to reject, 0 for neither
    centres: tuple[int, ...]  # the neighbouring positions that share their groups: one or two
    lanes: tuple[int, ...]  # the rows of a group

    @classmethod
    def empty(cls, keys: Ints, starts: Ints, centres: int, padding: int) -> "Targets":
        """Groups that hold only the row `padding`, with no sign."""
        groups, lanes = starts[-1], group_size(centres)
        rows, signs = np.full((groups, lanes), padding, np.int32), aligned_zeros(groups, centres * SCORES)
        return cls(keys, starts, rows, signs, tuple(range(centres)), tuple(range(lanes)))

    @classmethod
    def for_negatives(cls, positions: int, centres: int, negative: int) -> "Targets":
        """Room for `draw_negatives`."""
        groups = -(-(centres + negative) // group_size(centres))
        keys = np.arange(positions, dtype=np.int32) // centres
        return cls.empty(keys, np.arange(keys[-1] + 2) * groups, centres, 0)


class Noise(NamedTuple):
    """How negatives are drawn."""

    table: Array  # (words,) of NOISE: see `build_alias`. The rows are of a slot's other word, and of its own.
    outputs: Ints  # (words,): each word's output row
    reuse: int  # how many blocks a pool of draws serves

    @classmethod
    def of(cls, alias: Array, outputs: Ints, reuse: int) -> "Noise":
        """An alias table of words, as one of their output rows."""
        table = np.empty(len(alias), NOISE)
        table["share"], table["rows"] = alias["share"], np.stack([outputs[alias["other"]], outputs], axis=1)
        return cls(table, outputs, reuse)


@kernel
def draw_windows(ids: Ints, first: int, last: int, keep: Floats, seed: int, radii: Ints, text: Text) -> int:
    """Subsample `ids` into the text, and give each word a window within its line. Returns the number of words.

    Negative ids end lines. The words of `ids[first:last]` are centres, and the rest are only context.
    Each two words share a radius, so that their windows overlap as far as they can. The last of `keep` also serves all
    later words, and `radii` is work space.
    """
    words, windows, window = text.words, text.windows, text.window
    for at in range(len(ids)):  # apart from the next loop, in which each draw would have to wait for the one before
        bits, listed = random_bits(seed, at), min(np.uint32(ids[at]), np.uint32(len(keep) - 1))
        radii[at] = (1 + below(bits, window)) * (chance(bits) < keep[listed])
    count = line_start = first_centre = last_centre = radius = 0
    for at in range(len(ids) + 1):
        word = ids[at] if at < len(ids) else -1
        if word >= 0:
            radius = radius if count & 1 else radii[at]
            words[np.uint64(count)] = word
            windows[np.uint64(count), 0] = max(line_start, count - radius)
            windows[np.uint64(count), 1] = count + radius + 1
            count += radii[at] > 0  # no branch, as it would be mispredicted
        else:
            for position in range(max(line_start, count - window), count):
                windows[position, 1] = min(windows[position, 1], count)
            line_start = count
        first_centre = count if at < first else first_centre
        last_centre = count if at < last else last_centre
    for start, stop in (0, first_centre), (last_centre, count + 1):
        for position in range(start, stop):
            windows[position, 0] = windows[position, 1] = position
    return count


@kernel
def plan_stays(text: Text, recent: Ints) -> None:
    """Keep each word in the ring for its next use, if that is within `text.stay` positions of when it came.

    `recent` is a hash table of where words were last seen. Its size is a power of two, and it needs no clearing.
    """
    words, _, since, stays, _, longest = text
    for position, word in enumerate(words):
        bucket = np.uint32(word & (len(recent) - 1))
        before = np.uint32(min(recent[bucket], position))
        recent[bucket], since[position], stays[position] = position, position, False
        if (words[before] == word) & (position - before >= MIN_GAP) & (position - since[before] <= longest):
            since[position], stays[before] = since[before], True


@inlined
def _fill_pool(table: Array, seed: int, counter: int, pool: Ints) -> None:
    """Draw from the alias table. Its slots are all fetched first, as few of them are in cache."""
    for entry in range(len(pool)):
        prefetch(table, below(random_bits(seed, counter + entry), len(table)))
    for entry in range(len(pool)):
        bits = random_bits(seed, counter + entry)
        slot = table[np.uint32(below(bits, len(table)))]
        pool[entry] = slot.rows[np.uint8(chance(bits) < slot.share)]


@inlined
def _fill_groups(targets: Targets, key: int, own: tuple[int, int], pool: Ints) -> None:
    """One step's groups. `own` has the output rows of its first centre and of its last."""
    centres, lanes, groups = len(targets.centres), len(targets.lanes), targets.starts[1]
    for part in range(groups):
        which = np.uint64(key * groups + part)
        for lane in range(lanes):
            place = part * lanes + lane - centres  # among the negatives
            drawn, entry = 0 <= place < len(pool) // POOL, (key + place * (key // POOL)) % POOL
            target = pool[np.uint64(place * POOL + entry)] if drawn else own[min(lane, 1)]
            targets.rows[which, lane] = target
            for centre in range(centres):
                predicted, rejected = place == centre - centres, drawn & (target != own[centre])
                targets.signs[which, centre * SCORES + lane] = predicted - rejected


@kernel
def draw_negatives(words: Ints, noise: Noise, seed: int, pool: Ints, targets: Targets) -> None:
    """Fill the centres' groups with their own output rows (sign +1) and drawn ones (sign -1).

    Negatives are drawn into a pool, which has POOL for each that a step needs. It serves `reuse` blocks of steps
    in changing combinations, so that their rows are still in cache. A draw that hits a centre's own word gets sign 0
    for that centre.
    """
    table, outputs, reuse = noise
    centres = len(targets.centres)
    for block, start in enumerate(range(0, len(words), POOL * centres)):
        stop = min(start + POOL * centres, len(words))
        for position in range(start, stop):
            prefetch(outputs, words[np.uint64(position)])
        if block % reuse == 0:
            _fill_pool(table, seed, block * len(pool), pool)
        for position in range(start, stop, centres):
            first, last = words[np.uint64(position)], words[np.uint64(min(position + centres, stop) - 1)]
            _fill_groups(targets, position // centres, (outputs[np.uint32(first)], outputs[np.uint32(last)]), pool)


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
