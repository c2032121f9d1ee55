"""Subwords: a word's character and jamo n-grams, and fastText's hash of them."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

END_OF_LINE = b"</s>"  # fastText's own token, which has no n-grams
# Park et al. use 3 to 5. Shorter ones tie together unrelated words, and measured worse on similarity.
JAMO_LENGTHS = (5, 6)

_INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
_VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
# A missing final is a middle dot. Park et al. use the Latin "e", which collides with real text.
_FINALS = "·ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"
_CHARACTER = re.compile(rb"[^\x80-\xbf]")  # a UTF-8 lead byte; imported words may be invalid UTF-8
_FNV_START = 2166136261
# fastText XORs in each byte as a signed char. Every published model depends on that.
_SIGN_EXTENDED = [byte if byte < 0x80 else byte | 0xFFFFFF00 for byte in range(256)]


@cache
def _jamo_table() -> dict[int, str]:
    syllables = (a + b + c for a in _INITIALS for b in _VOWELS for c in _FINALS)
    return dict(enumerate(syllables, start=ord("가")))


def to_jamo(word: str) -> str:
    """Spell each Hangul syllable as three symbols: initial, vowel, final."""
    return word.translate(_jamo_table())


def fasttext_hashes(ngrams: Iterable[bytes]) -> list[int]:
    """32-bit FNV-1a, as fastText computes it. An n-gram usually extends the one before, and goes on from its hash."""
    hashes, previous, value = [], b"", _FNV_START
    for ngram in ngrams:
        rest = ngram.removeprefix(previous)
        if len(rest) == len(ngram):
            value = _FNV_START
        for byte in rest:
            value = (value ^ _SIGN_EXTENDED[byte]) * 16777619 & 0xFFFFFFFF
        hashes.append(value)
        previous = ngram
    return hashes


def _slices(cuts: Sequence[int], shortest: int, longest: int) -> list[slice]:
    return [slice(start, end) for at, start in enumerate(cuts) for end in cuts[at + shortest : at + longest + 1]]


@lru_cache(256)
def _ascii_slices(length: int, shortest: int, longest: int) -> list[slice]:
    return _slices(range(length + 1), shortest, longest)


def _ngrams(word: bytes, shortest: int, longest: int) -> list[bytes]:
    wrapped = b"<" + word + b">"
    if word.isascii():
        slices = _ascii_slices(len(wrapped), shortest, longest)
    else:
        slices = _slices([*(match.start() for match in _CHARACTER.finditer(wrapped)), len(wrapped)], shortest, longest)
    ngrams = [wrapped[part] for part in slices]
    return ngrams[1:-1] if shortest == 1 else ngrams  # the lone "<" and ">" say nothing


class SubwordRules(BaseModel, frozen=True):
    """Which n-grams a word has, and how many rows they are hashed into."""

    kind: Literal["chars", "jamo"] = "chars"
    min_n: int = Field(ge=1)
    max_n: int = Field(ge=1)
    buckets: int = Field(ge=1)
    jamo_lengths: tuple[int, int] = JAMO_LENGTHS  # stored, so that a model outlives a change of the default
    fitted: bool = False  # the rows were fitted to finished word vectors, not trained with them

    def ngrams(self, word: bytes) -> list[bytes]:
        """The word's n-grams in fastText's order, repeats included, then its jamo n-grams if any."""
        if word == END_OF_LINE:
            return []
        ngrams = _ngrams(word, self.min_n, self.max_n)
        if self.kind == "jamo" and (jamo := to_jamo(word.decode()).encode()) != word:
            ngrams += _ngrams(jamo, *self.jamo_lengths)
        return ngrams

    def hash(self, ngrams: Sequence[bytes]) -> NDArray[np.uint32]:
        """The bucket of each n-gram."""
        return np.array(fasttext_hashes(ngrams), np.uint32) % np.uint32(self.buckets)
