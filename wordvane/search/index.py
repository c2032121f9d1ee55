"""The FAISS index. It proposes candidates; their scores come from the model's own vectors."""

import os
import sys
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.search.exact import scan, without_openmp
from wordvane.storage.manifest import IndexInfo
from wordvane.vectors.embeddings import Embeddings

CALIBRATED_DEPTH = 13  # ten answers to an analogy, whose three words are left out
FLAT_BATCH = 3  # Flat takes a pass on one core for each query. With more queries or cores, BLAS is faster.
QUERIES_AT_ONCE = 3  # that read a list together. FAISS's default of 11 takes a tenth longer.


def _after_fork() -> None:
    """A child inherits OpenMP's record of a team of threads but not the threads, and would wait for them for ever.

    The team and this setting both belong to the thread that forked, so threads that the child starts are unaffected.
    """
    if faiss := sys.modules.get("faiss"):
        faiss.omp_set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


class Index:
    """A serialised FAISS index, opened on first use, with the effort that calibration chose."""

    def __init__(self, info: IndexInfo, data: Array | None) -> None:
        self.info = info
        self.data = data

    @cached_property
    def faiss(self) -> Any:
        """The FAISS object. What FAISS can leave in place stays in `data`, which processes share."""
        import faiss

        assert self.data is not None
        index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(self.data), self.data.size))
        if not self.info.exact:
            index.qbs2 = QUERIES_AT_ONCE
        return index

    def open(self) -> None:
        """Do now what the first search would."""
        if self.data is not None:
            _ = self.faiss

    def search(self, embeddings: Embeddings, targets: Floats, k: int) -> tuple[Ints, Floats]:
        """About the `k` best rows for each unit target, with their true cosines. Missing places hold -1."""
        import faiss

        if self.info.exact:
            if len(targets) > FLAT_BATCH or faiss.omp_get_max_threads() > 1:
                return scan(embeddings, targets, k)
            scores, rows = self.faiss.search(targets, k)
            return rows, scores
        with without_openmp() if len(targets) == 1 else nullcontext():
            return self._approximate(embeddings, targets, k)

    def _approximate(self, embeddings: Embeddings, targets: Floats, k: int) -> tuple[Ints, Floats]:
        import faiss

        growth = max(1.0, k / CALIBRATED_DEPTH)
        probes = faiss.SearchParametersIVF(nprobe=int(self.info.probes * growth**0.5))
        if len(targets) == 1:  # any limit selects the scan that takes no steps to share a list between queries
            probes.max_codes = sys.maxsize
        _, rows = self.faiss.search(padded(targets, self.faiss.d), int(self.info.candidates * growth), params=probes)
        scores = _inner_products(embeddings, targets, rows)
        np.divide(scores, embeddings.norms[rows], out=scores, where=rows >= 0)
        scores[rows < 0] = -np.inf
        best = np.arange(len(rows))[:, None], np.argsort(-scores, axis=1)[:, :k]
        return rows[best], scores[best]


def padded(vectors: Floats, dim: int) -> Floats:
    """Append zeros, as a product quantiser needs a dimension that its groups divide."""
    return vectors if vectors.shape[1] == dim else np.pad(vectors, [(0, 0), (0, dim - vectors.shape[1])])


def _inner_products(embeddings: Embeddings, targets: Floats, rows: Ints) -> Floats:
    import faiss

    vectors = embeddings.vectors
    if vectors.scales is not None:
        return np.concatenate([vectors.products(target[None], own) for own, target in zip(rows, targets, strict=True)])
    products = np.empty(rows.shape, np.float32)  # FAISS reads the rows in place, where NumPy would copy them
    faiss.fvec_inner_products_by_idx(
        *map(faiss.swig_ptr, (products, targets, vectors.values, rows)), vectors.dim, *rows.shape
    )
    return products
