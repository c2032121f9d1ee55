"""The vectors of words and of texts."""

import numpy as np
from pydantic import Field

from wordvane.app.api.common import (
    Encoded,
    Error,
    Values,
    Word,
    WordRequest,
    WordsRequest,
    missing_reply,
    spend_on_lookups,
    word_reply,
)
from wordvane.app.api.endpoint import Cost, Endpoints, Items, Json, Reply
from wordvane.app.api.limits import Limits
from wordvane.budget import cancellable, spend
from wordvane.errors import NoVectorError
from wordvane.model import Model
from wordvane.vectors.embeddings import Entry
from wordvane.vectors.texts import TextBatch

endpoints = Endpoints()
LISTING_SECONDS = 3.5e-7  # for each character of a text whose words go into the reply


class VectorRequest(WordRequest, Encoded):
    """A word's vector."""


class Vector(Word):
    """A word's vector."""

    vector: Values


@endpoints.add("GET", "/v1/vector", VectorRequest, Vector, Cost.LOOKUP)
def vector(model: Model, request: VectorRequest) -> Json:
    """A word's vector. `known` is false for an unseen word, whose vector is built from its n-grams and spellings."""
    return _vector(model.lookup(request.word), request)


def _vector(entry: Entry, request: Encoded) -> Json:
    return word_reply(entry) | {"vector": request.encoder(entry.vector)}


class VectorsRequest(WordsRequest, Encoded):
    """Each word's vector."""


class Vectors(Reply):
    """One result for each word."""

    results: list[Vector | Error]


@endpoints.add("POST", "/v1/vectors", VectorsRequest, Vectors, Cost.LOOKUP)
def vectors(model: Model, request: VectorsRequest) -> Json:
    """For each word in order, its vector or its own error."""
    block, rows = model.embeddings.gather(request.words)
    if others := np.flatnonzero(rows < 0).tolist():
        spend_on_lookups(model, "words", [request.words[place] for place in others])
    stored = zip(request.words, map(request.encoder, block), strict=True)
    results = [{"word": word, "known": True, "vector": values} for word, values in stored]
    for place in cancellable(others):
        try:
            results[place] = _vector(model.lookup(request.words[place]), request)
        except NoVectorError as failure:
            results[place] = {"word": request.words[place]} | missing_reply(failure)
    return {"results": results}


class TextsRequest(Encoded):
    """Each text's vector. A text is a string, or a list of ready-made tokens."""

    texts: Items[str | Items[str]] = Field(min_length=1, examples=[["The state of the union"]])
    weights: bool = Field(False, description="Also give how much each word counts.")

    def check(self, limits: Limits) -> None:
        limits.check_texts("texts", self.texts)


class TextVector(Reply):
    """A text's unit vector, the words that made it, and those that had no vector."""

    vector: Values
    words: list[str]
    skipped: list[str]
    weights: list[float] | None = Field(None, description="If asked for: the share of each of `words`.")


class TextVectors(Reply):
    """One result for each text."""

    results: list[TextVector | Error]


@endpoints.add("POST", "/v1/text-vectors", TextsRequest, TextVectors, Cost.TEXT)
def text_vectors(model: Model, request: TextsRequest) -> Json:
    """For each text in order, its unit vector, or an error if none of its words has a vector."""
    size = sum(map(len, request.texts))
    spend(size * LISTING_SECONDS, "texts", f"listing the words of {size:,} characters, which /v1/embeddings does not,")
    encode, batch, results = request.encoder, TextBatch(model.embeddings, request.texts), []
    for place in cancellable(range(len(request.texts))):
        try:
            vector, words, skipped = batch.listed(place)
        except NoVectorError as failure:
            results.append(missing_reply(failure))
        else:
            weights = {"weights": batch.contributions(words)} if request.weights else {}
            results.append({"vector": encode(vector), "words": words, "skipped": skipped} | weights)
    return {"results": results}
