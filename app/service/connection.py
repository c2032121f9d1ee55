"""One HTTP connection. uvicorn's own would wait for a silent client for ever, and buffer a header of any size."""

import asyncio
import logging
from operator import attrgetter
from time import monotonic  # uvloop's clock counts whole milliseconds, too coarse to say who came first

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from wordvane.app.service.responses import error_response
from wordvane.app.service.settings import ProcessSettings
from wordvane.errors import WordvaneError

SETTINGS = "wordvane_settings"  # their name in the lifespan's state
MAX_HEAD_BYTES = 64 << 10
MAX_HEADERS = 256
MAX_BODY_PIECES = 1 << 16  # each costs a call on the event loop, however few bytes it holds
MAX_PIPELINED = 64
MIN_BYTES_A_SECOND = 8 << 10  # a client that keeps this up never runs out of time
TICK_SECONDS = 1
log = logging.getLogger("wordvane")


def _head_too_large() -> WordvaneError:
    message = f"The URL and headers are over the limit of {MAX_HEAD_BYTES:,} bytes or {MAX_HEADERS} headers."
    return WordvaneError(message, code="headers_too_large")


class Connection(HttpToolsProtocol):
    """uvicorn's protocol, with clients bounded in time, number and memory."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._settings: ProcessSettings = self.app_state[SETTINGS]
        self._head_bytes = 0  # since the parser last handed anything on
        self._body_pieces = 0
        self._received = self._unsent = 0  # since the last tick, and at it
        self._ticked_cycle = self.cycle
        self._idle_since: float | None = None  # between requests only
        self._due = monotonic() + self._settings.client_timeout_seconds
        self._timer = self.loop.call_later(TICK_SECONDS, self._tick)
        if len(self.connections) > self._settings.max_connections:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._idle_since = None
        self._received += len(data)
        self._head_bytes += len(data)
        try:
            while True:
                try:
                    self.parser.feed_data(data)
                    break
                except httptools.HttpParserUpgrade as upgrade:
                    data = self._head_without_upgrade() + data[upgrade.args[0] :]
                    self.parser = httptools.HttpRequestParser(self)
        except httptools.HttpParserError as error:
            cause = error.__context__  # if one of the callbacks raised
            malformed = WordvaneError("The request is not valid HTTP/1.1.", code="bad_request")
            self._drop(cause if isinstance(cause, WordvaneError) else malformed)
        else:
            if self._head_bytes > MAX_HEAD_BYTES or len(self.headers or ()) > MAX_HEADERS:
                self._drop(_head_too_large())

    def on_headers_complete(self) -> None:
        self._head_bytes = self._body_pieces = 0
        if len(self.headers) > MAX_HEADERS:
            raise _head_too_large()
        if len(self.pipeline) >= MAX_PIPELINED:
            raise WordvaneError(f"Over {MAX_PIPELINED} requests are pipelined.", code="bad_request")
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        self._body_pieces += 1
        if self._body_pieces > MAX_BODY_PIECES:
            raise WordvaneError(f"The body comes in over {MAX_BODY_PIECES:,} chunks.", code="body_too_large")
        super().on_body(body)

    def on_response_complete(self) -> None:
        """`_tick` ends an idle connection, which spares each request the timer that uvicorn would set."""
        if self.pipeline or self.transport.is_closing():
            return super().on_response_complete()
        self.server_state.total_requests += 1
        self.flow.resume_reading()
        self._idle_since = monotonic()

    # Upgrades. Java's client and `curl --http2` offer one with each request, and httptools then skips the body.

    def _should_upgrade(self) -> bool:
        return True  # so that uvicorn does not start on a request that we will parse again

    def _head_without_upgrade(self) -> bytes:
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        if method == b"CONNECT":
            raise httptools.HttpParserError
        headers = (b"%s: %s" % header for header in self.headers if header[0] != b"upgrade")
        return b"\r\n".join([b"%s %s HTTP/%s" % (method, self.url, version), *headers, b"\r\n"])

    # Slow clients

    @property
    def _working(self) -> bool:
        """Whether the client is waiting for us."""
        cycle = self.cycle
        return bool(self.pipeline) or (cycle is not None and not cycle.more_body and not cycle.response_complete)

    def _tick(self) -> None:
        now = monotonic()
        self._extend_deadline(now)
        if self._idle_since is not None and now >= self._idle_since + self.timeout_keep_alive and not self._unsent:
            self.transport.close()
        elif now < self._due:
            self._timer = self.loop.call_later(TICK_SECONDS, self._tick)
        elif self.cycle is None and not self._head_bytes:  # a spare connection, such as browsers open
            self.transport.abort()
        else:
            limit = self._settings.client_timeout_seconds
            message = f"The request stalled for the limit of {limit:g} s (client_timeout_seconds)."
            self._drop(WordvaneError(message, code="request_timeout"))

    def _extend_deadline(self, now: float) -> None:
        """Time runs only while we wait for the client to send or to read, and each byte that moves buys a little."""
        unsent, latest = self.transport.get_write_buffer_size(), now + self._settings.client_timeout_seconds
        waiting = unsent or not (self._working or self._idle_since is not None)
        if waiting and self.cycle is self._ticked_cycle:
            moved = self._received + max(0, self._unsent - unsent)
            self._due = min(latest, self._due + moved / MIN_BYTES_A_SECOND)
        else:
            self._due = latest
        self._ticked_cycle, self._received, self._unsent = self.cycle, 0, unsent

    def _make_room(self) -> None:
        """Drop the client that has kept us waiting longest, so that silent ones cannot lock out the rest."""
        waiting = (other for other in self.connections if isinstance(other, Connection) and not other._working)
        limit = self._settings.max_connections
        message = f"The server is at its limit of {limit:,} connections (max_connections). Try again."
        min(waiting, key=attrgetter("_due"))._drop(WordvaneError(message, code="unavailable"))

    def _drop(self, reason: WordvaneError) -> None:
        """Close at once, saying why unless the client could take that for the reply to another request."""
        log.warning("connection dropped", extra={"facts": {"reason": reason.code}})
        self.connections.discard(self)
        if not (self._working or self.transport.get_write_buffer_size() or self.transport.is_closing()):
            response = error_response(reason)
            headers = (b"%s: %s\r\n" % header for header in [*response.raw_headers, (b"connection", b"close")])
            self.transport.write(b"".join([STATUS_LINE[response.status_code], *headers, b"\r\n", response.body]))
        if self.cycle is not None:
            self.cycle.disconnected = True
        self.transport.abort()
