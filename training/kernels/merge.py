"""Merging copies of rows that trained apart: each rank's replica, each lane's loans, and each thread's hot rows."""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.kernels import inlined, kernel
from wordvane.training.kernels.layout import aligned_zeros, as_rows
from wordvane.training.kernels.simd import Vectors, prefetch_row, read, total, write

AHEAD = 4  # rows between fetching a row and merging it
NO_SLOT = -1
STRIPE = 256  # rows that one thread merges in a run, few enough that all get some of the frequent ones


class Loans(NamedTuple):
    """The rows that each lane has borrowed since the last merge. Memory is only taken as they fill it."""

    slots: Ints  # (lanes, rows of the weights): where a row's copy is, or NO_SLOT
    copies: Array  # (lanes, room) rows
    rows: Ints  # (lanes, room + 1): which row each copy is of
    found: Ints  # (lanes, rows in a part + 1): work space of the merge
    overshoots: Floats  # (rows of the weights,): see `settled`

    @classmethod
    def of(cls, weights: Floats, lanes: int, room: int, overshoots: Floats) -> "Loans":
        """Room for so many copies in each lane."""
        slots, copies = np.full((lanes, len(weights)), NO_SLOT, np.int32), aligned_zeros(lanes, room, weights.shape[1])
        rows, found = (np.zeros((lanes, size + 1), np.int32) for size in (room, len(weights) // lanes + STRIPE))
        return cls(slots, as_rows(copies), rows, found, overshoots)


class HotRows(NamedTuple):
    """A thread's own copies of the rows that are written most."""

    rows: Ints  # (hot,): which rows of the weights these are
    copies: Array  # (hot,) rows
    bases: Array  # (hot,) rows: each copy as it was after its last merge

    @classmethod
    def of(cls, rows: Ints, width: int) -> "HotRows":
        """Room for copies of these rows."""
        return cls(rows, as_rows(aligned_zeros(len(rows), width)), as_rows(aligned_zeros(len(rows), width)))


@inlined
def settled(change: Vectors, energy: float, overshoot: float) -> Vectors:
    """The sum Σd of several copies' changes, scaled by min(1, overshoot · Σ|d|² / |Σd|²). `energy` is Σ|d|².

    Unrelated changes are about orthogonal, so they are summed, and a rare row keeps all it learned.
    Copies that made the same move make it `overshoot` times, however many they are, so a frequent row settles.
    """
    squares, allowed = total(change * change), overshoot * energy
    return change * (allowed / squares if squares > allowed else np.float32(1))


@inlined
def not_yet_made(ours: Vectors, theirs: Vectors) -> Vectors:
    """Our change of a row, less the part that others have made since we copied it.

    All push a frequent row the same way, and the plain sum of their moves would overshoot.
    """
    overlap = total(ours * theirs) / (total(theirs * theirs) + np.float32(1e-20))
    return ours - theirs * min(max(overlap, np.float32(0)), np.float32(1))


# Replicas


@kernel
def mark_changed(base: Floats, replica: Floats, changed: Array) -> None:
    """Set `changed` for each row in which the replica differs."""
    for index in range(len(base)):
        for column in range(base.shape[1]):
            if replica[index, column] != base[index, column]:
                changed[index] = 1
                break


@kernel
def list_changes(base: Array, replica: Array, rows: Ints, changes: Array, energies: Floats) -> None:
    """Write down the replica's change of each of these rows, and its squared length."""
    for at in range(len(rows)):
        change = read(replica, rows[at]) - read(base, rows[at])
        write(changes, at, change)
        energies[at] = total(change * change)


@kernel
def apply_changes(base: Array, replica: Array, rows: Ints, changes: Array, energies: Floats, overshoot: float) -> None:
    """Add each row's changes, which are now summed over the ranks, and copy the row to the replica."""
    for at in range(len(rows)):
        merged = read(base, rows[at]) + settled(read(changes, at), energies[at], np.float32(overshoot))
        write(base, rows[at], merged)
        write(replica, rows[at], merged)


# Loans


@inlined
def reserve(loans: Loans, lane: int, index: int, used: int) -> int:
    """Give a row a slot, unless it has one. Returns the new number of slots in use."""
    slot = loans.slots[lane, np.uint32(index)]
    loans.slots[lane, np.uint32(index)] = slot + (slot == NO_SLOT) * (used - NO_SLOT)  # a branch would be mispredicted
    loans.rows[lane, np.uint64(used)] = index
    return used + (slot == NO_SLOT)


@inlined
def lend(weights: Array, loans: Loans, lane: int, start: int, stop: int) -> None:
    """Copy the rows that were given these slots."""
    copies, rows = loans.copies[lane], loans.rows[lane]
    for slot in range(start, stop):
        prefetch_row(weights, rows[min(slot + 2 * AHEAD, stop - 1)])
        write(copies, slot, read(weights, rows[slot]))


@kernel
def merge_loans(weights: Array, loans: Loans, part: int) -> None:
    """Take back every lane's copies of one part of the rows. There are as many parts as lanes."""
    slots, copies, found = loans.slots, loans.copies, loans.found[part]
    lanes, count = len(slots), 0
    for start in range(part * STRIPE, len(weights), lanes * STRIPE):
        for index in range(start, min(start + STRIPE, len(weights))):
            found[np.uint64(count)], last = index, NO_SLOT
            for lane in range(lanes):
                last = max(last, slots[lane, np.uint64(index)])
            count += last != NO_SLOT
    for at in range(count):
        index, later = found[at], found[min(at + 2 * AHEAD, count - 1)]
        prefetch_row(weights, later)
        base = read(weights, index)
        summed, energy = base * np.float32(0), np.float32(0)
        for lane in range(lanes):
            if slots[lane, later] != NO_SLOT:
                prefetch_row(copies[lane], slots[lane, later])
            if slots[lane, index] != NO_SLOT:
                change = read(copies[lane], slots[lane, index]) - base
                summed, energy = summed + change, energy + total(change * change)
                slots[lane, index] = NO_SLOT
        write(weights, index, base + settled(summed, energy, loans.overshoots[index]))


# Hot rows


@kernel
def copy_hot_rows(weights: Array, hot: HotRows) -> None:
    """Start the copies from the shared rows."""
    for at in range(len(hot.rows)):
        shared = read(weights, hot.rows[at])
        write(hot.copies, at, shared)
        write(hot.bases, at, shared)


@kernel
def merge_hot_rows(weights: Array, hot: HotRows) -> None:
    """Add our change of each hot row to the shared one, and start again from the result."""
    for at in range(len(hot.rows)):
        prefetch_row(weights, hot.rows[min(at + AHEAD, len(hot.rows) - 1)])
        shared, base = read(weights, hot.rows[at]), read(hot.bases, at)
        merged = shared + not_yet_made(read(hot.copies, at) - base, shared - base)
        write(weights, hot.rows[at], merged)
        write(hot.copies, at, merged)
        write(hot.bases, at, merged)
