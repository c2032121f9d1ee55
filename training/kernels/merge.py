"""Merging copies of rows that trained apart: whole replicas of the weights, and each thread's hot rows."""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import kernel
from wordvane.training.kernels.simd import aligned_zeros, as_rows, prefetch_row, read, total, write

AHEAD = 4  # rows between fetching a shared row and merging it


class HotRows(NamedTuple):
    """A thread's own copies of the rows that are written most."""

    rows: Ints  # (hot,): which rows of the weights these are
    copies: Array  # (hot,) rows
    bases: Array  # (hot,) rows: each copy as it was after its last merge

    @classmethod
    def of(cls, rows: Ints, width: int) -> "HotRows":
        """Room for copies of these rows."""
        return cls(rows, as_rows(aligned_zeros(len(rows), width)), as_rows(aligned_zeros(len(rows), width)))


@kernel
def mark_changed(base: Floats, replica: Floats, changed: Array) -> None:
    """Set `changed` for each row in which the replica differs."""
    for index in range(len(base)):
        for column in range(base.shape[1]):
            if changed[index] or replica[index, column] != base[index, column]:
                changed[index] = 1
                break


@kernel
def add_changes(base: Array, replica: Array, rows: Ints, changes: Array, energies: Floats) -> None:
    """Add the replica's change of each listed row to `changes`, and its squared length to `energies`."""
    for at in range(len(rows)):
        change = read(replica, rows[at]) - read(base, rows[at])
        write(changes, at, read(changes, at) + change)
        energies[at] += total(change * change)


@kernel
def apply_changes(
    base: Array, replicas: Array, first: int, rows: Ints, changes: Array, energies: Floats, overshoot: float
) -> None:
    """Add each row's summed change, scaled by min(1, overshoot · Σ|d|² / |Σd|²), and copy the row to the replicas.

    Unrelated changes d are about orthogonal, so they are summed, and a rare row keeps all it learned.
    Replicas that made the same move make it `overshoot` times, however many they are, so a frequent row settles.
    """
    for at in range(len(rows)):
        index, change = first + rows[at], read(changes, at)
        squares, allowed = total(change * change), np.float32(overshoot) * energies[at]
        merged = read(base, index) + change * (allowed / squares if squares > allowed else np.float32(1))
        write(base, index, merged)
        for replica in range(len(replicas)):
            write(replicas[replica], index, merged)


@kernel
def copy_hot_rows(weights: Array, hot: HotRows) -> None:
    """Start the copies from the shared rows."""
    for at in range(len(hot.rows)):
        shared = read(weights, hot.rows[at])
        write(hot.copies, at, shared)
        write(hot.bases, at, shared)


@kernel
def merge_hot_rows(weights: Array, hot: HotRows) -> None:
    """Add our change of each hot row to the shared one, less the part that other threads have made.

    All threads push a frequent row the same way, and the plain sum of their moves would overshoot.
    """
    for at in range(len(hot.rows)):
        prefetch_row(weights, hot.rows[min(at + AHEAD, len(hot.rows) - 1)])
        shared, base = read(weights, hot.rows[at]), read(hot.bases, at)
        ours, theirs = read(hot.copies, at) - base, shared - base
        overlap = total(ours * theirs) / (total(theirs * theirs) + np.float32(1e-20))
        merged = shared + ours - theirs * min(max(overlap, np.float32(0)), np.float32(1))
        write(weights, hot.rows[at], merged)
        write(hot.copies, at, merged)
        write(hot.bases, at, merged)
