"""The errors that Wordvane raises on purpose. Each message is written for the person who will read it."""

from collections.abc import Callable, Sequence
from functools import cached_property

from pydantic import ValidationError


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
        """Restate pydantic's first complaint in one line."""
        first = error.errors()[0]
        # A union adds the name of the type that it tried to the location.
        place = ".".join(str(part) for part in first["loc"] if part not in ("str", "int") and "[" not in str(part))
        reason = first["msg"].removeprefix("Value error, ")
        return cls(f"{place}: {reason}" if place else reason, param=str(first["loc"][0]) if place else None)


class NoVectorError(WordvaneError, KeyError):
    """A word or text for which the model has no vector."""

    code = "word_not_found"

    def __init__(self, word: str, reason: str, suggest: Callable[[], Sequence[str]] = tuple) -> None:
        super().__init__(f"No vector for '{word}': {reason}.")
        self.word = word
        self.reason = reason
        self._suggest = suggest

    @cached_property
    def suggestions(self) -> list[str]:
        """Near spellings. They are sought only on request, so catching this error costs nothing."""
        return list(self._suggest())

    @property
    def message(self) -> str:
        return super().message + (f" Did you mean: {', '.join(self.suggestions)}?" if self.suggestions else "")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.word, self.reason, self.suggestions.copy)


class ModelError(WordvaneError):
    """A model folder that is missing, damaged, too new, or in the way."""

    code = "bad_model"
