"""Answering an operation: on the event loop if it is sure to be quick, and otherwise in its lane."""

from collections.abc import Awaitable
from typing import Any

from starlette.requests import Request as HttpRequest
from starlette.types import ASGIApp, Receive, Scope, Send

from wordvane import Model, NoVectorError, WordvaneError
from wordvane.app import answers
from wordvane.app.service.errors import error_response
from wordvane.app.service.lanes import Lane, SearchLane
from wordvane.app.service.limits import check_limits, read_body
from wordvane.app.service.operations import OPERATIONS, Cost, Operation
from wordvane.app.service.registry import Registry
from wordvane.app.service.settings import ServerSettings

INLINE_BYTES = 1024  # a request this small holds too few words to be slow


class Dispatcher:
    """A worker's models and threads."""

    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.registry = Registry(settings.models)
        threads, limit = settings.search_threads, settings.max_in_flight
        self.lookups = Lane(2, limit)
        self.searches = SearchLane(threads, limit)
        self.scans = Lane(threads + 1, limit)  # one more, so that one long scan does not stop a short one

    def close(self) -> None:
        """Stop the threads."""
        for lane in self.lookups, self.searches, self.scans:
            lane.close()

    async def respond(self, operation: Operation, scope: Scope, receive: Receive, send: Send) -> None:
        """Send the reply to a request, or its error."""
        try:
            if operation.method == "GET":
                content = scope["query_string"]
            else:
                content = await read_body(HttpRequest(scope, receive), self.settings.max_body_bytes)
            try:
                body = await self._answer(operation, content)
            except NoVectorError as error:  # its message looks for near spellings, which takes a moment
                return await (await self.lookups.run(error_response, error))(scope, receive, send)
        except WordvaneError as error:
            return await error_response(error)(scope, receive, send)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _answer(self, operation: Operation, content: bytes) -> bytes:
        if len(content) <= INLINE_BYTES and operation.cost is not Cost.SCAN:
            model, result = self._call(operation, content)
        else:
            lane = self.lookups if operation.cost is Cost.LOOKUP else self.scans
            model, result = await lane.run(self._call, operation, content)
        if operation.cost is not Cost.SEARCH:
            return result
        if result.indexable and model.index.info.factory:
            found = await self.searches.search(model, result)
        else:
            (found,) = await self.scans.run(model.run, [result])
        return answers.to_json(answers.found(found))

    def _call(self, operation: Operation, content: bytes) -> tuple[Model, Any]:
        request = operation.parse(content)
        check_limits(request, self.settings)
        model = self.registry.get(request.model)
        result = operation.function(model, request)
        return model, result if operation.cost is Cost.SEARCH else answers.to_json(result)


class Shortcut:
    """ASGI middleware that hands the queries straight to the dispatcher. FastAPI's routing costs more than a lookup."""

    def __init__(self, app: ASGIApp, dispatcher: Dispatcher) -> None:
        self.app = app
        self.dispatcher = dispatcher
        self.operations = {(operation.method, operation.path): operation for operation in OPERATIONS}

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if operation := self.operations.get((scope.get("method", ""), path)):
            scope["route"] = operation
            return self.dispatcher.respond(operation, scope, receive, send)
        return self.app(scope, receive, send)
