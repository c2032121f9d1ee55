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
    "bad_request": (400, "invalid_request_error"),
    "invalid_api_key": (401, "authentication_error"),
    "word_not_found": (404, "not_found_error"),
    "model_not_found": (404, "not_found_error"),
    "route_not_found": (404, "not_found_error"),
    "method_not_allowed": (405, "invalid_request_error"),
    "request_timeout": (408, "invalid_request_error"),
    "body_too_large": (413, "invalid_request_error"),
    "invalid_input": (422, "invalid_request_error"),
    "limit_exceeded": (422, "invalid_request_error"),
    "overloaded": (429, "rate_limit_error"),
    "headers_too_large": (431, "invalid_request_error"),
    "unavailable": (503, "server_error"),
}
_HEADERS = {401: {"www-authenticate": "Bearer"}, 429: {"retry-after": "1"}, 503: {"retry-after": "1"}}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    200: {
        "headers": {
            GENERATION_HEADER: {
                "description": "The generation of the model that answered, if one did.",
                "schema": {"type": "string"},
            }
        }
    },
    400: {"model": Error, "description": "The request is not valid HTTP. OpenAI's route also gives this for 422."},
    404: {"model": Error, "description": "There is no such model, or a word has no vector."},
    413: {"model": Error, "description": "The body is too large."},
    422: {"model": Error, "description": "The request is invalid, or past a limit."},
    429: {"model": Error, "description": "Too much work is waiting."},
    503: {"model": Error, "description": "The server is closing, or has too many connections."},
}


class JsonResponse(Response):
    """Ready-made JSON, with the generation of the model that gave it."""

    media_type = "application/json"
    background = None

    def __init__(self, body: bytes, model: Model | None = None, status_code: int = 200) -> None:
        # Starlette's constructor would take longer to work out these headers than a lookup takes.
        self.body = body
        self.status_code = status_code
        self.raw_headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        if model is not None:
            self.raw_headers.append((GENERATION_HEADER.encode(), model.manifest.generation.encode()))


def error_response(error: WordvaneError, model: Model | None = None, invalid_status: int = 422) -> Response:
    """The response for an error."""
    status, kind = _STATUS.get(error.code, (500, "server_error"))
    response = JsonResponse(to_json(error_reply(error, kind)), model, invalid_status if status == 422 else status)
    response.headers.update(_HEADERS.get(status, {}))
    return response


def wrong_method_response(method: str, headers: Mapping[str, str] | None) -> Response:
    """The response in place of FastAPI's 405, whose headers list the allowed methods."""
    response = error_response(WordvaneError(f"This route does not take {method}.", code="method_not_allowed"))
    response.headers.update(headers or {})
    return response
