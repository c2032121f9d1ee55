"""Finding the words that are spelt nearly like a given one, without scanning the vocabulary.

As in SymSpell, two words meet if deleting a letter or two from each leaves the same key. Keys are made of a word's
sound and outline as well as its letters, which reaches slips that are many edits away: fotograffy, photography.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wordvane.arrays import Array, Ints, offsets
from wordvane.vectors.spelling.hashing import Hashes, by_length, code_points, selector
from wordvane.vectors.spelling.transcription import Transcription

HEAD, TAIL = 6, 5  # a longer form is keyed by its ends alone, which bounds the keys of any word
# For each form, the lengths from which a first letter is deleted, and a second. A short word would match too many.
DELETIONS_FROM = ((2, 6), (2,), (6,))
COMMON_WORDS = 250_000  # rarer words get only the keys of one deleted letter, which take a fifth of the room
WORDS_A_KEY = 8  # the commonest are kept
ENTRIES_A_SLOT = 4  # at most, on average
SLOT_WIDTH = 24  # entries that are read from the start of a slot


class CandidateIndex:
    """A hash table from keys to rows, in flat arrays that open by memory map."""

    def __init__(self, text: Array, starts: Ints, slots: Ints, entries: Array) -> None:
        # Row r's forms are text[starts[r]:starts[r + 1] - 1], with tabs between them. Slot s starts at
        # entries[slots[s]]. An entry has a row in its low bits, and more of its key's hash in the others.
        self._arrays = {"text": text, "starts": starts, "slots": slots, "entries": entries}
        self._text, self._starts = text.data, starts.data
        self._slots, self._windows = slots, sliding_window_view(entries, SLOT_WIDTH)
        self._row_mask = _row_mask(len(starts) - 1)

    @classmethod
    def of(cls, forms: Transcription) -> Self:
        """Index the forms of a vocabulary, which has a word on each line. An empty line is never found."""
        columns = [form.split("\n") for form in forms]
        lines = ["\t".join(line).encode() for line in zip(*columns, strict=True)]
        starts = offsets(np.fromiter(map(len, lines), np.int64, len(lines)) + 1)
        text = np.frombuffer(b"\n".join([*lines, b""]), np.uint8)
        return cls(text, starts, *_table(_keys(columns), _row_mask(len(lines))))

    def arrays(self) -> dict[str, Array]:
        """What to store: the constructor's arguments."""
        return self._arrays

    def near(self, forms: Transcription) -> list[tuple[int, list[str]]]:
        """The row and forms of each word that shares a key with these forms."""
        clipped = [_clipped(form) for form in forms]
        hashes = code_points("".join(clipped)) @ _all_deletions(*map(len, clipped))
        keys = _shortened(hashes, len(self._slots))
        entries = self._windows[self._slots[keys >> 32]]
        found = entries[entries ^ keys.astype(np.uint32)[:, None] <= self._row_mask] & self._row_mask
        text, starts = self._text, self._starts
        return [(row, str(text[starts[row] : starts[row + 1] - 1], "utf-8").split("\t")) for row in set(found.tolist())]


def _clipped(form: str) -> str:
    return form if len(form) <= HEAD + TAIL else form[:HEAD] + form[-TAIL:]


@cache
def _deletions(form: int, length: int, most: int = 2) -> Hashes:
    deleted = sum(length >= least for least in DELETIONS_FROM[form][:most])
    sizes = range(max(1, length - deleted), length + 1)
    return selector(length, (list(kept) for size in sizes for kept in combinations(range(length), size)), form)


@cache
def _all_deletions(*lengths: int) -> Hashes:
    """The three forms' matrices along one diagonal, so that a query needs a single product."""
    blocks = [_deletions(form, length) for form, length in enumerate(lengths)]
    margins = zip(offsets(np.array(lengths)), sum(lengths) - np.cumsum(lengths), strict=False)
    return np.hstack([np.pad(block, (margin, (0, 0))) for block, margin in zip(blocks, margins, strict=True)])


def _row_mask(words: int) -> int:
    return (1 << words.bit_length()) - 1


def _shortened(hashes: Hashes, slots: int) -> Array:
    """The top of each hash: a slot, of a power of two, and then 32 bits."""
    return hashes >> (33 - slots.bit_length())


def _keys(columns: Sequence[list[str]]) -> list[tuple[Ints, Hashes]]:
    """Blocks of rows, each with the hashes of its keys."""
    blocks = [
        (rows, codes @ _deletions(form, codes.shape[1]))
        for form, column in enumerate(columns)
        for rows, codes in by_length([*map(_clipped, column[:COMMON_WORDS])])
    ]
    rare = by_length([*map(_clipped, columns[0][COMMON_WORDS:])])
    return blocks + [(rows + COMMON_WORDS, codes @ _deletions(0, codes.shape[1], 1)) for rows, codes in rare]


def _table(blocks: list[tuple[Ints, Hashes]], row_mask: int) -> tuple[Ints, Array]:
    slots = 1 << (sum(hashes.size for _, hashes in blocks) // ENTRIES_A_SLOT).bit_length()
    for rows, hashes in blocks:  # in place, as these are most of the memory that a build takes
        hashes[:] = _shortened(hashes, slots) & ~np.uint64(row_mask) | rows.astype(np.uint64)[:, None]
    entries = np.concatenate([np.empty(0, np.uint64), *(hashes.ravel() for _, hashes in blocks)])
    blocks.clear()
    entries.sort()
    entries = _without_repeats(entries, 1, 0)
    entries = _without_repeats(entries, WORDS_A_KEY, row_mask)
    starts = entries.searchsorted(np.arange(slots, dtype=np.uint64) << 32).astype(np.uint32)
    return starts, np.pad(entries.astype(np.uint32), (0, SLOT_WIDTH))


def _without_repeats(entries: Hashes, most: int, ignored_bits: int) -> Hashes:
    """Of each run of sorted entries that are equal but for those bits, the first `most`."""
    kept = np.ones(len(entries), bool)
    kept[most:] = entries[most:] ^ entries[:-most] > ignored_bits
    return entries[kept]
