"""Word pairs: how well a model's cosines follow the similarities that people gave."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wordvane.arrays import Array
from wordvane.evaluation.lexicon import Lexicon
from wordvane.evaluation.testsets import Pairs


@dataclass(frozen=True)
class PairReport:
    """Correlations between the model's cosines and people's scores; None where they are undefined."""

    name: str
    total: int
    answered: int
    coverage: float
    spearman: float | None
    pearson: float | None
    kind: Literal["pairs"] = "pairs"


def score_pairs(name: str, pairs: Pairs, lexicon: Lexicon) -> PairReport:
    """Score the pairs of which both words take part."""
    scored = []
    for words, human in zip(pairs.words, pairs.scores, strict=True):
        a, b = map(lexicon.direction, words)
        if a is not None and b is not None:
            scored.append((human, float(a @ b)))
    people, cosines = np.array(scored).reshape(-1, 2).T
    spearman, pearson = _correlation(_ranks(people), _ranks(cosines)), _correlation(people, cosines)
    return PairReport(name, len(pairs.words), len(scored), len(scored) / len(pairs.words), spearman, pearson)


def _ranks(values: Array) -> Array:
    """Ranks, with ties sharing their mean."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]


def _correlation(x: Array, y: Array) -> float | None:
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 1 and np.ptp(x) and np.ptp(y) else None
