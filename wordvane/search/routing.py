"""Choosing the lists that a query reads: the nearest, and more of them the less its best one stands out."""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Floats, Ints, unit

TINY = 1e-6
LEAD_POWER = 1.5  # between the 1 that suits GloVe best and the 2 that suits Word2Vec


class Routes(NamedTuple):
    """Where some queries should look."""

    ranked: Ints  # (queries, lists): nearest first
    spreads: Floats  # (queries,): in proportion to the number of lists that each needs
    products: Floats  # (queries, lists): with each list's mean

    def first(self, counts: Floats) -> Ints:
        """So many of each query's lists, rounded up. Shorter rows end in -1, which FAISS skips."""
        places = np.arange(min(self.ranked.shape[1], int(counts.max()) + 1))
        return np.where(places < counts[:, None], self.ranked[:, : len(places)], -1)


class Router:
    """Ranks lists by the cosine of their means, from which a share of the direction common to them all is taken out.

    That share is the `damping`. In some models, what all words have in common says little about which are neighbours.
    """

    def __init__(self, means: Floats, damping: float) -> None:
        self.means = means
        self.common = unit(means.mean(axis=0))
        self.removed = damping * np.vecdot(means, self.common)
        self.lengths = np.linalg.norm(means - np.outer(self.removed, self.common), axis=1) + TINY

    def route(self, targets: Floats) -> Routes:
        """The routes of unit vectors."""
        products = np.vecdot(targets[:, None], self.means)  # a matrix product's rounding would depend on the batch
        scores = (products - np.vecdot(targets, self.common)[:, None] * self.removed) / self.lengths
        leads = scores.max(axis=1) - scores.sum(axis=1) / len(self.means)
        return Routes(np.argsort(-scores), np.maximum(leads, TINY) ** -LEAD_POWER, products)
