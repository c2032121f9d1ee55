"""Nearest-neighbour queries: what is asked, what is answered, and the choice between index and scan."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from wordvane.arrays import Floats, Ints
from wordvane.embeddings import Embeddings, Entry
from wordvane.index import Index
from wordvane.scan import scan

Method = Literal["3cosadd", "3cosmul"]
COSMUL_EPSILON = 1e-6
MAX_INDEXED_DEPTH = 200  # the index is calibrated near the top; deeper lists are scanned


class Neighbor(NamedTuple):
    """One answer."""

    word: str
    score: float


class Neighbors(list[Neighbor]):
    """Answers, best first. `exact` tells whether every word was considered; `inputs` are the query's words."""

    def __init__(self, found: Iterable[Neighbor] = (), exact: bool = True, inputs: Sequence[Entry] = ()) -> None:
        super().__init__(found)
        self.exact = exact
        self.inputs = inputs


@dataclass(slots=True)
class Query:
    """A search with its words already looked up. Build one with `Model.query`."""

    targets: Floats  # one unit vector for 3CosAdd; one a term for 3CosMul
    exponents: Floats | None  # 3CosMul only: each term's signed weight
    k: int
    inputs: list[Entry]
    excluded: set[int]
    among: int | Ints | None
    min_score: float | None
    exact: bool

    @property
    def depth(self) -> int:
        """How many results are sure to hold `k` that are not excluded."""
        return self.k + len(self.excluded)

    @property
    def plain(self) -> bool:
        """Whether this is a cosine search over all words, which can share a pass with others."""
        return self.exponents is None and self.among is None

    @property
    def indexable(self) -> bool:
        """Whether the index may answer."""
        return self.plain and not self.exact and self.depth <= MAX_INDEXED_DEPTH

    def cosmul(self, cosines: Floats) -> Floats:
        """Levy and Goldberg's 3CosMul, with gensim's shift and epsilon."""
        assert self.exponents is not None
        terms = np.clip((1 + cosines) / 2, 0, 1) ** np.abs(self.exponents)[:, None]
        positive = self.exponents > 0
        return terms[positive].prod(axis=0) / (terms[~positive].prod(axis=0) + COSMUL_EPSILON)


def run_queries(embeddings: Embeddings, index: Index, queries: Sequence[Query]) -> list[Neighbors]:
    """Answer queries in order, sharing one pass over the index or the vectors wherever they allow."""
    answers: dict[int, Neighbors] = {}
    if index.info.factory:
        for places, targets, depth in _batches(queries, (n for n, query in enumerate(queries) if query.indexable)):
            for place, rows, scores in zip(places, *index.search(embeddings, targets, depth), strict=True):
                # A list that the index left short goes on to the scan.
                if index.info.exact or rows[queries[place].depth - 1] >= 0:
                    answers[place] = _answer(embeddings, queries[place], rows, scores, index.info.exact)
    waiting = [place for place in range(len(queries)) if place not in answers]
    for places, targets, depth in _batches(queries, (place for place in waiting if queries[place].plain)):
        for place, rows, scores in zip(places, *scan(embeddings, targets, depth), strict=True):
            answers[place] = _answer(embeddings, queries[place], rows, scores, exact=True)
    for place in waiting:
        if not (query := queries[place]).plain:
            score = None if query.exponents is None else query.cosmul
            (rows,), (scores,) = scan(embeddings, query.targets, query.depth, query.among, score)
            answers[place] = _answer(embeddings, query, rows, scores, exact=True)
    return [answers[place] for place in range(len(queries))]


def _batches(queries: Sequence[Query], places: Iterable[int]) -> Iterable[tuple[list[int], Floats, int]]:
    """Group queries of about the same depth, so that one deep query does not slow the rest."""
    groups: dict[int, list[int]] = {}
    for place in places:
        groups.setdefault(queries[place].depth.bit_length(), []).append(place)
    for group in groups.values():
        targets = np.concatenate([queries[place].targets for place in group])
        yield group, targets, max(queries[place].depth for place in group)


def _answer(embeddings: Embeddings, query: Query, rows: Ints, scores: Floats, exact: bool) -> Neighbors:
    floor = -np.inf if query.min_score is None else query.min_score
    if query.exponents is None:
        scores = np.maximum(np.minimum(scores, 1), -1)  # rounding can carry a cosine just past 1
    found = [
        (row, score)
        for row, score in zip(rows.tolist(), scores.tolist(), strict=True)
        if row >= 0 and row not in query.excluded and score >= floor
    ]
    words = embeddings.vocabulary
    return Neighbors([Neighbor(words[row], score) for row, score in found[: query.k]], exact, query.inputs)
