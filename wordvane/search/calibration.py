"""Choosing and calibrating a model's index."""

import math
import random
import time
from bisect import bisect_left
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints, unit
from wordvane.cpu import available_cpus
from wordvane.errors import InputError, NoVectorError
from wordvane.options import option
from wordvane.search.exact import scan
from wordvane.search.index import CALIBRATED_DEPTH, Index
from wordvane.search.quantizing import Examples, quantize
from wordvane.storage.manifest import IndexInfo
from wordvane.vectors.embeddings import Embeddings, Entry

DEFAULT_RECALL = 0.99
EXACT_VALUES = 10_000_000  # rows × dimension that one core scans in about a millisecond
QUERIES, HELD_OUT = 1000, 500  # of each kind: for calibrating, and for the recorded recall
CONFIDENCE = 2.5  # standard errors by which calibration must clear its target
K = 10
MIN_CANDIDATES = 200
CODES_PER_CANDIDATE = 650  # a search that reads more codes keeps more candidates
CANDIDATE_COST = 150  # codes that are read in the time that a candidate takes
EFFORTS_PER_DOUBLING = 8


class Effort(NamedTuple):
    """How many lists a search reads, and how many of their rows it rescores."""

    probes: int
    candidates: int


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


class RecallTest:
    """Queries of one kind with their exact answers."""

    def __init__(self, embeddings: Embeddings, targets: Floats, own_rows: Ints) -> None:
        self.embeddings = embeddings
        self.targets = targets
        self.own_rows = own_rows
        self.best_rows, scores = scan(embeddings, targets, CALIBRATED_DEPTH)
        self.tenth_best = self._top(self.best_rows, scores)[:, -1:]

    def _top(self, rows: Ints, scores: Floats) -> Floats:
        own = (rows[:, :, None] == self.own_rows[:, None, :]).any(axis=2)
        return -np.sort(np.where(own, np.inf, -scores), axis=1)[:, :K]

    def judge(self, rows: Ints, scores: Floats) -> Array:
        """Each query's recall. It is judged by score, so that equal vectors may stand in for each other."""
        return (self._top(rows, scores) >= self.tenth_best - 1e-6).mean(axis=1)

    def recalls(self, index: Index) -> Array:
        """The same of an index's answers."""
        return self.judge(*index.search(self.embeddings, self.targets, CALIBRATED_DEPTH))

    def passes(self, index: Index, target: float) -> bool:
        """Whether the index clears the target by more than chance."""
        recalls = self.recalls(index)
        return recalls.mean() - CONFIDENCE * recalls.std() / len(recalls) ** 0.5 >= target


def recall_tests(embeddings: Embeddings, count: int, seed: int) -> dict[str, RecallTest]:
    """Uniformly drawn words, since rare words are the hard case; analogies of them; and misspellings."""
    triples = np.random.default_rng(seed).choice(np.flatnonzero(embeddings.norms), (count, 3))
    rows = triples[:, 0]
    a, b, c = map(embeddings.unit_rows, triples.T)
    tests = {
        "words": RecallTest(embeddings, a, rows[:, None]),
        "analogies": RecallTest(embeddings, unit(b - a + c), triples),
    }
    if unseen := [entry.vector for entry in misspellings(_ngrams_only(embeddings), rows)]:
        tests["unseen"] = RecallTest(embeddings, unit(np.array(unseen)), np.empty((len(unseen), 0), np.int64))
    return tests


def _ngrams_only(embeddings: Embeddings) -> Embeddings:
    """A respelt word lies next to a stored one. An n-gram sum is the hard case."""
    return embeddings.with_unseen("ngrams") if embeddings.speller else embeddings


def misspellings(embeddings: Embeddings, rows: Ints) -> list[Entry]:
    """These words with a stray letter each, where that makes an unseen word that has a vector."""
    draw = random.Random(0)
    words = [embeddings.vocabulary[row] for row in rows.tolist()] if embeddings.ngrams else []
    entries = []
    for word in words:
        at = draw.randint(0, len(word))
        with suppress(NoVectorError):
            entry = embeddings.lookup(word[:at] + draw.choice(draw.choice(words) or " ") + word[at:])
            if not entry.known:
                entries.append(entry)
    return entries


def _calibrated(embeddings: Embeddings, target: float) -> Index | None:
    """An index with the least effort at which every kind of query passes, if any, and its recall on other queries."""
    tests = recall_tests(embeddings, QUERIES, seed=1).values()
    index = quantize(embeddings, [Examples(test.targets, test.best_rows) for test in tests])
    lists, rows = index.faiss.nlist, index.faiss.ntotal

    def passes(effort: Effort) -> bool:
        index.info = index.info.model_copy(update=effort._asdict())
        return all(test.passes(index, target) for test in tests)

    def least(efforts: list[Effort]) -> Effort | None:
        return next(iter(efforts[bisect_left(efforts, True, key=passes) :]), None)

    effort = least(_efforts(lists, rows))
    if effort is None:
        return None
    effort = least(_with_fewer_probes(effort, lists, rows)) or effort
    index.info = index.info.model_copy(update=effort._asdict())
    held_out = recall_tests(embeddings, HELD_OUT, seed=2)
    recall = {kind: round(float(test.recalls(index).mean()), 4) for kind, test in held_out.items()}
    return Index(index.info.model_copy(update={"target_recall": target, "recall": recall}), index.data)


def _efforts(lists: int, rows: int) -> list[Effort]:
    """Settings in rising cost. Once every list is probed, only the candidates grow."""
    efforts = []
    for step in range(-8 * EFFORTS_PER_DOUBLING, 4 * EFFORTS_PER_DOUBLING + 1):
        share = 2 ** (step / EFFORTS_PER_DOUBLING)
        candidates = max(MIN_CANDIDATES * max(1, share), rows * share / CODES_PER_CANDIDATE)
        efforts.append(Effort(min(lists, math.ceil(lists * share)), min(rows, int(candidates))))
    return efforts


def _with_fewer_probes(effort: Effort, lists: int, rows: int) -> list[Effort]:
    """Cheaper settings with more candidates, in rising cost. Where the codes miss answers, more lists hardly help."""
    per_list = rows / lists / CANDIDATE_COST  # candidates that cost as much
    extra = int(min(effort.candidates, effort.probes * per_list) / 2)
    counts = sorted({probes for probes, _ in _efforts(lists, rows) if probes < effort.probes - extra / per_list})
    return [Effort(probes, min(rows, effort.candidates + extra)) for probes in counts]
