"""From texts to vectors. Each distinct word of a pass is looked up once, and a sparse product sums the words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from wordvane.arrays import Floats, lengths, offsets, unit
from wordvane.budget import cancellable, spend
from wordvane.errors import NoVectorError, abridged
from wordvane.vectors.costs import building_seconds, finding_seconds
from wordvane.vectors.embeddings import Embeddings, Entry
from wordvane.vectors.pooling import hashed_vectors
from wordvane.vectors.sparse import SparseRows
from wordvane.vectors.tokens import Text, Tokenizer
from wordvane.vectors.unseen import shares

PASS_TOKENS = 1 << 15  # bounds the memory of the words' vectors
ORDINARY_BYTES = 24  # ordinary text has less than one distinct unseen word in so many bytes of words


class TextVector(NamedTuple):
    """A text's vector, the words that made it, and the words that had none to give."""

    vector: Floats
    words: list[str]
    skipped: list[str]


class TextVectors(NamedTuple):
    """The same for many texts."""

    vectors: Floats
    words: list[list[str]]
    skipped: list[list[str]]


def embed(embeddings: Embeddings, texts: Sequence[Text], param: str = "texts") -> TextVectors:
    """Each text's unit vector. One with no usable word gets a hash of itself, which matches no other text."""
    dim, pooling = embeddings.vectors.dim, embeddings.pooling
    sums = np.zeros((len(texts), dim), np.float32)
    words: list[list[str]] = [[] for _ in texts]
    skipped: list[list[str]] = [[] for _ in texts]
    for parts in cancellable(_passes(map(Tokenizer(embeddings).tokens, texts))):
        added, missing = _sums(embeddings, list(parts.values()), param)
        sums[list(parts)] += added
        for place, tokens in parts.items():
            if missing.isdisjoint(tokens):
                words[place] += tokens
            else:
                words[place] += [token for token in tokens if token not in missing]
                skipped[place] += [token for token in tokens if token in missing]
    vectors = unit(pooling.whitened(sums) if pooling else sums)
    for place in np.flatnonzero(~vectors.any(axis=1)).tolist():
        vectors[place] = hashed_vectors([_written(texts[place], skipped[place])], dim)[0]
    return TextVectors(vectors, words, skipped)


def contributions(embeddings: Embeddings, words: list[str]) -> Floats:
    """How much each of a text's usable words counts in its vector. They add up to 1."""
    distinct = list(dict.fromkeys(words))
    terms, _ = _terms(embeddings, distinct, [words], "texts")
    sizes = lengths(embeddings.pooling.whitened(terms) if embeddings.pooling else terms)
    weights = np.fromiter(map(dict(zip(distinct, sizes, strict=True)).get, words), np.float32)
    return weights / weights.sum()


def no_words(text: Text, skipped: list[str]) -> NoVectorError:
    """The error for a text of which every word was skipped."""
    return NoVectorError(abridged(_written(text, skipped)), "the text has no word with a vector")


def _written(text: Text, tokens: list[str]) -> str:
    return text if isinstance(text, str) else " ".join(tokens)


def _passes(texts: Iterable[Iterator[str]]) -> Iterator[dict[int, list[str]]]:
    """Tokens by the place of their text. A long text spans passes, cut at points that depend on it alone."""
    parts, size = {}, 0
    for place, tokens in enumerate(texts):
        while part := list(islice(tokens, PASS_TOKENS)):
            parts[place] = part
            size += len(part)
            if size >= PASS_TOKENS:
                yield parts
                parts, size = {}, 0
            if len(part) < PASS_TOKENS:
                break
    if parts:
        yield parts


def _sums(embeddings: Embeddings, parts: list[list[str]], param: str) -> tuple[Floats, set[str]]:
    """The sum of each list's terms, and the words that have no vector."""
    ids: dict[str, int] = defaultdict(count().__next__)
    columns = np.fromiter(map(ids.__getitem__, chain.from_iterable(parts)), np.int32)
    terms, missing = _terms(embeddings, list(ids), parts, param)
    texts = SparseRows(offsets(np.array([*map(len, parts)])), columns, np.ones(len(columns), np.float32))
    return texts.times(terms.__getitem__, terms.shape[1]), missing


def _terms(embeddings: Embeddings, words: list[str], parts: list[list[str]], param: str) -> tuple[Floats, set[str]]:
    """What each distinct word of these lists adds to a sum, and the words that add nothing."""
    vectors, rows = embeddings.gather(words)
    pooling = embeddings.pooling
    weights = pooling.weights[rows] if pooling else np.ones(len(words), np.float32)
    if others := np.flatnonzero(rows < 0).tolist():
        _declare(embeddings, [words[place] for place in others], parts, param)
    for place in cancellable(others):
        try:
            entry = embeddings.lookup(words[place])
        except NoVectorError:
            vectors[place] = 0
        else:
            vectors[place], weights[place] = entry.vector, _weight(embeddings, entry)
    usable = vectors.any(axis=1)
    terms = pooling.terms(words, vectors, weights * usable) if pooling else unit(vectors)
    return terms, {words[place] for place in np.flatnonzero(~usable).tolist()}


def _weight(embeddings: Embeddings, entry: Entry) -> float:
    """A slip weighs what the words that it may stand for do."""
    if embeddings.pooling is None:
        return 1
    if not entry.spellings:
        return embeddings.pooling.weights.item(-1 if entry.row is None else entry.row)
    rows = [embeddings.row(spelling.word) for spelling in entry.spellings]
    return shares(entry.spellings).dot(embeddings.pooling.weights[[*rows, -1]])


def _declare(embeddings: Embeddings, unseen: list[str], parts: list[list[str]], param: str) -> None:
    """Charge a server's request for the unseen words that ordinary text of this size would not have."""
    ordinary = len("".join(map("".join, parts)).encode(errors="replace")) // ORDINARY_BYTES
    excess = max(0, 1 - ordinary / len(unseen))
    seconds = finding_seconds(embeddings, unseen) + building_seconds(embeddings, unseen)
    spend(excess * seconds, param, f"looking up {len(unseen):,} unseen words")
