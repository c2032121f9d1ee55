"""GloVe on the CPU."""

from concurrent.futures import Executor

import numpy as np

from wordvane.arrays import Array, Ints
from wordvane.training.algorithms.cooccurrence import PAIR
from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.task import Loss
from wordvane.training.backends.cluster import Cluster
from wordvane.training.backends.numba.engine import NumbaEngine
from wordvane.training.backends.numba.replicas import Replica
from wordvane.training.kernels.glove import Optimizer
from wordvane.training.kernels.layout import aligned_zeros, as_rows
from wordvane.training.kernels.rounds import TILE, Queue, train_tiles

ROUND_PAIRS = 1 << 22  # for each thread, between progress reports


class GloveEngine(NumbaEngine):
    """Ranks touch disjoint rows between merges, so a cluster loses nothing to them."""

    def __init__(self, task: GloveTask, pool: Executor, cluster: Cluster) -> None:
        super().__init__(Replica(task.weights, cluster), pool)
        self.task = task
        settings, classes = task.settings, task.tiles.classes
        self.word_classes = np.arange(cluster.rank, classes, cluster.size)
        self.threads = min(settings.threads, len(self.word_classes))
        if cluster.size > 1:
            self.round_steps = task.steps // cluster.size
        else:
            self.round_steps = max(1, self.threads * ROUND_PAIRS * task.steps // (2 * len(task.tiles.pairs) + 1))
        mask = aligned_zeros(1, task.weights.shape[1])
        mask[:, : settings.dim] = 1
        self.optimizer = Optimizer(as_rows(mask), settings.dim, settings.learning_rate, settings.weight_decay)

    def train(self, epoch: int, steps: range) -> Loss:
        tiles = self._tiles(self.task.diagonals(epoch)[steps])
        queue = Queue.of(tiles)
        weights, file = as_rows(self.replica.local), self.task.tiles.pairs.fileno()
        largest = (tiles["stop"] - tiles["start"]).max()

        def work(_: int) -> None:
            train_tiles(weights, queue, file, np.empty(largest, PAIR), self.optimizer)

        return self.run_round(work, self.threads, queue)

    def _tiles(self, diagonals: Ints) -> Array:
        """This rank's TILEs of these diagonals, in order."""
        words = np.tile(self.word_classes, len(diagonals))
        layers, shifts = np.divmod(np.repeat(diagonals, len(self.word_classes)), self.task.tiles.classes)
        contexts = (words + shifts) % self.task.tiles.classes
        tiles = np.empty(len(words), TILE)
        tiles["start"], tiles["stop"] = self.task.tiles.locate(words, contexts, layers)
        tiles["mirrored"] = words > contexts
        tiles["after"] = np.stack([_previous_equal(words), _previous_equal(contexts)], axis=1)
        return tiles


def _previous_equal(values: Ints) -> Ints:
    """For each value, the place where it last occurred before, or -1."""
    order = np.argsort(values, kind="stable")
    previous = np.full(len(values), -1)
    previous[order[1:]] = np.where(values[order[1:]] == values[order[:-1]], order[:-1], -1)
    return previous
