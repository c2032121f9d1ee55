"""Text rules: how a text becomes tokens. They are stored with the model, so queries match the corpus."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Literal

import regex
from pydantic import BaseModel

Tokenizer = Literal["words", "whitespace", "tokens"]
PHRASE_JOINER = "_"

_WORD = r"""
    [\p{L}\p{N}] [\p{L}\p{N}\p{M}]*+                    # marks stay with the letter before them
    (?:
        (?: _++ | [\u200c\u200d]                        # new_york; joiners of Persian and Indic words
          | (?<=\d) [.,] (?=\d)                         # 3.14 and 1,000
          | ' (?=\p{Cased})                             # don't, but not the closing quote in '서울'은
        )
        [\p{L}\p{N}\p{M}]++
    )*+
    (?: (?<=[a-zA-Z]) (?:\+\+|\#) (?![\p{Cased}\d]) )?  # c++ and c#
  | (?= \p{Emoji_Presentation} | \p{Extended_Pictographic}\ufe0f ) \X
  | \n
"""
_BETWEEN_SPACES = re.compile(r"[^ \t\n\r\v\f]+|\n")
_INVISIBLE = "\u00ad\u2060\ufeff"  # soft hyphen, word joiner, byte-order mark


@cache
def _word_pattern() -> regex.Pattern[str]:
    return regex.compile(_WORD, regex.VERBOSE)


class TextRules(BaseModel, frozen=True):
    """`words` finds words in raw text; `whitespace` only splits; `tokens` came ready-made as lists."""

    tokenizer: Tokenizer = "words"
    lowercase: bool = True

    def normalize(self, text: str) -> str:
        """Apply NFC and the case rule. No character is dropped."""
        return unicodedata.normalize("NFC", text.lower() if self.lowercase else text)

    def scan(self, text: str) -> list[str]:
        """The tokens of a text, with each line end as a token of its own."""
        if self.tokenizer != "words":
            return _BETWEEN_SPACES.findall(text)
        for character in _INVISIBLE:
            text = text.replace(character, "")
        return _word_pattern().findall(self.normalize(text.replace("’", "'")))


def join_phrases(tokens: list[str], is_phrase: Callable[[str, str], bool]) -> list[str]:
    """Join known pairs from left to right, so that a token takes part in one phrase at most."""
    joined: list[str] = []
    free = False
    for token in tokens:
        if free and is_phrase(joined[-1], token):
            joined[-1] += PHRASE_JOINER + token
            free = False
        else:
            joined.append(token)
            free = True
    return joined
