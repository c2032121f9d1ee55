"""The vector of a word that is not in the vocabulary: its n-gram sum, drawn toward the words that it may misspell."""

import math
from collections.abc import Sequence
from operator import mul

import numpy as np

from wordvane.arrays import Floats
from wordvane.vectors.spelling import Spelling

# "It is a new word" counts for this share of its probability. If it is one, its n-grams give only a rough vector, so
# a wrong pull costs less than a missed one.
NGRAM_TRUST = 0.25


def shares(spellings: Sequence[Spelling]) -> list[float]:
    """How much each spelling counts, and last the n-gram sum. They add up to 1."""
    pulls = [spelling.probability for spelling in spellings]
    pulls.append(NGRAM_TRUST * max(0, 1 - sum(pulls)))
    total = sum(pulls)
    return [pull / total for pull in pulls]


def blended(vectors: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """The weighted mean of the vectors' directions, at the weighted mean of their lengths."""
    norms = [math.sqrt(vector.dot(vector)) for vector in vectors]
    scales = [weight / (norm or 1) for weight, norm in zip(weights, norms, strict=True)]
    direction = np.array(scales, np.float32).dot(np.array(vectors))
    return direction * (sum(map(mul, weights, norms)) / (math.sqrt(direction.dot(direction)) or 1))
