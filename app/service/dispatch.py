"""Answering a query: on the event loop if it is sure to be quick, and otherwise in the pool for its kind."""

import asyncio
import threading
from collections.abc import AsyncIterator, Container
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakKeyDictionary

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from wordvane.app.api.endpoint import Cost, Endpoint, PendingSearch, to_json
from wordvane.app.service.parsing import parse, read_body
from wordvane.app.service.pools import Pools
from wordvane.app.service.registry import Registry
from wordvane.app.service.responses import CLIENT_GONE, JsonResponse, error_response
from wordvane.app.service.settings import RouterSettings
from wordvane.cpu import available_cpus
from wordvane.errors import NoVectorError, WordvaneError
from wordvane.model import Model

INLINE_BYTES = 1024  # a request this small holds too few words to be slow
Outcome = bytes | PendingSearch | WordvaneError


class Dispatcher:
    """One router's models and threads."""

    def __init__(self, registry: Registry, settings: RouterSettings) -> None:
        self.registry = registry
        self.settings = settings
        # A server has one event loop, but a test client may start one for each request.
        self._pools: WeakKeyDictionary[asyncio.AbstractEventLoop, Pools] = WeakKeyDictionary()
        self._stop_watching: threading.Event | None = None

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        """Get ready before the first request, and stop every thread after the last."""
        for model in self.registry.models.values():
            model.index.open()
        self.keep_watching()
        try:
            yield
        finally:
            if self._stop_watching:
                self._stop_watching.set()
                self._stop_watching = None
            if pools := self._pools.pop(asyncio.get_running_loop(), None):
                pools.close()

    def keep_watching(self) -> None:
        """Start looking for new models. Requests call this too, since a mounted application gets no lifespan."""
        if self._stop_watching is None and self.settings.reload_seconds:
            self._stop_watching = threading.Event()
            arguments = self.settings.reload_seconds, self._stop_watching
            threading.Thread(target=self.registry.watch, args=arguments, name="wordvane-reload", daemon=True).start()

    @property
    def pools(self) -> Pools:
        """The running event loop's pools."""
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            self._pools[loop] = Pools(self.settings.threads or available_cpus(), self.settings.max_in_flight)
        return self._pools[loop]

    async def respond(self, endpoint: Endpoint[Any], request: Request, claimed: Container[str]) -> Response:
        """The response to a request. Our errors are returned, so that no other exception handler reshapes them."""
        self.keep_watching()
        try:
            if endpoint.method == "GET":
                content = request.scope["query_string"]
            else:
                content = await read_body(request, self.settings.max_body_bytes)
            if len(content) <= INLINE_BYTES and endpoint.cost is not Cost.SCAN:
                model, outcome = self._handle(endpoint, content, claimed)
            else:
                pool = self.pools.lookups if endpoint.cost is Cost.LOOKUP else self.pools.scans
                model, outcome = await pool.run(self._handle, endpoint, content, claimed)
            return JsonResponse(outcome, model) if isinstance(outcome, bytes) else await self._finish(model, outcome)
        except WordvaneError as error:
            return error_response(error)
        except ClientDisconnect:
            return Response(status_code=CLIENT_GONE)

    def _handle(self, endpoint: Endpoint[Any], content: bytes, claimed: Container[str]) -> tuple[Model, Outcome]:
        request = parse(endpoint, content, claimed)
        request.check(self.settings)
        model = self.registry.get(request.model)
        try:
            reply = endpoint.handler(model, request)
        except WordvaneError as error:
            return model, error.with_traceback(None)  # its frames would keep the body until a collection
        return model, reply if isinstance(reply, PendingSearch) else to_json(reply)

    async def _finish(self, model: Model, outcome: PendingSearch | WordvaneError) -> Response:
        if isinstance(outcome, NoVectorError):  # its message looks for near spellings, which takes a moment
            return await self.pools.lookups.run(error_response, outcome, model)
        if isinstance(outcome, WordvaneError):
            return error_response(outcome, model)
        if outcome.query.indexable and model.index.info.factory:
            found = await self.pools.searches.search(model, outcome.query)
        else:
            (found,) = await self.pools.scans.run(model.searcher.run, [outcome.query])
        return JsonResponse(to_json(outcome.reply(found)), model)
