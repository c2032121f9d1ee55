"""The API's queries: the route of each, and how much work it can be."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, get_type_hints
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError

from wordvane import InputError
from wordvane.app import answers, requests
from wordvane.app.service import replies


class Cost(Enum):
    """Decides where an operation runs."""

    LOOKUP = auto()  # microseconds a word
    TEXT = auto()  # the same, but a request may hold a whole book
    SEARCH = auto()  # the function prepares a query for the index or a scan
    SCAN = auto()  # may read the whole model


@dataclass(frozen=True)
class Operation:
    """A route, and the function in `app.answers` that it translates to."""

    method: str
    path: str
    function: Callable[..., Any]
    reply: type[BaseModel]
    cost: Cost

    @cached_property
    def schema(self) -> type[requests.Request]:
        """What the function takes."""
        return get_type_hints(self.function)["request"]

    def parse(self, content: bytes) -> requests.Request:
        """Validate a query string or a JSON body."""
        try:
            if self.method == "POST":
                return self.schema.model_validate_json(content)
            values: dict[str, Any] = {}
            for name, value in parse_qsl(content.decode(), keep_blank_values=True, errors="strict"):
                if name in ("within", "exclude"):
                    values.setdefault(name, []).append(value)
                elif values.setdefault(name, value) != value:
                    raise InputError(f"{name} is given more than once.", param=name)
            return self.schema.model_validate(values)
        except ValidationError as error:
            raise InputError.from_validation(error) from None
        except UnicodeDecodeError:
            raise InputError("The query string is not percent-encoded UTF-8.") from None


OPERATIONS = [
    Operation("GET", "/v1/vector", answers.vector, replies.Vector, Cost.LOOKUP),
    Operation("GET", "/v1/similarity", answers.similarity, replies.Similarity, Cost.LOOKUP),
    Operation("GET", "/v1/neighbors", answers.neighbors_query, replies.Neighbors, Cost.SEARCH),
    Operation("GET", "/v1/analogy", answers.analogy_query, replies.Neighbors, Cost.SEARCH),
    Operation("POST", "/v1/search", answers.search_query, replies.Neighbors, Cost.SEARCH),
    Operation("POST", "/v1/vectors", answers.vectors, replies.Vectors, Cost.LOOKUP),
    Operation("POST", "/v1/embeddings", answers.embeddings, replies.Embeddings, Cost.TEXT),
    Operation("POST", "/v1/text-vectors", answers.text_vectors, replies.TextVectors, Cost.TEXT),
    Operation("POST", "/v1/batch-neighbors", answers.batch_neighbors, replies.BatchNeighbors, Cost.SCAN),
    Operation("POST", "/v1/set-similarity", answers.set_similarity, replies.Similarity, Cost.LOOKUP),
    Operation("POST", "/v1/similarity-matrix", answers.similarity_matrix, replies.Matrix, Cost.LOOKUP),
    Operation("POST", "/v1/odd-one-out", answers.odd_one_out, replies.OddOneOut, Cost.LOOKUP),
    Operation("GET", "/v1/word", answers.word, replies.WordInfo, Cost.LOOKUP),
    Operation("GET", "/v1/ngrams", answers.ngrams, replies.Ngrams, Cost.LOOKUP),
    Operation("GET", "/v1/vocabulary", answers.vocabulary, replies.Vocabulary, Cost.SCAN),
    Operation("GET", "/v1/info", answers.info, replies.Info, Cost.LOOKUP),
]
