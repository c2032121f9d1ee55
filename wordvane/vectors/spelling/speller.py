"""A softmax over the words that an unseen word may misspell, and one more choice: that it is a new word."""

import json
import math
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import regex

from wordvane.arrays import Array, Arrays, Floats, prefixed, section
from wordvane.text.korean import HANGUL
from wordvane.vectors.spelling.candidates import CandidateIndex
from wordvane.vectors.spelling.novelty import Novelty, WordShapes
from wordvane.vectors.spelling.slips import Slip, shortlist
from wordvane.vectors.spelling.transcription import transcribe
from wordvane.vectors.vocabulary import Vocabulary

WEIGHTS = Path(__file__).with_name("weights.json")  # written by `python -m benchmarks.spelling.fit`
SCRIPTS = ("alphabets", "hangul")  # each has its own weights
MIN_LETTERS, MAX_LETTERS = 3, 80
CASE_PENALTY = 2.0  # for a word whose capitals differ from those typed
MIN_PROBABILITY = 0.02
# A digit makes another thing, not a slip: iphone14, iphone15. So does another Chinese character.
_SPELT = regex.compile(r"(?=\P{L}*\p{L})[^\p{N}\p{Han}\p{Cc}\p{Cs}]{1,40}")


class Spelling(NamedTuple):
    """A vocabulary word that may have been meant."""

    word: str
    probability: float


class Evidence(NamedTuple):
    """What the softmax weighs: the features of each shortlisted row, and those of a new word."""

    slips: dict[int, Slip]
    novelty: Novelty


@dataclass(frozen=True)
class Speller:
    """The spelling corrector of one vocabulary. It needs only the words and their order."""

    vocabulary: Vocabulary
    index: CandidateIndex
    shapes: WordShapes
    slip_weights: Floats  # a row for each script; stored, so that a model outlives a new fit
    novelty_weights: Floats

    @classmethod
    def of(cls, vocabulary: Vocabulary, limit: int | None = None) -> Self:
        """Index the first `limit` words, or all."""
        words = [word if _SPELT.fullmatch(word) else "" for word in map(bytes.decode, vocabulary.encoded(limit))]
        spelt = transcribe("\n".join(words))
        fitted = json.loads(WEIGHTS.read_bytes())
        slips, novelty = (
            np.array([[fitted[script][part][name] for name in names] for script in SCRIPTS], np.float32)
            for part, names in (("slip", Slip._fields), ("novelty", Novelty._fields))
        )
        return cls(
            vocabulary, CandidateIndex.of(spelt), WordShapes.of(words, spelt.letters.split("\n")), slips, novelty
        )

    def arrays(self) -> dict[str, Array]:
        """What to store."""
        weights = {"slip_weights": self.slip_weights, "novelty_weights": self.novelty_weights}
        return weights | prefixed("index", self.index.arrays()) | prefixed("shapes", self.shapes.arrays())

    @classmethod
    def from_arrays(cls, vocabulary: Vocabulary, arrays: Arrays) -> Self:
        """Reopen what `arrays` returned."""
        index, shapes = CandidateIndex(**section("index", arrays)), WordShapes.from_arrays(section("shapes", arrays))
        return cls(vocabulary, index, shapes, arrays["slip_weights"], arrays["novelty_weights"])

    def evidence(self, word: str) -> Evidence | None:
        """The features of an unseen word, unless no word is spelt like it."""
        if not _SPELT.fullmatch(word):
            return None
        typed = transcribe(word)
        if not MIN_LETTERS <= len(typed.letters) <= MAX_LETTERS:
            return None
        slips = shortlist(typed, self.index.near(typed))
        return Evidence(slips, self.shapes.novelty(word, typed.letters, self.vocabulary)) if slips else None

    def spellings(self, word: str) -> dict[int, Spelling]:
        """The words that an unseen word may misspell, by row, the likeliest first."""
        if (evidence := self.evidence(word)) is None:
            return {}
        script = int(bool(HANGUL.search(word)))
        words, capitals = [self.vocabulary[row] for row in evidence.slips], _capitals(word)
        features = np.fromiter(chain(*evidence.slips.values()), np.float32).reshape(len(words), -1)
        scores = features.dot(self.slip_weights[script]) - self.novelty_weights[script].dot(evidence.novelty)
        odds = [
            math.exp(min(score - CASE_PENALTY * (_capitals(meant) != capitals), 50))
            for score, meant in zip(scores.tolist(), words, strict=True)
        ]
        total = 1 + sum(odds)
        ranked = sorted(zip(odds, evidence.slips, words, strict=True), reverse=True)
        return {
            row: Spelling(meant, round(own / total, 4)) for own, row, meant in ranked if own >= MIN_PROBABILITY * total
        }


def _capitals(word: str) -> tuple[bool, bool]:
    return word[0].isupper(), word.isupper()
