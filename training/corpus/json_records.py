"""Corpora in JSON: a record on each line, or one array of them."""

import json
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import chain
from typing import IO, Any

import orjson

from wordvane.errors import InputError
from wordvane.training.corpus.prose import BLOCK_CHARACTERS

Record = str | list[Any]  # a text, or a list of tokens
MAX_RECORD_CHARACTERS = 1 << 28
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_OBJECTS = re.compile(rf"\s*+(\[\s*+)?\{{\s*+{_STRING}\s*+:")
_LISTS = re.compile(rf'\s*+\[\s*+(\[\s*+["\d]|{_STRING}\s*+(\]\s*+(\[|$)|,\s*+"))')
_TEXTS = re.compile(rf"({_STRING}\n){{2}}")
_ESCAPE = re.compile(r"\\(u[0-9a-f]{4}|n)")  # which tells those from lines of dialogue
_BETWEEN_VALUES = re.compile(r"[\s,]*+")


def are_objects(head: str) -> bool:
    """Whether a file starts as JSON objects do, of which one field is the text."""
    return _OBJECTS.match(head) is not None


def need_no_field(head: str) -> bool:
    """Whether a file starts as a JSON array of texts or of token lists does, or with one of them on each line."""
    return bool(_LISTS.match(head) or (_TEXTS.match(head) and _ESCAPE.search(head)))


def read(head: str, file: IO[str], name: str, field: str | None) -> Iterator[Record]:
    """The texts or token lists of a file whose start, `head`, has been read."""
    first, _, rest = head.strip().partition("\n")
    if rest and first.rstrip()[-1] == {"{": "}", "[": "]", '"': '"'}[first[0]]:
        values = _line_values(chain(StringIO(head + file.readline()), file), name)
        return _fields(values, f"{name}, line", field)
    return _fields(enumerate(_streamed_values(head.lstrip(), file, name), start=1), f"{name}, record", field)


def _line_values(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, start=1):
        try:
            value = orjson.loads(line)
        except ValueError:
            if line.isspace():
                continue
            try:  # Python also writes NaN, Infinity, integers of any size and halves of surrogate pairs
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", error)
                raise InputError(f"{name}, line {number}: not one JSON object a line ({reason}).") from None
        yield number, value


def _streamed_values(text: str, file: IO[str], name: str) -> Iterator[Any]:
    """The items of one array, or objects that follow each other, with little more than one of them in memory."""
    in_array = text[0] == "["
    decoder, at, count = json.JSONDecoder(), int(in_array), 0
    while True:
        at = _BETWEEN_VALUES.match(text, at).end()  # type: ignore[union-attr]
        if in_array and text.startswith("]", at):
            break
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            left = len(text) - at
            if left < MAX_RECORD_CHARACTERS and (more := file.read(max(BLOCK_CHARACTERS, left))):
                text, at = text[at:] + more, 0
                continue
            if not (left or in_array):
                return
            raise InputError(f"{name}, record {count + 1}: not JSON ({getattr(error, 'msg', error)}).") from None
        count += 1
        yield value
    if (text[at + 1 :] + file.read(BLOCK_CHARACTERS)).strip():
        raise InputError(f"{name} goes on after the end of its JSON array.")


def _fields(values: Iterable[tuple[int, Any]], place: str, field: str | None) -> Iterator[Record]:
    path = field.split(".") if field else []
    for number, value in values:
        try:
            for key in [field] if isinstance(value, dict) and field in value else path:
                value = value[key]
        except (KeyError, TypeError):
            found = f" It has: {', '.join(value):.200}." if isinstance(value, dict) else ""
            raise InputError(f"{place} {number}: there is no field '{field}'.{found}") from None
        if isinstance(value, str | list):
            yield value
        elif value is not None and value == value:  # NaN is pandas's empty cell
            what = f"the field '{field}'" if field else "it"
            raise InputError(f"{place} {number}: {what} is neither text nor a list of tokens.")
