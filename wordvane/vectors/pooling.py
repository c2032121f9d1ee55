"""Weighted pooling: rare words count for more, and the sum is whitened so that no direction is shared by all texts."""

from dataclasses import dataclass, replace
from hashlib import shake_128
from typing import Self

import numpy as np

from wordvane.arrays import Array, Floats, Ints, unit
from wordvane.text.rules import DIGIT
from wordvane.vectors.matrix import Matrix

INFORMATION_POWER = 1.5  # a word's weight is (-ln p) to this power, where p is its share of the corpus
UNSEEN_SHARE = 0.04  # an unseen word's p, as a share of the rarest word's
CENTRING = 0.5  # so much of the mean is taken away; what is left still tells a content word from a filler
IDENTITY = 1.5  # the length of a hashed vector, once whitened, against that of a word's own
MAX_FITTED = 200_000  # words


@dataclass(frozen=True)
class Pooling:
    """A text's vector is the direction of the sum of weight × (vector - centre), times the whitening matrix."""

    weights: Floats  # of each word, and last of an unseen one
    centre: Floats
    whitening: Floats
    # Vectors cannot tell 2019 from 2020, so a word with a digit adds its hashed vector, times this, to its own.
    colouring: Floats

    @classmethod
    def fit(cls, vectors: Matrix, counts: Ints | None) -> Self:
        """Fit to a vocabulary. With no counts, it must be in order of frequency, and Zipf's law stands in for them."""
        shares = word_shares(len(vectors), counts)
        masses = np.sqrt(shares[:MAX_FITTED])
        masses /= masses.sum()
        blocks = list(vectors.spans(len(masses)))
        mean = sum(masses[span] @ vectors[span] for span in blocks)
        covariance = np.zeros((vectors.dim, vectors.dim))
        for span in blocks:
            scaled = (vectors[span] - CENTRING * mean) * np.sqrt(masses[span, None])
            covariance += scaled.T @ scaled
        variances, axes = np.linalg.eigh(covariance)
        variances += (variances.mean() or 1) * vectors.dim / (2 * len(masses))  # few words measure them badly
        whitening = (axes / np.sqrt(variances)) @ axes.T  # symmetric, so it does not hang on the axes' signs
        weights = word_weights(np.append(shares, UNSEEN_SHARE * shares.min()))
        colouring = IDENTITY * np.sqrt(vectors.dim) * (axes * np.sqrt(variances)) @ axes.T
        return cls(*(np.asarray(part, np.float32) for part in (weights, CENTRING * mean, whitening, colouring)))

    def arrays(self) -> dict[str, Array]:
        """What to store: the constructor's arguments."""
        return vars(self).copy()

    def for_words(self, weights: Floats) -> Self:
        """The same rule for another vocabulary, whose words have these weights."""
        return replace(self, weights=np.append(weights, self.weights[-1]))

    def terms(self, words: list[str], vectors: Floats, weights: Floats) -> Floats:
        """What each word adds to a text's sum."""
        terms = vectors - self.centre
        if numbers := [place for place, word in enumerate(words) if not word.isalpha() and DIGIT.search(word)]:
            terms[numbers] += _each_times(
                hashed_vectors([words[at] for at in numbers], len(self.centre)), self.colouring
            )
        terms *= weights[:, None]
        return terms

    def whitened(self, sums: Floats) -> Floats:
        """The texts' vectors, before they are scaled to length 1."""
        return _each_times(sums, self.whitening)


def _each_times(rows: Floats, matrix: Floats) -> Floats:
    """A product row by row. In one matrix product, a row's last bits would depend on its place in the batch."""
    return (rows[:, None] @ matrix)[:, 0]


def word_shares(words: int, counts: Ints | None) -> Array:
    """Each word's share of the corpus."""
    amounts = 1 / (np.arange(words) + 2.7) if counts is None else np.maximum(counts, 1.0)
    return amounts / amounts.sum()


def word_weights(shares: Array) -> Floats:
    """The weights of words that have these shares of the corpus."""
    return ((-np.log(np.minimum(shares, 0.5))) ** INFORMATION_POWER).astype(np.float32)


def hashed_vectors(texts: list[str], dim: int) -> Floats:
    """For each text, a unit vector that depends on nothing else, and is unrelated to any other."""
    digests = b"".join(shake_128(text.encode("utf-8", "surrogatepass")).digest(dim) for text in texts)
    vectors = np.frombuffer(digests, np.int8).reshape(-1, dim) + np.float32(0.5)
    return unit(vectors)
