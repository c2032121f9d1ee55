"""Sharing work among threads and ranks, and merging what they learned apart."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from wordvane.arrays import Floats, spans
from wordvane.training.algorithms.task import Tally
from wordvane.training.backends.cluster import Cluster
from wordvane.training.kernels.merge import add_changes, apply_changes, mark_changed
from wordvane.training.kernels.simd import aligned_zeros, as_rows

LOCAL_MERGE_VALUES = 1 << 16  # a block that stays in cache
CLUSTER_MERGE_VALUES = 1 << 21  # a block that is worth a message


class Team:
    """The threads of every rank.

    Alone, they all write the one set of weights. In a cluster each rank has a replica; if `isolated`,
    each thread has, which takes every race out of training. `merge` brings the replicas together.
    """

    def __init__(
        self, weights: Floats, pool: Executor, threads: int, cluster: Cluster, isolated: bool, reach: float = 1.0
    ) -> None:
        self.weights = weights
        self.pool = pool
        self.threads = threads
        self.cluster = cluster
        self.reach = reach
        self.isolated = isolated and threads > 1
        self.merges = self.isolated or cluster.size > 1
        self.replicas = aligned_zeros(threads if self.isolated else 1, *weights.shape) if self.merges else weights[None]
        self.reset()

    def reset(self) -> None:
        """Copy the weights to the replicas."""
        if self.merges:
            self.replicas[:] = self.weights

    def map(self, work: Callable[[Floats, Any], tuple[float, float]], items: Sequence[Any]) -> Tally:
        """Do this rank's share of the items, each on the weights that its thread owns."""

        def run(weights: Floats, queue: Iterable[int]) -> list[tuple[int, tuple[float, float]]]:
            return [(place, work(weights, items[place])) for place in queue]

        share = range(self.cluster.rank, len(items), self.cluster.size)
        if self.isolated:
            done = self.pool.map(run, self.replicas, [share[thread :: self.threads] for thread in range(self.threads)])
        else:
            done = self.pool.map(run, [self.replicas[0]] * self.threads, [iter(share)] * self.threads)
        return Tally.total(tally for _, tally in sorted(item for part in done for item in part))

    def merge(self) -> None:
        """Fold every replica's changes into the weights, and give all replicas the result."""
        if not self.merges:
            return
        rows, width = self.weights.shape
        if self.cluster.size > 1:  # exchanges must come in the same order on every rank
            for span in spans(rows, CLUSTER_MERGE_VALUES // width):
                self._merge_rows(span)
        else:
            blocks = list(spans(rows, LOCAL_MERGE_VALUES // width))
            self.map(lambda _, span: self._merge_rows(span), blocks)

    def _merge_rows(self, span: slice) -> Tally:
        base = self.weights[span]
        changed = np.zeros(len(base), np.uint8)
        for replica in self.replicas:
            mark_changed(base, replica[span], changed)
        self.cluster.max(changed)
        rows = np.flatnonzero(changed)
        if len(rows):
            message = aligned_zeros(len(rows) * (base.shape[1] + 1))
            changes, energies = as_rows(message[: -len(rows)].reshape(len(rows), -1)), message[-len(rows) :]
            for replica in self.replicas:
                add_changes(as_rows(base), as_rows(replica[span]), rows, changes, energies)
            self.cluster.sum(message)
            apply_changes(
                as_rows(self.weights), as_rows(self.replicas), span.start, rows, changes, energies, self.reach
            )
        return Tally()
