"""The errors that Wordvane raises on purpose. Each message is written for the person who will read it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from pydantic import ValidationError

from wordvane.options import option

if TYPE_CHECKING:
    from wordvane.vectors.spelling import Spelling

MAX_QUOTED = 100  # characters of a blob or a text in a message
P = ParamSpec("P")
T = TypeVar("T")


class WordvaneError(Exception):
    """Base of every expected failure. `param` names the argument at fault, `code` the kind of fault."""

    code = "error"

    def __init__(self, message: str, *, param: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.param = param
        self.code = code or self.code

    @property
    def message(self) -> str:
        """One or two sentences that name the cause."""
        return self.args[0]

    def __str__(self) -> str:
        return self.message


class InputError(WordvaneError, ValueError):
    """A query, setting or input file that cannot be used."""

    code = "invalid_input"

    @classmethod
    def from_validation(cls, error: ValidationError) -> "InputError":
        """Restate pydantic's first complaint in one line, naming the field as its user would type it."""
        first = error.errors(include_url=False, include_input=False)[0]
        reason = first["msg"].removeprefix("Value error, ")
        if not first["loc"]:
            return cls(reason)
        name, *inner = map(str, first["loc"])
        # A union adds the name of the type that it tried to the location.
        place = [part for part in inner if part not in ("str", "int") and "[" not in part]
        return cls(f"{'.'.join([option(name), *place])}: {reason}", param=name)


class NoVectorError(WordvaneError, KeyError):
    """A word or text for which the model has no vector."""

    code = "word_not_found"

    def __init__(self, word: str, reason: str, respell: Callable[[], Iterable["Spelling"]] = tuple) -> None:
        super().__init__(f"No vector for '{word}': {reason}.")
        self.word = word
        self.reason = reason
        self._respell = respell

    @cached_property
    def spellings(self) -> list["Spelling"]:
        """The words that it may misspell. They are sought only on request, so catching this error costs nothing."""
        return list(self._respell())

    @property
    def message(self) -> str:
        likeliest = ", ".join(spelling.word for spelling in self.spellings[:3])
        return super().message + (f" Did you mean: {likeliest}?" if likeliest else "")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.word, self.reason, self.spellings.copy)


class ModelError(WordvaneError):
    """A model folder that is missing, damaged, too new, or in the way."""

    code = "bad_model"


def abridged(text: str) -> str:
    """As much of a text as a message quotes."""
    return text if len(text) <= MAX_QUOTED else f"{text[:MAX_QUOTED]}…"


def validated(build: Callable[P, T], /, *arguments: P.args, **values: P.kwargs) -> T:
    """Call a pydantic model or one of its validators, turning a complaint into an InputError."""
    try:
        return build(*arguments, **values)
    except ValidationError as error:
        raise InputError.from_validation(error) from None


def check_at_least(least: int, name: str, value: int | None) -> None:
    """Refuse an option that is given and too small."""
    if value is not None and value < least:
        raise InputError(f"{option(name)} must be at least {least}, not {value}.", param=name)


def check_choice(choices: Sequence[str], name: str, value: str) -> None:
    """Refuse an option that is none of its choices."""
    if value not in choices:
        raise InputError(f"{option(name)} must be {', '.join(choices[:-1])} or {choices[-1]}, not {value}.", param=name)
