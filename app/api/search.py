"""Searches: neighbours, analogies, and sums of weighted terms."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field

from wordvane.app.api.common import (
    Error,
    Inputs,
    Lookups,
    WordRequest,
    WordsRequest,
    inputs_reply,
    missing_reply,
    spend_on_finding,
    spend_on_lookups,
)
from wordvane.app.api.endpoint import Cost, Endpoints, Items, Json, PendingSearch, Reply
from wordvane.app.api.limits import Limits
from wordvane.errors import NoVectorError
from wordvane.model import Model
from wordvane.search import query
from wordvane.search.query import Method, Options

endpoints = Endpoints()


class SearchOptions(Lookups):
    """The options of every search."""

    repeatable = ("within", "exclude")

    k: int = Field(10, ge=1, description="How many answers.")
    exact: bool = Field(False, description="Scan every word, even if the model has an approximate index.")
    method: Method = Field("3cosadd", description="How terms combine. 3CosMul is always exact.")
    within: list[str] | None = Field(None, fail_fast=True, description="Answer only with these words.")
    exclude: Items[str] = Field(default_factory=list, description="Never answer with these words.")
    most_frequent: int | None = Field(None, ge=1, description="Answer only with so many of the commonest words.")
    min_score: float | None = Field(None, description="Drop answers that score less.")
    variants: bool = Field(True, description="Allow spelling variants of the query's words, such as their plurals.")

    def check(self, limits: Limits) -> None:
        if self.within:
            limits.check_lengths("within", self.within)
        if self.exclude:
            limits.check_lengths("exclude", self.exclude)
        limits.at_most("max_k", "k", self.k, "answers")

    def options(self, model: Model) -> Options:
        """These options as the model's searcher takes them."""
        if self.within:
            spend_on_finding(model, "within", self.within)
        if self.exclude:
            spend_on_finding(model, "exclude", self.exclude)
        return model.searcher.options(
            self.k,
            self.method,
            self.exact,
            self.within,
            self.exclude,
            self.most_frequent,
            self.min_score,
            self.variants,
        )


class Neighbor(Reply):
    """An answer with its true cosine, or its 3CosMul score."""

    word: str
    score: float


class Neighbors(Inputs):
    """Answers, best first."""

    word: str | None = Field(None, description="The query's word, if it has just one.")
    neighbors: list[Neighbor]
    exact: bool = Field(description="Whether every word was considered.")
    unknown: list[str] | None = Field(None, description="The ids in `within` that the model does not have, if any.")


def _found(answers: query.Neighbors) -> Json:
    return _neighbors(answers) | _unknown(answers.unknown)


def _unknown(ids: Sequence[str]) -> Json:
    return {"unknown": ids} if ids else {}


def _neighbors(answers: query.Neighbors) -> Json:
    listed = [{"word": word, "score": score} for word, score in answers]
    first = {"word": answers.inputs[0].word} if len(answers.inputs) == 1 else {}
    return first | {"neighbors": listed, "exact": answers.exact} | inputs_reply(answers.inputs)


class NeighborsRequest(SearchOptions, WordRequest):
    """The words nearest to one."""

    def check(self, limits: Limits) -> None:
        limits.check_word("word", self.word)
        super().check(limits)


@endpoints.add("GET", "/v1/neighbors", NeighborsRequest, Neighbors, Cost.SEARCH)
def neighbors(model: Model, request: NeighborsRequest) -> PendingSearch:
    """The words nearest to a word."""
    return PendingSearch(model.searcher.query([request.word], (), request.options(model)), _found)


class AnalogyRequest(SearchOptions):
    """`a` is to `b` as `c` is to the answer."""

    a: str = Field(min_length=1, examples=["he"])
    b: str = Field(min_length=1, examples=["his"])
    c: str = Field(min_length=1, examples=["she"])

    def check(self, limits: Limits) -> None:
        limits.check_word("a", self.a)
        limits.check_word("b", self.b)
        limits.check_word("c", self.c)
        super().check(limits)


@endpoints.add("GET", "/v1/analogy", AnalogyRequest, Neighbors, Cost.SEARCH)
def analogy(model: Model, request: AnalogyRequest) -> PendingSearch:
    """`a` is to `b` as `c` is to the answer."""
    return PendingSearch(model.searcher.analogy_query(request.a, request.b, request.c, request.options(model)), _found)


class WeightedWord(BaseModel, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True):
    """A word that counts `weight` times."""

    word: str
    weight: float = 1


class WeightedVector(BaseModel, extra="forbid", allow_inf_nan=False, defer_build=True):
    """A raw vector that counts `weight` times."""

    vector: Items[float]
    weight: float = 1


Term = Annotated[str | Items[float] | WeightedWord | WeightedVector, Field(union_mode="left_to_right")]


class SearchRequest(SearchOptions):
    """The words most like the positive terms and least like the negative ones."""

    positive: Items[Term] = Field([], examples=[["his", {"word": "she", "weight": 1.5}]])
    negative: Items[Term] = Field([], examples=[["he"]])

    def check(self, limits: Limits) -> None:
        for name, terms in ("positive", self.positive), ("negative", self.negative):
            limits.check_batch(name, terms)
            limits.check_lengths(name, _words(terms))
        super().check(limits)


@endpoints.add("POST", "/v1/search", SearchRequest, Neighbors, Cost.SEARCH)
def search(model: Model, request: SearchRequest) -> PendingSearch:
    """The words most like the positive words or vectors, and least like the negative ones."""
    spend_on_lookups(model, "positive", _words(request.positive))
    spend_on_lookups(model, "negative", _words(request.negative))
    positive, negative = map(_term, request.positive), map(_term, request.negative)
    return PendingSearch(model.searcher.query(positive, negative, request.options(model)), _found)


def _words(terms: list[Term]) -> list[str]:
    unweighted = (term.word if isinstance(term, WeightedWord) else term for term in terms)
    return [term for term in unweighted if isinstance(term, str)]


def _term(term: Term) -> Any:
    if isinstance(term, WeightedWord):
        return term.word, term.weight
    return (term.vector, term.weight) if isinstance(term, WeightedVector) else term


class BatchNeighborsRequest(SearchOptions, WordsRequest):
    """The words nearest to each."""

    def check(self, limits: Limits) -> None:
        limits.check_words("words", self.words)
        super().check(limits)
        limits.at_most("max_results", "words", self.k * len(self.words), "answers in all")


class BatchNeighbors(Reply):
    """One result for each word."""

    results: list[Neighbors | Error]
    unknown: list[str] | None = Field(None, description="As for one search, but once for them all.")


@endpoints.add("POST", "/v1/batch-neighbors", BatchNeighborsRequest, BatchNeighbors, Cost.SCAN)
def batch_neighbors(model: Model, request: BatchNeighborsRequest) -> Json:
    """For each word in order, its neighbours or its own error."""
    spend_on_lookups(model, "words", request.words)
    options = request.options(model)
    results = model.searcher.try_batch_neighbors(request.words, options)
    return _unknown(options.unknown) | {
        "results": [
            {"word": word} | missing_reply(result) if isinstance(result, NoVectorError) else _neighbors(result)
            for word, result in zip(request.words, results, strict=True)
        ]
    }
