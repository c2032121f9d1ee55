"""Making Word2Vec's examples: subsampled words, their windows, and the rows that they are scored against."""

from training.kernels import kernel
from training.kernels.random import below, chance, random_bits
from training.kernels.simd import GROUP
from wordvane.arrays import Array, Floats, Ints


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
def draw_negatives(
    words: Ints, negative: int, alias: Array, first_output: int, seed: int, reuse: int, lag: int, targets: Ints, signs: Floats
) -> None:
    """Fill each word's groups with its own output row (sign +1) and `negative` drawn ones (sign -1).

    A draw that hits the word itself, and any spare place in a group, gets sign 0 and so has no effect.
    """
    groups = negative // GROUP + 1
    for position in range(len(words)):
        own = first_output + words[position]
        fresh = position // lag % reuse == 0
        for place in range(groups * GROUP):
            which, lane = position * groups + place // GROUP, place % GROUP
            if place == 0 or place > negative:
                target, sign = own, 1.0 * (place == 0)
            else:
                if fresh:
                    bits = random_bits(seed, which * GROUP + lane)
                    slot = below(bits, len(alias))
                    other = alias[slot].other
                    target = first_output + (slot if chance(bits) < alias[slot].share else other)
                else:
                    block = position // lag
                    source = (block - 1) * lag + (position + place * block) % lag
                    target = targets[source * groups + place // GROUP, lane]
                sign = -1.0 * (target != own)
            targets[which, lane] = target
            signs[which, lane] = sign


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
