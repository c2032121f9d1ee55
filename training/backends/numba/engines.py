"""The Numba back end: each task's steps, run on the compiled kernels by a team of threads."""

from functools import partial

import numpy as np

from wordvane.arrays import Array, Floats, Ints, offsets
from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.task import Tally
from wordvane.training.algorithms.word2vec import PredictiveTask
from wordvane.training.backends.numba.workers import Team
from wordvane.training.kernels.glove import train_tile
from wordvane.training.kernels.sampling import POOL, build_huffman, draw_negatives, draw_windows
from wordvane.training.kernels.simd import GROUP, SCORES, aligned_zeros, as_rows
from wordvane.training.kernels.word2vec import train_windows

ROUND_STEPS = 64  # for each thread, between progress reports
THREAD_MERGES, RANK_MERGES = 8, 3  # in an epoch, for each replica after the first; between ranks they cost more
MAX_MERGES = 64
MAX_STEPS_APART = 256  # for each thread, however large the corpus
# See `apply_changes`. At 1, Word2Vec's rows fall behind; FastText's are shared, so their overshoots would add up.
REACH = {"word2vec": 1.6, "fasttext": 1.0}
REUSE = {"word2vec": 8, "fasttext": 2}  # uses of each drawn negative: the most that cost no quality


class _TeamEngine:
    def __init__(self, team: Team) -> None:
        self.team = team

    def pull(self) -> None:
        """Every round ends in a merge, so the weights are current."""

    def push(self) -> None:
        self.team.reset()


class PredictiveEngine(_TeamEngine):
    """Word2Vec and FastText."""

    def __init__(self, task: PredictiveTask, team: Team) -> None:
        super().__init__(team)
        self.task = task
        self.paths = (
            huffman_paths(task.corpus.counts, task.first_output) if task.settings.loss == "hierarchical" else None
        )
        workers = team.threads * team.cluster.size
        self.round_steps = workers * ROUND_STEPS
        if team.merges:
            each = THREAD_MERGES if team.isolated else RANK_MERGES
            merges = min(MAX_MERGES, each * (len(team.replicas) * team.cluster.size - 1))
            self.round_steps = workers * min(MAX_STEPS_APART, -(-task.steps // (workers * merges)))

    def train(self, epoch: int, steps: range) -> Tally:
        tally = self.team.map(partial(self._step, epoch), steps)
        self.team.merge()
        return tally

    def _step(self, epoch: int, weights: Floats, step: int) -> tuple[float, int]:
        task, settings = self.task, self.task.settings
        ids, first, last, rate, seed = task.chunk(epoch, step)
        words, windows = np.empty(len(ids), np.int32), np.empty((len(ids), 2), np.int32)
        count, first, last = draw_windows(ids, first, last, task.keep, settings.window, seed, words, windows)
        if first == last:
            return 0.0, 0
        words = words[:count]
        targets = (words, *self.paths) if self.paths else self._negatives(words, seed + 1)
        inputs = task.input_starts, task.input_rows
        cbow = settings.architecture == "cbow"
        scratch = window_scratch(settings.window, weights.shape[1])
        return train_windows(
            as_rows(weights), *inputs, words, windows, first, last, *targets, cbow, rate, settings.window, *scratch
        )

    def _negatives(self, words: Ints, seed: int) -> tuple[Ints, Ints, Ints, Floats]:
        negative, reuse = self.task.settings.negative, REUSE[self.task.settings.algorithm]
        groups = negative // GROUP + 1
        targets, signs = _empty_groups(len(words) * groups, 0)
        pool = np.empty((negative, POOL), np.int32)
        draw_negatives(words, self.task.alias, self.task.first_output, seed, reuse, pool, targets, signs)
        return np.arange(len(words), dtype=np.int32), np.arange(len(words) + 1) * groups, targets, signs


def window_scratch(window: int, width: int) -> tuple[Array, Floats, Ints, Floats]:
    """The work space of `train_windows`."""
    ring = 1 << (2 * window).bit_length()
    return (
        as_rows(aligned_zeros(2 * ring + 2, width)),
        aligned_zeros(ring),
        np.empty(ring, np.uint32),
        aligned_zeros(ring, SCORES),
    )


def _empty_groups(count: int, row: int) -> tuple[Ints, Floats]:
    return np.full((count, GROUP), row, np.int32), np.zeros((count, SCORES), np.float32)


def huffman_paths(counts: Ints, first_output: int) -> tuple[Ints, Ints, Floats]:
    """Each word's inner nodes and branches, as the groups of targets and signs that `train_windows` takes."""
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
    targets, signs = _empty_groups(starts[-1], first_output + words - 1)  # the one row that no node uses
    for level, (walkers, nodes) in enumerate(levels):
        place = starts[walkers] + level // GROUP, level % GROUP
        targets[place], signs[place] = first_output + parents[nodes] - words, branches[nodes]
    return starts, targets, signs


class GloveEngine(_TeamEngine):
    """GloVe. Ranks touch disjoint rows between merges, so a cluster loses nothing to them."""

    def __init__(self, task: GloveTask, team: Team) -> None:
        super().__init__(team)
        self.task = task
        self.round_steps = task.steps // task.ranks if team.merges else 4
        self.mask = aligned_zeros(1, task.weights.shape[1])
        self.mask[:, : task.settings.dim] = 1

    def train(self, epoch: int, steps: range) -> Tally:
        diagonals = self.task.diagonals(epoch)[steps].tolist()
        tally = Tally.total(
            self.team.map(partial(self._tile, diagonal), range(self.task.steps)) for diagonal in diagonals
        )
        self.team.merge()
        return tally

    def _tile(self, diagonal: int, weights: Floats, word_class: int) -> tuple[float, int]:
        records, settings = self.task.records(word_class, diagonal), self.task.settings
        return train_tile(
            as_rows(weights), *records, as_rows(self.mask), settings.dim, settings.learning_rate, settings.weight_decay
        ), len(records[0])
