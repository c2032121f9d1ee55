"""Random numbers as a pure function of a seed and a counter, so that no state needs saving or sharing."""

import numpy as np

from wordvane.training.kernels import inlined


@inlined
def random_bits(seed: int, counter: int) -> int:
    """63 random bits: SplitMix64's output function."""
    x = np.uint64(seed) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((x ^ (x >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@inlined
def below(bits: int, limit: int) -> int:
    """A number in range(limit), from the low 32 of some random bits."""
    return (bits & 0xFFFFFFFF) * limit >> 32


@inlined
def chance(bits: int) -> float:
    """A number in [0, 1), from the high 31 of some random bits."""
    return (bits >> 32) * 2.0**-31
