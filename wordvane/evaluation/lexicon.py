"""The words that take part in an evaluation."""

from collections.abc import Iterable
from contextlib import suppress

from wordvane.arrays import Floats, unit
from wordvane.errors import NoVectorError
from wordvane.text.forms import nfc
from wordvane.vectors.embeddings import Embeddings


class Lexicon:
    """The first `limit` words of a model. Unless case matters, a word stands for its most frequent case variant."""

    def __init__(
        self, embeddings: Embeddings, wanted: Iterable[str], limit: int, unseen: bool, case_sensitive: bool
    ) -> None:
        self.embeddings = embeddings
        self._unseen = unseen
        self._fold = str if case_sensitive else str.upper
        self._directions: dict[str, Floats | None] = {}
        self._variants: dict[str, list[int]] = {self._fold(word): [] for word in wanted}
        words = embeddings.vocabulary.encoded(limit)
        self.size = len(words)
        for row, word in enumerate(words):
            folded = self._fold(nfc(word.decode()))
            if folded in self._variants:
                self._variants[folded].append(row)

    def rows(self, word: str) -> list[int]:
        """The rows of a wanted word's variants, the most frequent first."""
        return self._variants.get(self._fold(word), [])

    def direction(self, word: str) -> Floats | None:
        """A wanted word's unit vector, or None if it cannot take part."""
        if word not in self._directions:
            self._directions[word] = self._find_direction(word)
        return self._directions[word]

    def _find_direction(self, word: str) -> Floats | None:
        if rows := self.rows(word):
            return unit(self.embeddings.vectors[rows[0]])
        if self._unseen:
            with suppress(NoVectorError):
                return unit(self.embeddings.lookup(word).vector)
        return None
