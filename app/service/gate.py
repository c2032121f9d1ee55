"""What every request passes through: the key, the last line of error handling, and telemetry."""

import hmac
import logging
from time import perf_counter

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordvane import WordvaneError
from wordvane.app.service.errors import error_response
from wordvane.app.service.telemetry import Telemetry

CLIENT_GONE = 499
log = logging.getLogger("wordvane")


class Gate:
    """ASGI middleware. The key guards /v1, which holds all that a model can tell."""

    def __init__(self, app: ASGIApp, key: SecretStr | None, telemetry: Telemetry) -> None:
        self.app = app
        self.key = key.get_secret_value().encode() if key else None
        self.telemetry = telemetry

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = perf_counter(), 0

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            if self.key and "/v1" in scope["path"] and not self._has_key(scope):
                refusal = WordvaneError(
                    "This server needs a key: send `Authorization: Bearer KEY`.", code="invalid_api_key"
                )
                await error_response(refusal)(scope, receive, send_and_note)
            else:
                await self.app(scope, receive, send_and_note)
        except ClientDisconnect:
            status = CLIENT_GONE
        except Exception:
            log.exception("request failed")
            if not status:
                await error_response(WordvaneError("The server failed. Its log says where."))(
                    scope, receive, send_and_note
                )
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in ("GET", "POST") else "other"
        self.telemetry.record(method, route, status, perf_counter() - started)

    def _has_key(self, scope: Scope) -> bool:
        scheme, _, key = Headers(scope=scope).get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(key.strip().encode("latin-1"), self.key or b"")
