"""What a corpus is made of, judged from an even sample of its pieces: which script, or ids."""

import re
from collections import Counter
from typing import Literal

import numpy as np
import regex

from wordvane.text.korean import HANGUL
from wordvane.text.rules import DIGIT, TextRules
from wordvane.text.subwords import SubwordRules
from wordvane.training.corpus.tokens import Tokens

Kind = Literal["text", "hangul", "unspaced", "ids"]
SAMPLE = 2000
COMMONEST = 300
# Longer than nearly any word of these scripts. Long runs of katakana alone are loan words.
_CLAUSE = regex.compile(
    r"(?=.*[\p{Han}\p{Hiragana}])(?:\P{L}*[\p{Han}\p{Hiragana}\p{Katakana}ー]){5}"
    r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{16}"
)
_TAGGED = re.compile(r"[^/|][/|][A-Za-z][\w$+*-]{0,20}$", re.ASCII)  # fox/NN, 사과/Noun, fox|NOUN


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


def tagged_example(pieces: Tokens) -> str | None:
    """One of a corpus's pieces, if most of them end in a tag such as a part of speech."""
    sample = _sample(pieces)
    return next(filter(_TAGGED.search, sample)) if _mostly(_TAGGED, sample) else None


def shared_ngrams(words: list[bytes]) -> float:
    """Among the commonest words, the mean share of one's n-grams that another has too. Plain text has under 0.01."""
    rules, commonest = SubwordRules(min_n=3, max_n=6, buckets=1), words[:COMMONEST]
    owners = Counter(ngram for word in commonest for ngram in set(rules.ngrams(word[:200])))
    return sum(count * (count - 1) for count in owners.values()) / max(1, owners.total() * (len(commonest) - 1))


def _sample(pieces: Tokens) -> list[str]:
    """Pieces drawn in proportion to their counts."""
    ends = np.cumsum(pieces.counts)
    picks = ends.searchsorted(np.linspace(0, ends[-1], SAMPLE, endpoint=False), side="right")
    return [piece[:600].decode(errors="ignore") for piece in pieces.strings.strings(picks)]


def _mostly(pattern: re.Pattern[str], strings: list[str]) -> bool:
    return 2 * sum(pattern.search(string) is not None for string in strings) > len(strings)
