"""Hashing many selections of a word's letters at once, as one product of a matrix and its code points."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from wordvane.arrays import Ints, spans

Hashes = NDArray[np.uint64]
BLOCK_WORDS = 1 << 14


def selector(length: int, selections: Iterable[Sequence[int]], seed: int) -> Hashes:
    """A column for each selection of positions. Equal letters in the same order hash alike, wherever they stood."""
    multipliers = np.array([xxh3_64_intdigest(b"%d" % place, seed) | 1 for place in range(length)], np.uint64)
    columns = list(selections)
    matrix = np.zeros((length, len(columns)), np.uint64)
    for column, positions in enumerate(columns):
        matrix[positions, column] = multipliers[: len(positions)]
    return matrix


def code_points(text: str) -> NDArray[np.uint32]:
    """A text as numbers."""
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def by_length(words: Sequence[str]) -> Iterator[tuple[Ints, NDArray[np.uint32]]]:
    """Blocks of nonempty words of one length: their places in the list, and a row of code points for each."""
    places = defaultdict(list)
    for place, word in enumerate(words):
        if word:
            places[len(word)].append(place)
    for length, group in places.items():
        for span in spans(len(group), BLOCK_WORDS):
            yield np.array(group[span]), code_points("".join(words[at] for at in group[span])).reshape(-1, length)
