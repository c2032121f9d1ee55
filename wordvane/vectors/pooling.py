"""Weighted pooling: rare words count for more, and the sum is whitened so that no direction is shared by all texts."""

from dataclasses import dataclass, replace
from hashlib import shake_128
from typing import Self

import numpy as np

from wordvane.arrays import Array, Floats, Ints, unit
from wordvane.text.rules import DIGIT
from wordvane.vectors.matrix import Matrix

CENTRING = 0.5  # so much of the mean is taken away; all of it measured worse
IDENTITY = 1.25  # the length of a hashed vector, once whitened, against that of a typical word
UNSEEN_WEIGHT = 1.3  # against that of the rarest word
DAMPING = 0.8  # the power to which a text's components are raised
MAX_FITTED = 200_000  # words
AXES_WORDS, AXES_STEPS = 5000, 20
MAX_AXES = 1024  # in more dimensions, finding them would take minutes


@dataclass(frozen=True)
class Pooling:
    """A text's vector is the sum of weight × (vector - centre), whitened, and then damped along `axes`."""

    weights: Floats  # of each word, and last of an unseen one
    centre: Floats
    whitening: Floats
    # Vectors cannot tell 2019 from 2020, so a word with a digit adds its hashed vector, times this, to its own.
    colouring: Floats
    axes: Floats  # orthonormal columns, each of which is roughly a topic; damping keeps one from drowning the rest

    @classmethod
    def fit(cls, vectors: Matrix, counts: Ints | None) -> Self:
        """Fit to a vocabulary. With no counts, it must be in order of frequency, and Zipf's law stands in for them."""
        # A word counts as often as it occurs (Yokoi et al. 2024).
        masses = word_shares(len(vectors), counts)[:MAX_FITTED]
        masses /= masses.sum()
        blocks = list(vectors.spans(len(masses)))
        centre = CENTRING * sum(masses[span] @ vectors[span] for span in blocks)
        scaled = ((vectors[span] - centre) * np.sqrt(masses[span, None]) for span in blocks)
        whitening = _whitening(sum((block.T @ block for block in scaled), np.zeros(())), len(masses))
        colouring = IDENTITY * np.sqrt(vectors.dim) * np.linalg.inv(whitening)
        weights = word_weights(len(vectors), counts)
        weights = np.append(weights, UNSEEN_WEIGHT * weights.max())
        small = vectors.dim <= MAX_AXES
        axes = _independent_axes(vectors[:AXES_WORDS] @ whitening) if small else np.eye(vectors.dim)
        return cls(*(np.asarray(part, np.float32) for part in (weights, centre, whitening, colouring, axes)))

    def arrays(self) -> dict[str, Array]:
        """What to store: the constructor's arguments."""
        return vars(self).copy()

    def for_words(self, weights: Floats) -> Self:
        """The same rule for another vocabulary, whose words have these weights."""
        return replace(self, weights=np.append(weights, self.weights[-1]))

    def terms(self, words: list[str], vectors: Floats, weights: Floats) -> Floats:
        """What each word adds to a text's sum. It takes the place of `vectors`."""
        terms = np.subtract(vectors, self.centre, out=vectors)
        if numbers := [place for place, word in enumerate(words) if not word.isalpha() and DIGIT.search(word)]:
            hashed = hashed_vectors([words[place] for place in numbers], len(self.centre))
            terms[numbers] += _each_times(hashed, self.colouring)
        terms *= weights[:, None]
        return terms

    def whitened(self, rows: Floats) -> Floats:
        """Terms or their sums, in the space where every direction counts the same."""
        return _each_times(rows, self.whitening)

    def finished(self, sums: Floats) -> Floats:
        """The texts' vectors, before they are scaled to length 1."""
        components = _each_times(self.whitened(sums), self.axes)
        return _each_times(np.copysign(np.abs(components) ** DAMPING, components), self.axes.T)


def _each_times(rows: Floats, matrix: Floats) -> Floats:
    """A product row by row. In one matrix product, a row's last bits would depend on its place in the batch."""
    return (rows[:, None] @ matrix)[:, 0]


def _whitening(moments: Array, samples: int) -> Array:
    """The symmetric inverse root of second moments. Few samples measure them badly, so they are shrunk."""
    variances, axes = np.linalg.eigh(moments)
    variances = np.maximum(variances, 0) + (variances.mean() or 1) * len(moments) / (2 * samples)
    return (axes / np.sqrt(variances)) @ axes.T


def _independent_axes(vectors: Array) -> Array:
    """The rotation under which most words are large on only a few axes: Hyvärinen's symmetric FastICA."""
    centred = vectors - vectors.mean(axis=0)
    sphered = (centred @ _whitening(centred.T @ centred / len(centred), len(centred))).astype(np.float32)
    axes = np.eye(vectors.shape[1], dtype=np.float32)
    for _ in range(AXES_STEPS):
        squashed = np.tanh(sphered @ axes)
        left, _, right = np.linalg.svd(sphered.T @ squashed / len(sphered) - axes * (1 - squashed**2).mean(axis=0))
        axes = left @ right
    return axes


def word_weights(words: int, counts: Ints | None) -> Floats:
    """Each word's weight: the square root of its information, -ln p."""
    return np.sqrt(-np.log(np.minimum(word_shares(words, counts), 0.5))).astype(np.float32)


def word_shares(words: int, counts: Ints | None) -> Array:
    """Each word's share p of the corpus."""
    amounts = 1 / (np.arange(words) + 2.7) if counts is None else np.maximum(counts, 1.0)
    return amounts / amounts.sum()


def hashed_vectors(texts: list[str], dim: int) -> Floats:
    """For each text, a unit vector that depends on nothing else, and is unrelated to any other."""
    digests = b"".join(shake_128(text.encode("utf-8", "surrogatepass")).digest(dim) for text in texts)
    return unit(np.frombuffer(digests, np.int8).reshape(-1, dim) + np.float32(0.5))
