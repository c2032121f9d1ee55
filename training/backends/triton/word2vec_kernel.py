"""Word2Vec's and FastText's update with negative sampling, as one Triton kernel.

A program walks its own stretch of the text, a block of centres at a time. A block's windows are a banded
matrix and its centres share their negatives, so all of the arithmetic is small matrix products.
"""

from typing import NamedTuple

import triton
import triton.language as tl
from torch import Tensor


class Table(NamedTuple):
    """The weights, and which of their rows each word has."""

    weights: Tensor  # (rows, width)
    max_rates: Tensor  # (rows,): no row is stepped at a higher rate than its own
    decays: Tensor  # (words,): as in the CPU kernel's `Objective`
    input_starts: Tensor  # (words + 1,)
    input_rows: Tensor
    first_output: int
    width: tl.constexpr
    dim: tl.constexpr  # rounded up to a multiple of 4, for 16-byte accesses
    columns: tl.constexpr  # rounded up to a power of two


class Text(NamedTuple):
    """Subsampled words. Each tensor has a number for every position."""

    words: Tensor
    lines: Tensor
    radii: Tensor  # 0 for a position that is only context


@triton.jit
def _places(table: Table, rows: tl.tensor, used: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    columns = tl.arange(0, table.columns)[None, :]
    return table.weights + rows.to(tl.int64)[:, None] * table.width + columns, used[:, None] & (columns < table.dim)


@triton.jit
def _read(table: Table, rows: tl.tensor, used: tl.tensor) -> tl.tensor:
    places, mask = _places(table, rows, used)
    return tl.load(places, mask, 0.0, cache_modifier=".cg")  # past the L1 cache, which never sees others' writes


@triton.jit
def _descend(table: Table, rows: tl.tensor, used: tl.tensor, gradients: tl.tensor, rate: tl.tensor) -> None:
    places, mask = _places(table, rows, used)
    rates = tl.minimum(rate, tl.load(table.max_rates + rows, used, 0.0))
    tl.atomic_add(places, gradients * -rates[:, None], mask, sem="relaxed")


@triton.jit
def _input_spans(table: Table, words: tl.tensor, used: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    starts = tl.load(table.input_starts + words, used, 0)
    return starts, (tl.load(table.input_starts + words + 1, used, 0) - starts).to(tl.int32)


@triton.jit
def _gather(table: Table, words: tl.tensor, used: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """The sum of each word's input rows, and how many they are."""
    starts, sizes = _input_spans(table, words, used)
    sums = tl.zeros((words.shape[0], table.columns), tl.float32)
    for place in range(tl.max(sizes)):
        sums += _read(table, tl.load(table.input_rows + starts + place, place < sizes, 0), place < sizes)
    return sums, sizes.to(tl.float32)


@triton.jit
def _scatter(table: Table, words: tl.tensor, used: tl.tensor, gradients: tl.tensor, rate: tl.tensor) -> None:
    """Give each of a word's input rows its gradient, undivided."""
    starts, sizes = _input_spans(table, words, used)
    for place in range(tl.max(sizes)):
        _descend(table, tl.load(table.input_rows + starts + place, place < sizes, 0), place < sizes, gradients, rate)


@triton.jit
def _windows(text: Text, count: int, centres: tl.tensor, shift: int) -> tuple[tl.tensor, tl.tensor]:
    """The words that stand `shift` after the centres, and a matrix that is 1 where one is in a centre's window."""
    around = centres + shift
    inside = (around >= 0) & (around < count)
    lines, radii = tl.load(text.lines + centres, centres < count, 0), tl.load(text.radii + centres, centres < count, 0)
    distances = tl.abs(around[None, :] - centres[:, None])
    same_line = tl.load(text.lines + around, inside, -1)[None, :] == lines[:, None]
    band = (distances > 0) & (distances <= radii[:, None]) & same_line
    return tl.load(text.words + around, inside, 0), band.to(tl.float32)


@triton.jit
def _score(
    table: Table, hidden: tl.tensor, words: tl.tensor, times: tl.tensor, sign: tl.constexpr, rate: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:
    """Step the words' outputs o on Σ -times · log σ(sign · h·o). Returns each h's gradient and loss."""
    rows, used = table.first_output + words, tl.max(times, 0) > 0
    outputs = _read(table, rows, used)
    margins = tl.dot(hidden, tl.trans(outputs)) * sign
    errors = times * -sign * tl.sigmoid(-margins)
    _descend(table, rows, used, tl.dot(tl.trans(errors), hidden), rate)
    losses = times * (tl.maximum(-margins, 0.0) + tl.log(1 + tl.exp(-tl.abs(margins))))
    return tl.dot(errors, outputs), tl.sum(losses, 1)


@triton.jit
def _reject(
    table: Table, hidden: tl.tensor, noise: tl.tensor, draws: tl.tensor, rate: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:
    """Set each hidden vector against so many draws of noise, as an equal share of each of the block's."""
    times = tl.broadcast_to(draws[:, None] / noise.shape[0], (draws.shape[0], noise.shape[0]))
    return _score(table, hidden, noise, times, -1, rate)


@triton.jit
def _decay_outputs(table: Table, words: tl.tensor, used: tl.tensor, rate: tl.tensor) -> tl.tensor:
    """Apply the centres' weight decay to their outputs, and return it."""
    rows, decays = table.first_output + words, tl.load(table.decays + words, used, 0.0)
    _descend(table, rows, decays > 0, decays[:, None] * _read(table, rows, decays > 0), rate)
    return decays


@triton.jit
def _skipgram(
    table: Table,
    text: Text,
    count: int,
    centres: tl.tensor,
    window: int,
    noise: tl.tensor,
    negative: int,
    rate: tl.tensor,
) -> tuple[tl.tensor, tl.tensor]:
    """Predict the words around from each centre. Returns each centre's loss and number of examples."""
    words = tl.load(text.words + centres, centres < count, 0)
    sums, sizes = _gather(table, words, centres < count)
    hidden = sums / tl.maximum(sizes, 1.0)[:, None]
    gradients, losses, examples = tl.zeros_like(hidden), tl.zeros_like(sizes), tl.zeros_like(sizes)
    for shift in range(-window, window + centres.shape[0], centres.shape[0]):
        around, band = _windows(text, count, centres, shift)
        gradient, loss = _score(table, hidden, around, band, 1, rate)
        gradients, losses, examples = gradients + gradient, losses + loss, examples + tl.sum(band, 1)
    gradient, loss = _reject(table, hidden, noise, examples * negative, rate)
    decays = _decay_outputs(table, words, examples > 0, rate)
    _scatter(table, words, examples > 0, gradients + gradient + decays[:, None] * hidden, rate)
    return losses + loss, examples


@triton.jit
def _cbow(
    table: Table,
    text: Text,
    count: int,
    centres: tl.tensor,
    window: int,
    noise: tl.tensor,
    negative: int,
    rate: tl.tensor,
) -> tuple[tl.tensor, tl.tensor]:
    """Predict each centre from the flat mean of the rows around it. Returns the same as `_skipgram`."""
    hidden, terms = tl.zeros((centres.shape[0], table.columns), tl.float32), tl.zeros(centres.shape, tl.float32)
    for shift in range(-window, window + centres.shape[0], centres.shape[0]):
        around, band = _windows(text, count, centres, shift)
        sums, sizes = _gather(table, around, tl.max(band, 0) > 0)
        hidden, terms = hidden + tl.dot(band, sums), terms + tl.sum(band * sizes[None, :], 1)
    hidden, examples = hidden / tl.maximum(terms, 1.0)[:, None], tl.minimum(terms, 1.0)
    own = tl.where(centres[:, None] == centres[None, :], examples[:, None], 0.0)
    words = tl.load(text.words + centres, centres < count, 0)
    gradients, losses = _score(table, hidden, words, own, 1, rate)
    gradient, loss = _reject(table, hidden, noise, examples * negative, rate)
    for shift in range(-window, window + centres.shape[0], centres.shape[0]):
        around, band = _windows(text, count, centres, shift)
        _scatter(table, around, tl.max(band, 0) > 0, tl.dot(tl.trans(band), gradients + gradient), rate)
    decays = _decay_outputs(table, words, examples > 0, rate)
    sums, sizes = _gather(table, words, decays > 0)
    _scatter(table, words, decays > 0, sums * (decays / tl.maximum(sizes, 1.0))[:, None], rate)
    return losses + loss, examples


@triton.jit(do_not_specialize=["count", "window", "negative"])
def train_blocks(
    table: Table,
    text: Text,
    count: int,  # positions in the text
    window: int,
    negative: int,
    negatives: tl.tensor,  # (count rounded up to whole blocks,): a block's centres share the words at their places
    rates: tl.tensor,  # (turns,): the rate for each program's first block, its second, and so on
    totals: tl.tensor,  # (programs, 2): gets each program's summed loss and number of examples
    cbow: tl.constexpr,
    block_size: tl.constexpr,
) -> None:
    """Train every block of the text once."""
    program, blocks = tl.program_id(0), tl.cdiv(count, block_size)
    turns = tl.cdiv(blocks, tl.num_programs(0))
    losses, examples = tl.zeros((block_size,), tl.float32), tl.zeros((block_size,), tl.float32)
    for turn in range(tl.minimum(turns, blocks - program * turns)):
        centres = (program * turns + turn) * block_size + tl.arange(0, block_size)
        noise, rate = tl.load(negatives + centres), tl.load(rates + turn)
        if cbow:
            loss, seen = _cbow(table, text, count, centres, window, noise, negative, rate)
        else:
            loss, seen = _skipgram(table, text, count, centres, window, noise, negative, rate)
        losses, examples = losses + loss, examples + seen
    tl.store(totals + 2 * program, tl.sum(losses))
    tl.store(totals + 2 * program + 1, tl.sum(examples))
