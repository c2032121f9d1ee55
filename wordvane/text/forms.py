"""One Unicode form for the many ways to type a word."""

import unicodedata
from itertools import groupby

import regex

_LONG_RUN = regex.compile(r"\p{M}{31,}")  # of combining marks; UAX #15 finds 30 more than any language needs


def nfc(text: str) -> str:
    """Unicode's NFC. Python alone would take quadratic time to order a long run of combining marks."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _LONG_RUN.sub(_in_canonical_order, text))


def _in_canonical_order(run: regex.Match[str]) -> str:
    marks = run[0].translate({ord(mark): unicodedata.normalize("NFD", mark) for mark in set(run[0])})
    groups = groupby(marks, key=lambda mark: unicodedata.combining(mark) > 0)  # nothing moves past a mark of class 0
    return "".join(["".join(sorted(group, key=unicodedata.combining)) for _, group in groups])


def canonical(text: str) -> str:
    """NFC, with a straight apostrophe, and without the second dot that lower-casing gives the Turkish İ."""
    return text if text.isascii() else nfc(text.replace("’", "'").replace("i\u0307", "i"))
