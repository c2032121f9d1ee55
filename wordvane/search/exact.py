"""Exact search: score every candidate against the model's own vectors."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import numpy as np

from wordvane.arrays import Floats, Ints, spans
from wordvane.budget import cancellable
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.matrix import FEW_TARGETS

BLOCK_SCORES = 1 << 20
COPY_VALUES = 1 << 18  # rows that must be picked or decoded are scored while they are still in cache,
REREAD_VALUES = 1 << 19  # as are those that a few targets read in turn
Scorer = Callable[[Floats], Floats]


@contextmanager
def without_openmp() -> Iterator[None]:
    """Keep FAISS to this thread. A team of its own would spin between calls, and fight BLAS's for the cores."""
    import faiss

    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


@without_openmp()
def scan(
    embeddings: Embeddings,
    targets: Floats,
    k: int,
    among: int | Ints | None = None,
    score: Scorer | None = None,
    excluded: Collection[int] = (),
) -> tuple[Ints, Floats]:
    """The `k` best rows for each unit target, with their cosines. Missing places hold row -1.

    `among` limits the candidates to the first so many rows, or to a list of rows, and `excluded` rows are left out.
    `score` turns the targets' cosines into one score a candidate, and there is then one list of results, not one a
    target.
    """
    import faiss

    chosen, count = (among, len(among)) if isinstance(among, np.ndarray) else (None, among or len(embeddings.norms))
    all_norms = embeddings.norms
    if excluded:
        all_norms = all_norms.copy()
        all_norms[list(excluded)] = np.nan
    best = faiss.ResultHeap(1 if score else len(targets), k, keep_max=True)
    step = BLOCK_SCORES // len(targets)
    if chosen is not None or embeddings.vectors.scales is not None:
        step = min(step, COPY_VALUES // targets.shape[1])
    elif 1 < len(targets) <= FEW_TARGETS:
        step = REREAD_VALUES // targets.shape[1]
    for span in cancellable(spans(count, max(1, step))):
        rows = span if chosen is None else chosen[span]
        norms = all_norms[rows]
        with np.errstate(invalid="ignore"):  # a zero or excluded row scores NaN, which never enters the heap
            scores = embeddings.vectors.products(targets, rows)
            scores /= norms
            if score:
                scores = np.ascontiguousarray(score(scores), np.float32)
        best.heaps.addn(len(norms), faiss.swig_ptr(scores), span.start)
    order = np.arange(len(best.D))[:, None], np.argsort(-best.D, axis=1, kind="stable")
    found, scores = best.I[order], best.D[order]
    return found if chosen is None else np.append(chosen, -1)[found], scores
