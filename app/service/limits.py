"""Refusing a request that asks for too much, before any of its work is done."""

from collections.abc import Iterable
from typing import Any

from starlette.requests import Request as HttpRequest

from wordvane import InputError, WordvaneError
from wordvane.app import requests
from wordvane.app.service.settings import ServerSettings

_TEXTS = ("texts", "input")  # only the body's size limits a text
_FILTERS = ("within", "exclude")  # or the length of a filter


async def read_body(request: HttpRequest, limit: int) -> bytes:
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


def check_limits(request: requests.Request, settings: ServerSettings) -> None:
    """Raise an error that names the first limit that the request passes."""
    values = request.__dict__
    for name, value in values.items():
        if type(value) is str:
            if name not in _TEXTS:
                _at_most(len(value), settings.max_word_length, name, "characters")
        elif type(value) is list and value:
            if name not in _FILTERS:
                _at_most(len(value), settings.max_batch, name, "items")
            longest = max(map(len, _words(name, value)), default=0)
            _at_most(longest, settings.max_word_length, name, "characters in a word")
    if "k" in values:
        _at_most(values["k"], settings.max_k, "k", "answers")
        _at_most(values["k"] * len(values.get("words", ())), settings.max_results, "words", "answers in all")
    elif "columns" in values:
        _at_most(
            len(values["words"]) * len(values["columns"] or values["words"]), settings.max_results, "words", "cells"
        )
    elif "limit" in values:
        _at_most(values["limit"], settings.max_batch, "limit", "words")


def _words(name: str, items: list[Any]) -> Iterable[str]:
    if name in _TEXTS:
        return (token for text in items if isinstance(text, list) for token in text if isinstance(token, str))
    if name in ("positive", "negative"):
        return (term if isinstance(term, str) else getattr(term, "word", "") for term in items)
    return items


def _at_most(amount: int, limit: int, name: str, unit: str) -> None:
    if amount > limit:
        raise InputError(
            f"{name}: {amount:,} {unit} is over the limit of {limit:,}.", param=name, code="limit_exceeded"
        )
