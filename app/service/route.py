"""Our FastAPI route class. It gives dependencies their due, and costs little when there are none."""

from collections.abc import Callable, Container, Coroutine, Iterable
from functools import cached_property
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import QueryParams, URLPath
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute, Match, NoMatchFound
from starlette.types import Receive, Scope, Send

from wordvane.app.service.responses import wrong_method_response

_NO_HEADERS = Response(status_code=204)  # a 204 has not even a length


class _TrackedParams(QueryParams):
    """Query parameters that remember which names were asked for."""

    def __init__(self, query_string: bytes) -> None:
        super().__init__(query_string)
        self.asked: set[str] = set()

    def __getitem__(self, key: str) -> str:
        self.asked.add(key)
        return super().__getitem__(key)

    def __contains__(self, key: Any) -> bool:
        self.asked.add(key)
        return super().__contains__(key)

    def getlist(self, key: Any) -> list[str]:
        self.asked.add(key)
        return super().getlist(key)


class _TrackedRequest(Request):
    @cached_property
    def query_params(self) -> _TrackedParams:
        return _TrackedParams(self.scope["query_string"])


def claimed_parameters(request: Request) -> Container[str]:
    """The query parameters that the application's dependencies have read, and which are therefore not mistakes."""
    return request.query_params.asked if type(request) is _TrackedRequest else ()


class Route(APIRoute):
    """A route whose endpoint takes the request, and the response on which dependencies have set their headers."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **settings: Any) -> None:
        super().__init__(path, endpoint, **settings)
        # Solving even no dependencies costs more than a lookup. `include_router` does not use `app`: for each
        # inclusion it calls `get_route_handler`, with the dependencies that apply there.
        if not self.dependencies and not self.param_convertors:
            self.app = self._call_endpoint

    async def _call_endpoint(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self.endpoint(Request(scope, receive), _NO_HEADERS)
        await response(scope, receive, send)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def tracked(request: Request) -> Response:
            return await handler(_TrackedRequest(request.scope, request.receive))

        return tracked

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Give a wrong method our shape of error, whatever the application does with FastAPI's."""
        try:
            await super().handle(scope, receive, send)
        except HTTPException as error:
            if error.status_code != 405 or scope["method"] in (self.methods or ()):
                raise
            await wrong_method_response(scope["method"], error.headers)(scope, receive, send)


class RouteIndex(BaseRoute):
    """Put ahead of the routes, it finds a fixed path by hash. A router tries each route's pattern in turn."""

    def __init__(self, routes: Iterable[APIRoute]) -> None:
        fixed = (route for route in routes if not route.param_convertors)
        self._routes = {(method, route.path): route for route in fixed for method in route.methods or ()}

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        route = self._routes.get((scope.get("method", ""), scope["path"]))
        if route is None or scope.get("root_path"):
            return Match.NONE, {}
        return Match.FULL, {"route": route}

    def handle(self, scope: Scope, receive: Receive, send: Send) -> Coroutine[Any, Any, None]:
        return scope["route"].app(scope, receive, send)

    def url_path_for(self, name: str, /, **path_params: Any) -> URLPath:
        raise NoMatchFound(name, path_params)  # the route itself answers this
