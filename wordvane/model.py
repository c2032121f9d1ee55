"""A loaded model and every query that it answers."""

import os
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from wordvane.arrays import Array, Floats, PathLike, divided, lengths, unit
from wordvane.errors import InputError, NoVectorError
from wordvane.extras import require
from wordvane.search.index import Index
from wordvane.search.query import Method, Neighbors, Options, Query, run_queries
from wordvane.storage.folder import INDEX, open_folder
from wordvane.storage.manifest import Manifest
from wordvane.vectors.embeddings import Embeddings, Entry, TextVector

if TYPE_CHECKING:
    from wordvane.evaluation.scoring import AnalogyReport, PairReport

Word = str | Entry
Term = Word | Array | Sequence[float]
WeightedTerm = Term | tuple[Term, float]


class WordInfo(NamedTuple):
    """A word's place in the vocabulary. Rank 1 is the most frequent; `count` is None if it was not imported."""

    word: str
    rank: int
    count: int | None  # type: ignore[assignment]


class Ngram(NamedTuple):
    """One n-gram of a word. `trained` is None for an imported model, which does not record it."""

    ngram: str
    trained: bool | None


def load(path: PathLike, *, verify: bool = False) -> "Model":
    """Open a model folder by memory map. `verify` checksums even the files too large to check by default."""
    manifest, arrays = open_folder(Path(path), verify=verify)
    embeddings = Embeddings.from_arrays(manifest.description, arrays)
    return Model(Path(path), manifest, embeddings, Index(manifest.index, arrays.get(INDEX)))


class Model:
    """Word vectors with their search index. Read-only, and safe to share between threads."""

    def __init__(self, path: Path, manifest: Manifest, embeddings: Embeddings, index: Index) -> None:
        self.path = path
        self.name = Path(os.path.abspath(path)).name  # noqa: PTH100 - a link keeps its own name
        self.manifest = manifest
        self.embeddings = embeddings
        self.index = index
        self.dim = manifest.dim

    def __repr__(self) -> str:
        return f"<Model {self.path}: {self.manifest.description.algorithm}, {len(self):,} × {self.dim}>"

    def __len__(self) -> int:
        return self.manifest.words

    def __contains__(self, word: str) -> bool:
        return self.embeddings.find(word) is not None

    # Vectors

    def lookup(self, word: Word) -> Entry:
        """A word's vector, the form that matched, and whether it is known or was built from n-grams."""
        return word if isinstance(word, Entry) else self.embeddings.lookup(word)

    def vector(self, word: str) -> Floats:
        """A word's vector."""
        return self.lookup(word).vector.copy()

    def vectors(self, words: Iterable[str] | None = None) -> Floats:
        """One row for each word given, or else the whole matrix, in the order of `words()`."""
        if words is None:
            return self.embeddings.vectors[:]
        listed = _listed(words)
        vectors, others = self.embeddings.gather(listed)
        for place in others:
            vectors[place] = self.lookup(listed[place]).vector
        return vectors

    def text_vector(self, text: str | Iterable[str]) -> TextVector:
        """The unit vector of a text or token list, with the words that it used and skipped."""
        return self.embeddings.text_vector(text)

    def to_torch(self, *, freeze: bool = True) -> Any:
        """A `torch.nn.Embedding` whose row `rank - 1` is that word's vector."""
        torch = require("torch", "torch", "to_torch")
        return torch.nn.Embedding.from_pretrained(torch.tensor(self.vectors()), freeze=freeze)

    # Similarity

    def similarity(self, a: Term, b: Term) -> float:
        """The cosine of two words or vectors."""
        (left, left_length), (right, right_length) = self._measured(a), self._measured(b)
        return max(-1.0, min(1.0, float(left.dot(right)) / (left_length * right_length)))

    def set_similarity(self, a: Iterable[Word], b: Iterable[Word]) -> float:
        """The cosine of the mean vectors of two sets of words."""
        means = [np.mean([self.lookup(word).vector for word in _at_least(1, side)], axis=0) for side in (a, b)]
        return self.similarity(*means)

    def similarity_matrix(self, rows: Iterable[Word], columns: Iterable[Word] | None = None) -> Floats:
        """The cosine of every row word with every column word; by default, with each other."""
        left = self._directions(rows)
        return np.clip(left @ (left if columns is None else self._directions(columns)).T, -1, 1)

    def odd_one_out(self, words: Iterable[Word]) -> str:
        """The word furthest from the mean direction of them all."""
        entries = [self.lookup(word) for word in _at_least(3, words)]
        directions = self._directions(entries)
        fits = directions @ directions.mean(axis=0)
        return min(zip(fits.tolist(), (entry.word for entry in entries), strict=True))[1]

    # Search. Each takes the options of `query`.

    def neighbors(self, word: Term, k: int = 10, **options: Any) -> Neighbors:
        """The words nearest to a word or vector."""
        return self.search([word], k=k, **options)

    def batch_neighbors(self, words: Iterable[Term], k: int = 10, **options: Any) -> list[Neighbors]:
        """The neighbours of each word, found in one pass."""
        results = self.try_batch_neighbors(words, k, **options)
        for result in results:
            if isinstance(result, NoVectorError):
                raise result
        return cast(list[Neighbors], results)

    def try_batch_neighbors(
        self, words: Iterable[Term], k: int = 10, **options: Any
    ) -> list[Neighbors | NoVectorError]:
        """The same, but a word with no vector gives its error in place of raising it."""
        shared = self._options(k=k, **options)
        queries: list[Query | NoVectorError] = []
        for word in _listed(words):
            try:
                queries.append(self._query([word], (), shared))
            except NoVectorError as error:
                queries.append(error)
        found = iter(self.run([query for query in queries if isinstance(query, Query)]))
        return [next(found) if isinstance(query, Query) else query for query in queries]

    def analogy(self, a: Word, b: Word, c: Word, k: int = 10, **options: Any) -> Neighbors:
        """`a` is to `b` as `c` is to the answer."""
        return self.run([self.analogy_query(a, b, c, k=k, **options)])[0]

    def search(
        self, positive: Iterable[WeightedTerm] = (), negative: Iterable[WeightedTerm] = (), **options: Any
    ) -> Neighbors:
        """The words most like the positive terms and least like the negative ones."""
        return self.run([self.query(positive, negative, **options)])[0]

    def analogy_query(self, a: Word, b: Word, c: Word, **options: Any) -> Query:
        """Prepare an analogy for `run`."""
        return self.query([(a, -1), b, c], **options)

    def query(
        self, positive: Iterable[WeightedTerm] = (), negative: Iterable[WeightedTerm] = (), **options: Any
    ) -> Query:
        """Prepare a search for `run`. A term is a word, a vector, or either paired with a weight.

        Words count as unit vectors; raw vectors keep their length. The options are `k`, `method`, `exact`
        and the filters: answers come from `within` and the `most_frequent` first words, score at least
        `min_score`, and are never in `exclude` or the query's own words.
        """
        return self._query(positive, negative, self._options(**options))

    def run(self, queries: Sequence[Query]) -> list[Neighbors]:
        """Answer prepared searches together, which is faster than one by one."""
        return run_queries(self.embeddings, self.index, queries)

    # Vocabulary

    def word_info(self, word: str) -> WordInfo:
        """A vocabulary word's rank and count."""
        return self._info(self._row(word))

    def words(self) -> list[str]:
        """The whole vocabulary, most frequent first."""
        return list(self.embeddings.vocabulary)

    def vocabulary(self, prefix: str = "", offset: int = 0, limit: int = 100) -> list[WordInfo]:
        """One page of the vocabulary, or of the words with a prefix, most frequent first."""
        if offset < 0 or limit < 0:
            raise InputError("offset and limit cannot be negative.", param="offset" if offset < 0 else "limit")
        words = self.embeddings.vocabulary
        if prefix and not words.starting_with(prefix, 0, 1):
            prefix = self.manifest.description.text.normalize(prefix)
        return [self._info(row) for row in words.starting_with(prefix, offset, limit)]

    def ngrams(self, word: str) -> list[Ngram]:
        """A word's n-grams, and which of them occurred in training."""
        row = self.embeddings.find(word)
        _, ngrams, _ = self.embeddings.spell(word if row is None else self.embeddings.vocabulary[row])
        assert self.embeddings.ngrams is not None
        trained = self.embeddings.ngrams.trained(ngrams)
        flags = [None] * len(ngrams) if trained is None else trained.tolist()
        return [Ngram(ngram.decode(), flag) for ngram, flag in zip(ngrams, flags, strict=True)]

    def evaluate(self, path: PathLike, **options: Any) -> "AnalogyReport | PairReport":
        """Score the model on an analogy or word-pair file. See `wordvane.evaluate`."""
        from wordvane.evaluation.scoring import evaluate

        return evaluate(self, path, **options)

    # Helpers

    def _options(
        self,
        k: int = 10,
        method: Method = "3cosadd",
        within: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
        most_frequent: int | None = None,
        min_score: float | None = None,
        exact: bool = False,
    ) -> Options:
        _check_options(k, method, most_frequent)
        among: Any = most_frequent if most_frequent and most_frequent < len(self) else None
        if within is not None:
            rows = np.unique(np.array([self._row(word) for word in _listed(within)], np.int64))
            among = rows[rows < (among or len(self))]
        excluded = frozenset(row for row in map(self.embeddings.find, _listed(exclude)) if row is not None)
        return Options(min(k, len(self)), method, among, excluded, min_score, exact)

    def _query(self, positive: Iterable[WeightedTerm], negative: Iterable[WeightedTerm], options: Options) -> Query:
        weighted = [_weighted(term, 1) for term in _listed(positive)] + [
            _weighted(term, -1) for term in _listed(negative)
        ]
        if not weighted:
            raise InputError("A search needs at least one word or vector.", param="positive")
        terms = [self.lookup(term) if isinstance(term, str) else term for term, _ in weighted]
        targets, exponents = self._targets(terms, np.array([weight for _, weight in weighted]), options.method)
        return Query(targets, exponents, [term for term in terms if isinstance(term, Entry)], options)

    def _row(self, word: str) -> int:
        row = self.embeddings.find(word)
        if row is None:
            raise self.embeddings.not_found(word, "it is not in the vocabulary")
        return row

    def _info(self, row: int) -> WordInfo:
        counts = self.embeddings.counts
        return WordInfo(self.embeddings.vocabulary[row], row + 1, None if counts is None else int(counts[row]))

    def _measured(self, term: Term) -> tuple[Floats, float]:
        """A term's vector and its length, which is not zero."""
        if not isinstance(term, (Entry, str)):
            vector = self._checked(term)
            if not vector.any():
                raise InputError("A vector of zeros has no direction to compare.")
            return unit(vector), 1.0
        word, vector, row, _ = self.lookup(term)
        length = float(lengths(vector)) if row is None else self.embeddings.norms.item(row)
        if not length:
            raise NoVectorError(word, "its stored vector is all zeros, so it has no direction to compare")
        return vector, length

    def _direction(self, term: Term) -> Floats:
        vector, length = self._measured(term)
        return vector / length

    def _directions(self, words: Iterable[Word]) -> Floats:
        vectors, norms = zip(*map(self._measured, _at_least(1, words)), strict=True)
        return divided(np.array(vectors), np.array(norms, np.float32))

    def _checked(self, values: Any) -> Floats:
        vector = np.asarray(values, np.float64)
        if vector.shape != (self.dim,):
            raise InputError(f"A vector needs {self.dim} numbers for this model, not {vector.size}.")
        if not (np.abs(vector) < 1e18).all():
            raise InputError("A vector's numbers must be finite, and below 1e18.")
        return vector.astype(np.float32)

    def _targets(self, terms: list[Any], weights: Array, method: Method) -> tuple[Floats, Floats | None]:
        if len(terms) == 1 and weights[0] == 1 and method == "3cosadd":
            return self._direction(terms[0])[None], None
        if method == "3cosmul":
            if not (weights > 0).any():
                raise InputError("3CosMul needs at least one positive term.", param="positive")
            return self._directions(terms), weights.astype(np.float32)
        total = weights @ [self._direction(term) if isinstance(term, Entry) else self._checked(term) for term in terms]
        length = (total @ total) ** 0.5
        if length < 1e-30:
            raise InputError("The terms cancel out, which leaves no direction to search in.", param="positive")
        return (total / length).astype(np.float32)[None], None


def _listed(items: Iterable[Any]) -> list[Any]:
    """A lone word or vector counts as a list of one, not as its letters or numbers."""
    lone = isinstance(items, str | Entry) or (
        isinstance(items, np.ndarray) and items.ndim == 1 and items.dtype.kind == "f"
    )
    return [items] if lone else list(items)


def _at_least(count: int, words: Iterable[Any]) -> list[Any]:
    listed = _listed(words)
    if len(listed) < count:
        raise InputError(f"This query needs {count} or more words, not {len(listed)}.")
    return listed


def _weighted(term: Any, sign: int) -> tuple[Any, float]:
    if type(term) is not tuple or len(term) != 2 or isinstance(term[0], Real):
        return term, float(sign)
    if not abs(term[1]) < 1e18:
        raise InputError("A weight must be finite, and below 1e18.", param="weight")
    return term[0], sign * float(term[1])


def _check_options(k: int, method: str, most_frequent: int | None) -> None:
    for name, value in ("k", k), ("most_frequent", most_frequent):
        if value is not None and value < 1:
            raise InputError(f"{name} must be at least 1, not {value}.", param=name)
    if method not in ("3cosadd", "3cosmul"):
        raise InputError(f"method must be 3cosadd or 3cosmul, not {method}.", param="method")
