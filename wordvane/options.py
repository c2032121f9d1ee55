"""How messages name an option: as a keyword in Python, and as a flag in a command."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Style = Literal["keywords", "flags"]
_style: ContextVar[Style] = ContextVar("style", default="keywords")


@contextmanager
def options_named_as(style: Style) -> Iterator[None]:
    """Choose how `option` spells, for the code that runs inside."""
    token = _style.set(style)
    try:
        yield
    finally:
        _style.reset(token)


def option(name: str, value: object = None) -> str:
    """An option as its user would type it: `min_count=2` and `overwrite=True`, or `--min-count 2` and `--overwrite`."""
    if _style.get() == "keywords":
        return name if value is None else f"{name}={value!r}"
    flag = "--" + name.replace("_", "-")
    if value is False:
        return f"--no-{flag[2:]}"
    return flag if value is None or value is True else f"{flag} {value}"
