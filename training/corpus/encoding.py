"""The corpus as training sees it: a vocabulary, and word ids on disk."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from xxhash import xxh3_64

from wordvane.arrays import Ints
from wordvane.errors import InputError
from wordvane.text.rules import TextRules
from wordvane.training.corpus.languages import is_mostly_hangul, refuse_unspaced, sample_tokens
from wordvane.training.corpus.phrases import find_phrases, join_phrases
from wordvane.training.corpus.scratch import Scratch
from wordvane.training.corpus.sources import CorpusSource, open_corpus
from wordvane.training.corpus.tokens import Tokens, tokenize
from wordvane.training.settings import Settings
from wordvane.vectors.embeddings import Embeddings


@dataclass(frozen=True)
class Corpus:
    """Words by falling count, and the text as their ids, with -1 at each line end. Rare tokens are gone."""

    rules: TextRules
    words: list[bytes]
    counts: Ints  # when updating, these include the earlier model's
    own_counts: Ints  # in this text alone
    phrases: list[bytes] | None
    ids: Scratch
    tokens_read: int
    mostly_hangul: bool
    fingerprint: str

    @property
    def tokens(self) -> int:
        """The number of tokens that are trained on."""
        return int(self.own_counts.sum())

    def statistics(self) -> dict[str, int]:
        """What the manifest records."""
        return {"tokens": self.tokens_read, "trained_tokens": self.tokens, "lines": len(self.ids) - self.tokens}


def read_corpus(corpus: CorpusSource, settings: Settings, scratch: Path, earlier: Embeddings | None = None) -> Corpus:
    """Tokenise, count and encode a corpus. With `earlier`, follow that model's rules and keep all its words."""
    source = open_corpus(corpus, settings.encoding, settings.text_field, settings.plain_text)
    tokenizer = settings.tokenizer or ("tokens" if source.tokenized else "words")
    if source.tokenized and tokenizer == "whitespace":
        tokenizer = "tokens"
    rules = earlier.description.text if earlier else TextRules(tokenizer=tokenizer, lowercase=tokenizer == "words")
    if not source.tokenized and rules.tokenizer == "tokens":
        rules = TextRules(tokenizer="whitespace", lowercase=False)
    tokens = tokenize(source, rules, scratch)
    tokens_read = int(tokens.counts.sum())
    if not tokens_read:
        raise InputError("The corpus is empty: it holds no words.", param="corpus")
    sample = sample_tokens(tokens)
    if not source.tokenized:
        refuse_unspaced(sample)

    phrases = None
    if earlier:
        phrases = earlier.phrases.encoded() if earlier.phrases else None
    elif settings.phrases:
        phrases = find_phrases(tokens, settings.min_count, settings.phrase_threshold, settings.memory)
    if phrases:
        tokens = join_phrases(tokens, phrases)

    words, counts, own_counts, renumbering = _choose_words(tokens, settings.min_count, earlier)
    ids, digest = Scratch(scratch, np.int32), xxh3_64(b"\n".join(words))
    for block in tokens.blocks(renumbering):
        ids.append(block)
        digest.update(block.data)
    if len(ids) == 2 * own_counts.sum():
        raise InputError("No line of the corpus has two vocabulary words, so there is nothing to learn from.")
    return Corpus(
        rules,
        words,
        counts,
        own_counts,
        phrases or None,
        ids,
        tokens_read,
        is_mostly_hangul(sample),
        digest.hexdigest(),
    )


def _choose_words(tokens: Tokens, min_count: int, earlier: Embeddings | None) -> tuple[list[bytes], Ints, Ints, Ints]:
    """The vocabulary, its counts in all and in this text, and each string's id in it or -1."""
    numbers = np.flatnonzero(tokens.counts >= (1 if earlier else min_count))
    words, own_counts = tokens.strings.strings(numbers), tokens.counts[numbers]
    counts = own_counts
    if earlier:
        assert earlier.counts is not None
        known = dict(zip(earlier.vocabulary.encoded(), earlier.counts.tolist(), strict=True))
        wanted = np.array([word in known for word in words]) | (own_counts >= min_count)
        numbers, own_counts = numbers[wanted], own_counts[wanted]
        words = list(dict.fromkeys([*tokens.strings.strings(numbers), *known]))
        own_counts = np.pad(own_counts, (0, len(words) - len(numbers)))
        counts = own_counts + np.array([known.get(word, 0) for word in words])
    if not len(numbers):
        raise InputError(
            f"No word occurs {min_count} times, so --min-count leaves the vocabulary empty. "
            f"The most frequent occurs {tokens.counts.max()} times.",
            param="min_count",
        )
    order = np.argsort(-counts, kind="stable")
    renumbering = np.full(len(tokens.counts), -1, np.int32)
    renumbering[numbers] = np.argsort(order)[: len(numbers)]
    return [words[place] for place in order.tolist()], counts[order], own_counts[order], renumbering
