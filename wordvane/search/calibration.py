"""Choosing and calibrating a model's index."""

import time
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array
from wordvane.cpu import available_cpus
from wordvane.errors import InputError
from wordvane.options import option
from wordvane.search.index import Index, padded
from wordvane.search.quantizing import Quantized, quantize
from wordvane.search.recall import RecallTest, recall_tests
from wordvane.search.routing import Router
from wordvane.storage.manifest import IndexInfo
from wordvane.vectors.embeddings import Embeddings

DEFAULT_RECALL = 0.99
EXACT_VALUES = 10_000_000  # rows × dimension that one core scans in about a millisecond
QUERIES, HELD_OUT = 1000, 500  # of each kind: for calibrating, and for the recorded recall
CONFIDENCE = 2  # standard errors by which calibration must clear its target
DAMPINGS = 0, 0.35, 0.7
UNREAD_SHARES = 0.85, 0.5  # of the answers that may be missed, those in lists that go unread. The codes miss the rest.
STEPS_PER_DOUBLING = 4
CANDIDATES = [round(120 * 2 ** (step / STEPS_PER_DOUBLING)) for step in range(8 * STEPS_PER_DOUBLING)]  # to try
CANDIDATE_COST = 150  # codes that are read in the time that a candidate takes


class Plan(NamedTuple):
    """How queries choose their lists, and how many rows those hold on average."""

    rows: float
    info: IndexInfo


def check_recall(recall: float) -> None:
    """Refuse a target that is not a share."""
    if not 0 < recall <= 1:
        raise InputError(f"{option('recall')} must be above 0 and at most 1, not {recall}.", param="recall")


def recall_to_keep(index: IndexInfo) -> float:
    """The target for a copy of a model with this index, so that its searches are as good."""
    return 1 if index.exact else index.target_recall or DEFAULT_RECALL


def build_index(embeddings: Embeddings, recall: float = DEFAULT_RECALL, threads: int | None = None) -> Index:
    """An exact index for a small model; for a large one, the cheapest search found to reach this recall@10."""
    import faiss

    check_recall(recall)
    started = time.perf_counter()
    vectors = embeddings.vectors
    index = Index(IndexInfo(), None)
    if len(vectors) * vectors.dim <= EXACT_VALUES:
        # Flat would undo a compressed model's savings, and would offer zero rows. Those models are scanned.
        if vectors.scales is None and embeddings.norms.all():
            flat = faiss.IndexFlatIP(vectors.dim)
            flat.add(embeddings.unit_rows(slice(None)))
            index = Index(IndexInfo(factory="Flat"), faiss.serialize_index(flat))
    elif recall < 1 and np.count_nonzero(embeddings.norms) > QUERIES + HELD_OUT:
        with _limited_to(threads):
            index = _calibrated(embeddings, recall) or index
    seconds = round(time.perf_counter() - started, 3)
    return Index(index.info.model_copy(update={"build_seconds": seconds}), index.data)


def _limited_to(threads: int | None) -> AbstractContextManager[object]:
    """FAISS and BLAS would each take every core of the host, whatever the CPU quota."""
    import faiss
    from threadpoolctl import threadpool_limits

    return threadpool_limits(threads or min(available_cpus(), faiss.omp_get_max_threads()))


def _calibrated(embeddings: Embeddings, target: float) -> Index | None:
    """An index with the least effort at which every kind of query passes, if any, and its recall on other queries."""
    tests, quantized = list(recall_tests(embeddings, QUERIES, seed=1).values()), quantize(embeddings)
    trials = [RoutingTrial(quantized, damping, tests) for damping in DAMPINGS]
    best, least_cost = None, np.inf
    for share in UNREAD_SHARES:
        rows, info = min((trial.plan(1 - share * (1 - target)) for trial in trials), key=lambda plan: plan.rows)
        most = min(quantized.lists.sizes.sum(), (least_cost - rows) / CANDIDATE_COST)
        if index := _with_fewest_candidates(Index(info, quantized.data), tests, target, most):
            best, least_cost = index, rows + index.info.candidates * CANDIDATE_COST
    if best is None:
        return None
    held_out = recall_tests(embeddings, HELD_OUT, seed=2)
    recall = {kind: round(float(test.recalls(best).mean()), 4) for kind, test in held_out.items()}
    return Index(best.info.model_copy(update={"target_recall": target, "recall": recall}), best.data)


def _clears(recalls: Array, target: float) -> bool:
    """Whether these queries' recalls are above the target by more than chance."""
    return recalls.mean() - CONFIDENCE * recalls.std() / len(recalls) ** 0.5 >= target


class RoutingTrial:
    """Which lists the tests' queries read at one damping. It needs no search, as their answers' lists are known."""

    def __init__(self, quantized: Quantized, damping: float, tests: Sequence[RecallTest]) -> None:
        means, self.sizes, homes = quantized.lists
        self.tests, router = tests, Router(means, damping)
        self.routes = [router.route(padded(test.targets, means.shape[1])) for test in tests]
        self.usual = float(np.median(np.concatenate([routes.spreads for routes in self.routes])))
        self.info = IndexInfo(factory=quantized.factory, exact=False, damping=damping, usual_spread=self.usual)
        self.needed = []  # for each test: the number of probes past which each answer's list is read
        for test, routes in zip(tests, self.routes, strict=True):
            places = np.take_along_axis(np.argsort(routes.ranked), homes[test.best_rows], axis=1)
            self.needed.append(places * self.usual / routes.spreads[:, None])

    def plan(self, target: float) -> Plan:
        """The fewest probes that would reach the target if the codes missed nothing."""

        def enough(probes: int) -> bool:
            pairs = zip(self.tests, self.needed, strict=True)
            return all(_clears(test.recalls_of_best(needed < probes), target) for test, needed in pairs)

        probes = bisect_left(range(self.sizes.sum()), True, lo=1, key=enough)
        read = (routes.first(probes * routes.spreads / self.usual) for routes in self.routes)
        rows = np.mean([self.sizes[lists].sum(where=lists >= 0) / len(lists) for lists in read])
        return Plan(float(rows), self.info.model_copy(update={"probes": probes}))


def _with_fewest_candidates(index: Index, tests: list[RecallTest], target: float, most: float) -> Index | None:
    """The index with as few candidates as pass the tests, unless that is more than `most`."""

    def passes(candidates: int) -> bool:
        index.info = index.info.model_copy(update={"candidates": candidates})
        failed = next((test for test in tests if not _clears(test.recalls(index), target)), None)
        tests.sort(key=lambda test: test is not failed)  # it is the likeliest to fail the next time
        return failed is None

    counts = [count for count in CANDIDATES if count <= most]
    for start in range(0, len(counts), STEPS_PER_DOUBLING):  # from below, as many candidates are slow to try
        doubling = counts[start : start + STEPS_PER_DOUBLING]
        if passes(doubling[-1]):
            fewest = doubling[bisect_left(doubling[:-1], True, key=passes)]
            return Index(index.info.model_copy(update={"candidates": fewest}), index.data)
    return None
