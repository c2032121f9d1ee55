"""The terms of a query, which are words or raw vectors, and the directions in which they point."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wordvane.arrays import Array, Floats, divided, lengths, unit
from wordvane.errors import InputError, NoVectorError
from wordvane.vectors.embeddings import Embeddings, Entry, Key

Word = Key | Entry
Term = Word | Array | Sequence[float]


def listed(terms: Any) -> list[Any]:
    """A lone word or vector counts as a list of one, not as its letters or numbers."""
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind == "f"
    return [terms] if is_vector or isinstance(terms, Word) else list(terms)


def at_least(count: int, terms: Iterable[Any]) -> list[Any]:
    """The terms as a list, if there are enough of them."""
    terms = listed(terms)
    if len(terms) < count:
        raise InputError(f"This query needs {count} or more words, not {len(terms)}.")
    return terms


def raw_vector(embeddings: Embeddings, values: Any) -> Floats:
    """A caller's numbers as a vector of this model."""
    vector, dim = np.asarray(values, np.float64), embeddings.vectors.dim
    if vector.shape != (dim,):
        raise InputError(f"A vector needs {dim} numbers for this model, not {vector.size}.")
    if not (np.abs(vector) < 1e18).all():
        raise InputError("A vector's numbers must be finite, and below 1e18.")
    return vector.astype(np.float32)


def measured(embeddings: Embeddings, term: Term) -> tuple[Floats, float]:
    """A term's vector and its length, which is not zero."""
    if isinstance(term, Key):
        term = embeddings.lookup(term)
    if not isinstance(term, Entry):
        vector = raw_vector(embeddings, term)
        if not vector.any():
            raise InputError("A vector of zeros has no direction to compare.")
        return unit(vector), 1.0
    word, vector, row = term[:3]
    length = float(lengths(vector)) if row is None else embeddings.norms.item(row)
    if not length:
        raise NoVectorError(word, "its stored vector is all zeros, so it has no direction to compare")
    return vector, length


def direction(embeddings: Embeddings, term: Term) -> Floats:
    """A term's unit vector."""
    vector, length = measured(embeddings, term)
    return vector / length


def directions(embeddings: Embeddings, terms: Iterable[Term]) -> Floats:
    """A row for each term's unit vector."""
    vectors, norms = zip(*(measured(embeddings, term) for term in at_least(1, terms)), strict=True)
    return divided(np.array(vectors), np.array(norms, np.float32))
