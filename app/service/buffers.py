"""The memory that large bodies and replies hold while they wait for a thread or a slow client."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from starlette.types import Message, Receive, Scope, Send

from wordvane.app.service.responses import JsonResponse, error_response
from wordvane.errors import WordvaneError
from wordvane.model import Model

SMALL_BYTES = 64 << 10  # this much is never refused, so clients that hoard cannot stop ordinary requests


class Buffers:
    """A count of the bytes held. Use it from the event loop only."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._held = 0

    @contextmanager
    def holding(self) -> Iterator[Callable[[int], None]]:
        """Yields a function that raises the hold to so many bytes. One holder alone may pass the limit."""
        own = 0

        def hold(size: int) -> None:
            nonlocal own
            if size > SMALL_BYTES:
                others = self._held - own
                if others and others + size > self._limit:
                    raise WordvaneError(
                        f"The server is busy: large requests and replies fill its limit of {self._limit:,} bytes "
                        "(max_buffered_bytes). Try again.",
                        code="overloaded",
                    )
                self._held, own = others + size, size

        try:
            yield hold
        finally:
            self._held -= own


class LargeResponse(JsonResponse):
    """A reply that counts against the buffers until the client has taken it."""

    def __init__(self, body: bytes, model: Model, buffers: Buffers) -> None:
        super().__init__(body, model)
        self._buffers = buffers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_and_drain(message: Message) -> None:
            if message["type"] == "http.response.body":
                await send({**message, "more_body": True})
                message = {"type": "http.response.body"}  # a server takes this only once the rest has gone
            await send(message)

        with self._buffers.holding() as hold:
            try:
                hold(len(self.body))
            except WordvaneError as error:
                refusal = error_response(error)
                self.status_code, self.raw_headers, self.body = refusal.status_code, refusal.raw_headers, refusal.body
            await super().__call__(scope, receive, send_and_drain)
