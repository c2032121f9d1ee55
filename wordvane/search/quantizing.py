"""Building the approximate index.

The unit vectors are clustered into lists. A vector is stored as its difference from its list's mean, with four bits
for two dimensions.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints, divided, spans
from wordvane.search.index import padded
from wordvane.vectors.embeddings import Embeddings

MIN_SAMPLE, SAMPLE_SHARE = 8192, 0.1  # for clustering, which must see even a small topic several times
LIST_ROWS = 700  # in shorter lists, starting each costs more than reading fewer rows saves
CLUSTERING_ROUNDS = 10
BLOCK_ROWS = 4096
CORRECTIONS, GAIN = 2, 1.3  # a code grows by only about three quarters as much as its vector


class Lists(NamedTuple):
    """The clusters of the rows that are not zero."""

    means: Floats  # (lists, dimension), padded to an even dimension
    sizes: Ints  # (lists,)
    homes: Ints  # (rows,): the list that each is in


class Quantized(NamedTuple):
    """A serialised FAISS index, with its lists."""

    factory: str
    data: Array
    lists: Lists


def quantize(embeddings: Embeddings) -> Quantized:
    """Index the rows that are not zero."""
    import faiss
    from faiss.contrib.ivf_tools import add_preassigned

    rows = np.flatnonzero(embeddings.norms)
    size = min(len(rows), max(MIN_SAMPLE, int(SAMPLE_SHARE * len(rows))))
    sample = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    sampled = _units(embeddings, sample)
    means, _, homes = lists = _cluster(embeddings, rows, sampled)

    # The fast index would choose each row's list for itself, so the codes go into a plain one first.
    count, dim = means.shape
    factory = f"IVF{count},PQ{dim // 2}x4"
    index = faiss.index_factory(dim, factory + "np", faiss.METRIC_INNER_PRODUCT)
    index.quantizer.add(means)
    index.pq.train(sampled - means[homes[sample]])
    index.is_trained = True
    length = float(np.median(_length_along(index.pq, sampled, means[homes[sample]], sampled)))
    for span in spans(len(rows), BLOCK_ROWS):
        block = rows[span]
        evened = _evened(index.pq, _units(embeddings, block), means[homes[block]], length)
        add_preassigned(index, evened, homes[block], block)
    return Quantized(factory + "fsr", faiss.serialize_index(faiss.IndexIVFPQFastScan(index)), lists)


def _units(embeddings: Embeddings, rows: Ints) -> Floats:
    dim = embeddings.vectors.dim
    return padded(embeddings.unit_rows(rows), dim + dim % 2)


def _cluster(embeddings: Embeddings, rows: Ints, sampled: Floats) -> Lists:
    """Find centroids in the sample, and put each row in the list of its nearest."""
    import faiss

    root = len(rows) ** 0.5
    count = 2 ** round(math.log2(min(max(len(rows) / LIST_ROWS, 0.7 * root), 2.5 * root)))
    kmeans = faiss.Kmeans(sampled.shape[1], count, niter=CLUSTERING_ROUNDS, spherical=True, min_points_per_centroid=1)
    kmeans.train(sampled)
    homes, sums = np.zeros(len(embeddings.norms), np.int64), np.zeros_like(kmeans.centroids)
    for span in spans(len(rows), BLOCK_ROWS):
        units = _units(embeddings, rows[span])
        homes[rows[span]] = kmeans.assign(units)[1]
        np.add.at(sums, homes[rows[span]], units)
    sizes = np.bincount(homes[rows], minlength=count)
    return Lists(divided(sums, sizes.astype(np.float32)), sizes, homes)


def _evened(quantizer: Any, units: Floats, means: Floats, length: float) -> Floats:
    """Unit vectors, each scaled so that its code has about this length in its own direction.

    A code that falls short there scores too low with every neighbour. Without that error, a search needs a third fewer
    candidates.
    """
    scaled = units.copy()
    for _ in range(CORRECTIONS):
        scaled += GAIN * (length - _length_along(quantizer, scaled, means, units))[:, None] * units
    return scaled


def _length_along(quantizer: Any, vectors: Floats, means: Floats, units: Floats) -> Floats:
    """How far each vector's code, added to its list's mean, reaches in the direction of a unit vector."""
    return np.vecdot(means + quantizer.decode(quantizer.compute_codes(vectors - means)), units)
