"""How much one request may ask for. Each request's `check` says which of these apply to it."""

from collections.abc import Iterable, Sequence, Sized
from typing import Literal

from pydantic import BaseModel, Field

from wordvane.errors import InputError

Setting = Literal["max_batch", "max_k", "max_results", "max_word_length"]


class Limits(BaseModel, frozen=True, defer_build=True):
    """The limits, and the checks that requests are made of."""

    max_body_bytes: int = Field(2 << 20, ge=1, description="A larger body gets 413.")
    max_text_bytes: int = Field(16 << 20, ge=1, description="The same for a body of texts, if this is the larger.")
    max_values: int = Field(
        262_144, ge=1, description="JSON values in a body. A list, an object or a field counts as 16."
    )
    max_work_seconds: float = Field(2, gt=0, description="Estimated CPU time for unseen words, filters and 3CosMul.")
    max_batch: int = Field(2048, ge=1, description="Words, texts or terms in a request, or words in a page.")
    max_k: int = Field(1000, ge=1, description="Answers to one search.")
    max_results: int = Field(262_144, ge=1, description="Scores in one reply: words × k, or rows × columns.")
    max_word_length: int = Field(256, ge=1, description="Characters in a word.")

    def check_word(self, name: str, word: str) -> None:
        """Refuse a word that is too long."""
        self.at_most("max_word_length", name, len(word), "characters")

    def check_lengths(self, name: str, words: Iterable[str]) -> None:
        """Refuse any number of words of which one is too long."""
        self.at_most("max_word_length", name, max(map(len, words), default=0), "characters in a word")

    def check_batch(self, name: str, items: Sized) -> None:
        """Refuse too many items."""
        self.at_most("max_batch", name, len(items), "items")

    def check_words(self, name: str, words: Sequence[str]) -> None:
        """Refuse too many words, or one that is too long."""
        self.check_batch(name, words)
        self.check_lengths(name, words)

    def check_texts(self, name: str, texts: Sequence[str | list[str]]) -> None:
        """Refuse too many texts, or a ready-made token that is too long."""
        self.check_batch(name, texts)
        for place, text in enumerate(texts):
            if isinstance(text, list):
                self.check_lengths(f"{name}.{place}", text)

    def at_most(self, setting: Setting, name: str, amount: int, unit: str) -> None:
        """Refuse an amount that is over a limit, naming the parameter and the setting."""
        if amount > (limit := getattr(self, setting)):
            message = f"{name}: {amount:,} {unit} is over the limit of {limit:,} ({setting})."
            raise InputError(message, param=name.partition(".")[0], code="limit_exceeded")
