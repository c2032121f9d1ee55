"""Nearest-neighbour queries: what is asked, what is answered, and the choice between index and scan."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from wordvane.arrays import Floats, Ints, spans
from wordvane.search.exact import scan
from wordvane.search.index import CALIBRATED_DEPTH, Index
from wordvane.vectors.embeddings import Embeddings, Entry

Method = Literal["3cosadd", "3cosmul"]
METHODS = get_args(Method)
COSMUL_EPSILON = 1e-6
BATCH_RESULTS = 1 << 14  # bounds the memory of one pass
MAX_INDEXED_DEPTH = 200  # the index is calibrated near the top; deeper lists are scanned


class Neighbor(NamedTuple):
    """One answer."""

    word: str
    score: float


class Neighbors(list[Neighbor]):
    """Answers, best first.

    `exact` tells whether every word was considered, `inputs` are the query's words, and `unknown` lists the ids in
    `within` that the model does not have.
    """

    def __init__(
        self,
        found: Iterable[Neighbor] = (),
        exact: bool = True,
        inputs: Sequence[Entry] = (),
        unknown: Sequence[str] = (),
    ) -> None:
        super().__init__(found)
        self.exact = exact
        self.inputs = inputs
        self.unknown = unknown


class Options(NamedTuple):
    """A search's options, with the words of its filters turned into rows."""

    k: int
    method: Method
    among: int | Ints | None  # so many first rows, or these rows
    excluded: frozenset[int]
    min_score: float | None
    exact: bool
    unknown: Sequence[str]  # the ids of the filter that have no row


@dataclass(slots=True)
class Query:
    """A search with its words already looked up. Build one with `Searcher.query`."""

    targets: Floats  # one unit vector for 3CosAdd; one a term for 3CosMul
    exponents: Floats | None  # 3CosMul only: each term's signed weight
    inputs: list[Entry]
    options: Options

    @property
    def depth(self) -> int:
        """How many results are sure to hold `k` that are neither inputs nor excluded."""
        return max(CALIBRATED_DEPTH, self.options.k + len(self.inputs) + len(self.options.excluded))

    @property
    def plain(self) -> bool:
        """Whether this is a cosine search over all words, which can share a pass with others."""
        return self.exponents is None and self.options.among is None

    @property
    def indexable(self) -> bool:
        """Whether the index may answer."""
        return self.plain and not self.options.exact and self.depth <= MAX_INDEXED_DEPTH

    def cosmul(self, cosines: Floats) -> Floats:
        """Levy and Goldberg's 3CosMul, with gensim's shift and epsilon."""
        assert self.exponents is not None
        above, below = np.ones((2, cosines.shape[1]), np.float32)
        for row, exponent in zip(cosines, self.exponents.tolist(), strict=True):
            side = above if exponent > 0 else below
            side *= (np.clip(row, -1, 1) * 0.5 + 0.5) ** abs(exponent)
        return above / (below + COSMUL_EPSILON)


def run_queries(embeddings: Embeddings, index: Index, queries: Sequence[Query]) -> list[Neighbors]:
    """Answer queries in order, sharing one pass over the index or the vectors wherever they allow."""
    answers: dict[int, Neighbors] = {}
    if index.info.factory:
        for places, targets, depth in _batches(queries, (n for n, query in enumerate(queries) if query.indexable)):
            for place, rows, scores in zip(places, *index.search(embeddings, targets, depth), strict=True):
                # A list that the index left short goes on to the scan.
                if index.info.exact or rows[-1] >= 0:
                    answers[place] = _answer(embeddings, queries[place], rows, scores, index.info.exact)
    waiting = [place for place in range(len(queries)) if place not in answers]
    for places, targets, depth in _batches(queries, (place for place in waiting if queries[place].plain)):
        for place, rows, scores in zip(places, *scan(embeddings, targets, depth), strict=True):
            answers[place] = _answer(embeddings, queries[place], rows, scores, exact=True)
    for place in waiting:
        if not (query := queries[place]).plain:
            score = None if query.exponents is None else query.cosmul
            (rows,), (scores,) = scan(embeddings, query.targets, query.depth, query.options.among, score)
            answers[place] = _answer(embeddings, query, rows, scores, exact=True)
    return [answers[place] for place in range(len(queries))]


def _batches(queries: Sequence[Query], places: Iterable[int]) -> Iterable[tuple[list[int], Floats, int]]:
    """Group queries by depth, so that an answer never depends on what else was asked."""
    groups: dict[int, list[int]] = {}
    for place in places:
        groups.setdefault(queries[place].depth, []).append(place)
    for depth, group in groups.items():
        for span in spans(len(group), max(1, BATCH_RESULTS // depth)):
            yield group[span], np.concatenate([queries[place].targets for place in group[span]]), depth


def _answer(embeddings: Embeddings, query: Query, rows: Ints, scores: Floats, exact: bool) -> Neighbors:
    k, _, _, excluded, min_score, _, unknown = query.options
    limit = 1.0 if query.exponents is None else math.inf  # rounding can carry a cosine just past 1
    own, words = {entry.row for entry in query.inputs}, embeddings.vocabulary
    found = Neighbors((), exact, query.inputs, unknown)
    for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
        if row < 0 or len(found) == k or (min_score is not None and score < min_score):
            break
        if row not in own and row not in excluded:
            found.append(Neighbor(words[row], score if -limit < score < limit else math.copysign(limit, score)))
    return found
