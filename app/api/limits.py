"""How much one request may ask for. Each request's `check` says which of these apply to it."""

from collections.abc import Iterable, Sequence, Sized

from pydantic import BaseModel, Field

from wordvane.errors import InputError


class Limits(BaseModel, frozen=True, defer_build=True):
    """The limits, and the checks that requests are made of."""

    max_body_bytes: int = Field(2 << 20, ge=1, description="A larger body gets 413.")
    max_batch: int = Field(2048, ge=1, description="Words, texts or terms in a request, or words in a page.")
    max_k: int = Field(1000, ge=1, description="Answers to one search.")
    max_results: int = Field(262_144, ge=1, description="Scores in one reply: words × k, or rows × columns.")
    max_word_length: int = Field(256, ge=1, description="Characters in a word.")

    def check_word(self, name: str, word: str) -> None:
        """Refuse a word that is too long."""
        at_most(self.max_word_length, name, len(word), "characters")

    def check_lengths(self, name: str, words: Iterable[str]) -> None:
        """Refuse any number of words of which one is too long."""
        at_most(self.max_word_length, name, max(map(len, words), default=0), "characters in a word")

    def check_batch(self, name: str, items: Sized) -> None:
        """Refuse too many items."""
        at_most(self.max_batch, name, len(items), "items")

    def check_words(self, name: str, words: Sequence[str]) -> None:
        """Refuse too many words, or one that is too long."""
        self.check_batch(name, words)
        self.check_lengths(name, words)


def at_most(limit: int, name: str, amount: int, unit: str) -> None:
    """Refuse an amount that is over its limit, naming the parameter."""
    if amount > limit:
        raise InputError(
            f"{name}: {amount:,} {unit} is over the limit of {limit:,}.", param=name, code="limit_exceeded"
        )
