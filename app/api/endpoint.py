"""What a query is made of: a request, a reply, and a handler that leads from one to the other."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import orjson
from pydantic import BaseModel, ConfigDict, Field

from wordvane.app.api.limits import Limits
from wordvane.model import Model
from wordvane.search.query import Neighbors, Query

Json = dict[str, Any]
T = TypeVar("T")
# Every list in a request stops at its first bad item. pydantic would otherwise keep an error for each of a million.
Items = Annotated[list[T], Field(fail_fast=True)]


class Request(BaseModel):
    """A query for one model."""

    # A number where a word belongs is an id.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)
    repeatable: ClassVar[tuple[str, ...]] = ()  # the lists, which a query string gives by repeating a name
    invalid_status: ClassVar[int] = 422  # for a request that is invalid, or past a limit

    model: str | None = Field(None, description="The model's name. Optional when one model is served by its own path.")

    def check(self, limits: Limits) -> None:
        """Raise an error that names the first limit that the request is over."""

    def view(self, model: Model) -> Model:
        """The model as this request wants it to answer."""
        return model


class Reply(BaseModel, defer_build=True):
    """The shape of a reply, for the OpenAPI document. Handlers build plain dicts, which is faster."""


class PendingSearch(NamedTuple):
    """A prepared search and the way to its reply. A server runs many of these in one pass."""

    query: Query
    reply: Callable[[Neighbors], Json]

    def finish(self, model: Model) -> Json:
        """Run it alone, and give the reply."""
        return self.reply(model.searcher.run([self.query])[0])


class Cost(Enum):
    """How much work a query can be, which decides where a server runs it."""

    LOOKUP = auto()  # microseconds a word
    TEXT = auto()  # the same, but a request may hold whole books: `max_text_bytes`
    SEARCH = auto()  # the handler only prepares a search
    SCAN = auto()  # may read the whole model


R = TypeVar("R", bound=Request)
Handler = Callable[[Model, R], Json | PendingSearch]


@dataclass(frozen=True)
class Endpoint(Generic[R]):
    """One query. Its handler's docstring is its description in the OpenAPI document."""

    method: Literal["GET", "POST"]
    path: str
    request: type[R]
    reply: type[BaseModel]
    cost: Cost
    handler: Handler[R]

    def answer(self, model: Model, request: R) -> Json:
        """The whole reply, on this thread."""
        model = request.view(model)
        outcome = self.handler(model, request)
        return outcome.finish(model) if isinstance(outcome, PendingSearch) else outcome


class Endpoints(list[Endpoint[Any]]):
    """The endpoints of one module."""

    def add(
        self, method: Literal["GET", "POST"], path: str, request: type[R], reply: type[BaseModel], cost: Cost
    ) -> Callable[[Handler[R]], Endpoint[R]]:
        """A decorator that makes an endpoint of a handler."""

        def register(handler: Handler[R]) -> Endpoint[R]:
            self.append(Endpoint(method, path, request, reply, cost, handler))
            return self[-1]

        return register


def to_json(reply: Any) -> bytes:
    """Serialise a reply, arrays and dataclasses included."""
    return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)
