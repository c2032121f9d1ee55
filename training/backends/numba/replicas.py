"""Whole copies of the weights that train apart, and are merged between rounds."""

from concurrent.futures import Executor

import numpy as np

from wordvane.arrays import Floats, spans
from wordvane.training.backends.cluster import Cluster
from wordvane.training.kernels.merge import add_changes, apply_changes, mark_changed
from wordvane.training.kernels.simd import aligned_zeros, as_rows

LOCAL_MERGE_VALUES = 1 << 16  # a block that stays in cache
CLUSTER_MERGE_VALUES = 1 << 21  # a block that is worth a message


class ReplicaGroup:
    """So many replicas on each rank. A lone replica is the weights themselves, and needs no merging."""

    def __init__(self, weights: Floats, per_rank: int, cluster: Cluster, overshoot: float = 1.0) -> None:
        self.weights = weights
        self.cluster = cluster
        self.overshoot = overshoot  # see `apply_changes`
        self.size = per_rank * cluster.size
        self.local = weights[None]
        if self.size > 1:
            self.local = aligned_zeros(per_rank, *weights.shape)
            self.local[:] = weights

    def merge(self, pool: Executor) -> None:
        """Fold every replica's changes into the weights, and give all replicas the result."""
        rows, width = self.weights.shape
        if self.cluster.size > 1:  # exchanges must come in the same order on every rank
            for span in spans(rows, CLUSTER_MERGE_VALUES // width):
                self._merge_rows(span)
        elif self.size > 1:
            list(pool.map(self._merge_rows, spans(rows, LOCAL_MERGE_VALUES // width)))

    def _merge_rows(self, span: slice) -> None:
        base = self.weights[span]
        changed = np.zeros(len(base), np.uint8)
        for replica in self.local:
            mark_changed(base, replica[span], changed)
        self.cluster.max(changed)
        rows = np.flatnonzero(changed)
        if not len(rows):
            return
        message = aligned_zeros(len(rows) * (base.shape[1] + 1))
        changes, energies = as_rows(message[: -len(rows)].reshape(len(rows), -1)), message[-len(rows) :]
        for replica in self.local:
            add_changes(as_rows(base), as_rows(replica[span]), rows, changes, energies)
        self.cluster.sum(message)
        apply_changes(as_rows(self.weights), as_rows(self.local), span.start, rows, changes, energies, self.overshoot)
