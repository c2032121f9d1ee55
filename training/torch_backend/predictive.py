"""Word2Vec and FastText in batches, with negative sampling or the exact softmax.

A chunk's centres are cut into blocks. A block's windows are then one small banded matrix, and it shares
its negatives, so all of the work is dense matrix products.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from training.predictive import Chunk, PredictiveTask
from training.torch_backend.engine import DIRECTIONS, TorchEngine, damping, sum_by_row
from wordvane.arrays import spans

BLOCK = 16  # centres
NEGATIVES_PER_SETTING = 8  # a block draws this many for each of --negative, and weighs them to match
SOFTMAX_SCORES = 1 << 24  # held at one time


class Blocks(NamedTuple):
    """`band[b, i, j]` is 1 if `around[b, j]` is in the window of `centres[b, i]`."""

    centres: Tensor
    around: Tensor
    band: Tensor


class PredictiveEngine(TorchEngine):
    """Skip-gram predicts the words around from the centre; CBOW, the centre from their mean."""

    round_steps = 16

    def __init__(self, task: PredictiveTask) -> None:
        super().__init__(task)
        self.task = task
        self.keep = self.tensor(task.keep)
        self.share, self.other = self.tensor(task.alias["share"]), self.tensor(task.alias["other"]).long()
        self.input_starts, self.input_rows = (self.tensor(task.input_starts), self.tensor(task.input_rows).long())
        self.outputs = self.weights[task.first_output :]
        self.generator = torch.Generator(self.device)

    def step(self, epoch: int, step: int) -> Tensor:
        chunk = self.task.chunk(epoch, step)
        self.generator.manual_seed(chunk.seed)
        blocks = self.blocks(chunk)
        tally = self.weights.new_zeros(2)
        size = SOFTMAX_SCORES // (BLOCK * len(self.outputs)) if self.settings.loss == "softmax" else len(blocks.band)
        for span in spans(len(blocks.band), max(1, size)):
            part = Blocks(*(tensor[span] for tensor in blocks))
            tally += self.update(
                part, None if self.settings.loss == "softmax" else self._negatives(len(part.band)), chunk.rate
            )
        return tally

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.device)

    def _below(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=self.generator, device=self.device)

    def _negatives(self, blocks: int) -> Tensor:
        slots = self._below(len(self.share), blocks, self.settings.negative * NEGATIVES_PER_SETTING)
        return torch.where(self._uniform(*slots.shape) < self.share[slots], slots, self.other[slots])

    def blocks(self, chunk: Chunk) -> Blocks:
        """Subsample a chunk and draw its windows."""
        ids, window = self.tensor(chunk.ids).long(), self.settings.window
        places = ((ids >= 0) & (self._uniform(len(ids)) < self.keep[ids])).nonzero()[:, 0]
        words, lines = ids[places], (ids < 0).cumsum(0)[places]
        first, last = torch.searchsorted(places, places.new_tensor([chunk.first, chunk.last])).tolist()
        offsets = torch.arange(-window, BLOCK + window, device=self.device)
        around = torch.arange(first, last, BLOCK, device=self.device)[:, None] + offsets
        centres = around[:, window:-window]
        distance = (offsets - offsets[window:-window, None]).abs()
        band = (distance > 0) & (distance <= 1 + self._below(window, *centres.shape, 1))
        band &= (centres < last)[:, :, None] & ((around >= 0) & (around < len(words)))[:, None, :]
        around, centres = around.clamp(0, len(words) - 1), centres.clamp(0, len(words) - 1)
        band &= lines[centres][:, :, None] == lines[around][:, None, :]
        return Blocks(words[centres], words[around], band.float())

    def update(self, blocks: Blocks, negatives: Tensor | None, rate: float) -> Tensor:
        """One damped gradient step, against these negatives or else the whole vocabulary."""
        centres, around, band = blocks
        cbow = self.settings.architecture == "cbow"
        distinct, which = (around if cbow else centres).unique(return_inverse=True)
        sizes = self.input_starts[distinct + 1] - self.input_starts[distinct]
        owners, starts = torch.repeat_interleave(sizes), sizes.cumsum(0) - sizes
        rows = self.input_rows[
            torch.arange(len(owners), device=self.device) + (self.input_starts[distinct] - starts)[owners]
        ]
        hidden = functional.embedding(which, functional.embedding_bag(rows, self.weights, starts, mode="mean"))
        targets, wanted = around, band
        if cbow:
            terms = band * sizes[which][:, None, :]
            hidden = (terms / terms.sum(2, keepdim=True).clamp_min(1)) @ hidden
            targets, wanted = centres, torch.diag_embed(band.amax(2))

        if negatives is None:
            loss, gradient, curvature = self._softmax(hidden, targets, wanted, rate)
        else:
            loss, gradient, curvature = self._logistic(hidden, targets, wanted, negatives, rate)

        if cbow:  # as everywhere, each input row gets the error undivided
            gradient, curvature = band.mT @ gradient, band.mT @ curvature[:, :, None]
        by_word = gradient.new_zeros(len(distinct), gradient.shape[2]).index_add_(
            0, which.flatten(), gradient.flatten(0, 1)
        )
        curvature = sum_by_row(which.flatten(), curvature.flatten(), len(distinct))
        _descend(self.weights, rows, by_word.index_select(0, owners), curvature[owners], rate)
        return torch.stack([loss, wanted.sum()])

    def _logistic(
        self, hidden: Tensor, targets: Tensor, wanted: Tensor, negatives: Tensor, rate: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Step the outputs. Returns the loss, and the gradient and curvature of each hidden vector."""
        rows = torch.cat([targets, negatives], 1)
        outputs = functional.embedding(rows, self.outputs)
        clashes = wanted @ (targets[:, :, None] == negatives[:, None, :]).float()  # no word is its own negative
        unwanted = (wanted.sum(2, keepdim=True) - clashes) * (self.settings.negative / negatives.shape[1])
        signed = torch.cat([wanted, -unwanted], 2)
        wrong = torch.sigmoid((hidden @ outputs.mT).mul_(-signed.sign()))
        errors = -signed * wrong
        curvatures = signed.abs() * wrong * (1 - wrong)
        output_curvature = (curvatures.mT @ _squares(hidden)).flatten()
        _descend(self.outputs, rows.flatten(), (errors.mT @ hidden).flatten(0, 1), output_curvature, rate)
        loss = -(signed.abs() * torch.log1p(-wrong.clamp_max(1 - 1e-7))).sum()
        return loss, errors @ outputs, (curvatures @ _squares(outputs))[:, :, 0]

    def _softmax(self, hidden: Tensor, targets: Tensor, wanted: Tensor, rate: float) -> tuple[Tensor, Tensor, Tensor]:
        """As `_logistic`, for -log P(target | hidden) over every word."""
        counts, targets = wanted.sum(2, keepdim=True), targets[:, None, :].expand_as(wanted)
        logs = torch.log_softmax(hidden @ self.outputs.T, 2)
        loss = -(wanted * logs.gather(2, targets)).sum()
        errors = logs.exp_().mul_(counts)
        curvature = (errors @ _squares(self.outputs))[:, :, 0]
        output_curvature = errors.flatten(0, 1).T @ _squares(hidden).flatten(0, 1)
        errors.scatter_add_(2, targets, -wanted)
        gradient = errors @ self.outputs
        self.outputs -= (
            rate * damping(output_curvature * rate / DIRECTIONS) * (errors.flatten(0, 1).T @ hidden.flatten(0, 1))
        )
        return loss, gradient, curvature


def _squares(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=-1, keepdim=True).square()


def _descend(weights: Tensor, rows: Tensor, gradients: Tensor, curvatures: Tensor, rate: float) -> None:
    stiffness = sum_by_row(rows, curvatures, len(weights))[rows] * (rate / DIRECTIONS)
    weights.index_add_(0, rows, gradients.mul_((-rate * damping(stiffness))[:, None]))
