"""GloVe's update. A row is a vector, zero padding, and three numbers that share its cache lines."""

from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array
from wordvane.training.kernels import inlined, kernel
from wordvane.training.kernels.simd import Vectors, prefetch_row, read, row, total, width_of, write

BIAS, VECTOR_SQUARES, BIAS_SQUARES = -3, -2, -1  # AdaGrad keeps one sum for the vector and one for the bias
EXTRAS = 3
MAX_ERROR = np.float32(100)
AHEAD = 6  # records between fetching two rows and using them


class Optimizer(NamedTuple):
    """GloVe's settings, as the kernel takes them."""

    mask: Array  # one row: 1 on the vector, and 0 after it
    dim: int
    rate: float
    decay: float


@inlined
def _adagrad(weights: Array, index: int, gradient: Vectors, error: float, rate: float, dim: int) -> None:
    """Step one row, given its vector's gradient and its bias's, which is the error.

    As in Stanford's GloVe, the rate is inside the vector's sum of squares, and the bias has no rate.
    """
    own, width = row(weights, index), width_of(weights)
    bias, vector_squares, bias_squares = (own[width + BIAS], own[width + VECTOR_SQUARES], own[width + BIAS_SQUARES])
    write(weights, index, read(weights, index) - gradient * (rate / np.sqrt(vector_squares)))
    own[width + BIAS] = bias - error / np.sqrt(bias_squares)
    own[width + VECTOR_SQUARES] = vector_squares + rate * rate * total(gradient * gradient) / np.float32(dim)
    own[width + BIAS_SQUARES] = bias_squares + error * error


@kernel
def train_tile(weights: Array, pairs: Array, mirrored: bool, optimizer: Optimizer) -> float:
    """One AdaGrad step for each pair, on ½·f(X)·(w·c + b + b̃ - log X)². Returns the summed cost.

    The step also shrinks both vectors, as if the cost held ½·f(X)·decay·(|w|² + |c|²). Context rows follow
    the word rows. In a `mirrored` tile, each pair's word and context change places.
    """
    mask, dim, rate, decay = optimizer
    bias, first_context, cost = width_of(weights) + BIAS, len(weights) // 2, 0.0
    word_offset, context_offset = (first_context, 0) if mirrored else (0, first_context)
    vector_part = read(mask, 0)
    for at in range(len(pairs)):
        pair, later = pairs[at], pairs[min(at + AHEAD, len(pairs) - 1)]
        prefetch_row(weights, word_offset + later.word)
        prefetch_row(weights, context_offset + later.context)
        word, context, importance = word_offset + pair.word, context_offset + pair.context, pair.importance
        w, c = read(weights, word) * vector_part, read(weights, context) * vector_part
        residual = total(w * c) + row(weights, word)[bias] + row(weights, context)[bias] - pair.log_count
        error = min(max(importance * residual, -MAX_ERROR), MAX_ERROR)
        cost += 0.5 * importance * residual * residual
        pull = importance * np.float32(decay)
        _adagrad(weights, word, c * error + w * pull, error, np.float32(rate), dim)
        _adagrad(weights, context, w * error + c * pull, error, np.float32(rate), dim)
    return cost
