"""Building the approximate index: the unit vectors are clustered into lists, with four bits for two dimensions."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wordvane.arrays import Floats, Ints, spans, unit
from wordvane.search.index import Index, padded
from wordvane.storage.manifest import IndexInfo
from wordvane.vectors.embeddings import Embeddings

MIN_SAMPLE, SAMPLE_SHARE = 8192, 0.1  # for clustering, which must see even a small topic several times
LIST_ROWS = 700  # in shorter lists, starting each costs more than reading fewer rows saves
BLOCK_ROWS = 4096
CORRECTIONS, GAIN = 2, 1.3  # a code grows by only about three quarters as much as its vector
DAMPINGS = 0, 0.15, 0.3  # powers of the variance
REACHED = 0.995  # the share of the answers that the probed lists must hold, for a recall of 0.99


class Examples(NamedTuple):
    """Queries of one kind with their exact answers."""

    targets: Floats  # (queries, dimension)
    rows: Ints  # (queries, answers)


def quantize(embeddings: Embeddings, examples: Sequence[Examples]) -> Index:
    """An index of the rows that are not zero, tuned to such queries. Its effort is yet to be calibrated."""
    import faiss

    rows = np.flatnonzero(embeddings.norms)
    dim = embeddings.vectors.dim + embeddings.vectors.dim % 2
    root = len(rows) ** 0.5
    lists = 2 ** round(math.log2(min(max(len(rows) / LIST_ROWS, 0.7 * root), 2.5 * root)))
    factory = f"IVF{lists},PQ{dim // 2}x4fs"
    index = faiss.index_factory(dim, factory, faiss.METRIC_INNER_PRODUCT)
    index.cp.min_points_per_centroid = 1
    size = min(len(rows), max(MIN_SAMPLE, int(SAMPLE_SHARE * len(rows))))
    sample = padded(embeddings.unit_rows(np.sort(np.random.default_rng(0).choice(rows, size, replace=False))), dim)
    index.train(sample)
    usual = float(np.median(_length_along(index.pq, sample, sample)))
    for span in spans(len(rows), BLOCK_ROWS):
        index.add_with_ids(_evened(index.pq, padded(embeddings.unit_rows(rows[span]), dim), usual), rows[span])
    _damp_centroids(index, embeddings, sample, examples)
    return Index(IndexInfo(factory=factory, exact=False), faiss.serialize_index(index))


def _evened(quantizer: Any, units: Floats, length: float) -> Floats:
    """Unit vectors, each scaled so that its code has about this length in its own direction.

    A code that falls short there scores too low with every neighbour. Without that error, a search needs a third fewer
    candidates.
    """
    scaled = units.copy()
    for _ in range(CORRECTIONS):
        scaled += GAIN * (length - _length_along(quantizer, scaled, units))[:, None] * units
    return scaled


def _length_along(quantizer: Any, vectors: Floats, units: Floats) -> Floats:
    """How far each vector's code reaches in the direction of a unit vector."""
    return np.vecdot(quantizer.decode(quantizer.compute_codes(vectors)), units)


def _damp_centroids(index: Any, embeddings: Embeddings, sample: Floats, examples: Sequence[Examples]) -> None:
    """Shrink the centroids along the directions of most variance, as far as lets these queries read the fewest rows.

    In some models, what all words have in common says little about which are neighbours. The rows stay in their lists.
    """
    quantizer = index.quantizer
    centroids = quantizer.reconstruct_n(0, index.nlist)
    sizes = np.array([index.get_list_size(number) for number in range(index.nlist)])
    answers = [quantizer.assign(padded(embeddings.unit_rows(rows.ravel()), index.d), 1) for _, rows in examples]

    def rows_read(candidate: Floats) -> float:
        orders = [np.argsort(-padded(targets, index.d) @ candidate.T) for targets, _ in examples]
        return max(_rows_read(order, lists, sizes) for order, lists in zip(orders, answers, strict=True))

    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    excess = np.maximum(variances / variances.mean(), 1)
    best = min((unit(centroids @ axes * excess**-power @ axes.T) for power in DAMPINGS), key=rows_read)
    quantizer.reset()
    quantizer.add(best)


def _rows_read(orders: Ints, answers: Ints, sizes: Ints) -> float:
    """The mean cost of queries that probe the lists in these orders, until nearly all their answers' lists are in."""
    ranks = np.take_along_axis(np.argsort(orders), answers.reshape(len(orders), -1), axis=1)
    return sizes[orders[:, : int(np.quantile(ranks, REACHED)) + 1]].sum(axis=1).mean()
