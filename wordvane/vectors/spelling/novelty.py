"""Evidence that an unseen word is a real one: it reads like the vocabulary's words, or is built of them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from wordvane.arrays import Array, Arrays, Floats, prefixed, section
from wordvane.text.korean import HANGUL
from wordvane.vectors.spelling.hashing import Hashes, by_length, code_points, selector
from wordvane.vectors.vocabulary import Vocabulary

SAMPLE = 30_000  # the commonest words, from which all this is learned
MIN_SIZE = 1000  # a smaller vocabulary counts as this size, since the weights were not fitted on any
ORDERS = (2, 3, 4, 5)  # of the runs of letters that are counted
MAX_AFFIX = 6  # characters
MIN_AFFIX_USES = 3


class Novelty(NamedTuple):
    """The features of "this is a new word"."""

    bias: float
    vocabulary_size: float  # a small vocabulary lacks more real words
    length: float
    log_length: float
    bigrams: float  # how common its runs of letters are: the sum of their log counts
    trigrams: float
    fourgrams: float
    fivegrams: float
    size_by_length: float  # those sums grow with both
    suffix: float  # it is a word and a suffix, which so many other words take
    prefix: float
    compound_length: float  # it is two words, of which the shorter is so long
    compound_frequency: float  # and the rarer is so common


@dataclass(frozen=True)
class WordShapes:
    """What a vocabulary's words look like."""

    runs: Floats  # the log count of each run of letters, by its hash
    affixes: Vocabulary  # as "un-" and "-ing"
    strengths: Floats  # of each affix

    @classmethod
    def of(cls, words: Sequence[str], letters: Sequence[str]) -> Self:
        """Learn from the words, commonest first, and the letters of each."""
        blocks = by_length([f"<{word}>" for word in letters[:SAMPLE] if word])
        hashes = np.concatenate(
            [np.empty(0, np.uint64), *((codes @ _runs(codes.shape[1])[0]).ravel() for _, codes in blocks)]
        )
        size = 2 << (len(hashes) // 2).bit_length()
        counts = np.bincount(_slots(hashes, size).astype(np.int64), minlength=size)
        strengths = _affix_strengths(words[:SAMPLE])
        affixes = Vocabulary.of([affix.encode() for affix in strengths])
        return cls(np.log1p(counts, dtype=np.float32), affixes, np.array([*strengths.values(), 0], np.float32))

    def arrays(self) -> dict[str, Array]:
        """What to store."""
        return {"runs": self.runs, "strengths": self.strengths, **prefixed("affixes", self.affixes.arrays())}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Reopen what `arrays` returned."""
        return cls(arrays["runs"], Vocabulary(**section("affixes", arrays)), arrays["strengths"])

    def novelty(self, word: str, letters: str, vocabulary: Vocabulary) -> Novelty:
        """The features of a word that is not in the vocabulary."""
        runs, orders = _runs(len(letters) + 2)
        familiarity = self.runs[_slots(code_points(f"<{letters}>") @ runs, len(self.runs))] @ orders
        length, size = len(letters), math.log(max(len(vocabulary), MIN_SIZE) / 1e4)
        sample = min(size, math.log(SAMPLE / 1e4))
        parts = self._parts(word, vocabulary)
        return Novelty._make([1, size, length, math.log(length), *familiarity.tolist(), sample * length, *parts])

    def _parts(self, word: str, vocabulary: Vocabulary) -> tuple[float, float, float, float]:
        shortest, find = _shortest_stem(word), vocabulary.find
        suffix = prefix = length = frequency = 0.0
        for cut in range(1, len(word)):
            head, tail = word[:cut], word[cut:]
            first = find(head) if cut >= shortest else None
            second = find(tail) if len(tail) >= shortest else None
            if first is not None:
                suffix = max(suffix, self._strength(f"-{tail}"))
            if second is not None:
                prefix = max(prefix, self._strength(f"{head}-"))
            if first is not None and second is not None:
                length = max(length, min(cut, len(tail), shortest + 2) - shortest + 1)
                frequency = max(frequency, math.log(len(vocabulary) / (1 + max(first, second))))
        return suffix, prefix, length, frequency

    def _strength(self, affix: str) -> float:
        row = self.affixes.find(affix)
        return 0 if row is None else self.strengths.item(row)


def _shortest_stem(word: str) -> int:
    return 2 if HANGUL.match(word) else 3


@cache
def _runs(length: int) -> tuple[Hashes, Floats]:
    """The selector of every run of letters in a word, and the matrix that sums them by their order."""
    runs = [list(range(start, start + order)) for order in ORDERS for start in range(length - order + 1)]
    return selector(length, runs, 0), np.equal.outer(list(map(len, runs)), ORDERS).astype(np.float32)


def _slots(hashes: Hashes, size: int) -> Array:
    return hashes >> (65 - size.bit_length())


def _affix_strengths(words: Sequence[str]) -> dict[str, float]:
    """An affix is strong if many words have it, and if taking it off usually leaves a word."""
    known = set(words)
    sizes = [range(1, min(MAX_AFFIX, len(word) - _shortest_stem(word)) + 1) for word in words]
    suffixes = Counter((word[-n:], word[:-n] in known) for word, own in zip(words, sizes, strict=True) for n in own)
    prefixes = Counter((word[:n], word[n:] in known) for word, own in zip(words, sizes, strict=True) for n in own)
    strengths = {}
    for form, counts in ("-{}", suffixes), ("{}-", prefixes):
        for (affix, leaves_word), uses in counts.items():
            if leaves_word and uses >= MIN_AFFIX_USES:
                reliability = uses / (uses + counts[affix, False] + MIN_AFFIX_USES)
                strengths[form.format(affix)] = math.log1p(1e4 * uses / len(words)) * math.sqrt(reliability)
    return strengths
