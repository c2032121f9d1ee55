"""Evidence that an unseen word is a slip for a vocabulary word: how the two differ, and how common that word is."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA, Indel, Levenshtein, Postfix, Prefix

SHORTLIST, MARGIN = 6, 2.5  # so many words are weighed, if they are within so many edits of the nearest
RANK_OFFSET = 30  # the very commonest words are short, and are not misspelt in proportion to their use


class Slip(NamedTuple):
    """The features of "this word was meant". An edit changes, adds or drops a letter, or swaps two."""

    rarity: float
    rarity_squared: float
    edits: float
    one_edit: float
    edits_a_letter: float
    sound_edits: float
    same_sound: float
    sound_edits_a_letter: float
    outline_edits: float
    same_outline: float
    swaps: float
    unmatched: float  # letters outside the longest common subsequence
    longer_by: float
    shorter_by: float
    same_letters: float
    foreign_letters: float  # typed, but nowhere in the word
    missing_letters: float
    same_start: float
    same_end: float
    other_first_letter: float
    other_last_letter: float
    other_last_sound: float


def shortlist(typed: Sequence[str], near: Iterable[tuple[int, Sequence[str]]]) -> dict[int, Slip]:
    """By row, the features of the few words that are the fewest edits away, counting their rarity as edits too."""
    letters, sound, outline = typed
    distance, log = OSA.distance, math.log
    costs = sorted(
        (
            distance(letters, meant[0])
            + 0.7 * distance(sound, meant[1])
            + 0.5 * distance(outline, meant[2])
            + 0.3 * log(row + RANK_OFFSET),
            row,
            meant,
        )
        for row, meant in near
        if meant[0]
    )
    return {row: _slip(typed, meant, row) for cost, row, meant in costs[:SHORTLIST] if cost < costs[0][0] + MARGIN}


def _slip(typed: Sequence[str], meant: Sequence[str], row: int) -> Slip:
    a, b = typed[0], meant[0]
    edits, sound_edits, outline_edits = map(OSA.distance, typed, meant)
    rarity, start, end = math.log(row + RANK_OFFSET), Prefix.similarity(a, b), Postfix.similarity(a, b)
    a_letters, b_letters, longer_by = set(a), set(b), len(a) - len(b)
    return Slip(
        rarity,
        min(rarity - 8, 4) ** 2,
        edits,
        edits <= 1,
        edits / len(b),
        sound_edits,
        sound_edits == 0,
        sound_edits / len(b),
        outline_edits,
        outline_edits == 0,
        Levenshtein.distance(a, b) - edits,
        Indel.distance(a, b),
        max(0, longer_by),
        max(0, -longer_by),
        not longer_by and sorted(a) == sorted(b),
        len(a_letters - b_letters),
        len(b_letters - a_letters),
        min(start, 4),
        min(end, 4),
        start == 0,
        end == 0,
        typed[1][-1:] != meant[1][-1:],
    )
