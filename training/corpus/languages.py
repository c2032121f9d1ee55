"""What a corpus is made of, judged from an even sample of its pieces: which script, or ids."""

import re
from typing import Literal

import numpy as np
import regex

from wordvane.text.korean import HANGUL
from wordvane.text.rules import DIGIT, TextRules
from wordvane.training.corpus.tokens import Tokens

Kind = Literal["text", "hangul", "unspaced", "ids"]
SAMPLE = 2000
# Longer than nearly any word of these scripts. Long runs of katakana alone are loan words.
_CLAUSE = regex.compile(
    r"(?=.*[\p{Han}\p{Hiragana}])(?:\P{L}*[\p{Han}\p{Hiragana}\p{Katakana}ー]){5}"
    r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{16}"
)


def recognize(pieces: Tokens) -> Kind:
    """Whether most of a corpus is clauses without spaces, has a digit in each piece, or has Hangul in each word."""
    sample = _sample(pieces)
    words = TextRules().scan(" ".join(sample))
    clauses = [word for word in words if _CLAUSE.search(word)]
    if 2 * len("".join(clauses).encode()) > len("".join(words).encode()):
        return "unspaced"
    if _mostly(DIGIT, sample):
        return "ids"
    return "hangul" if _mostly(HANGUL, words) else "text"


def _sample(pieces: Tokens) -> list[str]:
    """Pieces drawn in proportion to their counts."""
    ends = np.cumsum(pieces.counts)
    picks = ends.searchsorted(np.linspace(0, ends[-1], SAMPLE, endpoint=False), side="right")
    return [piece[:600].decode(errors="ignore") for piece in pieces.strings.strings(picks)]


def _mostly(pattern: re.Pattern[str], strings: list[str]) -> bool:
    return 2 * sum(pattern.search(string) is not None for string in strings) > len(strings)
