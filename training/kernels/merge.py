"""Merging replicas of the weights that trained apart."""

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import kernel
from wordvane.training.kernels.simd import read, total, write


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
    base: Array, replicas: Array, first: int, rows: Ints, changes: Array, energies: Floats, reach: float
) -> None:
    """Add each row's summed change, scaled by min(1, reach · Σ|d|² / |Σd|²), and copy the row to the replicas.

    Unrelated changes d are about orthogonal, so they are summed, and a rare row keeps all it learned.
    Replicas that made the same move make it `reach` times, however many they are, so a frequent row settles.
    """
    for at in range(len(rows)):
        index, change = first + rows[at], read(changes, at)
        squares, allowed = total(change * change), np.float32(reach) * energies[at]
        merged = read(base, index) + change * (allowed / squares if squares > allowed else np.float32(1))
        write(base, index, merged)
        for replica in range(len(replicas)):
            write(replicas[replica], index, merged)
