"""The hierarchical softmax: each word's path through a Huffman tree."""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Floats, Ints, offsets
from wordvane.training.kernels.sampling import build_huffman
from wordvane.training.kernels.simd import GROUP, SCORES


class Paths(NamedTuple):
    """Word w's inner nodes and branches are the groups from `starts[w]` to `starts[w + 1]`."""

    starts: Ints
    rows: Ints  # (groups, GROUP)
    signs: Floats  # (groups, SCORES)


def empty_groups(count: int, row: int) -> tuple[Ints, Floats]:
    """Groups of targets that are all padding."""
    return np.full((count, GROUP), row, np.int32), np.zeros((count, SCORES), np.float32)


def huffman_paths(counts: Ints, first_output: int) -> Paths:
    """The paths of words with these falling counts. The inner nodes take the rows from `first_output` on."""
    words, root = len(counts), 2 * len(counts) - 2
    parents, branches = np.empty(root + 1, np.int64), np.empty(root + 1, np.float32)
    build_huffman(np.pad(counts, (0, words - 1)), parents, branches)
    levels = []
    walkers = nodes = np.arange(words)
    while len(nodes := nodes[(climbing := nodes != root)]):
        walkers = walkers[climbing]
        levels.append((walkers, nodes))
        nodes = parents[nodes]
    depths = np.bincount(np.concatenate([np.arange(words), *(walkers for walkers, _ in levels)])) - 1
    starts = offsets(np.maximum(1, -(-depths // GROUP)))
    targets, signs = empty_groups(starts[-1], first_output + words - 1)  # the one row that no node uses
    for level, (walkers, nodes) in enumerate(levels):
        place = starts[walkers] + level // GROUP, level % GROUP
        targets[place], signs[place] = first_output + parents[nodes] - words, branches[nodes]
    return Paths(starts, targets, signs)
