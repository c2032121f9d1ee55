"""Searching in two steps: a query is prepared from its words, and then run, alone or with others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.budget import cancellable, spend
from wordvane.errors import InputError, NoVectorError, check_at_least, check_choice
from wordvane.search.index import Index
from wordvane.search.query import METHODS, Method, Neighbors, Options, Query, run_queries
from wordvane.search.variants import SPARE_FOR_VARIANTS
from wordvane.vectors.embeddings import Embeddings, Entry, Key
from wordvane.vectors.terms import Term, Word, direction, directions, listed, raw_vector

WeightedTerm = Term | tuple[Term, float]
ORDINARY_TERMS = 10  # so few cost about as much as any other scan, and are allowed on a model of any size
# What 3CosMul costs for each term and candidate:
FACTOR_SECONDS = 4e-9
MULTIPLY_SECONDS = 3e-11  # for each dimension


@dataclass(frozen=True)
class Searcher:
    """The searches of one model. `Model`'s methods take both steps at once; a server gathers queries in between."""

    embeddings: Embeddings
    index: Index

    def options(
        self,
        k: int,
        method: Method,
        exact: bool,
        within: Iterable[Key] | None,
        exclude: Iterable[Key],
        most_frequent: int | None,
        min_score: float | None,
        variants: bool = True,
    ) -> Options:
        """Check the options that `Model.search` describes, and turn the words of the filters into rows."""
        check_at_least(1, "k", k)
        check_at_least(1, "most_frequent", most_frequent)
        check_choice(METHODS, "method", method)
        size = len(self.embeddings.norms)
        candidates = min(most_frequent or size, size)
        among: int | Ints | None = candidates if candidates < size else None
        unknown: list[str] = []
        if within is not None:
            rows, unknown = self._rows_within(listed(within))
            among = rows[rows < candidates]
        variants = variants or self.embeddings.description.text.items  # an id spelt nearly the same is another item
        excluded = self._rows_of(listed(exclude))
        return Options(min(k, size), method, among, excluded, min_score, exact, unknown, variants)

    def _rows_of(self, words: list[Key]) -> frozenset[int]:
        if not words:
            return frozenset()
        return frozenset(row for row in map(self.embeddings.find, cancellable(words)) if row is not None)

    def _rows_within(self, words: list[Key]) -> tuple[Ints, list[str]]:
        """The rows of a filter, and the ids in it that have none. A catalogue always has new stock."""
        embeddings = self.embeddings
        rows = list(map(embeddings.find if embeddings.description.text.items else embeddings.row, cancellable(words)))
        unknown = [str(word) for word, row in zip(words, rows, strict=True) if row is None]
        return np.unique(np.array([row for row in rows if row is not None], np.int64)), unknown

    def query(self, positive: Iterable[WeightedTerm], negative: Iterable[WeightedTerm], options: Options) -> Query:
        """Prepare a search for the words most like the positive terms and least like the negative ones."""
        weighted = [self._weighted(term, 1) for term in listed(positive)]
        weighted += [self._weighted(term, -1) for term in listed(negative)]
        if not weighted:
            raise InputError("A search needs at least one word or vector.", param="positive")
        if options.method == "3cosmul" and len(weighted) > ORDINARY_TERMS:
            self._spend_on_cosmul(len(weighted), options.among)
        terms = [self.embeddings.lookup(term) if isinstance(term, Key) else term for term, _ in cancellable(weighted)]
        targets, exponents = self._targets(terms, np.array([weight for _, weight in weighted]), options.method)
        inputs = [term for term in terms if isinstance(term, Entry)]
        if options.variants or not inputs:
            return Query(targets, exponents, inputs, options)
        query = Query(targets, exponents, inputs, options, spare=SPARE_FOR_VARIANTS)
        query.spend_on_variants()
        return query

    def _spend_on_cosmul(self, terms: int, among: int | Ints | None) -> None:
        vectors = self.embeddings.vectors
        candidates = len(among) if isinstance(among, np.ndarray) else among or len(vectors)
        seconds = terms * candidates * (FACTOR_SECONDS + vectors.dim * MULTIPLY_SECONDS)
        spend(seconds, "method", f"3CosMul of {terms:,} terms over {candidates:,} words")

    def analogy_query(self, a: Word, b: Word, c: Word, options: Options) -> Query:
        """Prepare "`a` is to `b` as `c` is to the answer"."""
        return self.query([(a, -1), b, c], (), options)

    def run(self, queries: Sequence[Query]) -> list[Neighbors]:
        """Answer prepared searches together, which is faster than one by one."""
        return run_queries(self.embeddings, self.index, queries)

    def try_batch_neighbors(self, terms: Iterable[Term], options: Options) -> list[Neighbors | NoVectorError]:
        """The neighbours of each term. A word with no vector gives its error in place of raising it."""
        queries: list[Query | NoVectorError] = []
        for term in listed(terms):
            try:
                queries.append(self.query([term], (), options))
            except NoVectorError as error:
                queries.append(error)
        found = iter(self.run([query for query in queries if isinstance(query, Query)]))
        return [next(found) if isinstance(query, Query) else query for query in queries]

    def _targets(self, terms: list[Any], weights: Array, method: Method) -> tuple[Floats, Floats | None]:
        embeddings = self.embeddings
        if len(terms) == 1 and weights[0] == 1 and method == "3cosadd":
            return direction(embeddings, terms[0])[None], None
        if method == "3cosmul":
            if not (weights > 0).any():
                raise InputError("3CosMul needs at least one positive term.", param="positive")
            return directions(embeddings, terms), weights.astype(np.float32)
        total = weights @ [
            direction(embeddings, term) if isinstance(term, Entry) else raw_vector(embeddings, term) for term in terms
        ]
        length = (total @ total) ** 0.5
        if length < 1e-30:
            raise InputError("The terms cancel out, which leaves no direction to search in.", param="positive")
        return (total / length).astype(np.float32)[None], None

    def _weighted(self, term: Any, sign: int) -> tuple[Any, float]:
        if type(term) is not tuple or len(term) != 2:
            return term, float(sign)
        is_id = self.embeddings.description.text.items and isinstance(term[0], Key)
        if isinstance(term[0], Real) and not is_id:  # a vector of two numbers
            return term, float(sign)
        if not abs(term[1]) < 1e18:
            raise InputError("A weight must be finite, and below 1e18.", param="weight")
        return term[0], sign * float(term[1])
