"""The defaults that depend on the algorithm and the corpus. Each was kept because it measured better."""

from typing import Any, NamedTuple

import numpy as np

from wordvane.options import option
from wordvane.text.rules import TextRules

# A tuple below gives a setting's value at each of these numbers of tokens. Between them it changes smoothly.
SIZES = (2e4, 1e5, 1e6, 5e6, 2e7, 1e9)
FULLY_KEPT = 3  # subsampling spares words of up to about this many times the mean frequency, however few the words
MAX_SHORT_LINE_FACTOR = 3  # short lines give fewer examples, and get up to this many times the epochs
UPDATE_SHARE = 0.2  # of the epochs, as an update starts near its answer
MIN_EPOCHS = 3
# Skip-gram's rate times `shared_ngrams` stays below this. Every word in a window steps the rows of a prefix or tag that
# they all have (sku-001, 서울/NNP), and at the usual rate their sum diverges.
MAX_SHARED_RATE = 0.004

_COMMON = {"window": 5, "negative": 5, "negative_power": 0.5, "x_max": 10, "subwords": "chars", "min_n": 3, "max_n": 6}
_BY_MODEL: dict[tuple[str, str | None], dict[str, Any]] = {
    ("word2vec", "skipgram"): {
        "epochs": (90, 75, 35, 24, 13, 3),
        "learning_rate": (0.05, 0.05, 0.05, 0.07, 0.07, 0.05),
        "sample": (2e-3, 1e-3, 1e-3, 2e-3, 1e-3, 1e-4),
        "weight_decay": (1.6, 1.8, 1.8, 1.2, 1.2, 1.2),
        "window": (10, 10, 10, 5, 5, 5),
        "context_weight": (0.5, 0.5, 0.5, 0.15, 0.15, 0.15),
        "negative": (5, 5, 5, 12, 12, 5),
        "negative_power": 0.6,
    },
    ("word2vec", "cbow"): {
        "epochs": (100, 50, 35, 25, 15, 3),
        "learning_rate": 0.05,
        "sample": (2e-3, 1e-3, 5e-4, 3e-4, 2e-4, 1e-4),
        "weight_decay": 0.4,
        "context_weight": 0.75,
        "window": 8,
    },
    ("fasttext", "skipgram"): {
        "epochs": (90, 70, 28, 12, 8, 3),
        "learning_rate": (0.05, 0.045, 0.028, 0.02, 0.03, 0.03),
        "sample": (2e-3, 1e-3, 3e-4, 1e-4, 1e-4, 1e-4),
        "weight_decay": (1.5, 1.5, 0.1, 0.002, 0.002, 0.002),
        "window": (10, 10, 7, 4, 5, 5),
        "context_weight": (0.4, 0.4, 0.3, 0.15, 0.15, 0.15),
    },
    ("fasttext", "cbow"): {
        "epochs": (90, 50, 30, 18, 10, 3),
        "learning_rate": (0.08, 0.07, 0.06, 0.05, 0.05, 0.05),
        "sample": (2e-3, 1e-3, 3e-4, 1e-4, 1e-4, 1e-4),
        "weight_decay": (0.3, 0.3, 0.2, 0.01, 0.01, 0.01),
        "context_weight": 0.4,
        "window": 8,
        "negative": 10,
    },
    ("glove", None): {
        "epochs": (80, 60, 45, 28, 18, 10),
        "learning_rate": 0.05,
        "sample": 3e-3,
        "weight_decay": (0.03, 0.03, 0.025, 0.015, 0.01, 0.005),
        "context_weight": 1,
        "window": (50, 50, 70, 100, 50, 10),
        "x_max": (2, 2, 4, 10, 15, 100),
    },
}
# Hangul stems share syllables by chance more than by grammar. A higher rate leaves more to each word's own row.
_KOREAN_SKIPGRAM = {"learning_rate": 0.05, "weight_decay": (1.5, 1.5, 0.6, 0.1, 0.1, 0.1), "context_weight": 0.3}
_WHOLE_NUMBERS = ("epochs", "window", "negative")


class Profile(NamedTuple):
    """What the defaults need to know of a corpus."""

    tokens: int
    lines: int
    words: int
    hangul: bool
    rules: TextRules
    min_count: int
    shared_ngrams: float = 0  # the share of its n-grams that a common word has in common with another
    updating: bool = False


def choose_min_count(tokens: int) -> int:
    """5, or less for a corpus so small that this would leave it few words."""
    return min(5, 1 + tokens // 4000)


def choose_defaults(algorithm: str, architecture: str, loss: str, profile: Profile) -> dict[str, Any]:
    """The defaults for a corpus of this size and kind."""
    table = _COMMON | _BY_MODEL[algorithm, None if algorithm == "glove" else architecture]
    if algorithm == "fasttext":
        table |= _for_script(architecture, profile)
    defaults = {name: _at_size(value, profile.tokens) for name, value in table.items()}
    defaults["epochs"] *= min(MAX_SHORT_LINE_FACTOR, profile.tokens / (profile.tokens - profile.lines))
    if profile.updating:
        defaults["epochs"] = max(MIN_EPOCHS, UPDATE_SHARE * defaults["epochs"])
    defaults["sample"] = max(defaults["sample"], _rounded(min(1, FULLY_KEPT / profile.words)))
    if (algorithm, architecture) == ("fasttext", "skipgram") and profile.shared_ngrams:
        defaults["learning_rate"] = min(defaults["learning_rate"], _rounded(MAX_SHARED_RATE / profile.shared_ngrams))
    if loss == "hierarchical":
        defaults["learning_rate"] = min(0.025, defaults["learning_rate"])  # every example steps the nodes near the root
    return defaults | {name: round(defaults[name]) for name in _WHOLE_NUMBERS}


def _for_script(architecture: str, profile: Profile) -> dict[str, Any]:
    """What FastText changes for Korean, and for scripts in which one character can be a word."""
    if profile.rules.tokenizer == "icu":
        return {"min_n": 1, "max_n": 4}
    if not (profile.hangul or profile.rules.tokenizer == "korean"):
        return {}
    changes = {"subwords": "jamo", "max_n": 5} | (_KOREAN_SKIPGRAM if architecture == "skipgram" else {})
    return changes if profile.rules.tokenizer == "korean" else changes | {"window": 15}  # particles make words rarer


def _at_size(value: Any, tokens: int) -> Any:
    if not isinstance(value, tuple):
        return value
    return _rounded(np.exp(np.interp(np.log(tokens), np.log(SIZES), np.log(value))))


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")


def explain(chosen: dict[str, Any]) -> str:
    """One line on what was chosen for a corpus, and why. `chosen` has the settings that the user left open."""
    reasons = []
    if chosen.get("items"):
        reasons.append(
            f"it is mostly ids, which stay as written and get no n-grams (else pass {option('items', False)})"
        )
    elif chosen.get("tokenizer") == "korean":
        reasons.append(f"it is mostly Hangul, so {option('tokenizer', 'korean')} drops particles and endings")
    elif chosen.get("tokenizer") == "icu":
        reasons.append(f"it has no spaces between words, so {option('tokenizer', 'icu')} finds them")
    if chosen.get("subwords") == "jamo":
        reasons.append(f"Hangul gets {option('subwords', 'jamo')}")
    if sized := [option(name, chosen[name]) for name in ("epochs", "sample", "min_count") if name in chosen]:
        reasons.append(f"its size calls for {', '.join(sized)}")
    return f"For this corpus: {'; '.join(reasons)}." if reasons else ""
