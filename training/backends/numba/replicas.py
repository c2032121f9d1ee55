"""Each rank's copy of the weights, which trains apart and is merged with the others between rounds."""

import numpy as np

from wordvane.arrays import Floats, spans
from wordvane.training.backends.cluster import Cluster
from wordvane.training.kernels.layout import aligned_zeros, as_rows
from wordvane.training.kernels.merge import apply_changes, list_changes, mark_changed

MERGE_VALUES = 1 << 21  # a block that is worth a message


class Replica:
    """The rows that this rank trains. On a lone rank they are the weights themselves, and need no merging."""

    def __init__(self, weights: Floats, cluster: Cluster, overshoot: float = 1.0) -> None:
        self.weights = self.local = weights
        self.cluster = cluster
        self.overshoot = overshoot  # see `settled`
        if cluster.size > 1:
            self.local = aligned_zeros(*weights.shape)
            self.local[:] = weights

    def merge(self) -> None:
        """Fold every rank's changes into the weights, and give the replica the result."""
        if self.cluster.size > 1:
            for span in spans(len(self.weights), MERGE_VALUES // self.weights.shape[1]):
                self._merge_rows(self.weights[span], self.local[span])

    def _merge_rows(self, base: Floats, local: Floats) -> None:
        changed = np.zeros(len(base), np.uint8)
        mark_changed(base, local, changed)
        self.cluster.max(changed)
        rows = np.flatnonzero(changed)
        if not len(rows):
            return
        message = aligned_zeros(len(rows) * (base.shape[1] + 1))
        changes, energies = as_rows(message[: -len(rows)].reshape(len(rows), -1)), message[-len(rows) :]
        list_changes(as_rows(base), as_rows(local), rows, changes, energies)
        self.cluster.sum(message)
        apply_changes(as_rows(base), as_rows(local), rows, changes, energies, self.overshoot)
