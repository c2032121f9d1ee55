"""From an HTTP request to a query's request, and the same request's description in OpenAPI.

FastAPI would parse on the event loop, however large the body, and would report faults in its own shape.
"""

from collections.abc import Container
from typing import Any
from urllib.parse import parse_qsl

from starlette.requests import Request

from wordvane.app.api.endpoint import Endpoint, Json, R
from wordvane.errors import InputError, WordvaneError, validated


async def read_body(request: Request, limit: int) -> bytes:
    """The body, whether or not its length was announced."""
    body = bytearray()
    if int(request.headers.get("content-length", 0)) <= limit:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                break
        else:
            return bytes(body)
    raise WordvaneError(f"The body is larger than the limit of {limit:,} bytes.", code="body_too_large")


def parse(endpoint: Endpoint[R], content: bytes, claimed: Container[str]) -> R:
    """Validate a JSON body or a query string. An unknown parameter is an error, unless a dependency `claimed` it."""
    schema = endpoint.request
    if endpoint.method == "POST":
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
    if endpoint.method == "POST":
        return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
    required = schema.get("required", ())
    parameters = [
        {
            "name": name,
            "in": "query",
            "required": name in required,
            "schema": field,
            "description": field.get("description"),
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
