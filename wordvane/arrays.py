"""Array types and small array helpers shared by every package."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Arrays = Mapping[str, Array]
PathLike = str | os.PathLike[str]


def lengths(vectors: Floats) -> Floats:
    """Euclidean length along the last axis, summed in float64 so that no finite row overflows."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors, dtype=np.float64)).astype(np.float32)


def unit(vectors: Floats) -> Floats:
    """Scale to length 1 along the last axis. Zero vectors stay zero."""
    return divided(vectors, lengths(vectors))


def divided(vectors: Array, divisors: Array) -> Floats:
    """Each vector over its own divisor, unless that is zero."""
    return vectors / (divisors + (divisors == 0))[..., None]


def spans(count: int, step: int) -> Iterator[slice]:
    """Cut `range(count)` into slices of at most `step` items."""
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def offsets(sizes: Array) -> NDArray[np.int64]:
    """Where each of consecutive runs of these sizes starts, and where the last one ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(sizes, dtype=np.int64)])


def locate(ordered: Array, values: Array) -> tuple[Ints, NDArray[np.bool_]]:
    """Positions of `values` in the sorted array `ordered`, and whether each is really there."""
    at = ordered.searchsorted(values)
    if not len(ordered):
        return at, np.zeros(len(values), bool)
    return at, ordered.take(at, mode="clip") == values


def prefixed(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """Put a part's arrays under its name. `section` takes them out again."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """The arrays that `prefixed` put under this name."""
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}
