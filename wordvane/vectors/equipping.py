"""Giving finished vectors their rules for unseen words and for texts."""

from dataclasses import replace
from typing import get_args

import numpy as np

from wordvane.errors import InputError, check_choice
from wordvane.options import option
from wordvane.storage.manifest import PoolingRule, UnseenRule
from wordvane.text.cutting import phrase_starts
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.ngram_fit import fit_ngrams
from wordvane.vectors.pooling import Pooling
from wordvane.vectors.spelling import Speller
from wordvane.vectors.vocabulary import Vocabulary

MIN_WORDS, MIN_WORDS_A_DIMENSION = 500, 5  # for weighted pooling to be the default
RANKED_FORMATS = ("text", "word2vec-binary")  # their words come commonest first, unless someone sorted them


def check_rules(unseen: UnseenRule | None, pooling: PoolingRule | None, items: bool = False) -> None:
    """Refuse a rule that does not exist, or that a model of ids cannot have."""
    check_choice(get_args(UnseenRule), "unseen", unseen or "none")
    check_choice(get_args(PoolingRule), "pooling", pooling or "mean")
    if items and unseen not in (None, "none"):
        raise InputError(
            f"These words are ids, and an id that is spelt nearly the same is another item. "
            f"Leave out {option('unseen', unseen)}.",
            param="unseen",
        )


def equip_import(embeddings: Embeddings, unseen: UnseenRule | None, pooling: PoolingRule | None) -> Embeddings:
    """The rules of a file, arrays or model that is being imported: those given, or else those that suit it."""
    description, ngrams = embeddings.description, embeddings.ngrams
    check_rules(unseen, pooling, description.text.items)
    if "format" in description.source:
        embeddings = cut_by_vocabulary(embeddings)
    trained_here = ngrams and ngrams.fingerprints is not None and not ngrams.rules.fitted
    embeddings = with_unseen_rule(embeddings, unseen or ("spelling" if trained_here else description.unseen))
    first = embeddings.vocabulary.encoded(MIN_WORDS)
    ranked = description.source.get("format") in RANKED_FORMATS and sorted(first) != first
    return with_pooling_rule(embeddings, pooling, ranked)


def with_unseen_rule(embeddings: Embeddings, rule: UnseenRule) -> Embeddings:
    """The same vectors with what this rule needs. Trained n-grams are always kept, and others are fitted."""
    ngrams, vocabulary = embeddings.ngrams, embeddings.vocabulary
    if ngrams is None and rule != "none":
        ngrams = fit_ngrams(vocabulary, embeddings.vectors, embeddings.norms)
        if (precision := embeddings.vectors.precision) != "float32":
            ngrams = replace(ngrams, rows=ngrams.rows.convert(precision, np.arange(len(ngrams.rows))))
    elif ngrams and ngrams.rules.fitted and rule == "none":
        ngrams = None
    description = embeddings.description.model_copy(update={"unseen": rule, "subwords": ngrams and ngrams.rules})
    speller = Speller.of(vocabulary) if rule == "spelling" else None
    return replace(embeddings, description=description, ngrams=ngrams, speller=speller)


def with_pooling_rule(embeddings: Embeddings, rule: PoolingRule | None, ranked: bool = False) -> Embeddings:
    """The same vectors with this pooling rule, or the one that suits them. One that is already fitted stays.

    `ranked` says that words with no counts are in order of frequency.
    """
    pooling = embeddings.pooling
    if rule is None and pooling is None:
        large = len(embeddings.vectors) >= max(MIN_WORDS, MIN_WORDS_A_DIMENSION * embeddings.vectors.dim)
        has_frequencies = ranked or embeddings.counts is not None
        rule = "weighted" if large and has_frequencies and not embeddings.description.text.items else "mean"
    pooling = None if rule == "mean" else pooling or Pooling.fit(embeddings.vectors, embeddings.counts)
    description = embeddings.description.model_copy(update={"pooling": rule or "weighted"})
    return replace(embeddings, description=description, pooling=pooling)


def cut_by_vocabulary(embeddings: Embeddings) -> Embeddings:
    """The same imported vectors, with texts cut into the tokens and phrases that their vocabulary holds."""
    description = embeddings.description
    if description.text.items:
        return embeddings
    words = embeddings.vocabulary.encoded()
    joiner = max(b"_", b" ", key=b"".join(words).count)
    text = description.text.model_copy(update={"by_vocabulary": True, "joiner": joiner.decode()})
    starts = phrase_starts(words, joiner)
    return replace(
        embeddings,
        description=description.model_copy(update={"text": text}),
        phrase_starts=Vocabulary.of(starts) if starts else None,
    )
