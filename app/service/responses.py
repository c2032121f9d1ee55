"""From replies and errors to HTTP responses: the one place that knows their status codes and headers."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from wordvane.app.api.common import Error, error_reply
from wordvane.app.api.endpoint import to_json
from wordvane.errors import WordvaneError
from wordvane.model import Model

GENERATION_HEADER = "wordvane-generation"
CLIENT_GONE = 499  # nginx's status for a request whose client left; only logs and metrics ever see it
_STATUS = {
    "invalid_api_key": (401, "authentication_error"),
    "word_not_found": (404, "not_found_error"),
    "model_not_found": (404, "not_found_error"),
    "route_not_found": (404, "not_found_error"),
    "method_not_allowed": (405, "invalid_request_error"),
    "body_too_large": (413, "invalid_request_error"),
    "invalid_input": (422, "invalid_request_error"),
    "limit_exceeded": (422, "invalid_request_error"),
    "overloaded": (429, "rate_limit_error"),
}
_HEADERS = {401: {"www-authenticate": "Bearer"}, 429: {"retry-after": "1"}}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    200: {
        "headers": {
            GENERATION_HEADER: {
                "description": "The generation of the model that answered, if one did.",
                "schema": {"type": "string"},
            }
        }
    },
    404: {"model": Error, "description": "There is no such model, or a word has no vector."},
    413: {"model": Error, "description": "The body is too large."},
    422: {"model": Error, "description": "The request is invalid, or past a limit."},
    429: {"model": Error, "description": "Too much work is waiting."},
}


def json_response(body: bytes, model: Model | None = None, status: int = 200) -> Response:
    """A response that says which generation of the model gave it."""
    response = Response(body, status, media_type="application/json")
    if model is not None:
        response.raw_headers.append((GENERATION_HEADER.encode(), model.manifest.generation.encode()))
    return response


def error_response(error: WordvaneError, model: Model | None = None) -> Response:
    """The response for an error."""
    status, kind = _STATUS.get(error.code, (500, "server_error"))
    response = json_response(to_json(error_reply(error, kind)), model, status)
    response.headers.update(_HEADERS.get(status, {}))
    return response


def wrong_method_response(method: str, headers: Mapping[str, str] | None) -> Response:
    """The response in place of FastAPI's 405, whose headers list the allowed methods."""
    response = error_response(WordvaneError(f"This route does not take {method}.", code="method_not_allowed"))
    response.headers.update(headers or {})
    return response
