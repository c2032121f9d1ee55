"""The parts that several queries' requests and replies share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from pybase64 import b64encode_as_string
from pydantic import Field

from wordvane.app.api.endpoint import Items, Json, Reply, Request
from wordvane.app.api.limits import Limits
from wordvane.budget import cancellable, spend
from wordvane.errors import NoVectorError, WordvaneError
from wordvane.model import Model
from wordvane.vectors.embeddings import Entry

Values = list[float] | str
# What a word costs: (seconds, and seconds for each of its bytes)
FINDING = 3e-6, 0
STEMMING = 3e-6, 7e-7
SPELLING = 1e-4, 3e-6  # building an unseen word's vector


def spend_on_finding(model: Model, param: str, words: Sequence[str]) -> None:
    """Declare the work of finding these words' rows."""
    _spend_on(param, words, STEMMING if model.manifest.description.text.tokenizer == "korean" else FINDING, "words")


def spend_on_lookups(model: Model, param: str, words: Sequence[str]) -> None:
    """Declare the work of getting these words' vectors."""
    spend_on_finding(model, param, words)
    if model.embeddings.ngrams:
        _spend_on(param, [word for word in words if word not in model.embeddings.vocabulary], SPELLING, "unseen words")


def _spend_on(param: str, words: Sequence[str], cost: tuple[float, float], kind: str) -> None:
    size = len("".join(words).encode(errors="replace"))
    spend(len(words) * cost[0] + size * cost[1], param, f"looking up {len(words):,} {kind}")


def look_up(model: Model, **sides: Sequence[str]) -> list[list[Entry]]:
    """The entries of each parameter's words, if the request can afford them all."""
    for param, words in sides.items():
        spend_on_lookups(model, param, words)
    return [[model.lookup(word) for word in cancellable(words)] for words in sides.values()]


class WordRequest(Request):
    """One word."""

    word: str = Field(min_length=1, examples=["france"])

    def check(self, limits: Limits) -> None:
        limits.check_word("word", self.word)


class WordsRequest(Request):
    """Several words."""

    words: Items[str] = Field(min_length=1, examples=[["france", "spain", "tax"]])

    def check(self, limits: Limits) -> None:
        limits.check_words("words", self.words)


class Encoded(Request):
    """A query whose reply holds vectors."""

    encoding_format: Literal["float", "base64"] = Field("float", description="Numbers, or little-endian float32.")

    @property
    def encoder(self) -> Callable[[Any], Any]:
        """What turns a vector into the form that was asked for."""
        return b64encode_as_string if self.encoding_format == "base64" else lambda vector: vector


class Word(Reply):
    """A word in the form that matched."""

    word: str
    known: bool = Field(description="False if the vector was built from n-grams.")
    ngram_coverage: float | None = Field(None, description="The share of an unseen word's n-grams that were trained.")


def word_reply(entry: Entry) -> Json:
    """A `Word`."""
    if entry.row is not None:
        return {"word": entry.word, "known": True}
    return {"word": entry.word, "known": False, "ngram_coverage": entry.ngram_coverage}


class Inputs(Reply):
    """How the query's words were understood."""

    known: bool = Field(description="Whether all of them are in the vocabulary.")
    inputs: list[Word]


def inputs_reply(entries: Iterable[Entry]) -> Json:
    """An `Inputs`."""
    inputs = [word_reply(entry) for entry in entries]
    return {"known": all(word["known"] for word in inputs), "inputs": inputs}


class Problem(Reply):
    """What went wrong. `param` names the parameter at fault, if one is."""

    message: str
    type: str
    param: str | None
    code: str


class Error(Reply):
    """Every error reply, and a failed item of a batch."""

    error: Problem


def error_reply(failure: WordvaneError, kind: str) -> Json:
    """An `Error`, which has OpenAI's shape."""
    return {"error": {"message": failure.message, "type": kind, "param": failure.param, "code": failure.code}}


def missing_reply(failure: NoVectorError) -> Json:
    """A batch item's error. Near spellings are left out, as a batch could ask for thousands."""
    return error_reply(NoVectorError(failure.word, failure.reason), "not_found_error")
