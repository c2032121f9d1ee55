"""The product of a sparse matrix and a dense one, in bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wordvane.arrays import Floats, Ints, offsets, spans

BLOCK_VALUES = 1 << 17  # gathered at a time, so that they stay in cache


@dataclass(frozen=True)
class SparseRows:
    """Row `r` has the `weights` in the `columns` from `starts[r]` to `starts[r + 1]`."""

    starts: Ints
    columns: Ints
    weights: Floats

    def times(self, dense: Callable[[Ints], Floats], dim: int) -> Floats:
        """For each row, the weighted sum of the vectors that `dense` gives for its columns.

        Rows of one length are summed together, but each on its own, so no row's bits depend on the others.
        """
        terms = max(1, BLOCK_VALUES // dim)
        if len(self.starts) == 2 and len(self.columns) <= terms:  # one short row, as for a query, needs no grouping
            return (self.weights[None, None] @ dense(self.columns[None]))[:, 0]
        sizes = np.diff(self.starts)
        sums, order = np.zeros((len(sizes), dim), np.float32), sizes.argsort(kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
            for part in spans(int(sizes[rows].max(initial=0)), terms):
                for block in spans(len(rows), terms // (part.stop - part.start)):
                    at = self.starts[rows[block], None] + np.arange(part.start, part.stop)
                    sums[rows[block]] += (self.weights[at][:, None] @ dense(self.columns[at]))[:, 0]
        return sums

    def transposed(self, columns: int) -> "SparseRows":
        """The same matrix by columns, of which there are so many."""
        order = self.columns.argsort(kind="stable")
        rows = np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))
        return SparseRows(offsets(np.bincount(self.columns, minlength=columns)), rows[order], self.weights[order])
