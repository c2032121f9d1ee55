"""The vector of a word that is not in the vocabulary: its n-gram sum, drawn toward the words that it may misspell."""

from collections.abc import Sequence

import numpy as np

from wordvane.arrays import Floats, lengths
from wordvane.vectors.spelling import Spelling

# "It is a new word" counts for this share of its probability. If it is one, its n-grams give only a rough vector, so
# a wrong pull costs less than a missed one.
NGRAM_TRUST = 0.25


def shares(spellings: Sequence[Spelling]) -> Floats:
    """How much each spelling counts, and last the n-gram sum. They add up to 1."""
    pulls = [spelling.probability for spelling in spellings]
    pulls.append(NGRAM_TRUST * max(0, 1 - sum(pulls)))
    return np.array(pulls, np.float32) / sum(pulls)


def blended(vectors: Floats, weights: Floats) -> Floats:
    """The weighted mean of the vectors' directions, at the weighted mean of their lengths."""
    norms = lengths(vectors)
    direction = (weights / (norms + (norms == 0))).dot(vectors)
    return direction * (weights.dot(norms) / (direction.dot(direction) ** 0.5 or 1))
