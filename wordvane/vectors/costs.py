"""Roughly how long words take to look up, so that a server can refuse a request before it does the work."""

from collections.abc import Sequence

from wordvane.vectors.embeddings import Embeddings

# Seconds for each word, and for each of its bytes
FINDING = 3e-6, 0
STEMMING = 3e-6, 7e-7
MISSING = 1.2e-5, 0
NGRAMS = 2e-5, 3e-6
SPELLING = 1e-4, 0


def finding_seconds(embeddings: Embeddings, words: Sequence[str]) -> float:
    """The time to find these words' rows."""
    return _seconds(STEMMING if embeddings.description.text.tokenizer == "korean" else FINDING, words)


def building_seconds(embeddings: Embeddings, unseen: Sequence[str]) -> float:
    """The further time to build these words' vectors, or to learn that they have none."""
    rule = embeddings.description.unseen
    seconds = _seconds(MISSING if rule == "none" else NGRAMS, unseen)
    forms = 2 if embeddings.description.text.tokenizer == "korean" else 1  # with its particles, and without
    return seconds + forms * _seconds(SPELLING, unseen) if rule == "spelling" else seconds


def _seconds(cost: tuple[float, float], words: Sequence[str]) -> float:
    return len(words) * cost[0] + len("".join(words).encode(errors="replace")) * cost[1]
