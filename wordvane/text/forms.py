"""One Unicode form for the many ways to type a word."""

import re
import unicodedata
from itertools import groupby

import regex

SHORT_TEXT = 100  # characters, for which quadratic time is no time
_LONG_RUN = regex.compile(r"\p{M}{31,}")  # of combining marks; UAX #15 finds 30 more than any language needs
_MAY_BE_LONG_RUN = re.compile("[^\0-\u02ff][^\0-\u02ff]{30}")  # no mark comes before U+0300, and this scans faster


def nfc(text: str) -> str:
    """Unicode's NFC. Python alone would take quadratic time to order a long run of combining marks."""
    if len(text) > SHORT_TEXT and not text.isascii() and _MAY_BE_LONG_RUN.search(text):
        text = _LONG_RUN.sub(_in_canonical_order, text)
    return unicodedata.normalize("NFC", text)


def _in_canonical_order(run: regex.Match[str]) -> str:
    marks = run[0].translate({ord(mark): unicodedata.normalize("NFD", mark) for mark in set(run[0])})
    groups = groupby(marks, key=lambda mark: unicodedata.combining(mark) > 0)  # nothing moves past a mark of class 0
    return "".join(["".join(sorted(group, key=unicodedata.combining)) for _, group in groups])


def canonical(text: str) -> str:
    """NFC, with a straight apostrophe, and without the second dot that lower-casing gives the Turkish İ."""
    return text if text.isascii() else nfc(text.replace("’", "'").replace("i\u0307", "i"))
