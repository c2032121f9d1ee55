"""The /v1 routes, for our own server or for anyone's FastAPI application."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from wordvane.app.api import ENDPOINTS
from wordvane.app.api.endpoint import Endpoint, to_json
from wordvane.app.api.openai import ModelCard, ModelList, model_card
from wordvane.app.service.dispatch import Dispatcher
from wordvane.app.service.parsing import describe
from wordvane.app.service.registry import Registry
from wordvane.app.service.responses import DOCUMENTED, JsonResponse, error_response
from wordvane.app.service.route import Route, claimed_parameters
from wordvane.app.service.settings import RouterSettings
from wordvane.arrays import PathLike
from wordvane.errors import WordvaneError, validated

_DEFAULT = RouterSettings()


def create_router(
    models: Iterable[PathLike] | PathLike,
    *,
    reload_seconds: float = _DEFAULT.reload_seconds,
    threads: int | None = _DEFAULT.threads,
    max_body_bytes: int = _DEFAULT.max_body_bytes,
    max_text_bytes: int = _DEFAULT.max_text_bytes,
    max_values: int = _DEFAULT.max_values,
    max_work_seconds: float = _DEFAULT.max_work_seconds,
    max_batch: int = _DEFAULT.max_batch,
    max_k: int = _DEFAULT.max_k,
    max_results: int = _DEFAULT.max_results,
    max_word_length: int = _DEFAULT.max_word_length,
    max_in_flight: int = _DEFAULT.max_in_flight,
    max_buffered_bytes: int = _DEFAULT.max_buffered_bytes,
) -> APIRouter:
    """Load the models, and return a router that answers for them. It reads no variable and changes nothing global.

    Args:
        models: Model folders, or parent folders whose models are served as they come and go.
        reload_seconds: How often to look for newly published models; 0 for never.
        threads: How many searches run at once. By default, one for each CPU.
        max_body_bytes: A larger body gets 413.
        max_text_bytes: The same for a body of texts, if this is the larger.
        max_values: JSON values in a body. A list, an object or a field counts as 16.
        max_work_seconds: Estimated CPU time for a request's unseen words, filters and 3CosMul terms.
        max_batch: Words, texts or terms in a request, or words in a page.
        max_k: Answers to one search.
        max_results: Scores in one reply: words × k, or rows × columns.
        max_word_length: Characters in a word.
        max_in_flight: Waiting requests of one kind; more get 429.
        max_buffered_bytes: Large bodies and replies held at once; more get 429.
    """
    keywords = {name: value for name, value in locals().items() if name != "models"}
    settings = validated(RouterSettings, **keywords)
    paths = [models] if isinstance(models, str | os.PathLike) else models
    dispatcher = Dispatcher(Registry([Path(path) for path in paths]), settings)
    router = APIRouter(
        route_class=Route, lifespan=dispatcher.lifespan, responses=DOCUMENTED, default_response_class=JSONResponse
    )
    for endpoint in ENDPOINTS:
        _add_query(router, dispatcher, endpoint)
    _add_models(router, dispatcher)
    router.route_class = APIRoute  # for any routes of their own that the caller adds
    return router


def _add_query(router: APIRouter, dispatcher: Dispatcher, endpoint: Endpoint[Any]) -> None:
    @router.api_route(
        endpoint.path,
        methods=[endpoint.method],
        name=endpoint.handler.__name__,
        description=endpoint.handler.__doc__,
        response_model=endpoint.reply,
        openapi_extra=describe(endpoint),
        tags=["queries"],
    )
    async def answer(request: Request, draft: Response) -> Response:
        return _with_headers_of(draft, await dispatcher.respond(endpoint, request, claimed_parameters(request)))


def _add_models(router: APIRouter, dispatcher: Dispatcher) -> None:
    @router.get("/v1/models", response_model=ModelList, tags=["models"])
    async def list_models(request: Request, draft: Response) -> Response:
        """The loaded models, in OpenAI's protocol."""
        dispatcher.keep_watching()
        listed = ModelList(data=[model_card(model) for model in dispatcher.registry.models.values()])
        return _with_headers_of(draft, JsonResponse(to_json(listed.model_dump())))

    @router.get("/v1/models/{name:path}", response_model=ModelCard, tags=["models"])
    async def get_model(name: str, draft: Response) -> Response:
        """One model, in OpenAI's protocol."""
        dispatcher.keep_watching()
        try:
            model = dispatcher.registry.get(name)
        except WordvaneError as error:
            return _with_headers_of(draft, error_response(error))
        return _with_headers_of(draft, JsonResponse(to_json(model_card(model).model_dump()), model))


def _with_headers_of(draft: Response, response: Response) -> Response:
    """FastAPI drops the headers and cookies that dependencies set when an endpoint returns a response of its own."""
    response.raw_headers += draft.raw_headers
    return response
