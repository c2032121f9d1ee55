"""Merging replicas of the weights that trained apart."""

import numpy as np

from training.kernels import kernel
from training.kernels.simd import LANES, add_to, load, row, store, total, zero
from wordvane.arrays import Array, Floats, Ints


@kernel
def mark_changed(base: Floats, replica: Floats, changed: Array) -> None:
    """Set `changed` for each row in which the replica differs."""
    for index in range(len(base)):
        for column in range(base.shape[1]):
            if changed[index] or replica[index, column] != base[index, column]:
                changed[index] = 1
                break


@kernel
def add_changes(base: Floats, replica: Floats, rows: Ints, changes: Floats, energies: Floats) -> None:
    """Add the replica's change of each listed row to `changes`, and its squared length to `energies`."""
    for at in range(len(rows)):
        squares = zero()
        for column in range(0, base.shape[1], LANES):
            change = load(row(replica, rows[at]), column) - load(row(base, rows[at]), column)
            add_to(row(changes, at), column, change)
            squares += change * change
        energies[at] += total(squares)


@kernel
def apply_changes(base: Floats, replicas: Floats, first: int, rows: Ints, changes: Floats, energies: Floats) -> None:
    """Add each row's summed change, scaled by min(1, Σ|d|² / |Σd|²), and copy the row to the replicas.

    Unrelated changes d are about orthogonal, so they are summed, and a rare row keeps all it learned.
    Replicas that made the same move are averaged, so a frequent row does not overshoot.
    """
    for at in range(len(rows)):
        index, squares = first + rows[at], zero()
        for column in range(0, base.shape[1], LANES):
            squares += load(row(changes, at), column) * load(row(changes, at), column)
        scale = energies[at] / total(squares) if total(squares) > energies[at] else np.float32(1)
        for column in range(0, base.shape[1], LANES):
            value = load(row(base, index), column) + load(row(changes, at), column) * scale
            store(row(base, index), column, value)
            for replica in range(len(replicas)):
                store(row(replicas[replica], index), column, value)
