"""A model's words as a search engine sees them."""

import regex

from wordvane.text.rules import PHRASE_JOINER
from wordvane.vectors.embeddings import Embeddings

# Lucene refuses a whole file if its analyser drops one term, as English analysers drop these.
STOP_WORDS = frozenset(
    "a an and are as at be but by for if in into is it no not of on or such that the their then there these they "  # noqa: SIM905
    "this to was will with".split()
)
_LETTER_OR_DIGIT = regex.compile(r"(?!〆)[\p{Cased_Letter}\p{Lo}\p{Nd}]")  # Lucene takes 〆 for punctuation
_POSSESSIVE = regex.compile(r"['’]s$")
_BREAK = regex.compile(r"[\p{Cc}\p{Zl}\p{Zp}]")


def search_term(embeddings: Embeddings, row: int) -> str:
    """A word as a query would have it. The phrase new_york is two words there."""
    word = embeddings.vocabulary[row]
    spaced = word.replace(PHRASE_JOINER, " ")
    if embeddings.phrases is not None:
        return spaced if word.replace(PHRASE_JOINER, "\t", 1) in embeddings.phrases else word
    return spaced if embeddings.phrase_starts is not None and all(word.split(PHRASE_JOINER)) else word


def is_searchable(term: str) -> bool:
    """Whether a term fits on a line, and an analyser leaves something of it."""
    stop_word = _POSSESSIVE.sub("", term.strip().lower()) in STOP_WORDS
    return bool(_LETTER_OR_DIGIT.search(term)) and not _BREAK.search(term) and not stop_word
