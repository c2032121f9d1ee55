"""What every request to `wordvane serve` passes through before its route."""

import asyncio
import hmac
import logging
from collections.abc import Awaitable
from time import perf_counter

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.routing import get_route_path  # type: ignore[attr-defined]
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordvane.app.service.responses import error_response
from wordvane.app.service.telemetry import Telemetry
from wordvane.errors import WordvaneError

log = logging.getLogger("wordvane")


class AuthMiddleware:
    """Requires the key on /v1, which holds all that a model can tell."""

    def __init__(self, app: ASGIApp, key: SecretStr) -> None:
        self.app = app
        self.key = key.get_secret_value().encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not get_route_path(scope).startswith("/v1") or self._has_key(scope):
            return await self.app(scope, receive, send)
        refusal = WordvaneError("This server needs a key: send `Authorization: Bearer KEY`.", code="invalid_api_key")
        await error_response(refusal)(scope, receive, send)

    def _has_key(self, scope: Scope) -> bool:
        scheme, _, key = Headers(scope=scope).get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(key.strip().encode("latin-1"), self.key)


class TelemetryMiddleware:
    """Records each request. An unexpected failure is logged here, without its query, and gets a 500 in our shape."""

    def __init__(self, app: ASGIApp, telemetry: Telemetry) -> None:
        self.app = app
        self.telemetry = telemetry

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = perf_counter(), 0

        def send_and_note(message: Message) -> Awaitable[None]:
            nonlocal status
            status = message.get("status", status)
            return send(message)

        try:
            await self.app(scope, receive, send_and_note)
        except asyncio.CancelledError:  # the time for a graceful shutdown has run out
            if not status:
                closing = WordvaneError("The server is closing. Try again.", code="unavailable")
                await error_response(closing)(scope, receive, send_and_note)
        except Exception:
            log.exception("request failed")
            if not status:
                failure = WordvaneError("The server failed. Its log says where.")
                await error_response(failure)(scope, receive, send_and_note)
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in ("GET", "POST") else "other"
        self.telemetry.record(method, route, status, perf_counter() - started)
