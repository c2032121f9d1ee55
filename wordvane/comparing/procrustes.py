"""The rotation that best maps one model's vectors onto another's (orthogonal Procrustes)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.errors import InputError
from wordvane.model import Model
from wordvane.text.forms import canonical
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.pooling import word_shares

RAREST_COUNT = 10  # assumed for the last word of a model that has no counts


@dataclass(frozen=True)
class SharedWords:
    """The words that have a vector in both models, commonest first."""

    a: Embeddings
    b: Embeddings
    rows_a: Ints
    rows_b: Ints
    counts: Array  # in the model where the word is rarer

    @classmethod
    def of(cls, first: Model, second: Model) -> Self:
        """Match two vocabularies in any Unicode form. Case is ignored if only one model lower-cases its words."""
        a, b = first.embeddings, second.embeddings
        fold = a.description.text.lowercase != b.description.text.lowercase
        in_a, in_b = _rows_by_word(a, fold), _rows_by_word(b, fold)
        pairs = [(row, in_b[word]) for word, row in in_a.items() if word in in_b]
        if len(pairs) < (needed := max(first.dim, second.dim)):
            raise InputError(
                f"{first.path} and {second.path} share {len(pairs):,} words, "
                f"and a rotation in {needed} dimensions needs at least {needed}."
            )
        rows_a, rows_b = np.array(pairs).T
        counts = np.minimum(_counts(a)[rows_a], _counts(b)[rows_b])
        order = np.argsort(-counts, kind="stable")
        return cls(a, b, rows_a[order], rows_b[order], counts[order])

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def weights(self) -> Array:
        """How much each word counts. A common word's vector is better known, and more texts depend on it."""
        return np.sqrt(self.counts)

    def rotation(self) -> Floats:
        """The matrix R that maximises the weighted cosines of `a @ R` with `b`."""
        weights = self.weights
        products = sum((a.T * weights[span]) @ b for span, a, b in self._blocks())
        left, _, right = np.linalg.svd(products, full_matrices=False)
        return (left @ right).astype(np.float32)

    def cosines(self, rotation: Floats) -> Floats:
        """Each word's cosine between the two models, once the first is rotated."""
        return np.concatenate([((a @ rotation) * b).sum(axis=1) for _, a, b in self._blocks()]).clip(-1, 1)

    def agreement(self, cosines: Floats) -> float:
        """The weighted mean of those cosines."""
        return float(np.average(cosines, weights=self.weights))

    def _blocks(self) -> Iterator[tuple[slice, Floats, Floats]]:
        for span in self.a.vectors.spans(len(self)):
            yield span, self.a.unit_rows(self.rows_a[span]), self.b.unit_rows(self.rows_b[span])


def _rows_by_word(embeddings: Embeddings, fold: bool) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, (word, norm) in enumerate(zip(embeddings.vocabulary, embeddings.norms.tolist(), strict=True)):
        if norm:
            rows.setdefault(canonical(word.lower() if fold else word), row)
    return rows


def _counts(embeddings: Embeddings) -> Array:
    """The words' counts, or else those that Zipf's law gives for their order."""
    if embeddings.counts is not None:
        return np.maximum(embeddings.counts, 1.0)
    shares = word_shares(len(embeddings.norms), None)
    return shares * (RAREST_COUNT / shares[-1])
