"""Cutting a text as an imported vocabulary was cut, by a tokenizer that we know only from the words that it left."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import accumulate

from wordvane.text.rules import TextRules

Stored = Callable[[str], str | None]  # a word as the vocabulary spells it, if it has it
MAX_ATOMS = 10  # words and marks in one stored token: u.s.a. has six
_WORDS = TextRules.for_new_model("words").model_copy(update={"lowercase": False})
_OUTER_MARKS = ',;:!?()"'
_CLITIC_CUTS = re.compile(r"(?<=\w)(?=n't$)|(?=')|(?<=')", re.IGNORECASE)  # do n't, john 's, l' homme


def cut(piece: str, stored: Stored) -> list[str]:
    """The longest stored tokens in a run of characters with no space, and the words that none of them covers."""
    piece = _WORDS.normalize(piece)
    bare = piece.strip(_OUTER_MARKS)
    if (word := bare.removesuffix(".")).isalnum():  # most pieces, which are spared the search below
        return [(bare != word and stored(bare)) or stored(word) or word]
    atoms = list(_atoms(piece))
    edges = [0, *accumulate(len(atom) for atom, _ in atoms)]
    tokens, start = [], 0
    while start < len(atoms):
        for end in range(min(len(atoms), start + MAX_ATOMS), start, -1):
            if any(is_word for _, is_word in atoms[start:end]) and (token := stored(piece[edges[start] : edges[end]])):
                tokens.append(token)
                break
        else:
            end = start + 1
            tokens += _parts(atoms[start][0], stored) if atoms[start][1] else []
        start = end
    return tokens


def _atoms(piece: str) -> Iterator[tuple[str, bool]]:
    """Each word and each other character, and whether it is a word."""
    at = 0
    for word in _WORDS.split(piece):
        if (start := piece.find(word, at)) >= 0:
            yield from ((mark, False) for mark in piece[at:start])
            yield word, True
            at = start + len(word)
    yield from ((mark, False) for mark in piece[at:])


def _parts(word: str, stored: Stored) -> list[str]:
    """A word that is not stored, split at its hyphens or before a clitic if that leaves stored words."""
    if "-" in word:
        splits = [word.split("-")]
    else:
        splits = [[word[: found.start()], word[found.start() :]] for found in _CLITIC_CUTS.finditer(word)]
        splits += [word.split("'"), [word.replace("'", "")]] if splits else []
    options = [[(part, stored(part)) for part in parts] for parts in splits]
    best = max(options, key=lambda parts: sum(len(part) for part, token in parts if token), default=[])
    return [token or part for part, token in best] if any(token for _, token in best) else [word]


def join_longest(
    tokens: list[str], joiner: str, first_words: Container[str], is_start: Callable[[str], bool], stored: Stored
) -> list[str]:
    """Join each longest run of tokens that is a stored phrase, from left to right."""
    joined, start = [], 0
    while start < len(tokens):
        phrase = run = tokens[start]
        start += 1
        if run in first_words:
            for end in range(start, len(tokens)):
                run += joiner + tokens[end]
                if found := stored(run):
                    phrase, start = found, end + 1
                if not is_start(run):
                    break
        joined.append(phrase)
    return joined


def phrase_starts(words: Iterable[bytes], joiner: bytes) -> list[bytes]:
    """Every run of words with which a phrase begins: New and New_York, for New_York_City."""
    phrases = (word.split(joiner) for word in words if joiner in word)
    starts = (
        joiner.join(parts[:end]) for parts in phrases if all(parts) for end in range(1, min(len(parts), MAX_ATOMS))
    )
    return list(dict.fromkeys(starts))
