"""The parts that several queries' requests and replies share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from pybase64 import b64encode_as_string
from pydantic import Field, field_validator

from wordvane.app.api.endpoint import Items, Json, Reply, Request
from wordvane.app.api.limits import Limits
from wordvane.budget import cancellable, spend
from wordvane.errors import NoVectorError, WordvaneError
from wordvane.model import Model
from wordvane.storage.manifest import UnseenRule
from wordvane.vectors import spelling
from wordvane.vectors.costs import building_seconds, finding_seconds
from wordvane.vectors.embeddings import Entry

Values = list[float] | str


def spend_on_finding(model: Model, param: str, words: Sequence[str]) -> None:
    """Declare the work of finding these words' rows."""
    spend(finding_seconds(model.embeddings, words), param, f"looking up {len(words):,} words")


def spend_on_lookups(model: Model, param: str, words: Sequence[str]) -> None:
    """Declare the work of getting these words' vectors."""
    spend_on_finding(model, param, words)
    if unseen := [word for word in words if word not in model.embeddings.vocabulary]:
        spend(building_seconds(model.embeddings, unseen), param, f"looking up {len(unseen):,} unseen words")


def look_up(model: Model, **sides: Sequence[str]) -> list[list[Entry]]:
    """The entries of each parameter's words, if the request can afford them all."""
    for param, words in sides.items():
        spend_on_lookups(model, param, words)
    return [[model.lookup(word) for word in cancellable(words)] for words in sides.values()]


class Lookups(Request):
    """A query that may build unseen words."""

    unseen: UnseenRule | None = Field(None, description="Do less for unseen words than the model's own rule does.")

    def view(self, model: Model) -> Model:
        return model if self.unseen is None else model.with_unseen(self.unseen)


class WordRequest(Request):
    """One word."""

    word: str = Field(min_length=1, examples=["france"])

    def check(self, limits: Limits) -> None:
        limits.check_word("word", self.word)


class WordsRequest(Lookups):
    """Several words."""

    words: Items[str] = Field(min_length=1, examples=[["france", "spain", "tax"]])

    def check(self, limits: Limits) -> None:
        limits.check_words("words", self.words)


class Encoded(Lookups):
    """A query whose reply holds vectors."""

    encoding_format: Literal["float", "base64"] = Field("float", description="Numbers, or little-endian float32.")

    @field_validator("encoding_format", mode="before")
    @classmethod
    def _null_is_float(cls, value: Any) -> Any:
        return "float" if value is None else value

    @property
    def encoder(self) -> Callable[[Any], Any]:
        """What turns a vector into the form that was asked for."""
        return b64encode_as_string if self.encoding_format == "base64" else lambda vector: vector


class Spelling(Reply):
    """A vocabulary word that may have been meant."""

    word: str
    probability: float


def _spellings_reply(spellings: Iterable[spelling.Spelling]) -> list[Json]:
    return [{"word": word, "probability": probability} for word, probability in spellings]


class Word(Reply):
    """A word in the form that matched."""

    word: str
    known: bool = Field(description="False if the word is unseen, so that its vector was built.")
    ngram_coverage: float | None = Field(None, description="The share of an unseen word's n-grams that were trained.")
    spellings: list[Spelling] | None = Field(None, description="What an unseen word may misspell, the likeliest first.")


def word_reply(entry: Entry) -> Json:
    """A `Word`."""
    if entry.row is not None:
        return {"word": entry.word, "known": True}
    spellings = _spellings_reply(entry.spellings)
    return {"word": entry.word, "known": False, "ngram_coverage": entry.ngram_coverage, "spellings": spellings}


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
    spellings: list[Spelling] | None = Field(None, description="In a 404 for a word: what it may misspell.")


class Error(Reply):
    """Every error reply, and a failed item of a batch."""

    error: Problem


def error_reply(failure: WordvaneError, kind: str) -> Json:
    """An `Error`, which has OpenAI's shape."""
    problem: Json = {"message": failure.message, "type": kind, "param": failure.param, "code": failure.code}
    if isinstance(failure, NoVectorError):
        problem["spellings"] = _spellings_reply(failure.spellings)
    return {"error": problem}


def missing_reply(failure: NoVectorError) -> Json:
    """A batch item's error. Spellings are left out, as a batch could ask for thousands."""
    return error_reply(WordvaneError(failure.args[0], code=failure.code), "not_found_error")
