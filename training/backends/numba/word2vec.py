"""Word2Vec and FastText on the CPU."""

import math
from concurrent.futures import Executor
from functools import partial

import numpy as np

from wordvane.arrays import Array, Ints
from wordvane.cpu import available_cpus
from wordvane.training.algorithms.task import Loss
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.cluster import Cluster
from wordvane.training.backends.numba.engine import NumbaEngine
from wordvane.training.backends.numba.huffman import Paths, empty_groups, huffman_paths
from wordvane.training.backends.numba.replicas import Replica
from wordvane.training.kernels.merge import HotRows, Loans
from wordvane.training.kernels.rounds import Queue, Sampler, train_chunks, train_lanes
from wordvane.training.kernels.sampling import POOL, Noise, Targets
from wordvane.training.kernels.simd import GROUP, SCORES, aligned_zeros, as_rows
from wordvane.training.kernels.word2vec import Inputs, Objective, Ring

ROUND_STEPS = 128  # for each thread, between progress reports
RANK_MERGES, MAX_MERGES = 3, 64  # in an epoch, for each rank after the first, and in all
MAX_STEPS_APART = 256  # for each thread, however large the corpus
MAX_LANES = 8  # more would have to merge so often that copying rows took most of their time
LANE_STEPS = 128  # over the cube of the number of lanes: a lane's steps between merges
# See `settled`. At 1, a word's rows fall behind, and past 2 they diverge. N-grams' overshoots would add up.
WORD_OVERSHOOT, NGRAM_OVERSHOOT = 1.6, 1.0
RANK_OVERSHOOT = {"word2vec": WORD_OVERSHOOT, "fasttext": NGRAM_OVERSHOOT}  # for all rows, as ranks seldom merge
REUSE = {"word2vec": 8, "fasttext": 2}  # uses of each drawn negative: the most that cost no quality
# Threads that shared the most written rows would spend their time passing cache lines, so each copies so many.
# Rows that are written less are still learning, and lose accuracy to the merge.
HOT_ROWS, MIN_HOT_WRITES = 256, 16  # writes in a step


class Word2VecEngine(NumbaEngine):
    """Threads share the weights without locks, but for the hot rows."""

    pieces = 1  # of each step

    def __init__(self, task: Word2VecTask, pool: Executor, cluster: Cluster) -> None:
        settings = task.settings
        super().__init__(Replica(task.weights, cluster, RANK_OVERSHOOT[settings.algorithm]), pool)
        self.task = task
        self.threads = settings.threads
        self.round_steps = self._round_steps()
        self.objective = Objective(settings.architecture == "cbow", task.decays)
        paths = huffman_paths(task.corpus.counts, task.first_output) if settings.loss == "hierarchical" else None
        threads, width = range(settings.threads), task.weights.shape[1]

        rows = self._hot_rows(paths) if settings.threads > 1 and not settings.deterministic else np.empty(0, np.int64)
        numbers = np.arange(len(task.weights), dtype=np.int32)
        numbers[rows] = np.arange(-len(rows), 0)
        if paths:
            paths = paths._replace(rows=numbers[paths.rows])
        self.inputs = Inputs(task.input_starts, numbers[task.input_rows])
        self.hot = [HotRows.of(rows, width) for _ in threads]
        noise = Noise.of(task.alias, numbers[task.first_output :], REUSE[settings.algorithm])
        self.samplers = [self._sampler(noise, paths) for _ in threads]
        self.rings = [empty_ring(settings.window, width) for _ in threads]

    def _hot_rows(self, paths: Paths | None) -> Ints:
        task = self.task
        seen, scored = task.uses_per_token()
        if paths:
            visits = np.repeat(seen[task.first_output :], np.diff(paths.starts) * GROUP)
            scored = np.bincount(paths.rows.ravel(), visits, len(seen))
            seen[task.first_output :] = 0
        writes = (seen + scored) * task.chunk_size
        if task.settings.algorithm == "fasttext":  # a word's n-grams move together, which the merge cannot see
            writes[: task.first_output] = 0
        rows = np.flatnonzero(writes >= MIN_HOT_WRITES)
        return rows[np.argsort(-writes[rows])[:HOT_ROWS]]

    def _round_steps(self) -> int:
        ranks = self.replica.cluster.size
        workers = self.task.settings.threads * ranks
        if ranks == 1:
            return workers * ROUND_STEPS
        merges = min(MAX_MERGES, RANK_MERGES * (ranks - 1))
        return workers * min(MAX_STEPS_APART, -(-self.task.steps // (workers * merges)))

    def _sampler(self, noise: Noise, paths: Paths | None) -> Sampler:
        task, settings = self.task, self.task.settings
        size = task.chunk_size + 2 * task.margin
        ids, words, windows = np.empty(size, np.int32), np.empty(size, np.int32), np.empty((size, 2), np.int32)
        if paths:
            negative, targets = 0, Targets(words, *paths)
        else:
            negative, groups = settings.negative, settings.negative // GROUP + 1
            targets = Targets(
                np.arange(size, dtype=np.int32), np.arange(size + 1) * groups, *empty_groups(size * groups, 0)
            )
        pool = np.empty((negative, POOL), np.int32)
        return Sampler(task.corpus.ids.fileno(), task.keep, settings.window, noise, pool, ids, words, windows, targets)

    def train(self, epoch: int, steps: range) -> Loss:
        cluster = self.replica.cluster
        queue = Queue.of(self.task.chunks(epoch, steps, self.pieces)[cluster.rank :: cluster.size])
        return self.run_round(partial(self._work, as_rows(self.replica.local), queue), self.threads, queue)

    def _work(self, weights: Array, queue: Queue, thread: int) -> None:
        sampler, ring = self.samplers[thread], self.rings[thread]
        train_chunks(weights, queue, sampler, self.inputs, self.objective, ring, self.hot[thread])


class LaneEngine(Word2VecEngine):
    """A deterministic run on several threads. Lanes train apart, each on copies of the rows that its text uses."""

    def __init__(self, task: Word2VecTask, pool: Executor, cluster: Cluster) -> None:
        super().__init__(task, pool, cluster)
        lanes = min(task.settings.threads, MAX_LANES)
        steps = LANE_STEPS / lanes**3
        self.pieces, self.stride = math.ceil(1 / steps), lanes * max(1, int(steps))
        self.threads = min(lanes, available_cpus())  # more would only wait for each other
        tokens = self.stride // lanes * (task.chunk_size // self.pieces + 1 + 2 * task.margin)
        inputs = np.sort(np.diff(self.inputs.starts))[-tokens:].sum()
        outputs = min(len(task.corpus.words), tokens * GROUP * np.diff(self.samplers[0].targets.starts).max())
        room = min(task.first_output, inputs) + outputs
        overshoots = np.full(len(task.weights), WORD_OVERSHOOT, np.float32)
        overshoots[len(task.corpus.words) : task.first_output] = NGRAM_OVERSHOOT
        self.loans = Loans.of(task.weights, lanes, room, overshoots)

    def _work(self, weights: Array, queue: Queue, thread: int) -> None:
        sampler, ring = self.samplers[thread], self.rings[thread]
        train_lanes(weights, queue, sampler, self.inputs, self.objective, ring, self.loans, self.stride)


def empty_ring(window: int, width: int) -> Ring:
    """The work space of `train_windows`."""
    size = 1 << (2 * window).bit_length()
    hidden = as_rows(aligned_zeros(2 * size + 3, width))
    return Ring(hidden, aligned_zeros(size), np.empty(size, np.uint32), aligned_zeros(size, SCORES))
