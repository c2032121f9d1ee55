"""The n-gram table of a FastText model: the rows that build a vector for any word."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from wordvane.arrays import Array, Arrays, Floats, Ints, locate, offsets, prefixed, section
from wordvane.text.subwords import SubwordRules
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.sparse import SparseRows

MAX_TABLE_BUCKETS = 1 << 22  # up to here, 16 MB in each process spares every n-gram a binary search


def fingerprint(ngrams: Sequence[bytes]) -> NDArray[np.uint64]:
    """Hashes wide enough to tell a trained n-gram from one that merely shares its bucket."""
    return np.fromiter(map(xxh3_64_intdigest, ngrams), np.uint64, len(ngrams))


class Spellings(NamedTuple):
    """The n-grams of many words. Word `w` has `ngrams[starts[w]:starts[w + 1]]`, ids into the other two."""

    starts: Ints
    ngrams: Ints
    buckets: NDArray[np.uint32]
    fingerprints: NDArray[np.uint64]

    @classmethod
    def of(cls, words: Iterable[bytes], rules: SubwordRules) -> Self:
        """Take the words apart, hashing each distinct n-gram once."""
        ids: dict[bytes, int] = defaultdict(count().__next__)
        flat: list[int] = []
        sizes = []
        for ngrams in map(rules.ngrams, words):
            flat += map(ids.__getitem__, ngrams)
            sizes.append(len(ngrams))
        distinct = list(ids)
        return cls(offsets(np.array(sizes)), np.array(flat, np.int32), rules.hash(distinct), fingerprint(distinct))


@dataclass(frozen=True)
class NgramTable:
    """Rows for the buckets that training touched. Every other bucket counts as zero."""

    rules: SubwordRules
    rows: Matrix
    buckets: NDArray[np.uint32]  # sorted: the bucket of each row
    fingerprints: NDArray[np.uint64] | None  # sorted; None if imported, as a .bin does not record them

    def arrays(self) -> dict[str, Array]:
        """What to store."""
        known = {} if self.fingerprints is None else {"fingerprints": self.fingerprints}
        return {**prefixed("rows", self.rows.arrays()), "buckets": self.buckets, **known}

    @classmethod
    def from_arrays(cls, rules: SubwordRules, arrays: Arrays) -> Self:
        """Reopen what `arrays` returned."""
        return cls(rules, Matrix(**section("rows", arrays)), arrays["buckets"], arrays.get("fingerprints"))

    def trained(self, ngrams: Sequence[bytes]) -> NDArray[np.bool_] | None:
        """Which of these n-grams occurred in training, if the model knows."""
        return None if self.fingerprints is None else locate(self.fingerprints, fingerprint(ngrams))[1]

    def mean(self, ngrams: Sequence[bytes]) -> Floats:
        """The mean of the n-grams' rows: fastText's vector for an unseen word."""
        rows = self.rows_of(self.rules.hash(ngrams))
        return ((rows >= 0) / np.float32(len(ngrams))).dot(self.rows[rows])

    def rows_of(self, buckets: NDArray[np.uint32]) -> Ints:
        """Each bucket's row, or -1."""
        if self.rules.buckets <= MAX_TABLE_BUCKETS:
            return self._table.take(buckets)
        rows, stored = locate(self.buckets, buckets)
        return np.where(stored, rows, -1)

    @cached_property
    def _table(self) -> Ints:
        table = np.full(self.rules.buckets, -1, np.int32)
        table[self.buckets] = np.arange(len(self.buckets), dtype=np.int32)
        return table

    def sums(self, words: Sequence[bytes]) -> tuple[Floats, Floats]:
        """For each word, the sum of its n-gram rows, and its number of terms counting the word itself."""
        spellings = Spellings.of(words, self.rules)
        rows = self.rows_of(spellings.buckets)[spellings.ngrams]
        by_word = SparseRows(spellings.starts, rows, (rows >= 0).astype(np.float32))
        terms = np.diff(spellings.starts)[:, None] + 1
        return by_word.times(self.rows.__getitem__, self.rows.dim), terms.astype(np.float32)
