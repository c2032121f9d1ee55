"""Word2Vec and FastText on the CPU."""

from concurrent.futures import Executor

import numpy as np

from wordvane.arrays import Ints
from wordvane.training.algorithms.task import Loss
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.cluster import Cluster
from wordvane.training.backends.numba.engine import NumbaEngine
from wordvane.training.backends.numba.huffman import Paths, empty_groups, huffman_paths
from wordvane.training.backends.numba.replicas import ReplicaGroup
from wordvane.training.kernels.merge import HotRows
from wordvane.training.kernels.rounds import Queue, Sampler, train_chunks
from wordvane.training.kernels.sampling import POOL, Noise, Targets
from wordvane.training.kernels.simd import GROUP, SCORES, aligned_zeros, as_rows
from wordvane.training.kernels.word2vec import Inputs, Objective, Ring

ROUND_STEPS = 128  # for each thread, between progress reports
THREAD_MERGES, RANK_MERGES = 8, 3  # in an epoch, for each replica after the first; between ranks they cost more
MAX_MERGES = 64
MAX_STEPS_APART = 256  # for each thread, however large the corpus
# See `apply_changes`. At 1, Word2Vec's rows fall behind; FastText's are shared, so their overshoots would add up.
OVERSHOOT = {"word2vec": 1.6, "fasttext": 1.0}
REUSE = {"word2vec": 8, "fasttext": 2}  # uses of each drawn negative: the most that cost no quality
# Threads that shared the most written rows would spend their time passing cache lines, so each copies so many.
# Rows that are written less are still learning, and lose accuracy to the merge.
HOT_ROWS, MIN_HOT_WRITES = 256, 16  # writes in a step


class Word2VecEngine(NumbaEngine):
    """Threads share one replica of the weights but for its hot rows. In a deterministic run they have one each."""

    def __init__(self, task: Word2VecTask, pool: Executor, cluster: Cluster) -> None:
        settings = task.settings
        per_rank = settings.threads if settings.deterministic else 1
        super().__init__(ReplicaGroup(task.weights, per_rank, cluster, OVERSHOOT[settings.algorithm]), pool)
        self.task = task
        self.round_steps = self._round_steps()
        self.objective = Objective(settings.architecture == "cbow", task.decays)
        paths = huffman_paths(task.corpus.counts, task.first_output) if settings.loss == "hierarchical" else None
        threads, width = range(settings.threads), task.weights.shape[1]

        rows = self._hot_rows(paths) if settings.threads > per_rank else np.empty(0, np.int64)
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
        workers = self.task.settings.threads * self.replicas.cluster.size
        if self.replicas.size == 1:
            return workers * ROUND_STEPS
        each = THREAD_MERGES if len(self.replicas.local) > 1 else RANK_MERGES
        merges = min(MAX_MERGES, each * (self.replicas.size - 1))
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
        cluster, replicas, settings = self.replicas.cluster, self.replicas.local, self.task.settings
        chunks = self.task.chunks(epoch, steps)[cluster.rank :: cluster.size]
        queues = [Queue.of(chunks[replica :: len(replicas)]) for replica in range(len(replicas))]

        def work(thread: int) -> None:
            weights, queue = as_rows(replicas[thread % len(replicas)]), queues[thread % len(replicas)]
            train_chunks(
                weights, queue, self.samplers[thread], self.inputs, self.objective, self.rings[thread], self.hot[thread]
            )

        return self.run_round(work, settings.threads, queues)


def empty_ring(window: int, width: int) -> Ring:
    """The work space of `train_windows`."""
    size = 1 << (2 * window).bit_length()
    hidden = as_rows(aligned_zeros(2 * size + 3, width))
    return Ring(hidden, aligned_zeros(size), np.empty(size, np.uint32), aligned_zeros(size, SCORES))
