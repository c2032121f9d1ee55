"""The corpus as training sees it: a vocabulary, and word ids on disk."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from xxhash import xxh3_64

from wordvane.arrays import Ints
from wordvane.errors import InputError
from wordvane.options import option
from wordvane.text.rules import TextRules, Tokenizer
from wordvane.text.unspaced import require_icu
from wordvane.training.corpus.languages import Kind, recognize, shared_ngrams, tagged_example
from wordvane.training.corpus.phrases import find_phrases, join_phrases
from wordvane.training.corpus.scratch import Scratch
from wordvane.training.corpus.sources import Source
from wordvane.training.corpus.tokens import (
    BETWEEN_TOKENS,
    MAX_TOKEN_BYTES,
    WHITESPACE,
    Tokens,
    apply_rules,
    read_pieces,
    spelt_as_in,
)
from wordvane.training.defaults import Profile, choose_min_count
from wordvane.training.settings import Settings
from wordvane.vectors.embeddings import Embeddings

MIN_NEIGHBOURED = 0.1  # the share of tokens that must be followed by another on their line
ENOUGH_NEIGHBOURS = 100_000  # unless there are this many of them
_TOKENIZERS: dict[Kind, Tokenizer] = {"text": "words", "hangul": "korean", "unspaced": "icu", "ids": "words"}


@dataclass(frozen=True)
class Corpus:
    """Words by falling count, and the text as their ids, with -1 at each line end. Rare tokens are gone."""

    rules: TextRules
    words: list[bytes]
    counts: Ints  # when updating, these include the base model's
    own_counts: Ints  # in this text alone
    phrases: list[bytes] | None
    ids: Scratch
    tokens_read: int
    kind: Kind
    min_count: int
    fingerprint: str
    overlong_tokens: int = 0  # which were left out

    @property
    def tokens(self) -> int:
        """The number of tokens that are trained on."""
        return int(self.own_counts.sum())

    @property
    def profile(self) -> Profile:
        """What the defaults are chosen from."""
        return Profile(
            tokens=self.tokens,
            lines=len(self.ids) - self.tokens,
            words=int(np.count_nonzero(self.own_counts)),
            hangul=self.kind == "hangul",
            rules=self.rules,
            min_count=self.min_count,
            shared_ngrams=shared_ngrams(self.words),
        )

    def statistics(self) -> dict[str, int]:
        """What the manifest records."""
        counts = {"tokens": self.tokens_read, "trained_tokens": self.tokens, "lines": len(self.ids) - self.tokens}
        return counts | ({"overlong_tokens": self.overlong_tokens} if self.overlong_tokens else {})


def read_corpus(
    source: Source,
    settings: Settings,
    scratch: Path,
    rules: TextRules | None = None,
    base_model: Embeddings | None = None,
) -> Corpus:
    """Tokenise, count and encode a corpus, by these rules or else by those that suit it. A base model's words stay."""
    whole_tokens = rules.tokenizer in ("tokens", "ids") if rules else settings.tokenizer in (None, "whitespace")
    pieces = read_pieces(source, BETWEEN_TOKENS if source.tokenized and whole_tokens else WHITESPACE, scratch)
    _refuse_empty(pieces)
    kind = recognize(pieces)
    resuming = rules is not None and base_model is None
    rules = rules or _choose_rules(settings, kind, source.tokenized)
    if base_model:
        rules = rules.model_copy(update={"drops_blobs": True})
    if rules.finds_words and not (resuming or settings.tokenizer or settings.plain_text):
        _refuse_tagged(pieces)
    if kind == "unspaced" and not source.tokenized and rules.tokenizer != "icu":
        raise InputError(
            "Most of this corpus is Chinese, Japanese, Thai or a like script without spaces, so its words would be "
            f"whole clauses. Train with {option('tokenizer', 'icu')}, or put spaces between the words first.",
            param="tokenizer",
        )
    tokens = pieces if source.tokenized and whole_tokens else apply_rules(pieces, rules, settings.threads)
    _refuse_empty(tokens)
    if base_model and rules.any_form:
        tokens = spelt_as_in(tokens, base_model.vocabulary)
    tokens_read = int(tokens.counts.sum())
    min_count = settings.min_count or choose_min_count(tokens_read)

    phrases = None
    if base_model:
        phrases = base_model.phrases.encoded() if base_model.phrases else None
    elif settings.phrases:
        phrases = find_phrases(tokens, min_count, settings.phrase_threshold, settings.memory)
    if phrases:
        tokens = join_phrases(tokens, phrases)

    overlong = tokens.overlong() & rules.drops_blobs
    dropped = int(tokens.counts[overlong].sum())
    tokens = replace(tokens, counts=np.where(overlong, 0, tokens.counts))
    if not tokens.counts.any():
        raise InputError(f"The corpus holds no words, only tokens of over {MAX_TOKEN_BYTES:,} bytes.", param="corpus")
    words, counts, own_counts, renumbering = _choose_words(tokens, min_count, base_model)
    ids, digest = Scratch(scratch, np.int32), xxh3_64(b"\n".join(words))
    for block in tokens.blocks(renumbering):
        ids.append(block)
        digest.update(block.data)
    if _too_few(2 * int(own_counts.sum()) - len(ids), tokens_read):
        raise _nothing_to_learn(tokens, min_count)
    return Corpus(
        rules,
        words,
        counts,
        own_counts,
        phrases or None,
        ids,
        tokens_read,
        kind,
        min_count,
        digest.hexdigest(),
        dropped,
    )


def _refuse_empty(tokens: Tokens) -> None:
    if not len(tokens.counts):
        raise InputError("The corpus is empty: it holds no words.", param="corpus")


def _refuse_tagged(pieces: Tokens) -> None:
    if example := tagged_example(pieces):
        raise InputError(
            f"Most of this corpus's tokens carry a tag, as {example!r} does, and the tags would become words. "
            f"Train with {option('tokenizer', 'whitespace')} to keep each token whole, remove the tags, "
            f"or pass {option('plain_text', True)} to have them cut off as words.",
            param="tokenizer",
        )


def _choose_rules(settings: Settings, kind: Kind, tokenized: bool) -> TextRules:
    tokenizer: Tokenizer | None = settings.tokenizer
    as_written = tokenizer in (None, "whitespace")
    items = kind == "ids" and as_written if settings.items is None else settings.items
    if tokenized and as_written:
        tokenizer = "tokens"
    tokenizer = tokenizer or ("ids" if items else _TOKENIZERS[kind])
    if tokenizer == "icu":
        require_icu()
    return TextRules.for_new_model(tokenizer, items)


def _too_few(neighbours: int, tokens: int) -> bool:
    return neighbours < min(MIN_NEIGHBOURED * tokens, ENOUGH_NEIGHBOURS)


def _nothing_to_learn(tokens: Tokens, min_count: int) -> InputError:
    """The error for a corpus in which next to no two vocabulary words share a line."""
    count = int(tokens.counts.sum())
    lines = sum(int(np.count_nonzero(block < 0)) for block in tokens.blocks())
    if _too_few(count - lines, count):
        return InputError(
            f"The corpus has about one word a line ({count:,} words on {lines:,} lines), and words are learned from "
            "their neighbours on a line. Put each sentence, paragraph, basket or visit on one line.",
            param="corpus",
        )
    return InputError(
        f"Next to no line has two words that occur {min_count} times, so {option('min_count')} leaves nothing to "
        f"learn from. The most frequent word occurs {tokens.counts.max()} times.",
        param="min_count",
    )


def _choose_words(
    tokens: Tokens, min_count: int, base_model: Embeddings | None
) -> tuple[list[bytes], Ints, Ints, Ints]:
    """The vocabulary, its counts in all and in this text, and each string's id in it or -1."""
    numbers = np.flatnonzero(tokens.counts >= (1 if base_model else min_count))
    words, own_counts = tokens.strings.strings(numbers), tokens.counts[numbers]
    counts = own_counts
    if base_model:
        words_before = base_model.vocabulary.encoded()
        known = dict(zip(words_before, _counts_before(base_model, int(own_counts.max())).tolist(), strict=True))
        wanted = np.array([word in known for word in words]) | (own_counts >= min_count)
        numbers, own_counts = numbers[wanted], own_counts[wanted]
        words = list(dict.fromkeys([*tokens.strings.strings(numbers), *known]))
        own_counts = np.pad(own_counts, (0, len(words) - len(numbers)))
        counts = own_counts + np.array([known.get(word, 0) for word in words])
    order = np.argsort(-counts, kind="stable")
    renumbering = np.full(len(tokens.counts), -1, np.int32)
    renumbering[numbers] = np.argsort(order)[: len(numbers)]
    return [words[place] for place in order.tolist()], counts[order], own_counts[order], renumbering


def _counts_before(base_model: Embeddings, most: int) -> Ints:
    """A base model's counts. If it has none, steps so large that its words keep their order, ahead of the new ones."""
    if base_model.counts is not None:
        return base_model.counts
    return np.arange(len(base_model.vocabulary), 0, -1) * (most + 1)
