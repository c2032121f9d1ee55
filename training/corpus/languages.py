"""What script a corpus is written in, judged from an even sample of its tokens."""

import numpy as np
import regex

from wordvane.errors import InputError
from wordvane.training.corpus.tokens import Tokens

SAMPLE = 2000
# Longer than nearly any word of these scripts. Long runs of katakana alone are loan words.
_CLAUSE = regex.compile(
    r"(?=.*[\p{Han}\p{Hiragana}])(?:\P{L}*[\p{Han}\p{Hiragana}\p{Katakana}ー]){5}"
    r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{16}"
)
_HANGUL = regex.compile(r"[가-힣]")


def sample_tokens(tokens: Tokens) -> list[str]:
    """Tokens drawn in proportion to their counts."""
    ends = np.cumsum(tokens.counts)
    picks = ends.searchsorted(np.linspace(0, ends[-1], SAMPLE, endpoint=False), side="right")
    return [token.decode()[:200] for token in tokens.strings.strings(picks)]


def is_mostly_hangul(sample: list[str]) -> bool:
    """Whether most tokens have a Hangul syllable."""
    return 2 * sum(_HANGUL.search(token) is not None for token in sample) > len(sample)


def refuse_unspaced(sample: list[str]) -> None:
    """Refuse text whose "words" would be whole clauses."""
    clauses = [token for token in sample if _CLAUSE.search(token)]
    if 2 * len("".join(clauses).encode()) > len("".join(sample).encode()):
        raise InputError(
            f"Most of this corpus is Chinese, Japanese, Thai or a like script without spaces ('{clauses[0][:30]}'), "
            "so its words would be whole clauses. Pre-tokenise it (jieba, MeCab, PyThaiNLP), then train on the "
            "spaced text with --tokenizer whitespace, or pass token lists to wordvane.train.",
            param="corpus",
        )
