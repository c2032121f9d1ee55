"""Word2Vec and FastText on the CPU."""

import math
from abc import ABC, abstractmethod
from concurrent.futures import Executor
from functools import partial

import numpy as np

from wordvane.arrays import Array, Ints
from wordvane.cpu import available_cpus
from wordvane.training.algorithms.task import Loss
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.cluster import Cluster
from wordvane.training.backends.numba.engine import NumbaEngine
from wordvane.training.backends.numba.huffman import huffman_paths
from wordvane.training.backends.numba.replicas import Replica
from wordvane.training.kernels.layout import as_rows
from wordvane.training.kernels.merge import HotRows, Loans
from wordvane.training.kernels.ring import Inputs
from wordvane.training.kernels.rounds import Queue, Sampler, train_chunks, train_lanes
from wordvane.training.kernels.sampling import Noise, Targets, Text
from wordvane.training.kernels.word2vec import Objective, Workspace
from wordvane.training.settings import Resolved

ROUND_STEPS = 128  # for each thread, between progress reports
RANK_MERGES, MAX_MERGES = 3, 64  # in an epoch, for each rank after the first, and in all
MAX_STEPS_APART = 256  # for each thread, however large the corpus
MAX_LANES = 8  # more would have to merge so often that copying rows took most of their time
LANE_STEPS = 128  # over the cube of the number of lanes: a lane's steps between merges
# See `settled`. At 1, a word's rows fall behind, and past 2 they diverge. N-grams' overshoots would add up.
WORD_OVERSHOOT, NGRAM_OVERSHOOT = 1.6, 1.0
RANK_OVERSHOOT = {"word2vec": WORD_OVERSHOOT, "fasttext": NGRAM_OVERSHOOT}  # for all rows, as ranks seldom merge
REUSE = {"word2vec": 8, "fasttext": 2}  # centres that each drawn negative serves: the most that cost no quality
MAX_PAIRED_NOISE = 0.03  # see `centres_in_a_step`
# How many positions a FastText word may stay in a ring, and in all threads' rings together. Longer is no faster.
MAX_STAY, ALL_STAYS = 4000, 32_000
STAY_SHARE = 2e-4  # of the corpus: in a small one, longer stays cost a point of accuracy
# Threads that shared the most written rows would spend their time passing cache lines, so each copies so many.
# Rows that are written less are still learning, and lose accuracy to the merge.
HOT_ROWS, MIN_HOT_WRITES = 256, 16  # writes in a step


def centres_in_a_step(settings: Resolved) -> int:
    """Two are faster, and are chosen where they cost under a point of accuracy. In FastText they always cost more.

    Centres that share their negatives push each one twice as hard. That noise grows with the rate and the window, and
    more negatives spread it.
    """
    noise = settings.learning_rate * settings.window / settings.negative
    return 2 if settings.algorithm == "word2vec" and noise <= MAX_PAIRED_NOISE else 1


class WindowEngine(NumbaEngine, ABC):
    """Gives each thread what it needs to sample and train, and hands out the chunks of a round."""

    pieces = 1  # of each step

    def __init__(self, task: Word2VecTask, pool: Executor, cluster: Cluster, threads: int) -> None:
        settings = task.settings
        super().__init__(Replica(task.weights, cluster, RANK_OVERSHOOT[settings.algorithm]), pool)
        self.task = task
        self.threads = threads
        self.round_steps = self._round_steps()
        self.objective = Objective(settings.architecture == "cbow", task.decays)
        paths = huffman_paths(task.corpus.counts, task.first_output) if settings.loss == "hierarchical" else None

        self.hot_rows = self._hot_rows(paths)
        numbers = np.arange(len(task.weights), dtype=np.int32)
        numbers[self.hot_rows] = np.arange(-len(self.hot_rows), 0)
        if paths:
            paths = paths._replace(rows=numbers[paths.rows])
        self.inputs = Inputs(task.input_starts, numbers[task.input_rows])
        reuse = REUSE[settings.algorithm] // centres_in_a_step(settings)
        noise = Noise.of(task.alias, numbers[task.first_output :], reuse)
        self.samplers = [self._sampler(noise, paths) for _ in range(threads)]
        self.spaces = [Workspace.of(own.text, own.targets, task.weights.shape[1]) for own in self.samplers]

    def _hot_rows(self, paths: Targets | None) -> Ints:
        """The rows of which each thread has its own copy."""
        return np.empty(0, np.int64)

    def _stay(self) -> int:
        """How many positions a word may stay in the ring."""
        return 0

    def _round_steps(self) -> int:
        ranks = self.replica.cluster.size
        workers = self.task.settings.threads * ranks
        if ranks == 1:
            return workers * ROUND_STEPS
        merges = min(MAX_MERGES, RANK_MERGES * (ranks - 1))
        return workers * min(MAX_STEPS_APART, -(-self.task.steps // (workers * merges)))

    def _sampler(self, noise: Noise, paths: Targets | None) -> Sampler:
        task, settings = self.task, self.task.settings
        tokens = task.chunk_size + 2 * task.margin
        text = Text.empty(tokens, settings.window, self._stay())
        if paths:
            negative, targets = 0, paths._replace(keys=text.words)
        else:
            negative = settings.negative
            targets = Targets.for_negatives(tokens, centres_in_a_step(settings), negative)
        return Sampler.of(task.corpus.ids.fileno(), task.keep, noise, negative, text, targets)

    def train(self, epoch: int, steps: range) -> Loss:
        cluster = self.replica.cluster
        queue = Queue.of(self.task.chunks(epoch, steps, self.pieces)[cluster.rank :: cluster.size])
        return self.run_round(partial(self._work, as_rows(self.replica.local), queue), self.threads, queue)

    @abstractmethod
    def _work(self, weights: Array, queue: Queue, thread: int) -> None:
        """One thread's part of a round."""


class Word2VecEngine(WindowEngine):
    """Threads share the weights without locks, but for the hot rows."""

    def __init__(self, task: Word2VecTask, pool: Executor, cluster: Cluster) -> None:
        super().__init__(task, pool, cluster, task.settings.threads)
        self.hot = [HotRows.of(self.hot_rows, task.weights.shape[1]) for _ in range(self.threads)]

    def _hot_rows(self, paths: Targets | None) -> Ints:
        if self.threads == 1:
            return super()._hot_rows(paths)
        task = self.task
        seen, scored = task.uses_per_token()
        if paths:
            visits = np.repeat(seen[task.first_output :], np.diff(paths.starts) * len(paths.lanes))
            scored = np.bincount(paths.rows.ravel(), visits, len(seen))
            seen[task.first_output :] = 0
        writes = (seen + scored) * task.chunk_size
        if task.settings.algorithm == "fasttext":  # a word's n-grams move together, which the merge cannot see
            writes[: task.first_output] = 0
        rows = np.flatnonzero(writes >= MIN_HOT_WRITES)
        return rows[np.argsort(-writes[rows])[:HOT_ROWS]]

    def _stay(self) -> int:
        if self.task.settings.algorithm != "fasttext":  # a word of one row is as cheap to gather again
            return super()._stay()
        return min(MAX_STAY, ALL_STAYS // self.threads, int(STAY_SHARE * len(self.task.corpus.ids)))

    def _work(self, weights: Array, queue: Queue, thread: int) -> None:
        sampler, space = self.samplers[thread], self.spaces[thread]
        train_chunks(weights, queue, sampler, self.inputs, self.objective, space, self.hot[thread])


class LaneEngine(WindowEngine):
    """A deterministic run on several threads. Lanes train apart, each on copies of the rows that its text uses."""

    def __init__(self, task: Word2VecTask, pool: Executor, cluster: Cluster) -> None:
        lanes = min(task.settings.threads, MAX_LANES)
        super().__init__(task, pool, cluster, lanes)
        self.threads = min(lanes, available_cpus())  # more would only wait for each other
        steps = LANE_STEPS / lanes**3
        self.pieces, self.stride = math.ceil(1 / steps), lanes * max(1, int(steps))
        tokens = self.stride // lanes * (task.chunk_size // self.pieces + 1 + 2 * task.margin)
        targets = self.samplers[0].targets
        inputs = np.sort(np.diff(self.inputs.starts))[-tokens:].sum()
        outputs = min(len(task.corpus.words), tokens * len(targets.lanes) * np.diff(targets.starts).max())
        room = min(task.first_output, inputs) + outputs
        overshoots = np.full(len(task.weights), WORD_OVERSHOOT, np.float32)
        overshoots[len(task.corpus.words) : task.first_output] = NGRAM_OVERSHOOT
        self.loans = Loans.of(task.weights, lanes, room, overshoots)

    def _work(self, weights: Array, queue: Queue, thread: int) -> None:
        sampler, space = self.samplers[thread], self.spaces[thread]
        train_lanes(weights, queue, sampler, self.inputs, self.objective, space, self.loans, self.stride)
