"""Answering a query: on the event loop if it is sure to be quick, and otherwise in the pool for its kind."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Container
from contextlib import asynccontextmanager
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from wordvane.app.api.endpoint import Cost, Endpoint, PendingSearch, to_json
from wordvane.app.service.buffers import SMALL_BYTES, Buffers, Hold, LargeResponse
from wordvane.app.service.parsing import parse, read_body
from wordvane.app.service.pools import Pools, WorkerPool
from wordvane.app.service.registry import Registry
from wordvane.app.service.responses import CLIENT_GONE, JsonResponse, error_response
from wordvane.app.service.settings import RouterSettings
from wordvane.budget import Budget, Cancelled, OverBudget
from wordvane.cpu import available_cpus
from wordvane.errors import NoVectorError, WordvaneError
from wordvane.model import Model

INLINE_BYTES = 1024  # a request this small is tried on the event loop,
INLINE_SECONDS = 0.003  # and moves to a pool if it declares more work than this
WATCH_AFTER_SECONDS = 0.05  # most work ends sooner, and is spared a task that listens for its client's leaving
T = TypeVar("T")
Outcome = bytes | PendingSearch | WordvaneError


class Dispatcher:
    """One router's models and threads."""

    def __init__(self, registry: Registry, settings: RouterSettings) -> None:
        self.registry = registry
        self.settings = settings
        self._buffers = Buffers(settings.max_buffered_bytes)
        # A server has one event loop, but a test client may start one for each request.
        self._pools: WeakKeyDictionary[asyncio.AbstractEventLoop, Pools] = WeakKeyDictionary()
        self._stop_watching: threading.Event | None = None

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        """Get ready before the first request, and stop every thread after the last."""
        self.registry.open_indexes()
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
                return await self._answer(endpoint, request, request.scope["query_string"], claimed)
            with Hold(self._buffers) as hold:
                content = await read_body(request, endpoint, self.settings, hold)
                return await self._answer(endpoint, request, content, claimed)
        except WordvaneError as error:
            return error_response(error.with_traceback(None), invalid_status=endpoint.request.invalid_status)
        except (ClientDisconnect, Cancelled):
            return Response(status_code=CLIENT_GONE)

    async def _answer(
        self, endpoint: Endpoint[Any], request: Request, content: bytes, claimed: Container[str]
    ) -> Response:
        outcome: Outcome | None = None
        if len(content) <= INLINE_BYTES and endpoint.cost is not Cost.SCAN:
            budget = Budget(min(INLINE_SECONDS, self.settings.max_work_seconds))
            model, outcome = budget.run(self._handle, endpoint, content, claimed)
        if outcome is None or isinstance(outcome, OverBudget):
            pool = self._pool_for(endpoint.cost, len(content))
            model, outcome = await self._run(pool, request, self._handle, endpoint, content, claimed)
        if isinstance(outcome, PendingSearch):
            outcome = await self._search(model, outcome, request)
        if isinstance(outcome, bytes):
            if len(outcome) > SMALL_BYTES:
                return LargeResponse(outcome, model, self._buffers)
            return JsonResponse(outcome, model)
        if isinstance(outcome, NoVectorError):  # its message looks for spellings, which takes a moment
            return await self.pools.lookups.run(error_response, outcome, model)
        return error_response(outcome, model, endpoint.request.invalid_status)

    def _handle(self, endpoint: Endpoint[Any], content: bytes, claimed: Container[str]) -> tuple[Model, Outcome]:
        request = parse(endpoint, content, claimed, self.settings)
        request.check(self.settings)
        model = self.registry.get(request.model)
        try:
            model = request.view(model)
            reply = endpoint.handler(model, request)
        except WordvaneError as error:
            return model, error.with_traceback(None)  # its frames would keep the body until a collection
        return model, reply if isinstance(reply, PendingSearch) else to_json(reply)

    def _pool_for(self, cost: Cost, size: int) -> WorkerPool:
        """Requests that may take seconds have pools of their own."""
        if cost is Cost.SCAN:
            return self.pools.scans if size <= INLINE_BYTES else self.pools.bulk_scans
        return self.pools.lookups if size <= SMALL_BYTES else self.pools.bulk_lookups

    async def _search(self, model: Model, search: PendingSearch, request: Request) -> bytes:
        if search.query.indexable and model.index.info.factory:
            return to_json(search.reply(await self.pools.searches.search(model, search.query)))
        return await self._run(self.pools.scans, request, lambda: to_json(search.finish(model)))

    async def _run(self, pool: WorkerPool, request: Request, work: Callable[..., T], *arguments: Any) -> T:
        """Do work in a pool, within a budget, for as long as its client and this task wait for it."""
        budget = Budget(self.settings.max_work_seconds)
        watchers: list[asyncio.Task[None]] = []
        timer = asyncio.get_running_loop().call_later(
            WATCH_AFTER_SECONDS, lambda: watchers.append(asyncio.create_task(_cancel_on_disconnect(request, budget)))
        )
        try:
            return await pool.run(budget.run, work, *arguments)
        finally:
            budget.cancelled = True
            timer.cancel()
            for watcher in watchers:
                watcher.cancel()


async def _cancel_on_disconnect(request: Request, budget: Budget) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        await asyncio.sleep(0.01)  # a middleware that replays the body may never block
    budget.cancelled = True
