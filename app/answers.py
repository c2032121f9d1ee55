"""Each query as a function from a request to a JSON reply. HTTP and `--json` both give these."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import orjson
from pybase64 import b64encode_as_string

from wordvane import InputError, Model, NoVectorError, WordvaneError
from wordvane.app import requests
from wordvane.arrays import Floats
from wordvane.search.query import Neighbors, Query
from wordvane.vectors.embeddings import Entry

Reply = dict[str, Any]
_SEARCH_OPTIONS = [name for name in requests.SearchOptions.model_fields if name != "model"]


def to_json(reply: Any) -> bytes:
    """Serialise a reply, arrays and dataclasses included."""
    return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)


def error(failure: WordvaneError, kind: str = "invalid_request_error") -> Reply:
    """An error in OpenAI's shape."""
    return {"error": {"message": failure.message, "type": kind, "param": failure.param, "code": failure.code}}


def _missing(failure: NoVectorError) -> Reply:
    """A batch item's error. Near spellings are left out, as a batch could ask for thousands."""
    return error(NoVectorError(failure.word, failure.reason), "not_found_error")


def _word(entry: Entry) -> Reply:
    if entry.row is not None:
        return {"word": entry.word, "known": True}
    return {"word": entry.word, "known": False, "ngram_coverage": entry.ngram_coverage}


def _inputs(entries: Any) -> Reply:
    inputs = list(map(_word, entries))
    return {"known": all(map(itemgetter("known"), inputs)), "inputs": inputs}


def _encoder(request: requests.Encoded) -> Callable[[Floats], Any]:
    return b64encode_as_string if request.encoding_format == "base64" else lambda vector: vector  # type: ignore[return-value]


def _vector(entry: Entry, request: requests.Encoded) -> Reply:
    return _word(entry) | {"vector": _encoder(request)(entry.vector)}


# Vectors


def vector(model: Model, request: requests.VectorRequest) -> Reply:
    """A word's vector. `known` is false when it was built from n-grams."""
    return _vector(model.lookup(request.word), request)


def vectors(model: Model, request: requests.VectorsRequest) -> Reply:
    """For each word in order, its vector or its own error."""
    block, others = model.embeddings.gather(request.words)
    stored = zip(request.words, map(_encoder(request), block), strict=True)
    results = [{"word": word, "known": True, "vector": values} for word, values in stored]
    for place in others:
        try:
            results[place] = _vector(model.lookup(request.words[place]), request)
        except NoVectorError as failure:
            results[place] = {"word": request.words[place]} | _missing(failure)
    return {"results": results}


def text_vectors(model: Model, request: requests.TextsRequest) -> Reply:
    """For each text in order, the normalised mean of its words' unit vectors, or its own error."""
    encode, results = _encoder(request), []
    for text in request.texts:
        try:
            found = model.text_vector(text)
            results.append({"vector": encode(found.vector), "words": found.words, "skipped": found.skipped})
        except NoVectorError as failure:
            results.append(_missing(failure))
    return {"results": results}


def embeddings(model: Model, request: requests.EmbeddingsRequest) -> Reply:
    """Text vectors in OpenAI's protocol."""
    texts: list[Any] = [request.input] if isinstance(request.input, str) else request.input
    if not texts:
        raise InputError("input is empty.", param="input")
    if not isinstance(texts[0], str):
        raise InputError(
            "input holds token ids, which belong to OpenAI's tokenizer. Send text "
            "(in LangChain, set check_embedding_ctx_length=False).",
            param="input",
        )
    if request.dimensions not in (None, model.dim):
        raise InputError(
            f"This model has {model.dim} dimensions, and its vectors cannot be shortened.", param="dimensions"
        )
    encode, found = _encoder(request), [model.text_vector(text) for text in texts]
    data = [{"object": "embedding", "index": at, "embedding": encode(text.vector)} for at, text in enumerate(found)]
    tokens = sum(len(text.words) + len(text.skipped) for text in found)
    return {
        "object": "list",
        "model": model.name,
        "data": data,
        "usage": {"prompt_tokens": tokens, "total_tokens": tokens},
    }


# Similarity


def similarity(model: Model, request: requests.PairRequest) -> Reply:
    """The cosine of two words."""
    entries = model.lookup(request.a), model.lookup(request.b)
    return {"similarity": model.similarity(*entries)} | _inputs(entries)


def set_similarity(model: Model, request: requests.SetsRequest) -> Reply:
    """The cosine of the mean vectors of two sets of words."""
    a, b = ([model.lookup(word) for word in side] for side in (request.a, request.b))
    return {"similarity": model.set_similarity(a, b)} | _inputs(a + b)


def similarity_matrix(model: Model, request: requests.MatrixRequest) -> Reply:
    """The cosine of every word with every column word."""
    rows = [model.lookup(word) for word in request.words]
    columns = [model.lookup(word) for word in request.columns] if request.columns else rows
    matrix = model.similarity_matrix(rows, columns)
    return {"rows": list(map(_word, rows)), "columns": list(map(_word, columns)), "matrix": matrix}


def odd_one_out(model: Model, request: requests.WordsRequest) -> Reply:
    """The word that fits the others least."""
    entries = [model.lookup(word) for word in request.words]
    return {"word": model.odd_one_out(entries)} | _inputs(entries)


# Search. A single search comes in two halves, so that a server can run many at once in between.


def _options(request: requests.SearchOptions) -> dict[str, Any]:
    return {name: getattr(request, name) for name in _SEARCH_OPTIONS}


def neighbors_query(model: Model, request: requests.NeighborsRequest) -> Query:
    """The words nearest to a word."""
    return model.query([request.word], **_options(request))


def analogy_query(model: Model, request: requests.AnalogyRequest) -> Query:
    """`a` is to `b` as `c` is to the answer."""
    return model.analogy_query(request.a, request.b, request.c, **_options(request))


def search_query(model: Model, request: requests.SearchRequest) -> Query:
    """The words most like the positive words or vectors, and least like the negative ones."""
    return model.query(map(_term, request.positive), map(_term, request.negative), **_options(request))


def _term(term: requests.Term) -> Any:
    if isinstance(term, requests.WeightedWord):
        return term.word, term.weight
    return (term.vector, term.weight) if isinstance(term, requests.WeightedVector) else term


def found(answers: Neighbors) -> Reply:
    """The reply to a search."""
    listed = [{"word": word, "score": score} for word, score in answers]
    first = {"word": answers.inputs[0].word} if len(answers.inputs) == 1 else {}
    return first | {"neighbors": listed, "exact": answers.exact} | _inputs(answers.inputs)


def batch_neighbors(model: Model, request: requests.BatchNeighborsRequest) -> Reply:
    """For each word in order, its neighbours or its own error."""
    results = model.try_batch_neighbors(request.words, **_options(request))
    return {
        "results": [
            {"word": word} | _missing(result) if isinstance(result, NoVectorError) else found(result)
            for word, result in zip(request.words, results, strict=True)
        ]
    }


# The model


def word(model: Model, request: requests.WordRequest) -> Reply:
    """A vocabulary word's rank and count."""
    return model.word_info(request.word)._asdict()


def vocabulary(model: Model, request: requests.VocabularyRequest) -> Reply:
    """A page of the vocabulary, or of the words with a prefix."""
    page = model.vocabulary(request.prefix, request.offset, request.limit + 1)
    following = request.offset + request.limit if len(page) > request.limit else None
    return {"words": [entry._asdict() for entry in page[: request.limit]], "next_offset": following}


def ngrams(model: Model, request: requests.WordRequest) -> Reply:
    """A word's n-grams, and which of them occurred in training."""
    listed = [ngram._asdict() for ngram in model.ngrams(request.word)]
    return {"word": request.word, "known": request.word in model, "ngrams": listed}


def info(model: Model, request: requests.Request) -> Reply:
    """A model's size, settings, loss for each epoch, and index."""
    manifest = model.manifest
    facts = manifest.model_dump(include={"created", "generation", "words", "dim", "precision", "index"})
    return {"name": model.name, "bytes": manifest.served_bytes} | facts | manifest.description.model_dump()
