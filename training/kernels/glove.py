"""GloVe's update. A row is a vector, zero padding, and three numbers that share its cache lines."""

import numpy as np

from training.kernels import inlined, kernel
from training.kernels.simd import LANES, Row, add_to, load, prefetch, row, total, zero
from wordvane.arrays import Floats, Ints

BIAS, VECTOR_SQUARES, BIAS_SQUARES = -3, -2, -1  # AdaGrad keeps one sum for the vector and one for the bias
EXTRAS = 3
MAX_ERROR = np.float32(100)
AHEAD = 6  # records between fetching two rows and using them


@inlined
def _adagrad(own: Row, width: int, error: float, rate: float, mean_square: float) -> float:
    """Update a row's bias and sums, and return the factor for its vector.

    As in Stanford's GloVe, the rate is inside the vector's sum of squares, and the bias has no rate.
    """
    scaled = rate * error
    factor = -scaled / np.sqrt(own[width + VECTOR_SQUARES])
    own[width + VECTOR_SQUARES] += scaled * scaled * mean_square
    own[width + BIAS] -= error / np.sqrt(own[width + BIAS_SQUARES])
    own[width + BIAS_SQUARES] += error * error
    return factor


@kernel
def train_tile(
    weights: Floats, words: Ints, contexts: Ints, logs: Floats, importance: Floats, mask: Floats, dim: int, rate: float
) -> float:
    """One AdaGrad step for each record, on ½·f(X)·(w·c + b + b̃ - log X)². Returns the summed cost.

    Context rows follow the word rows. `mask` is one row: 1 on the vector, and 0 after it.
    """
    width, first_context = weights.shape[1], len(weights) // 2
    rate32, per_dim, cost = np.float32(rate), np.float32(1 / dim), 0.0
    for at in range(len(words)):
        later = min(at + AHEAD, len(words) - 1)
        w, c = row(weights, words[at]), row(weights, first_context + contexts[at])
        products, w_squares, c_squares = zero(), zero(), zero()
        for column in range(0, width, LANES):
            prefetch((row(weights, words[later]), row(weights, first_context + contexts[later])), column)
            w_part, c_part = load(w, column) * load(row(mask, 0), column), load(c, column) * load(row(mask, 0), column)
            products += w_part * c_part
            w_squares += w_part * w_part
            c_squares += c_part * c_part
        residual = total(products) + w[width + BIAS] + c[width + BIAS] - logs[at]
        error = min(max(importance[at] * residual, -MAX_ERROR), MAX_ERROR)
        cost += 0.5 * importance[at] * residual * residual
        w_factor = _adagrad(w, width, error, rate32, total(c_squares) * per_dim)
        c_factor = _adagrad(c, width, error, rate32, total(w_squares) * per_dim)
        for column in range(0, width, LANES):
            w_part, c_part = load(w, column) * load(row(mask, 0), column), load(c, column) * load(row(mask, 0), column)
            add_to(w, column, c_part * w_factor)
            add_to(c, column, w_part * c_factor)
    return cost
