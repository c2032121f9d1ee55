"""The defaults that depend on the algorithm and the corpus. Each was kept because it measured better."""

from typing import Any

REFERENCE_TOKENS = 17_000_000  # the corpus size that the epochs below are for
MAX_EPOCHS = 30

_COMMON = {
    "window": 5,
    "learning_rate": 0.05,
    "sample": 1e-4,
    "negative": 10,
    "negative_power": 0.5,
    "subwords": "chars",
    "min_n": 3,
    "max_n": 6,
}
_BY_MODEL: dict[tuple[str, str | None], dict[str, Any]] = {
    ("word2vec", "skipgram"): {"epochs": 15, "negative": 5, "context_weight": 0.5},
    ("word2vec", "cbow"): {"epochs": 15, "window": 8, "context_weight": 1},
    ("fasttext", "skipgram"): {"epochs": 8, "context_weight": 0.15},
    ("fasttext", "cbow"): {"epochs": 10, "window": 8, "context_weight": 0.4},
    ("glove", None): {"epochs": 18, "window": 25, "sample": 1e-3, "context_weight": 1},
}
# With particles attached, Korean has many rare words. They gain from wide windows and from few, flat negatives.
_KOREAN_SKIPGRAM = {
    "epochs": 8,
    "window": 20,
    "learning_rate": 0.04,
    "sample": 4e-5,
    "negative": 2,
    "negative_power": 0.25,
    "context_weight": 0,
}


def choose_defaults(algorithm: str, architecture: str, loss: str, tokens: int, mostly_hangul: bool) -> dict[str, Any]:
    """The defaults for a corpus of this size and script. Epochs fall with the square root of its size."""
    defaults = _COMMON | _BY_MODEL[algorithm, None if algorithm == "glove" else architecture]
    if mostly_hangul and algorithm == "fasttext":
        defaults |= {"subwords": "jamo"} | (_KOREAN_SKIPGRAM if architecture == "skipgram" else {})
    if loss == "hierarchical":
        defaults["learning_rate"] = 0.025  # every example steps the nodes near the root
    epochs = round(defaults["epochs"] * (REFERENCE_TOKENS / tokens) ** 0.5)
    # On a small corpus, more epochs only move FastText's meaning from the shared n-grams into each word's own row.
    most = defaults["epochs"] if algorithm == "fasttext" else MAX_EPOCHS
    return defaults | {"epochs": min(most, max(10 if algorithm == "glove" else 3, epochs))}
