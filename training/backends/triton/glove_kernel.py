"""GloVe's update as one Triton kernel."""

import triton
import triton.language as tl

from wordvane.training.kernels import glove

BIAS, VECTOR_SQUARES, BIAS_SQUARES = map(tl.constexpr, (glove.BIAS, glove.VECTOR_SQUARES, glove.BIAS_SQUARES))
MAX_ERROR = tl.constexpr(float(glove.MAX_ERROR))


@triton.jit
def _current(places: tl.tensor, mask: tl.tensor, otherwise: float) -> tl.tensor:
    return tl.load(places, mask, otherwise, cache_modifier=".cg")  # past the L1 cache, which never sees others' writes


@triton.jit
def _adagrad(
    vectors: tl.tensor,
    mask: tl.tensor,
    ends: tl.tensor,
    used: tl.tensor,
    gradients: tl.tensor,
    errors: tl.tensor,
    rate: float,
    dim: tl.constexpr,
) -> None:
    vector_rates = rate * tl.rsqrt(_current(ends + VECTOR_SQUARES, used, 1.0))
    bias_rates = tl.rsqrt(_current(ends + BIAS_SQUARES, used, 1.0))
    tl.atomic_add(vectors, gradients * -vector_rates[:, None], mask, sem="relaxed")
    tl.atomic_add(ends + BIAS, errors * -bias_rates, used, sem="relaxed")
    tl.atomic_add(ends + VECTOR_SQUARES, tl.sum(gradients * gradients, 1) * (rate * rate / dim), used, sem="relaxed")
    tl.atomic_add(ends + BIAS_SQUARES, errors * errors, used, sem="relaxed")


@triton.jit(do_not_specialize=["count", "first_context"])
def train_pairs(
    weights: tl.tensor,  # (2 × words, width)
    pairs: tl.tensor,  # (count, 4): each PAIR as int32
    costs: tl.tensor,  # (programs,): gets each program's summed cost
    count: int,
    first_context: int,
    rate: float,
    decay: float,
    block_size: tl.constexpr,
    width: tl.constexpr,
    dim: tl.constexpr,
    padded_dim: tl.constexpr,  # dim rounded up to a power of two
) -> None:
    """The step of `train_tile`. Each lane of each program walks its own stretch of the pairs."""
    lanes, columns = tl.program_id(0) * block_size + tl.arange(0, block_size), tl.arange(0, padded_dim)[None, :]
    turns = tl.cdiv(count, tl.num_programs(0) * block_size)
    cost = tl.zeros((block_size,), tl.float32)
    for turn in range(turns):
        at = lanes * turns + turn
        used, pair = at < count, pairs + 4 * at.to(tl.int64)
        words = weights + tl.load(pair, used, 0).to(tl.int64) * width
        contexts = weights + (first_context + tl.load(pair + 1, used, 0)).to(tl.int64) * width
        log_counts = tl.load(pair + 2, used, 0).to(tl.float32, bitcast=True)
        importance = tl.load(pair + 3, used, 0).to(tl.float32, bitcast=True)

        mask = used[:, None] & (columns < dim)
        w, c = _current(words[:, None] + columns, mask, 0.0), _current(contexts[:, None] + columns, mask, 0.0)
        biases = _current(words + width + BIAS, used, 0.0) + _current(contexts + width + BIAS, used, 0.0)
        residuals = tl.sum(w * c, 1) + biases - log_counts
        cost += 0.5 * importance * residuals * residuals
        errors = tl.clamp(importance * residuals, -MAX_ERROR, MAX_ERROR)
        error, pull = errors[:, None], (importance * decay)[:, None]
        _adagrad(words[:, None] + columns, mask, words + width, used, c * error + w * pull, errors, rate, dim)
        _adagrad(contexts[:, None] + columns, mask, contexts + width, used, w * error + c * pull, errors, rate, dim)
    tl.store(costs + tl.program_id(0), tl.sum(cost))
