"""The words of a batch of texts, each looked up once."""

from collections import defaultdict
from itertools import count, islice
from operator import mul

import numpy as np

from wordvane.arrays import Floats, Ints, lengths
from wordvane.budget import cancellable, spend
from wordvane.errors import NoVectorError
from wordvane.vectors.costs import building_seconds, finding_seconds
from wordvane.vectors.embeddings import Embeddings, Entry
from wordvane.vectors.unseen import shares

MAX_TERM_VALUES = 5 << 20  # past this, the words that have been looked up are forgotten
ORDINARY_BYTES = 24  # ordinary text has less than one new unseen word in so many bytes of words


class TextTerms:
    """What each distinct word of a batch adds to a text's sum."""

    def __init__(self, embeddings: Embeddings, param: str) -> None:
        self._embeddings = embeddings
        self._param = param
        self.missing: set[str] = set()  # the words that have no vector
        self._forget()

    def _forget(self) -> None:
        self._ids: dict[str, int] = defaultdict(count().__next__)
        self._table = np.empty((0, self._embeddings.vectors.dim), np.float32)

    def take(self, ids: Ints) -> Floats:
        """The terms with these ids."""
        return self._table.take(ids, axis=0)

    def find(self, tokens: list[str]) -> Ints:
        """The id of each token's term, which holds until the next call."""
        if self._table.size > MAX_TERM_VALUES:
            self._forget()
        ids = np.fromiter(map(self._ids.__getitem__, tokens), np.int32, len(tokens))
        if not len(self._table):
            self._table = self._look_up(list(self._ids), tokens)
        elif words := list(islice(reversed(self._ids), len(self._ids) - len(self._table)))[::-1]:
            terms = self._look_up(words, tokens)
            self._table.resize((len(self._ids), terms.shape[1]), refcheck=False)  # in place; no view of it is kept
            self._table[-len(words) :] = terms
        return ids

    def _look_up(self, words: list[str], tokens: list[str]) -> Floats:
        embeddings, pooling = self._embeddings, self._embeddings.pooling
        vectors, rows = embeddings.gather(words)
        norms = embeddings.norms[rows]
        weights = pooling.weights[rows] if pooling else np.ones(len(words), np.float32)
        if others := (rows < 0).nonzero()[0].tolist():
            self._declare([words[place] for place in others], tokens)
            for place in cancellable(others):
                try:
                    entry = embeddings.lookup(words[place])
                except NoVectorError:
                    vectors[place] = 0
                else:
                    vectors[place], weights[place] = entry.vector, self._weight(entry)
            norms[others] = lengths(vectors[others])
        if unusable := (norms == 0).nonzero()[0].tolist():
            self.missing.update(words[place] for place in unusable)
            weights[unusable], norms[unusable] = 0, 1
        return pooling.terms(words, vectors, weights) if pooling else np.divide(vectors, norms[:, None], out=vectors)

    def _weight(self, entry: Entry) -> float:
        """A slip weighs what the words that it may stand for do."""
        if (pooling := self._embeddings.pooling) is None:
            return 1
        if not entry.spellings:
            return pooling.weights.item(-1 if entry.row is None else entry.row)
        rows = [self._embeddings.row(spelling.word) for spelling in entry.spellings]
        return sum(map(mul, shares(entry.spellings), map(pooling.weights.item, [*rows, -1])))

    def _declare(self, unseen: list[str], tokens: list[str]) -> None:
        """Charge a server's request for unseen words beyond ordinary text's share, and for them all at twice that."""
        ordinary = len("".join(tokens).encode(errors="replace")) // ORDINARY_BYTES
        if (excess := min(1, 2 * (1 - ordinary / len(unseen)))) > 0:
            seconds = finding_seconds(self._embeddings, unseen) + building_seconds(self._embeddings, unseen)
            spend(excess * seconds, self._param, f"looking up {len(unseen):,} unseen words")
