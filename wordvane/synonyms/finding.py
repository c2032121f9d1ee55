"""Synonyms are mutual neighbours: each of the two words is among the other's nearest."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from wordvane.arrays import Ints, PathLike, spans
from wordvane.errors import InputError, check_at_least
from wordvane.model import Model, opened
from wordvane.options import option
from wordvane.search.exact import scan
from wordvane.search.query import Neighbor
from wordvane.search.variants import SPARE_FOR_VARIANTS, are_variants
from wordvane.synonyms.terms import has_stop_word, is_searchable, search_term
from wordvane.vectors.embeddings import Embeddings, Key
from wordvane.vectors.terms import listed

# By default, the words that occur often enough to have a good vector take part, within these bounds.
COMMON_COUNT = 20
MIN_WORDS, MAX_WORDS = 1000, 50_000
# The default threshold lies this share of the way from a typical word's tenth neighbour to a cosine of 1.
THRESHOLD_SHARE = 0.25
TYPICAL_NEIGHBOR = 10
SAMPLE = 1000  # words
WORDS_AT_A_TIME = 1024
_NOT_DIGITS = re.compile(r"\D+")


class Synonyms(dict[str, list[Neighbor]]):
    """Each word that has synonyms, with those synonyms, best first.

    `min_score` is the threshold that was used, and `unknown` lists the given words that the model does not have.
    """

    def __init__(self, found: Mapping[str, list[Neighbor]], min_score: float, unknown: Sequence[str] = ()) -> None:
        super().__init__(found)
        self.min_score = min_score
        self.unknown = unknown


def find_synonyms(
    model: Model | PathLike,
    words: Iterable[Key] | None = None,
    k: int = 5,
    *,
    most_frequent: int | None = None,
    min_score: float | None = None,
    variants: bool = True,
) -> Synonyms:
    """Find mutual neighbours by exact search. Opposites are neighbours too, so review the result.

    Args:
        model: A model or its folder.
        words: Find synonyms for these words only. By default, for all of the commoner words.
        k: Each word of a pair must be among the other's `k` nearest, so no word gets more synonyms than this.
        most_frequent: So many of the commonest words take part, beside those given. By default, the words that
            occur 20 times, but at least 1,000 and at most 50,000.
        min_score: The least cosine of a pair. By default it is chosen for the model.
        variants: False leaves out each word's spelling variants, such as its plural.
    """
    check_at_least(1, "k", k)
    check_at_least(1, "most_frequent", most_frequent)
    if min_score is not None and not -1 <= min_score <= 1:
        raise InputError(f"{option('min_score')} is a cosine, from -1 to 1, not {min_score}.", param="min_score")
    embeddings = opened(model).embeddings
    common = _usable(embeddings, range(min(len(embeddings.norms), most_frequent or _common_words(embeddings))))
    asked, unknown = (common, []) if words is None else _rows_of(embeddings, listed(words))
    if min_score is None:
        min_score = _threshold(embeddings, np.array(common, np.int64))
    graph = _NeighborGraph(embeddings, np.array(sorted({*common, *asked}), np.int64), k, min_score, variants)
    graph.add(asked)
    graph.add(other for row in asked for other in graph[row])
    found: dict[str, list[Neighbor]] = {}
    for row in asked:
        word = search_term(embeddings, row)
        synonyms = [Neighbor(search_term(embeddings, other), score) for other, score in graph.mutual(row)]
        if not embeddings.description.text.items:
            synonyms = [synonym for synonym in synonyms if not _are_other_numbers(word, synonym.word)]
        if synonyms:
            found.setdefault(word, synonyms)
    return Synonyms(found, min_score, unknown)


class _NeighborGraph(dict[int, dict[int, float]]):
    """By row, the rows and cosines of a word's `k` nearest candidates that may be its synonyms."""

    def __init__(self, embeddings: Embeddings, candidates: Ints, k: int, min_score: float, variants: bool) -> None:
        self.embeddings = embeddings
        self.candidates = candidates
        self.k = k
        self.min_score = min_score
        self.variants = variants or embeddings.description.text.items

    def mutual(self, row: int) -> list[tuple[int, float]]:
        """Those of a word's neighbours that have it among their own."""
        return [(other, score) for other, score in self[row].items() if row in self[other]]

    def add(self, rows: Iterable[int]) -> None:
        """Search for those of these words that are not here yet."""
        waiting = sorted(set(rows) - self.keys())
        depth = self.k + 1 + (0 if self.variants else SPARE_FOR_VARIANTS)
        while waiting:
            depth = min(depth, len(self.candidates))
            for span in spans(len(waiting), WORDS_AT_A_TIME):
                targets = self.embeddings.unit_rows(np.array(waiting[span]))
                found, scores = scan(self.embeddings, targets, depth, self.candidates)
                for row, others, cosines in zip(waiting[span], found.tolist(), scores.tolist(), strict=True):
                    self._keep(row, others, cosines)
            waiting, depth = [row for row in waiting if row not in self], 4 * depth

    def _keep(self, row: int, others: list[int], cosines: list[float]) -> None:
        """Record a word's neighbours, unless so many were variants that a deeper search may find more."""
        words = self.embeddings.vocabulary
        nearest: dict[int, float] = {}
        for other, cosine in zip(others, cosines, strict=True):
            if cosine < self.min_score or len(nearest) == self.k:
                break
            if other != row and (self.variants or not are_variants(words[row], words[other])):
                nearest[other] = min(cosine, 1.0)
        if len(nearest) == self.k or cosines[-1] < self.min_score or len(others) == len(self.candidates):
            self[row] = nearest


def _are_other_numbers(a: str, b: str) -> bool:
    """1908 is a near neighbour of 1910, and 6th of 7th, but no one who asks for one wants the other."""
    return a[0].isdigit() and b[0].isdigit() and _NOT_DIGITS.sub("", a) != _NOT_DIGITS.sub("", b)


def _common_words(embeddings: Embeddings) -> int:
    if embeddings.counts is None:
        return MAX_WORDS
    return min(MAX_WORDS, max(MIN_WORDS, int(np.count_nonzero(embeddings.counts >= COMMON_COUNT))))


def _usable(embeddings: Embeddings, rows: Iterable[int]) -> list[int]:
    """Those of these words that have a vector, and that a search engine takes."""
    ids = embeddings.description.text.items
    terms = ((row, search_term(embeddings, row)) for row in rows if embeddings.norms[row])
    return [row for row, term in terms if is_searchable(term) and (ids or not has_stop_word(term))]


def _rows_of(embeddings: Embeddings, words: list[Key]) -> tuple[list[int], list[str]]:
    """The distinct rows of these words, and the words that have none."""
    rows = {str(word): _find_any_case(embeddings, word) for word in words}
    known = dict.fromkeys(row for row in rows.values() if row is not None)
    return _usable(embeddings, known), [word for word, row in rows.items() if row is None]


def _find_any_case(embeddings: Embeddings, word: Key) -> int | None:
    """A word's row. An imported vocabulary may be in lower case without saying so."""
    row = embeddings.find(word)
    return embeddings.find(str(word).lower()) if row is None and not embeddings.description.text.items else row


def _threshold(embeddings: Embeddings, rows: Ints) -> float:
    """Models differ widely in how near their neighbours are, so a pair must be nearer than is usual in this one."""
    if len(rows) < 2:
        return 1.0
    sample = rows[:: math.ceil(len(rows) / SAMPLE)]
    _, cosines = scan(embeddings, embeddings.unit_rows(sample), min(TYPICAL_NEIGHBOR + 1, len(rows)), rows)
    usual = max(0.0, float(np.median(cosines[:, -1])))
    return round(usual + THRESHOLD_SHARE * (1 - usual), 3)
