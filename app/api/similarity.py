"""Cosines between given words."""

from pydantic import Field

from wordvane.app.api.common import Inputs, Word, WordsRequest, inputs_reply, word_reply
from wordvane.app.api.endpoint import Cost, Endpoints, Json, Reply, Request
from wordvane.app.api.limits import Limits, at_most
from wordvane.model import Model

endpoints = Endpoints()


class PairRequest(Request):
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


class SetsRequest(Request):
    """Two sets of words."""

    a: list[str] = Field(min_length=1, examples=[["france", "spain"]])
    b: list[str] = Field(min_length=1, examples=[["germany"]])

    def check(self, limits: Limits) -> None:
        limits.check_words("a", self.a)
        limits.check_words("b", self.b)


@endpoints.add("POST", "/v1/set-similarity", SetsRequest, Similarity, Cost.LOOKUP)
def set_similarity(model: Model, request: SetsRequest) -> Json:
    """The cosine of the mean vectors of two sets of words."""
    a, b = ([model.lookup(word) for word in side] for side in (request.a, request.b))
    return {"similarity": model.set_similarity(a, b)} | inputs_reply(a + b)


class MatrixRequest(WordsRequest):
    """Every word against every column word."""

    columns: list[str] | None = Field(None, min_length=1, description="Compare with these, not with each other.")

    def check(self, limits: Limits) -> None:
        columns = self.columns or self.words
        limits.check_words("words", self.words)
        limits.check_words("columns", columns)
        at_most(limits.max_results, "words", len(self.words) * len(columns), "cells")


class Matrix(Reply):
    """A cosine for each row and column."""

    rows: list[Word]
    columns: list[Word]
    matrix: list[list[float]]


@endpoints.add("POST", "/v1/similarity-matrix", MatrixRequest, Matrix, Cost.LOOKUP)
def similarity_matrix(model: Model, request: MatrixRequest) -> Json:
    """The cosine of every word with every column word."""
    rows = [model.lookup(word) for word in request.words]
    columns = [model.lookup(word) for word in request.columns] if request.columns else rows
    matrix = model.similarity_matrix(rows, columns)
    return {"rows": list(map(word_reply, rows)), "columns": list(map(word_reply, columns)), "matrix": matrix}


class OddOneOut(Inputs):
    """The word that fits least."""

    word: str


@endpoints.add("POST", "/v1/odd-one-out", WordsRequest, OddOneOut, Cost.LOOKUP)
def odd_one_out(model: Model, request: WordsRequest) -> Json:
    """The word that fits the others least."""
    entries = [model.lookup(word) for word in request.words]
    return {"word": model.odd_one_out(entries)} | inputs_reply(entries)
