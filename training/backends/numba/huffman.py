"""The hierarchical softmax: each word's path through a Huffman tree."""

import numpy as np

from wordvane.arrays import Ints, offsets
from wordvane.training.kernels.sampling import Targets, build_huffman, group_size

GROUP_NODES = group_size(centres=1)  # no two centres have the same path, so each has its own groups


def huffman_paths(counts: Ints, first_output: int) -> Targets:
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
    starts = offsets(np.maximum(1, -(-depths // GROUP_NODES)))
    unused = first_output + words - 1  # the one row that is no node's
    paths = Targets.empty(np.arange(words, dtype=np.int32), starts, 1, unused)
    for level, (walkers, nodes) in enumerate(levels):
        place = starts[walkers] + level // GROUP_NODES, level % GROUP_NODES
        paths.rows[place], paths.signs[place] = first_output + parents[nodes] - words, branches[nodes]
    return paths
