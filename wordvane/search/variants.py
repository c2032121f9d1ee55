"""Telling whether two neighbours are spelling variants of one word: colour and color, city and cities.

The rules are loose, since they are only asked about words that a model already finds alike.
"""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex
from rapidfuzz.distance import OSA, Indel, Prefix

from wordvane.vectors.spelling.transcription import transcribe

SPARE_FOR_VARIANTS = 20  # further results, which are nearly always enough to replace the variants
MAX_COMPARED = 100  # characters
# Sizes, in which a Korean syllable or a Chinese character counts as two letters:
MIN_STEM = 3  # cat, cats
MIN_PART = 4  # king, kingdom
MIN_ONE_SLIP = 5  # color, colour; but not iran, iraq
MIN_TWO_SLIPS = 8
MAX_ENDING = 4  # run, running
MIN_ROOT, ROOT_SHARE = 6, 0.75  # of the shorter stem: examining, examination; but not austria, australia
_IGNORED = regex.compile(r"['’]s$|[\u0300-\u036f\p{Z}\p{Pd}_.'’]")  # a possessive, accents, and joiners
_DIGITS = regex.compile(r"\d+")
_WIDE = regex.compile(r"[\p{Hangul}\p{Han}]")
_CHANGING_END = regex.compile(r"(?<=...)(?:[aeioy]|e[ds]|ing)$")  # city, cities; walked, walking


class _Form(NamedTuple):
    letters: str  # in lower case, without accents or hyphens
    stem: str
    size: int
    digits: list[str]
    sound: str
    outline: str


@lru_cache(1 << 12)
def _form(word: str) -> _Form:
    bare = unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", word.casefold()))) or word
    _, sound, outline = transcribe(bare)
    size = len(bare) + len(_WIDE.findall(bare))
    return _Form(bare, _CHANGING_END.sub("", bare), size, _DIGITS.findall(word), sound, outline)


def are_variants(a: str, b: str) -> bool:
    """Whether two words differ only by case, accents, hyphens, an ending, a prefix or a slip."""
    if max(len(a), len(b)) > MAX_COMPARED:
        return a == b
    first, second = _form(a), _form(b)
    if first.digits != second.digits:  # iphone14 and iphone15 are two things
        return False
    short, long = sorted((first, second), key=lambda form: (len(form.letters), form.letters))
    return short.letters == long.letters or _share_a_root(short, long) or _differ_by_a_slip(short, long)


def _share_a_root(short: _Form, long: _Form) -> bool:
    if short.size >= MIN_PART and short.letters in long.letters:
        return True
    if Prefix.similarity(short.letters, long.letters) >= max(MIN_ROOT, ROOT_SHARE * len(short.stem)):
        return True
    short_ending = len(long.letters) - len(short.stem) <= MAX_ENDING
    return short.size >= MIN_STEM and short_ending and long.letters.startswith(short.stem)


def _differ_by_a_slip(short: _Form, long: _Form) -> bool:
    length = len(short.letters)
    if short.sound == long.sound:
        return short.size >= MIN_PART
    if length < MIN_ONE_SLIP or short.letters[0] != long.letters[0]:  # fiction is no slip for diction
        return False
    edits = OSA.distance(short.letters, long.letters)
    if edits == 1 or Indel.distance(short.letters, long.letters[: length + 1]) == 1:  # color, colours
        return True
    return edits == 2 and length >= MIN_TWO_SLIPS and short.outline == long.outline
