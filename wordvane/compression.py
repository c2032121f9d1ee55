"""Making a model smaller, and measuring what that cost."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np

from wordvane.arrays import Floats, PathLike, locate, unit
from wordvane.errors import InputError, NoVectorError, check_at_least, check_choice
from wordvane.model import load
from wordvane.search.calibration import recall_to_keep
from wordvane.search.exact import scan
from wordvane.search.recall import misspellings
from wordvane.storage.writer import writing
from wordvane.store import publish
from wordvane.vectors.embeddings import Embeddings, row_lengths
from wordvane.vectors.equipping import with_unseen_rule
from wordvane.vectors.matrix import Precision
from wordvane.vectors.ngrams import NgramTable, Spellings
from wordvane.vectors.vocabulary import Vocabulary

SAMPLE = 500
K = 10


@dataclass(frozen=True)
class Compression:
    """Sizes as served, and the loss on uniformly drawn words. The unseen figures need n-grams."""

    bytes_before: int
    bytes_after: int
    words: int
    ngrams: int
    word_cosine: float  # mean, between a kept word's old and new vector
    neighbor_overlap: float  # the share of its ten nearest kept words that still are
    unseen_cosine: float | None  # the same for misspellings; one that lost its vector counts as 0


def compress(
    model: PathLike,
    output: PathLike,
    *,
    precision: Precision = "int8",
    max_words: int | None = None,
    max_ngrams: int | None = None,
    overwrite: bool = False,
) -> Compression:
    """Write a copy in a lower precision, with only the most frequent words and the most useful n-gram rows."""
    check_choice(get_args(Precision), "precision", precision)
    check_at_least(1, "max_words", max_words)
    check_at_least(0, "max_ngrams", max_ngrams)
    if Path(model).resolve() == Path(output).resolve():
        raise InputError("Compressing loses information, so it needs another output path.", param="output")
    with writing(output, overwrite) as writer:
        original = load(model, verify=True)
        before = original.embeddings
        after = _shrink(before, precision, max_words, max_ngrams)
        saved = publish(after, writer, recall=recall_to_keep(original.index.info))
    ngram_rows = len(after.ngrams.rows) if after.ngrams else 0
    return Compression(
        original.manifest.served_bytes, saved.manifest.served_bytes, len(saved), ngram_rows, *_loss(before, after)
    )


def _shrink(before: Embeddings, precision: Precision, max_words: int | None, max_ngrams: int | None) -> Embeddings:
    rows = np.arange(min(len(before.norms), max_words or len(before.norms)))
    ngrams = _shrink_ngrams(before, precision, max_ngrams) if before.ngrams and max_ngrams != 0 else None
    how = {"compressed": {"precision": precision, "max_words": max_words, "max_ngrams": max_ngrams}}
    changes = {"subwords": ngrams.rules if ngrams else None, "source": before.description.source | how}
    after = Embeddings.build(
        before.description.model_copy(update=changes),
        Vocabulary.of(before.vocabulary.encoded(len(rows))),
        before.vectors.convert(precision, rows),
        None if before.counts is None else before.counts[rows],
        ngrams,
        before.phrases,
    )
    pooling = before.pooling and before.pooling.for_words(before.pooling.weights[rows])
    after = replace(after, pooling=pooling, phrase_starts=before.phrase_starts)
    return with_unseen_rule(after, before.description.unseen if ngrams else "none")


def _shrink_ngrams(embeddings: Embeddings, precision: Precision, limit: int | None) -> NgramTable:
    """Keep the rows that add most to a word's vector: by length, and by how many words have the n-gram."""
    table = embeddings.ngrams
    assert table is not None
    kept, fingerprints = np.arange(len(table.rows)), table.fingerprints
    if limit is not None and limit < len(kept):
        spellings = Spellings.of(embeddings.vocabulary.encoded(), table.rules)
        rows = table.rows_of(spellings.buckets)[spellings.ngrams]
        uses = np.bincount(rows[rows >= 0], minlength=len(kept))
        norms = row_lengths(table.rows)
        kept = np.sort(np.argsort(-uses * norms**2, kind="stable")[:limit])
        if fingerprints is not None:
            dropped = spellings.fingerprints[~locate(table.buckets[kept], spellings.buckets)[1]]
            fingerprints = fingerprints[~locate(np.sort(dropped), fingerprints)[1]]
    return NgramTable(table.rules, table.rows.convert(precision, kept), table.buckets[kept], fingerprints)


def _loss(before: Embeddings, after: Embeddings) -> tuple[float, float, float | None]:
    usable = np.flatnonzero(after.norms)
    if not len(usable):
        return 1.0, 1.0, None
    rows = np.random.default_rng(0).choice(usable, min(SAMPLE, len(usable)), replace=False)
    old, new = before.unit_rows(rows), after.unit_rows(rows)
    k = min(K + 1, len(usable))
    nearest = zip(scan(before, old, k, len(after.norms))[0].tolist(), scan(after, new, k)[0].tolist(), strict=True)
    overlap = float(np.mean([(len(set(a) & set(b)) - 1) / (k - 1) if k > 1 else 1 for a, b in nearest]))
    unseen = misspellings(before, rows)
    rebuilt = np.zeros((len(unseen), after.vectors.dim), np.float32)
    for place, entry in enumerate(unseen):
        with suppress(NoVectorError):
            rebuilt[place] = after.lookup(entry.word).vector
    unseen_cosine = _mean_cosine(np.array([entry.vector for entry in unseen]), rebuilt) if unseen else None
    return _mean_cosine(old, new), overlap, unseen_cosine


def _mean_cosine(a: Floats, b: Floats) -> float:
    return min(1.0, float((unit(a) * unit(b)).sum(axis=1).mean()))
