"""From words and texts to vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np

from wordvane.arrays import Array, Arrays, Floats, Ints, divided, lengths, prefixed, section, unit
from wordvane.errors import InputError, NoVectorError
from wordvane.storage.manifest import Description
from wordvane.text.rules import PHRASE_JOINER, join_phrases
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.ngrams import NgramTable
from wordvane.vectors.vocabulary import Vocabulary

Key = str | int | np.integer  # a word, or an id
MAX_SPELT = 1000  # characters; a longer string is a blob, whose n-grams would cost much and mean nothing
MAX_QUOTED = 100  # characters of such a string or of a text in an error


class Entry(NamedTuple):
    """A word's vector. `word` is the form that matched; `row` is None if n-grams built the vector."""

    word: str
    vector: Floats
    row: int | None
    ngram_coverage: float | None = None  # for an unseen word: the share of its n-grams that were trained

    @property
    def known(self) -> bool:
        """Whether the word is in the vocabulary."""
        return self.row is not None


class TextVector(NamedTuple):
    """A text's vector, the words that made it, and the words that had none to give."""

    vector: Floats
    words: list[str]
    skipped: list[str]


@dataclass(frozen=True)
class Embeddings:
    """A vocabulary with its vectors, and the rules that lead from any string to them."""

    description: Description
    vocabulary: Vocabulary
    vectors: Matrix
    norms: Floats
    counts: Ints | None = None  # most vector files have none
    ngrams: NgramTable | None = None
    phrases: Vocabulary | None = None  # the pairs to join, as "new\tyork"

    @classmethod
    def build(
        cls,
        description: Description,
        vocabulary: Vocabulary,
        vectors: Matrix,
        counts: Ints | None = None,
        ngrams: NgramTable | None = None,
        phrases: Vocabulary | None = None,
    ) -> Self:
        """Assemble new embeddings, measuring the vectors' lengths."""
        norms = np.concatenate([lengths(vectors[span]) for span in vectors.spans()])
        return cls(description, vocabulary, vectors, norms, counts, ngrams, phrases)

    def arrays(self) -> dict[str, Array]:
        """What to store."""
        arrays: dict[str, Array] = {"norms": self.norms}
        if self.counts is not None:
            arrays["counts"] = self.counts
        parts = self.vocabulary, self.vectors, self.ngrams, self.phrases
        for name, part in zip(("words", "vectors", "ngrams", "phrases"), parts, strict=True):
            if part is not None:
                arrays |= prefixed(name, part.arrays())
        return arrays

    @classmethod
    def from_arrays(cls, description: Description, arrays: Arrays) -> Self:
        """Reopen what `arrays` returned."""
        subwords, phrases = description.subwords, section("phrases", arrays)
        return cls(
            description,
            Vocabulary(**section("words", arrays)),
            Matrix(**section("vectors", arrays)),
            arrays["norms"],
            arrays.get("counts"),
            NgramTable.from_arrays(subwords, section("ngrams", arrays)) if subwords else None,
            Vocabulary(**phrases) if phrases else None,
        )

    def unit_rows(self, rows: slice | Ints) -> Floats:
        """Stored vectors scaled to length 1. Zero rows stay zero."""
        return divided(self.vectors[rows], self.norms[rows])

    def spelling(self, word: Key) -> str:
        """A word as a string. In a model of ids, an integer stands for its digits."""
        if isinstance(word, str):
            return word
        if self.description.text.items and isinstance(word, int | np.integer):
            return str(word)
        raise TypeError(f"A word must be a string, not {word!r:.60}. For a row, use model.vectors()[row].")

    def find(self, word: Key) -> int | None:
        """The row of a word: as spelt, else in another Unicode form or case, else as a phrase, else as a stem."""
        word = self.spelling(word)
        row = self.vocabulary.find(word)
        return self._find_other_form(word) if row is None else row

    def _find_other_form(self, word: str) -> int | None:
        normal = self._normalize(word)
        if self.description.text.any_form:
            row = self._find_equivalent(word, normal)
        else:
            row = None if normal == word else self.vocabulary.find(normal)
        if row is None and (stem := self.description.text.stem(normal)):
            return self.vocabulary.find(stem)
        return row

    def _find_equivalent(self, word: str, normal: str) -> int | None:
        forms = [word, normal]
        if " " in word and not self.description.text.items:
            forms += [form.replace(" ", PHRASE_JOINER) for form in forms]
        rows = map(self.vocabulary.find_equivalent, dict.fromkeys(forms))
        return next((row for row in rows if row is not None), None)

    def row(self, word: Key) -> int:
        """The row of a word that must be in the vocabulary."""
        row = self.find(word)
        if row is None:
            raise self.not_found(str(word), "it is not in the vocabulary")
        return row

    def lookup(self, word: Key) -> Entry:
        """The word's stored vector, or else one built from its n-grams."""
        word = self.spelling(word)
        if (row := self.vocabulary.find(word)) is not None:
            return Entry(word, self.vectors[row], row)
        if (row := self._find_other_form(word)) is not None:
            return Entry(self.vocabulary[row], self.vectors[row], row)
        if self.ngrams is None:
            raise self.not_found(word, "it is not in the vocabulary, and this model has no n-grams to build it from")
        if len(word) > MAX_SPELT:
            raise NoVectorError(
                _abridged(word), f"it is not in the vocabulary, and is over {MAX_SPELT:,} characters long"
            )
        spelling, ngrams, coverage = self.spell(word)
        if not word or not ngrams:
            raise self.not_found(word, "it is not in the vocabulary, and is too short to have an n-gram")
        vector = self.ngrams.mean(ngrams)
        if coverage == 0 or not vector.dot(vector):
            raise self.not_found(word, "it is not in the vocabulary, and none of its n-grams occurred in training")
        return Entry(spelling, vector, None, coverage)

    def gather(self, words: Sequence[Key]) -> tuple[Floats, list[int]]:
        """In one read, the stored vector of each word as spelt; and the places of the words that need `lookup`."""
        rows = [self.vocabulary.find(word) if isinstance(word, str) else None for word in words]
        others = [place for place, row in enumerate(rows) if row is None]
        return self.vectors[np.array([row or 0 for row in rows], np.int64)], others

    def not_found(self, word: str, reason: str) -> NoVectorError:
        """The error for a word, able to suggest near spellings."""
        if self.description.text.items:  # an id that is spelt nearly the same is another item
            return NoVectorError(word, reason)
        return NoVectorError(word, reason, lambda: self.vocabulary.near_spellings(self._normalize(word)))

    def spell(self, word: str) -> tuple[str, list[bytes], float | None]:
        """The form of a word that n-grams are taken from, those n-grams, and the share that was trained."""
        if self.ngrams is None:
            raise InputError("This model has no n-grams: only FastText models do.")
        try:
            word.encode()
        except UnicodeEncodeError:
            raise InputError(f"{word!a} is not valid Unicode.") from None
        spellings = []
        for form in dict.fromkeys([self._normalize(word), word]):
            ngrams = self.ngrams.rules.ngrams(form.encode())
            trained = self.ngrams.trained(ngrams)
            if trained is None:  # an imported model answers as fastText does, for the word as spelt
                return word, self.ngrams.rules.ngrams(word.encode()), None
            spellings.append((form, ngrams, int(np.count_nonzero(trained)) / max(1, len(ngrams))))
        return max(spellings, key=itemgetter(2))

    def tokenize(self, text: str) -> list[str]:
        """The words of a text, found as they were in the corpus."""
        return [token for token in self._join(self.description.text.scan(text)) if token != "\n"]

    def text_vector(self, text: str | Iterable[Key]) -> TextVector:
        """The normalised mean of the unit vectors of a text's words, or of ready-made tokens."""
        tokens = self.tokenize(text) if isinstance(text, str) else self._join(list(map(self.spelling, text)))
        vectors: dict[str, Floats] = {}
        for token in set(tokens):
            try:
                vector = self.lookup(token).vector
            except NoVectorError:
                continue
            if vector.any():
                vectors[token] = vector
        words = [token for token in tokens if token in vectors]
        if not words:
            shown = text if isinstance(text, str) else " ".join(tokens)
            raise NoVectorError(_abridged(shown), "the text has no word with a vector")
        mean = unit(np.array([vectors[word] for word in words])).mean(axis=0)
        return TextVector(unit(mean), words, [token for token in tokens if token not in vectors])

    def _join(self, tokens: list[str]) -> list[str]:
        phrases = self.phrases
        return tokens if phrases is None else join_phrases(tokens, lambda a, b: f"{a}\t{b}" in phrases)

    def _normalize(self, word: str) -> str:
        normal = self.description.text.normalize(word)
        if self.phrases is not None and normal.replace(" ", "\t") in self.phrases:
            return normal.replace(" ", PHRASE_JOINER)
        return normal


def _abridged(text: str) -> str:
    return text if len(text) <= MAX_QUOTED else f"{text[:MAX_QUOTED]}…"
