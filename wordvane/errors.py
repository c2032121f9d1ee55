"""The errors that Wordvane raises on purpose. Each message is written for the person who will read it."""

from collections.abc import Sequence

from pydantic import ValidationError


class WordvaneError(Exception):
    """Base of every expected failure. `param` names the argument at fault, `code` the kind of fault."""

    code = "error"

    def __init__(self, message: str, *, param: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.param = param
        self.code = code or self.code

    def __str__(self) -> str:
        return self.message


class InputError(WordvaneError, ValueError):
    """A query, setting or input file that cannot be used."""

    code = "invalid_input"

    @classmethod
    def from_validation(cls, error: ValidationError) -> "InputError":
        """Restate pydantic's first complaint in one line."""
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        reason = first["msg"].removeprefix("Value error, ")
        return cls(f"{place}: {reason}" if place else reason, param=str(first["loc"][0]) if place else None)


class NoVectorError(WordvaneError, KeyError):
    """A word or text for which the model has no vector."""

    code = "word_not_found"

    def __init__(self, word: str, reason: str, suggestions: Sequence[str] = ()) -> None:
        hint = f" Did you mean: {', '.join(suggestions)}?" if suggestions else ""
        super().__init__(f"No vector for '{word}': {reason}.{hint}")
        self.word = word
        self.reason = reason
        self.suggestions = list(suggestions)

    def __reduce__(self) -> tuple[type, tuple[str, str, list[str]]]:
        return type(self), (self.word, self.reason, self.suggestions)


class ModelError(WordvaneError):
    """A model folder that is missing, damaged, too new, or in the way."""

    code = "bad_model"
