"""From a word to its vector."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple, Self, get_args

import numpy as np

from wordvane.arrays import Array, Arrays, Floats, Ints, divided, lengths, prefixed, section
from wordvane.errors import InputError, NoVectorError, abridged, check_choice
from wordvane.storage.manifest import Description, UnseenRule
from wordvane.text.korean import possible_stems
from wordvane.text.rules import PHRASE_JOINER
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.ngrams import NgramTable
from wordvane.vectors.pooling import Pooling
from wordvane.vectors.spelling import Speller, Spelling
from wordvane.vectors.unseen import blended, shares
from wordvane.vectors.vocabulary import Vocabulary

Key = str | int | np.integer  # a word, or an id
MAX_SPELT = 1000  # characters; a longer string is a blob, whose n-grams would cost much and mean nothing
SUGGESTED_WORDS = 50_000  # a model that stores no speller suggests only these, the commonest
MAX_RECENT = 4096  # unseen words whose vectors are kept, since names and slips come again


def row_lengths(matrix: Matrix) -> Floats:
    """The length of each row, read a block at a time."""
    return np.concatenate([lengths(matrix[span]) for span in matrix.spans()])


class Entry(NamedTuple):
    """A word's vector. `word` is the form that matched; `row` is None if the word is unseen."""

    word: str
    vector: Floats
    row: int | None
    ngram_coverage: float | None = None  # for an unseen word: the share of its n-grams that were trained
    spellings: tuple[Spelling, ...] = ()  # for an unseen word: what it may misspell, the likeliest first

    @property
    def known(self) -> bool:
        """Whether the word is in the vocabulary."""
        return self.row is not None

    @property
    def meant(self) -> str | None:
        """The word that this one more likely than not misspells."""
        return self.spellings[0].word if self.spellings and self.spellings[0].probability > 0.5 else None


@dataclass(frozen=True)
class Embeddings:
    """A vocabulary with its vectors, and the rules that lead from any word to them."""

    description: Description
    vocabulary: Vocabulary
    vectors: Matrix
    norms: Floats
    counts: Ints | None = None  # most vector files have none
    ngrams: NgramTable | None = None
    phrases: Vocabulary | None = None  # the pairs that training joined, as "new\tyork"
    phrase_starts: Vocabulary | None = None  # how an imported vocabulary's phrases begin
    speller: Speller | None = None
    pooling: Pooling | None = None  # None for the plain mean
    _recent: dict[str, Entry] = field(default_factory=dict, init=False, repr=False, compare=False)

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
        return cls(description, vocabulary, vectors, row_lengths(vectors), counts, ngrams, phrases)

    def arrays(self) -> dict[str, Array]:
        """What to store."""
        arrays: dict[str, Array] = {"norms": self.norms}
        if self.counts is not None:
            arrays["counts"] = self.counts
        parts: dict[str, Vocabulary | Matrix | NgramTable | Speller | Pooling | None] = {
            "words": self.vocabulary,
            "vectors": self.vectors,
            "ngrams": self.ngrams,
            "phrases": self.phrases,
            "phrase_starts": self.phrase_starts,
            "spelling": self.speller,
            "pooling": self.pooling,
        }
        for name, part in parts.items():
            if part is not None:
                arrays |= prefixed(name, part.arrays())
        return arrays

    @classmethod
    def from_arrays(cls, description: Description, arrays: Arrays) -> Self:
        """Reopen what `arrays` returned."""
        vocabulary, subwords = Vocabulary(**section("words", arrays)), description.subwords
        phrases, starts = section("phrases", arrays), section("phrase_starts", arrays)
        return cls(
            description,
            vocabulary,
            Matrix(**section("vectors", arrays)),
            arrays["norms"],
            arrays.get("counts"),
            NgramTable.from_arrays(subwords, section("ngrams", arrays)) if subwords else None,
            Vocabulary(**phrases) if phrases else None,
            Vocabulary(**starts) if starts else None,
            Speller.from_arrays(vocabulary, section("spelling", arrays)) if description.unseen == "spelling" else None,
            Pooling(**section("pooling", arrays)) if description.pooling == "weighted" else None,
        )

    def with_unseen(self, rule: UnseenRule) -> Self:
        """The same, under a rule for unseen words that does no more than the model's own."""
        rules, own = get_args(UnseenRule), self.description.unseen
        check_choice(rules, "unseen", rule)
        if rules.index(rule) > rules.index(own):
            raise InputError(
                f"This model's rule for unseen words is {own}, so it cannot give {rule}. "
                f"`wordvane import MODEL -o NEW --unseen {rule}` makes one that can.",
                param="unseen",
            )
        return replace(self, description=self.description.model_copy(update={"unseen": rule}))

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
        """The word's stored vector, or else one that is built for it."""
        word = self.spelling(word)
        if (row := self.vocabulary.find(word)) is not None:
            return Entry(word, self.vectors[row], row)
        if entry := self._recent.get(word):
            return entry
        if (row := self._find_other_form(word)) is not None:
            return Entry(self.vocabulary[row], self.vectors[row], row)
        if len(self._recent) >= MAX_RECENT:
            self._recent.clear()
        entry = self._recent[word] = self._build(word)
        entry.vector.flags.writeable = False  # as a stored vector is
        return entry

    def _build(self, word: str) -> Entry:
        rule = self.description.unseen
        if self.ngrams is None:
            raise self.not_found(word, "it is not in the vocabulary, and this model has no n-grams to build it from")
        if rule == "none":
            raise self.not_found(word, "it is not in the vocabulary, and unseen words are turned off")
        if len(word) > MAX_SPELT:
            raise NoVectorError(
                abridged(word), f"it is not in the vocabulary, and is over {MAX_SPELT:,} characters long"
            )
        form, ngrams, coverage = self.spell(word)
        if not word or not ngrams:
            raise self.not_found(word, "it is not in the vocabulary, and is too short to have an n-gram")
        vector = np.zeros(self.vectors.dim, np.float32) if coverage == 0 else self.ngrams.mean(ngrams)
        spellings = self._respell(word) if rule == "spelling" else {}
        entry = Entry(form, vector, None, coverage, tuple(spellings.values()))
        if not (entry.meant or vector.dot(vector)):
            raise self.not_found(word, "it is not in the vocabulary, and none of its n-grams occurred in training")
        if not spellings:
            return entry
        vectors = [*map(self.vectors.__getitem__, spellings), vector]
        return entry._replace(vector=blended(vectors, shares(entry.spellings)))

    def _respell(self, word: str) -> dict[int, Spelling]:
        """A word's spellings by row. In Korean they are its stem's, if those are likelier: 쓰래기를, 쓰레기."""
        if self.description.text.items or len(word) > MAX_SPELT:  # an id that is spelt nearly the same is another item
            return {}
        speller, normal = self.speller or self._suggester, self._normalize(word)
        if self.description.text.tokenizer != "korean":
            return speller.spellings(normal)
        forms = [normal, *(stem for stem in possible_stems(normal) if stem not in self.vocabulary)]
        return max(map(speller.spellings, forms), key=lambda found: max((p for _, p in found.values()), default=0))

    @cached_property
    def _suggester(self) -> Speller:
        return Speller.of(self.vocabulary, SUGGESTED_WORDS)

    def gather(self, words: Sequence[Key]) -> tuple[Floats, Ints]:
        """In one read, the stored vector and row of each word as spelt. A word with the row -1 needs `lookup`."""
        find = self.vocabulary.find
        found = [find(word) if isinstance(word, str) else None for word in words]
        rows = np.array([-1 if row is None else row for row in found], np.int64)
        return self.vectors[rows], rows

    def not_found(self, word: str, reason: str) -> NoVectorError:
        """The error for a word, able to suggest spellings."""
        return NoVectorError(word, reason, lambda: self._respell(word).values())

    def spell(self, word: str) -> tuple[str, list[bytes], float | None]:
        """The form of a word that n-grams are taken from, those n-grams, and the share that was trained."""
        if self.ngrams is None:
            raise InputError("This model has no n-grams. `wordvane import MODEL -o NEW --unseen ngrams` fits some.")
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

    def _normalize(self, word: str) -> str:
        normal = self.description.text.normalize(word)
        if self.phrases is not None and normal.replace(" ", "\t") in self.phrases:
            return normal.replace(" ", PHRASE_JOINER)
        return normal
