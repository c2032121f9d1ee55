"""Cosines between given words."""

from pydantic import Field

from wordvane.app.api.common import Inputs, Lookups, Word, WordsRequest, inputs_reply, look_up, word_reply
from wordvane.app.api.endpoint import Cost, Endpoints, Items, Json, Reply
from wordvane.app.api.limits import Limits
from wordvane.model import Model

endpoints = Endpoints()


class PairRequest(Lookups):
    """Two words."""

    a: str = Field(min_length=1, examples=["france"])
    b: str = Field(min_length=1, examples=["spain"])

    def check(self, limits: Limits) -> None:
        limits.check_word("a", self.a)
        limits.check_word("b", self.b)


class Similarity(Inputs):
    """A cosine."""

    similarity: float


@endpoints.add("GET", "/v1/similarity", PairRequest, Similarity, Cost.LOOKUP)
def similarity(model: Model, request: PairRequest) -> Json:
    """The cosine of two words."""
    entries = model.lookup(request.a), model.lookup(request.b)
    return {"similarity": model.similarity(*entries)} | inputs_reply(entries)


class SetsRequest(Lookups):
    """Two sets of words."""

    a: Items[str] = Field(min_length=1, examples=[["france", "spain"]])
    b: Items[str] = Field(min_length=1, examples=[["germany"]])

    def check(self, limits: Limits) -> None:
        limits.check_words("a", self.a)
        limits.check_words("b", self.b)


@endpoints.add("POST", "/v1/set-similarity", SetsRequest, Similarity, Cost.LOOKUP)
def set_similarity(model: Model, request: SetsRequest) -> Json:
    """The cosine of the mean vectors of two sets of words."""
    a, b = look_up(model, a=request.a, b=request.b)
    return {"similarity": model.set_similarity(a, b)} | inputs_reply(a + b)


class MatrixRequest(WordsRequest):
    """Every word against every column word."""

    columns: list[str] | None = Field(
        None, fail_fast=True, min_length=1, description="Compare with these, not with each other."
    )

    def check(self, limits: Limits) -> None:
        columns = self.columns or self.words
        limits.check_words("words", self.words)
        limits.check_words("columns", columns)
        limits.at_most("max_results", "words", len(self.words) * len(columns), "cells")


class Matrix(Reply):
    """A cosine for each row and column."""

    rows: list[Word]
    columns: list[Word]
    matrix: list[list[float]]


@endpoints.add("POST", "/v1/similarity-matrix", MatrixRequest, Matrix, Cost.LOOKUP)
def similarity_matrix(model: Model, request: MatrixRequest) -> Json:
    """The cosine of every word with every column word."""
    rows, columns = look_up(model, words=request.words, columns=request.columns or ())
    columns = columns or rows
    matrix = model.similarity_matrix(rows, columns)
    return {"rows": list(map(word_reply, rows)), "columns": list(map(word_reply, columns)), "matrix": matrix}


class OddOneOut(Inputs):
    """The word that fits least."""

    word: str


@endpoints.add("POST", "/v1/odd-one-out", WordsRequest, OddOneOut, Cost.LOOKUP)
def odd_one_out(model: Model, request: WordsRequest) -> Json:
    """The word that fits the others least."""
    (entries,) = look_up(model, words=request.words)
    return {"word": model.odd_one_out(entries)} | inputs_reply(entries)
