"""Finding the words whose meaning differs most between two models."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wordvane.arrays import Array, Floats, PathLike
from wordvane.comparing.procrustes import SharedWords
from wordvane.errors import InputError, check_at_least
from wordvane.model import Model, opened
from wordvane.vectors.embeddings import Key
from wordvane.vectors.terms import listed

HALF_TRUSTED_COUNT = 30  # a word that occurs so many times keeps half of its shift
MIN_PEERS = 50  # on each side of a word in the order of frequency
MEASURED_RANKS = 50  # the usual distance is measured at so many ranks, and interpolated between them


@dataclass(frozen=True)
class WordShift:
    """How far one word moved. A count is None if the model has no counts."""

    word: str
    shift: float  # about 0 for a word that moved no more than others as frequent, and up to about 1
    cosine: float  # between its two vectors, once the models are aligned
    count_a: int | None
    count_b: int | None
    neighbors_a: list[str]
    neighbors_b: list[str]


@dataclass(frozen=True)
class Comparison:
    """The words that moved most, and how alike the two models are as a whole."""

    shared_words: int
    agreement: float  # the mean cosine of the shared words, in which common words count for more
    words: list[WordShift]


def compare(
    a: Model | PathLike, b: Model | PathLike, k: int = 20, *, neighbors: int = 5, words: Iterable[Key] | None = None
) -> Comparison:
    """The `k` shared words whose meaning moved most, the most changed first. The models need not be aligned.

    Args:
        a: A model or its folder.
        b: Another, which may have another dimension.
        k: How many words.
        neighbors: How many neighbours to list on each side. The word's own spelling variants are left out.
        words: Report all of these words instead.
    """
    check_at_least(1, "k", k)
    check_at_least(1, "neighbors", neighbors)
    a, b = opened(a), opened(b)
    shared = SharedWords.of(a, b)
    cosines = shared.cosines(shared.rotation())
    shifts = _shifts(1 - cosines, shared.counts)
    places = np.argsort(-shifts, kind="stable")
    places = places[:k] if words is None else places[np.isin(places, _places(a, b, shared, listed(words)))]
    counts_a, neighbors_a = _one_side(a, shared.rows_a[places].tolist(), neighbors)
    counts_b, neighbors_b = _one_side(b, shared.rows_b[places].tolist(), neighbors)
    names = [a.embeddings.vocabulary[row] for row in shared.rows_a[places].tolist()]
    columns = names, shifts[places].tolist(), cosines[places].tolist(), counts_a, counts_b, neighbors_a, neighbors_b
    return Comparison(len(shared), shared.agreement(cosines), [WordShift(*row) for row in zip(*columns, strict=True)])


def _shifts(distances: Floats, counts: Array) -> Array:
    """How much further each word moved than is usual at its frequency, discounted if it is rare."""
    ranks = np.unique(np.geomspace(1, len(distances), MEASURED_RANKS).astype(int)) - 1
    reaches = np.maximum(MIN_PEERS, ranks // 4)
    usual = [
        np.median(distances[max(0, rank - reach) : rank + reach]) for rank, reach in zip(ranks, reaches, strict=True)
    ]
    return (distances - np.interp(np.arange(len(distances)), ranks, usual)) * counts / (counts + HALF_TRUSTED_COUNT)


def _places(a: Model, b: Model, shared: SharedWords, words: list[Key]) -> list[int]:
    """Where these words are among the shared ones."""
    places = []
    for word in words:
        if lacking := [str(model.path) for model in (a, b) if word not in model]:
            raise InputError(f"'{word}' is not in the vocabulary of {' or '.join(lacking)}.", param="words")
        found = np.flatnonzero((shared.rows_a == a.row(word)) | (shared.rows_b == b.row(word)))
        if not len(found):
            raise InputError(f"The two models have no vectors for the same form of '{word}'.", param="words")
        places.append(int(found[0]))
    return places


def _one_side(model: Model, rows: list[int], neighbors: int) -> tuple[list[int | None], list[list[str]]]:
    """The counts and the neighbours of these words."""
    words = [model.embeddings.vocabulary[row] for row in rows]
    nearest = model.batch_neighbors(words, neighbors, variants=False)
    return [model.word_info(word).count for word in words], [[word for word, _ in found] for found in nearest]
