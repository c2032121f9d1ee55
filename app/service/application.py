"""The whole service: the router, plus the key, probes, metrics and pages."""

import gc
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import chain
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from threadpoolctl import threadpool_limits

from wordvane import __version__
from wordvane.app.service.connection import SETTINGS
from wordvane.app.service.middleware import AuthMiddleware, TelemetryMiddleware
from wordvane.app.service.pages import add_pages
from wordvane.app.service.responses import GENERATION_HEADER, error_response, wrong_method_response
from wordvane.app.service.route import RouteIndex
from wordvane.app.service.router import create_router
from wordvane.app.service.settings import RouterSettings, ServerSettings
from wordvane.app.service.telemetry import Telemetry, configure_logging
from wordvane.cpu import available_cpus
from wordvane.errors import WordvaneError


class Status(BaseModel):
    """A probe's reply."""

    status: Literal["ok"] = "ok"


class Application(FastAPI):
    """FastAPI, with the key in its OpenAPI document. A middleware checks the key, so no route declares it."""

    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["securitySchemes"] = {"HTTPBearer": {"type": "http", "scheme": "bearer"}}
        guarded = (methods for path, methods in document["paths"].items() if path.startswith("/v1"))
        for operation in chain.from_iterable(methods.values() for methods in guarded):
            responses = operation["responses"]
            responses["401"] = responses["404"] | {"description": "The key is missing or wrong."}
            operation["security"] = [{"HTTPBearer": []}]
        return document


def create_app(settings: ServerSettings) -> FastAPI:
    """Load the models and build the application."""
    options = settings.model_dump(include=set(RouterSettings.model_fields))
    options["threads"] = settings.threads or max(1, available_cpus() // settings.workers)
    router, telemetry = create_router(settings.models, **options), Telemetry(settings.access_log)
    routes = [route for route in router.routes if isinstance(route, APIRoute)]
    for route in routes:
        if "queries" in route.tags:
            route.operation_id = route.name  # short names for generated clients; here no other route can clash

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Any]]:
        configure_logging()
        logging.getLogger("wordvane").info(settings.key_notice)
        threadpool_limits(1)  # the pools are the parallelism
        sys.setswitchinterval(0.001)  # the longest that a busy pool keeps the event loop waiting
        async with router.lifespan_context(app):
            gc.freeze()  # so that a full collection does not walk every imported module mid-request
            gc.set_threshold(5000)  # at the default of 700, the requests of one turn of the loop set off a collection
            yield {SETTINGS: settings}

    app = Application(
        title="Wordvane",
        summary="Word vectors over HTTP.",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own two pages need a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # its spans would hold query strings
    )
    # With no prefix or dependency to add, the routes go in as they are, and first: `include_router` is slower.
    app.router.routes[:0] = [RouteIndex(routes), *routes]
    _add_probes(app, telemetry)
    add_pages(app)

    app.add_exception_handler(HTTPException, _routing_error)
    if settings.api_key:
        app.add_middleware(AuthMiddleware, key=settings.api_key)
    app.add_middleware(TelemetryMiddleware, telemetry=telemetry)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=[GENERATION_HEADER],
        )
    return app


def _add_probes(app: FastAPI, telemetry: Telemetry) -> None:
    @app.get("/healthz", tags=["probes"])
    async def health() -> Status:
        """The process is alive."""
        return Status()

    @app.get("/readyz", tags=["probes"])
    async def ready() -> Status:
        """Every model is loaded. The server accepts no connection before that."""
        return Status()

    @app.get("/metrics", tags=["probes"], response_class=Response)
    def metrics() -> Response:
        """Prometheus metrics."""
        return Response(telemetry.metrics(), media_type=CONTENT_TYPE_LATEST)


async def _routing_error(request: Request, error: Any) -> Response:
    if error.status_code == 405:
        return wrong_method_response(request.method, error.headers)
    return error_response(WordvaneError("There is no such route. /docs lists them.", code="route_not_found"))
