"""Giving any vectors an n-gram table: ridge regression from a word's n-grams to its direction."""

from collections.abc import Callable, Sequence

import numpy as np

from wordvane.arrays import Floats, divided, lengths, offsets
from wordvane.text.forms import canonical
from wordvane.text.korean import HANGUL
from wordvane.text.subwords import SubwordRules
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.ngrams import NgramTable, Spellings
from wordvane.vectors.sparse import SparseRows
from wordvane.vectors.vocabulary import Vocabulary

MAX_WORDS = 200_000  # the commonest, whose vectors are the surest
MAX_ROWS = 200_000
MIN_USES = 2  # an n-gram of one word would only memorise it
BUCKETS = 2_000_000
RIDGE = 0.5
STEPS = 5


def fit_ngrams(vocabulary: Vocabulary, vectors: Matrix, norms: Floats) -> NgramTable:
    """The table under which the mean of a word's n-gram rows points most nearly along its vector."""
    words = [canonical(word.decode()).encode() for word in vocabulary.encoded(MAX_WORDS)]  # as queries are spelt
    rules = _rules(words)
    spellings = Spellings.of(words, rules)
    uses = np.bincount(spellings.ngrams, minlength=len(spellings.buckets))
    kept = np.argsort(-uses, kind="stable")[: min(MAX_ROWS, max(np.count_nonzero(uses >= MIN_USES), 100))]
    buckets, kept_rows = np.unique(spellings.buckets[kept], return_inverse=True)
    row_of = np.full(len(uses), -1, np.int32)
    row_of[kept] = kept_rows

    sizes, rows = np.diff(spellings.starts), row_of[spellings.ngrams]
    trust = (np.arange(len(words), dtype=np.float32) + 2000) ** -0.25  # a rare word's vector is noisy
    trust /= trust.mean()
    roots = np.sqrt(np.maximum(sizes, 1), dtype=np.float32)
    weights = np.repeat(trust / roots, sizes)
    by_word = SparseRows(offsets(rows >= 0)[spellings.starts], rows[rows >= 0], weights[rows >= 0])
    span = slice(len(words))
    table = ridge(by_word, len(buckets), divided(vectors[span], norms[span] / trust))

    built = lengths(by_word.times(table.__getitem__, vectors.dim)) / (trust * roots)
    table *= norms[span].sum() / (built.sum() or 1)  # an unseen word is then about as long as a known one
    return NgramTable(rules, Matrix(table), buckets, np.sort(spellings.fingerprints[kept]))


def _rules(words: Sequence[bytes]) -> SubwordRules:
    sample = [word.decode() for word in words[:10_000]]
    if sum(map(bool, map(HANGUL.search, sample))) > len(sample) / 4:
        return SubwordRules(kind="jamo", min_n=2, max_n=4, buckets=BUCKETS, fitted=True)
    short = sum(map(len, sample)) < 3 * len(sample)  # as in Chinese, where one character can be a word
    return SubwordRules(min_n=1 if short else 3, max_n=4 if short else 6, buckets=BUCKETS, fitted=True)


def ridge(matrix: SparseRows, columns: int, targets: Floats) -> Floats:
    """The table that minimises |matrix × table - targets|² + RIDGE |table|², nearly."""
    transposed, dim = matrix.transposed(columns), targets.shape[1]

    def normal(table: Floats) -> Floats:
        return transposed.times(matrix.times(table.__getitem__, dim).__getitem__, dim) + np.float32(RIDGE) * table

    diagonal = (np.bincount(matrix.columns, matrix.weights**2, columns) + RIDGE).astype(np.float32)
    return _conjugate_gradients(normal, transposed.times(targets.__getitem__, dim), diagonal[:, None])


def _conjugate_gradients(times: Callable[[Floats], Floats], residual: Floats, diagonal: Floats) -> Floats:
    """A few steps toward the solution of `times(x) = residual`, for all columns at once."""
    solution, direction, previous = np.zeros_like(residual), np.zeros_like(residual), 1.0
    for _ in range(STEPS):
        scaled = residual / diagonal
        if not (size := float(np.vdot(residual, scaled))):
            break
        direction = scaled + size / previous * direction
        product = times(direction)
        step = size / float(np.vdot(direction, product))
        solution += step * direction
        residual -= step * product
        previous = size
    return solution
