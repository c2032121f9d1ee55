"""Printing: results on standard output, remarks on standard error."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import typer

from wordvane.app.api.endpoint import to_json

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    """Print a remark."""
    typer.echo(message, err=True)


def print_json(reply: Any) -> None:
    """Print a reply as one line of JSON."""
    typer.echo(to_json(reply).decode())


def cell(value: Any) -> str:
    """A value as text. Control characters in a word are spelt out, so that a terminal does not obey them."""
    if isinstance(value, float):
        return f"{value:.4f}"
    return "-" if value is None else _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(value))


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def print_table(rows: Iterable[Sequence[Any]]) -> None:
    """Print rows in aligned columns."""
    cells = [[cell(value) for value in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        typer.echo(
            "  ".join(text + " " * (width - _width(text)) for text, width in zip(row, widths, strict=True)).rstrip()
        )


def size(count: int) -> str:
    """A number of bytes."""
    return f"{count / 1e6:,.1f} MB" if count >= 100_000 else f"{count / 1e3:,.1f} kB"
