"""A model's words as a search engine sees them. Lucene refuses a whole file if its analyser drops one term."""

import regex

from wordvane.text.rules import PHRASE_JOINER
from wordvane.vectors.embeddings import Embeddings

STOP_WORDS = frozenset(
    "a an and are as at be but by for if in into is it no not of on or such that the their then there these they "  # noqa: SIM905
    "this to was will with".split()
)
_LETTER_OR_DIGIT = regex.compile(r"(?!〆)[\p{Cased_Letter}\p{Lo}\p{Nd}]")  # Lucene takes 〆 for punctuation
_BETWEEN_PARTS = regex.compile(r"[-\s]|['’]s\b")
_BREAK = regex.compile(r"[\p{Cc}\p{Zl}\p{Zp}]")


def search_term(embeddings: Embeddings, row: int) -> str:
    """A word as a query would have it. The phrase new_york is two words there."""
    word = embeddings.vocabulary[row]
    spaced = word.replace(PHRASE_JOINER, " ")
    if embeddings.phrases is not None:
        return spaced if word.replace(PHRASE_JOINER, "\t", 1) in embeddings.phrases else word
    return spaced if embeddings.phrase_starts is not None and all(word.split(PHRASE_JOINER)) else word


def is_searchable(term: str) -> bool:
    """Whether a term fits on a line, and Lucene's standard tokenizer finds a word in it."""
    return bool(_LETTER_OR_DIGIT.search(term)) and not _BREAK.search(term)


def has_stop_word(term: str) -> bool:
    """Whether Lucene's English analyser would drop a term or a part of it: the, it's, a-18."""
    return not STOP_WORDS.isdisjoint(_BETWEEN_PARTS.split(term.lower()))
