"""How a matrix lies in memory for the kernels: rows of whole vectors, from the start of a cache line."""

import numpy as np
from llvmlite import binding
from numba import config

from wordvane.arrays import Array, Floats

_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8  # floats in a vector
LINE = 16  # floats in a cache line


def aligned_zeros(*shape: int) -> Floats:
    """A zero array that starts on a cache line."""
    size = int(np.prod(shape))
    memory = np.zeros(size + LINE, np.float32)
    skip = -memory.ctypes.data // 4 % LINE
    return memory[skip : skip + size].reshape(shape)


def padded_width(dim: int) -> int:
    """The length of a row that holds `dim` numbers in whole vectors."""
    return -(-dim // LANES) * LANES


def as_rows(matrix: Floats) -> Array:
    """A view in which each row is one item."""
    return matrix.view([("values", np.float32, matrix.shape[-1:])])[..., 0]
