"""Nearest-neighbour queries: what is asked, what is answered, and the choice between index and scan."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from wordvane.arrays import Floats, Ints, spans
from wordvane.budget import cancellable, spend
from wordvane.search.exact import scan
from wordvane.search.index import CALIBRATED_DEPTH, Index
from wordvane.search.variants import are_variants
from wordvane.vectors.embeddings import Embeddings, Entry

Method = Literal["3cosadd", "3cosmul"]
METHODS = get_args(Method)
COSMUL_EPSILON = 1e-6
SMALLEST_FACTOR = 1e-30  # stands for 0, which has no logarithm
BATCH_RESULTS = 1 << 14  # bounds the memory of one pass
INDEX_BATCH_RESULTS = 1 << 12  # fewer, as a pass over the index cannot be cancelled
MAX_INDEXED_DEPTH = 200  # the index is calibrated near the top; deeper lists are scanned
VARIANT_SECONDS = 2e-5, 3e-6  # to take a result apart, and to compare it with each of the query's words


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
    variants: bool  # whether the spelling variants of the query's words may be answers

    @property
    def filter_key(self) -> Hashable:
        """Equal for searches that have the same candidates."""
        return id(self.among) if isinstance(self.among, np.ndarray) else self.among, self.excluded


@dataclass(slots=True)
class Query:
    """A search with its words already looked up. Build one with `Searcher.query`."""

    targets: Floats  # one unit vector for 3CosAdd; one a term for 3CosMul
    exponents: Floats | None  # 3CosMul only: each term's signed weight
    inputs: list[Entry]
    options: Options
    spare: int = 0  # further results to fetch, in place of variants that are left out

    @property
    def scan_depth(self) -> int:
        """How many results are sure to hold `k` that are not inputs, with the spare ones."""
        return self.options.k + len(self.inputs) + self.spare

    @property
    def index_depth(self) -> int:
        """The same for the index, which cannot leave out the excluded rows."""
        return max(CALIBRATED_DEPTH, self.scan_depth + len(self.options.excluded))

    @property
    def indexable(self) -> bool:
        """Whether the index may answer."""
        plain = self.exponents is None and self.options.among is None
        return plain and not self.options.exact and self.index_depth <= MAX_INDEXED_DEPTH

    def spend_on_variants(self) -> None:
        """Charge a server's request for telling which results are variants."""
        seconds = self.scan_depth * (VARIANT_SECONDS[0] + len(self.inputs) * VARIANT_SECONDS[1])
        spend(seconds, "variants", f"comparing the spelling of {self.scan_depth:,} answers")

    def log_cosmul(self, cosines: Floats) -> Floats:
        """The logarithm of Levy and Goldberg's 3CosMul, with gensim's shift and epsilon. A product would underflow."""
        assert self.exponents is not None
        logs = cosines * 0.5
        logs += 0.5
        np.log(np.clip(logs, SMALLEST_FACTOR, 1, out=logs), out=logs)
        above, below = np.maximum([self.exponents, -self.exponents], 0) @ logs
        return above - np.log(np.exp(below) + COSMUL_EPSILON)


def run_queries(embeddings: Embeddings, index: Index, queries: Sequence[Query]) -> list[Neighbors]:
    """Answer queries in order, sharing one pass over the index or the vectors wherever they allow."""
    answers: dict[int, Neighbors | None] = {}
    # Only equal depths share a pass, so that an answer never depends on what else was asked.
    keys = {place: (query.index_depth, None) for place, query in enumerate(queries) if query.indexable}
    if keys and index.info.factory:
        for places, targets, depth in cancellable(_batches(queries, keys, INDEX_BATCH_RESULTS)):
            for place, rows, scores in zip(places, *index.search(embeddings, targets, depth), strict=True):
                # A list that the index left short goes on to the scan.
                if index.info.exact or rows[-1] >= 0:
                    answers[place] = _answer(embeddings, queries[place], rows, scores, index.info.exact)
    if waiting := {place: query for place, query in enumerate(queries) if place not in answers}:
        for place, rows, scores in _scan_all(embeddings, queries, waiting):
            answers[place] = _answer(embeddings, queries[place], rows, scores, exact=True)
    return [
        _run_deeper(embeddings, index, query) if (found := answers[place]) is None else found
        for place, query in enumerate(queries)
    ]


def _run_deeper(embeddings: Embeddings, index: Index, query: Query) -> Neighbors:
    """Ask again, as too many of the first results were variants."""
    deeper = replace(query, spare=4 * query.scan_depth)
    deeper.spend_on_variants()
    return run_queries(embeddings, index, [deeper])[0]


def _scan_all(
    embeddings: Embeddings, queries: Sequence[Query], waiting: Mapping[int, Query]
) -> Iterator[tuple[int, Ints, Floats]]:
    """Each waiting query's place, rows and scores. 3CosMul of one term ranks as its cosine does, so it shares too."""
    keys = {}
    for place, query in waiting.items():
        options = query.options
        if len(query.targets) == 1:
            keys[place] = query.scan_depth, options.filter_key
        else:
            (rows,), (scores,) = scan(
                embeddings, query.targets, query.scan_depth, options.among, query.log_cosmul, options.excluded
            )
            yield place, rows, scores
    for places, targets, depth in _batches(queries, keys, BATCH_RESULTS):
        options = queries[places[0]].options
        found = scan(embeddings, targets, depth, options.among, excluded=options.excluded)
        for place, rows, cosines in zip(places, *found, strict=True):
            query = queries[place]
            yield place, rows, cosines if query.exponents is None else query.log_cosmul(cosines[None])


def _batches(
    queries: Sequence[Query], keys: Mapping[int, tuple[int, Hashable]], results: int
) -> Iterator[tuple[list[int], Floats, int]]:
    """The places, targets and depth of each pass. Queries share one if their keys, a depth and a filter, are equal."""
    groups: dict[tuple[int, Hashable], list[int]] = {}
    for place, key in keys.items():
        groups.setdefault(key, []).append(place)
    for (depth, _), group in groups.items():
        for span in spans(len(group), max(1, results // depth)):
            yield group[span], np.concatenate([queries[place].targets for place in group[span]]), depth


def _answer(embeddings: Embeddings, query: Query, rows: Ints, scores: Floats, exact: bool) -> Neighbors | None:
    """None if the results ran out before `k` of them were not variants."""
    k, _, _, excluded, min_score, _, unknown, variants = query.options
    limit = 1.0  # rounding can carry a cosine just past it
    if query.exponents is not None:
        limit, scores = math.inf, np.exp(scores, dtype=np.float64)
    own, words = {entry.row for entry in query.inputs}, embeddings.vocabulary
    if len(query.inputs) > 1:  # man : kign :: woman must not answer "king", though kign's neighbours start with it
        own |= {words.find(entry.meant) for entry in query.inputs if entry.meant}
    found = Neighbors((), exact, query.inputs, unknown)
    for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
        if row < 0 or len(found) == k or (min_score is not None and score < min_score):
            return found
        if row not in own and row not in excluded and (variants or not _is_variant(words[row], query.inputs)):
            found.append(Neighbor(words[row], score if -limit < score < limit else math.copysign(limit, score)))
    return None if query.spare and len(found) < k else found


def _is_variant(word: str, inputs: list[Entry]) -> bool:
    return any(are_variants(word, own) for entry in inputs for own in (entry.word, entry.meant) if own)
