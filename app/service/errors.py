"""From errors to HTTP replies: the one place that knows their status codes."""

from starlette.responses import Response

from wordvane import WordvaneError
from wordvane.app import answers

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


def error_response(error: WordvaneError) -> Response:
    """The reply for an error."""
    status, kind = _STATUS.get(error.code, (500, "server_error"))
    return Response(answers.to_json(answers.error(error, kind)), status, _HEADERS.get(status), "application/json")
