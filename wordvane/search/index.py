"""The FAISS index. It proposes candidates; their scores come from the model's own vectors."""

import os
import sys
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.search.exact import scan, without_openmp
from wordvane.search.routing import Router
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
        index.referenced_objects = [self.data]
        if not self.info.exact:
            index.qbs2 = QUERIES_AT_ONCE
        return index

    @cached_property
    def router(self) -> Router:
        """What chooses among an approximate index's lists."""
        return Router(self.faiss.quantizer.reconstruct_n(0, self.faiss.nlist), self.info.damping)

    def open(self) -> None:
        """Do now what the first search would."""
        if self.data is not None:
            _ = self.faiss if self.info.exact else self.router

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
        rows = self._candidates(padded(targets, self.faiss.d), growth=max(1.0, k / CALIBRATED_DEPTH))
        scores = _inner_products(embeddings, targets, rows)
        np.divide(scores, embeddings.norms[rows], out=scores, where=rows >= 0)
        scores[rows < 0] = -np.inf
        best = np.arange(len(rows))[:, None], np.argsort(-scores, axis=1)[:, :k]
        return rows[best], scores[best]

    def _candidates(self, targets: Floats, growth: float) -> Ints:
        """The rows with the best codes, in the lists that each target needs. `growth` deepens the search."""
        import faiss

        info, routes = self.info, self.router.route(targets)
        needs = routes.spreads / info.usual_spread if info.usual_spread else np.ones_like(routes.spreads)
        lists = routes.first(needs * int(info.probes * growth**0.5))
        # FAISS rounds the means' scores within their range, which the padding must therefore not widen.
        biases = routes.products[np.arange(len(lists))[:, None], np.where(lists < 0, lists[:, :1], lists)]
        # Any limit on codes selects the scan that takes no steps to share a list between queries.
        options = faiss.SearchParametersIVF(nprobe=lists.shape[1], max_codes=sys.maxsize if len(targets) == 1 else 0)
        rows = np.empty((len(targets), int(info.candidates * growth)), np.int64)
        scores = np.empty(rows.shape, np.float32)
        arrays = map(faiss.swig_ptr, (lists, biases, scores, rows))
        # The Python wrapper of this call takes no options.
        self.faiss.search_preassigned_c(len(targets), faiss.swig_ptr(targets), rows.shape[1], *arrays, False, options)
        return rows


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
