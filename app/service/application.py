"""The FastAPI application: its routes, middleware and lifetime."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Query, Request, Response, Security
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from threadpoolctl import threadpool_limits

from wordvane import Model, WordvaneError
from wordvane.app.service import replies
from wordvane.app.service.dispatch import Dispatcher, Shortcut
from wordvane.app.service.errors import error_response
from wordvane.app.service.gate import Gate
from wordvane.app.service.operations import OPERATIONS, Operation
from wordvane.app.service.registry import Registry
from wordvane.app.service.settings import ServerSettings
from wordvane.app.service.telemetry import Telemetry, configure_logging

EXPLORER = Path(__file__).parent.parent / "explorer"
EXPLORER_POLICY = {"content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"}
_DOCUMENTED_KEY = [Security(HTTPBearer(auto_error=False))]  # the gate does the checking


def create_app(settings: ServerSettings) -> FastAPI:
    """Load the models and build the application."""
    dispatcher, telemetry = Dispatcher(settings), Telemetry(settings.access_log)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        configure_logging()
        threadpool_limits(1)  # the lanes are the parallelism
        sys.setswitchinterval(0.001)  # the longest that a busy lane keeps the event loop waiting
        for model in dispatcher.registry.models.values():
            model.index.open()
        gc.freeze()  # so that a full collection does not walk every imported module mid-request
        watcher = asyncio.create_task(dispatcher.registry.watch(settings.reload_seconds))
        yield
        watcher.cancel()
        dispatcher.close()

    app = FastAPI(
        title="Wordvane",
        summary="Word vectors over HTTP.",
        version=version("wordvane"),
        lifespan=lifespan,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # its spans would hold query strings
    )
    for operation in OPERATIONS:
        _document(app, operation)
    _add_models(app, dispatcher.registry)
    _add_plumbing(app, telemetry)

    app.add_exception_handler(WordvaneError, _expected_error)
    app.add_exception_handler(HTTPException, _routing_error)
    app.add_middleware(Shortcut, dispatcher=dispatcher)
    app.add_middleware(Gate, key=settings.api_key, telemetry=telemetry)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=settings.cors_origins, allow_methods=["*"], allow_headers=["*"]
        )
    return app


def _document(app: FastAPI, operation: Operation) -> None:
    """Add the route for OpenAPI's sake. The shortcut answers its requests before they get here."""

    def signature(request: Any) -> None:
        raise AssertionError(operation.path)

    signature.__annotations__["request"] = Annotated[operation.schema, Query() if operation.method == "GET" else Body()]
    name = operation.path.removeprefix("/v1/").replace("-", "_")
    app.add_api_route(
        operation.path,
        signature,
        methods=[operation.method],
        name=name,
        operation_id=name,
        description=operation.function.__doc__,
        response_model=operation.reply,
        responses=replies.ERRORS,
        dependencies=_DOCUMENTED_KEY,
        tags=["queries"],
    )


def _add_models(app: FastAPI, registry: Registry) -> None:
    def card(model: Model) -> replies.ModelCard:
        return replies.ModelCard(id=model.name, created=model.manifest.created)

    @app.get("/v1/models", tags=["models"], responses=replies.ERRORS, dependencies=_DOCUMENTED_KEY)
    async def list_models() -> replies.ModelList:
        """The loaded models, in OpenAI's protocol."""
        return replies.ModelList(data=list(map(card, registry.models.values())))

    @app.get("/v1/models/{name:path}", tags=["models"], responses=replies.ERRORS, dependencies=_DOCUMENTED_KEY)
    async def get_model(name: str) -> replies.ModelCard:
        """One model, in OpenAI's protocol."""
        return card(registry.get(name))


def _add_plumbing(app: FastAPI, telemetry: Telemetry) -> None:
    @app.get("/healthz", tags=["probes"])
    async def health() -> replies.Status:
        """The process is alive."""
        return replies.Status()

    @app.get("/readyz", tags=["probes"])
    async def ready() -> replies.Status:
        """Every model is loaded. The server accepts no connection before that."""
        return replies.Status()

    @app.get("/metrics", tags=["probes"], response_class=Response)
    def metrics() -> Response:
        """Prometheus metrics."""
        return Response(telemetry.metrics(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def explorer() -> FileResponse:
        return FileResponse(EXPLORER / "index.html", headers=EXPLORER_POLICY)

    app.mount("/explorer", StaticFiles(directory=EXPLORER))


async def _expected_error(_: Request, error: Any) -> Response:
    return error_response(error)


async def _routing_error(request: Request, error: Any) -> Response:
    if error.status_code != 405:
        return error_response(WordvaneError("There is no such route. /docs lists them.", code="route_not_found"))
    response = error_response(WordvaneError(f"This route does not take {request.method}.", code="method_not_allowed"))
    response.headers.update(error.headers or {})
    return response
