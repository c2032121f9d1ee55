"""Making a model of words and vectors that are already in memory."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from wordvane.arrays import Floats, PathLike
from wordvane.errors import InputError
from wordvane.formats.table import MAX_DIM, first_unusable_row, plain_embeddings, shown
from wordvane.model import Model
from wordvane.search.calibration import DEFAULT_RECALL, check_recall
from wordvane.storage.manifest import PoolingRule, UnseenRule
from wordvane.storage.writer import writing
from wordvane.store import publish
from wordvane.vectors.embeddings import Embeddings, Key
from wordvane.vectors.equipping import equip_import


def from_arrays(
    words: Iterable[Key],
    vectors: ArrayLike,
    output: PathLike,
    *,
    unseen: UnseenRule | None = None,
    pooling: PoolingRule | None = None,
    overwrite: bool = False,
    recall: float = DEFAULT_RECALL,
) -> Model:
    """Write a model of these words and vectors, and return it.

    Args:
        words: Distinct strings or integer ids, in an order that `most_frequent` takes for the commonest first.
        vectors: A row of numbers for each word. They are stored as float32.
        output: The model folder to write.
        unseen: What to do for a word that is not in the vocabulary: "spelling", "ngrams" or "none".
        pooling: "mean" by default. Ask for "weighted" if the commonest words are first.
        overwrite: Replace a model that is already there.
        recall: The recall@10 that a large model's index must reach; 1 for no index.
    """
    check_recall(recall)
    with writing(output, overwrite) as writer:
        return publish(equip_import(_embeddings(words, vectors), unseen, pooling), writer, recall=recall)


def _embeddings(words: Iterable[Key], vectors: ArrayLike) -> Embeddings:
    encoded, matrix = _encoded(words), as_matrix(vectors, "vectors")
    if len(encoded) != len(matrix):
        raise InputError(f"There are {len(encoded):,} words but {len(matrix):,} vectors.", param="vectors")
    if (row := first_unusable_row(matrix)) is not None:
        raise InputError(
            f"vectors[{row}], for {shown(encoded[row])}, has a value that is nan, infinite or past 1e18.",
            param="vectors",
        )
    return plain_embeddings(encoded, matrix, {"format": "arrays"})


def _encoded(words: Iterable[Key]) -> list[bytes]:
    if isinstance(words, str | bytes | set | frozenset) or not isinstance(words, Iterable):
        raise InputError(f"words must be a list of strings in order, not {type(words).__name__}.", param="words")
    rows: dict[bytes, int] = {}
    for row, given in enumerate(words):
        word = str(given) if isinstance(given, int | np.integer) else given
        if not isinstance(word, str) or not word:
            raise InputError(f"words[{row}] is {word!r:.60}, but a word must be a nonempty string.", param="words")
        try:
            encoded = word.encode()
        except UnicodeEncodeError:
            raise InputError(f"words[{row}], {word!a:.60}, is not valid Unicode.", param="words") from None
        if (first := rows.setdefault(encoded, row)) != row:
            raise InputError(f"words[{first}] and words[{row}] are both {shown(encoded)}.", param="words")
    if not rows:
        raise InputError("words is empty.", param="words")
    return list(rows)


def as_matrix(vectors: ArrayLike, name: str) -> Floats:
    """Rows of float32, or an error that calls them by this name."""
    try:
        matrix = np.asarray(vectors)
    except (ValueError, TypeError, RuntimeError) as error:  # ragged rows; a tensor on a GPU, or with a gradient
        raise InputError(f"{name} cannot be read as a matrix: {error}", param="vectors") from None
    if matrix.dtype.kind not in "fiu":
        raise InputError(f"{name} must hold real numbers, not {matrix.dtype.name}.", param="vectors")
    if matrix.ndim != 2 or not 0 < matrix.shape[1] <= MAX_DIM:
        raise InputError(
            f"{name} must have a row of 1 to {MAX_DIM:,} numbers for each word, but its shape is {matrix.shape}.",
            param="vectors",
        )
    with np.errstate(over="ignore"):  # a value too large for float32 becomes infinite, and is then refused by name
        return np.ascontiguousarray(matrix, np.float32)
