"""The memory that large bodies and replies hold while they wait for a thread or a slow client."""

from typing import Self

from starlette.types import Message, Receive, Scope, Send

from wordvane.app.service.responses import JsonResponse, error_response
from wordvane.errors import WordvaneError
from wordvane.model import Model

SMALL_BYTES = 64 << 10  # this much is never refused, so clients that hoard cannot stop ordinary requests


class Buffers:
    """A count of the bytes held. Use it from the event loop only."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.held = 0


class Hold:
    """One body's or reply's share of the buffers, for the length of a `with`."""

    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._buffers.held -= self._size

    def grow_to(self, size: int) -> None:
        """Raise an error if there is no room. One holder alone may pass the limit."""
        if size > SMALL_BYTES:
            others, limit = self._buffers.held - self._size, self._buffers.limit
            if others and others + size > limit:
                raise WordvaneError(
                    f"The server is busy: large requests and replies fill its limit of {limit:,} bytes "
                    "(max_buffered_bytes). Try again.",
                    code="overloaded",
                )
            self._buffers.held, self._size = others + size, size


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

        with Hold(self._buffers) as hold:
            try:
                hold.grow_to(len(self.body))
            except WordvaneError as error:
                refusal = error_response(error)
                self.status_code, self.raw_headers, self.body = refusal.status_code, refusal.raw_headers, refusal.body
            await super().__call__(scope, receive, send_and_drain)
