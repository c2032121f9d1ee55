"""From an HTTP request to a query's request, and the same request's description in OpenAPI.

FastAPI would parse on the event loop, however large the body, and would report faults in its own shape.
"""

from collections.abc import Container
from typing import Any
from urllib.parse import parse_qsl

from starlette.requests import Request

from wordvane.app.api.endpoint import Cost, Endpoint, Json, R
from wordvane.app.api.limits import Limits
from wordvane.app.service.buffers import Hold
from wordvane.arrays import spans
from wordvane.errors import InputError, WordvaneError, validated

STRUCTURE_COST = 16  # a list, an object or a field takes about as long to parse and check as so many plain values
COUNTING_BYTES = 1 << 16  # at a time, so that other threads get their turns


async def read_body(request: Request, endpoint: Endpoint[Any], limits: Limits, hold: Hold) -> bytes:
    """The body, whether or not its length was announced."""
    setting, limit = "max_body_bytes", limits.max_body_bytes
    if endpoint.cost is Cost.TEXT and limits.max_text_bytes > limit:
        setting, limit = "max_text_bytes", limits.max_text_bytes
    body = bytearray()
    if int(request.headers.get("content-length", 0)) <= limit:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                break
            hold.grow_to(len(body))
        else:
            return bytes(body)
    raise WordvaneError(f"The body is larger than the limit of {limit:,} bytes ({setting}).", code="body_too_large")


def has_more_values(body: bytes, limit: int) -> bool:
    """Whether JSON is too dense to parse. Parsing holds the GIL, and takes up to 30 bytes for each of the body's."""
    if len(body) * STRUCTURE_COST <= limit:
        return False
    count, in_string, backslash = 0, 0, b""
    for span in spans(len(body), COUNTING_BYTES):
        unescaped = (backslash + body[span]).replace(b"\\\\", b"").replace(b'\\"', b"")
        pieces = unescaped.split(b'"')
        outside = b"".join(pieces[in_string::2])
        count += outside.count(b",") + STRUCTURE_COST * sum(map(outside.count, b"[{:"))
        if count > limit:
            return True
        in_string = (in_string + len(pieces) - 1) % 2
        backslash = b"\\" if unescaped.endswith(b"\\") else b""
    return False


def parse(endpoint: Endpoint[R], content: bytes, claimed: Container[str], limits: Limits) -> R:
    """Validate a JSON body or a query string. An unknown parameter is an error, unless a dependency `claimed` it."""
    schema = endpoint.request
    if endpoint.method == "POST":
        if has_more_values(content, limits.max_values):
            message = f"The body holds more JSON values than the limit of {limits.max_values:,} (max_values)."
            raise InputError(message, code="limit_exceeded")
        return validated(schema.model_validate_json, content)
    values: dict[str, Any] = {}
    for name, value in _pairs(content):
        if name in claimed and name not in schema.model_fields:
            continue
        if name in schema.repeatable:
            values.setdefault(name, []).append(value)
        elif values.setdefault(name, value) != value:
            raise InputError(f"{name} is given more than once.", param=name)
    return validated(schema.model_validate, values)


def _pairs(query_string: bytes) -> list[tuple[str, str]]:
    try:
        text = query_string.decode()
        if "%" in text or "+" in text:
            return parse_qsl(text, keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InputError("The query string is not percent-encoded UTF-8.") from None
    return [pair.partition("=")[::2] for pair in text.split("&") if pair]  # the same, in a quarter of the time


def describe(endpoint: Endpoint[Any]) -> Json:
    """The part of an OpenAPI operation that says what `parse` accepts."""
    schema = endpoint.request.model_json_schema()
    schema = _inlined(schema, schema.pop("$defs", {}))
    # Without a whole example, a reference page makes one up, with "string" and 0 in every optional field.
    example = {name: field["examples"][0] for name, field in schema["properties"].items() if "examples" in field}
    if endpoint.method == "POST":
        content = {"application/json": {"schema": schema, "example": example}}
        return {"requestBody": {"required": True, "content": content}}
    required = schema.get("required", ())
    parameters = [
        {
            "name": name,
            "in": "query",
            "required": name in required,
            "schema": field,
            "description": field.get("description"),
            "example": example.get(name),
        }
        for name, field in schema["properties"].items()
    ]
    return {"parameters": parameters}


def _inlined(schema: Any, definitions: Json) -> Any:
    """Put each definition in place of its references, which would lead nowhere inside a larger document."""
    if isinstance(schema, list):
        return [_inlined(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].removeprefix("#/$defs/")], definitions)
    return {key: _inlined(value, definitions) for key, value in schema.items()}
