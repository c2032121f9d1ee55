"""Word2Vec and FastText in batches, with negative sampling or the exact softmax.

A chunk's centres are cut into blocks. A block's windows are then one small banded matrix, and it shares
its negatives, so all of the work is dense matrix products.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wordvane.arrays import spans
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.torch.engine import TorchEngine, damping, sum_by_row
from wordvane.training.backends.torch.sampling import Sampler

BLOCK = 16  # centres; they draw `negative` negatives each, and all of them share those
SOFTMAX_SCORES = 1 << 24  # held at one time
SPECTRUM_SAMPLE = 2048  # vectors
OWN_SHARE = 0.01  # added in every direction, for the part of a row's curvature that is unlike the batch's


class Blocks(NamedTuple):
    """`band[b, i, j]` is 1 if `around[b, j]` is in the window of `centres[b, i]`."""

    centres: Tensor
    around: Tensor
    band: Tensor


class Scored(NamedTuple):
    """A loss, with its first and second derivative for each score of a hidden vector against an output."""

    loss: Tensor
    rows: Tensor
    outputs: Tensor
    errors: Tensor
    curvatures: Tensor


class Word2VecEngine(TorchEngine):
    """Skip-gram predicts the words around from the centre; CBOW, the centre from their mean."""

    round_steps = 16

    def __init__(self, task: Word2VecTask) -> None:
        super().__init__(task)
        self.task = task
        self.decays = self.tensor(task.decays)
        self.sampler = Sampler(task, self)
        self.input_starts, self.input_rows = (self.tensor(task.input_starts), self.tensor(task.input_rows).long())
        self.outputs = self.weights[task.first_output :]

    def step(self, epoch: int, step: int) -> Tensor:
        (chunk,) = self.task.chunks(epoch, range(step, step + 1))
        self.sampler.seed(chunk["seed"])
        blocks = self.blocks(chunk)
        loss, softmax = self.weights.new_zeros(2), self.settings.loss == "softmax"
        size = SOFTMAX_SCORES // (BLOCK * len(self.outputs)) if softmax else len(blocks.band)
        for span in spans(len(blocks.band), max(1, size)):
            part = Blocks(*(tensor[span] for tensor in blocks))
            negatives = None if softmax else self.sampler.negatives(len(part.band), self.settings.negative * BLOCK)
            loss += self.update(part, negatives, float(chunk["rate"]))
        return loss

    def blocks(self, chunk: np.void) -> Blocks:
        """Subsample a chunk and draw its windows."""
        ids, window = self.tensor(self.task.corpus.ids[chunk["start"] : chunk["stop"]]).long(), self.settings.window
        places = self.sampler.kept_places(ids)
        words, lines = ids[places], (ids < 0).cumsum(0)[places]
        first, last = torch.searchsorted(places, places.new_tensor([chunk["first"], chunk["last"]])).tolist()
        offsets = torch.arange(-window, BLOCK + window, device=self.device)
        around = torch.arange(first, last, BLOCK, device=self.device)[:, None] + offsets
        centres = around[:, window:-window]
        distance = (offsets - offsets[window:-window, None]).abs()
        band = (distance > 0) & (distance <= self.sampler.radii(*centres.shape, 1))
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
        middle = slice(self.settings.window, -self.settings.window) if cbow else slice(None)  # the centres' places
        own = hidden[:, middle]
        targets, wanted = around, band
        if cbow:
            terms = band * sizes[which][:, None, :]
            hidden = (terms / terms.sum(2, keepdim=True).clamp_min(1)) @ hidden
            targets, wanted = centres, torch.diag_embed(band.amax(2))

        scored = (
            self._softmax(hidden, targets, wanted)
            if negatives is None
            else self._logistic(hidden, targets, wanted, negatives)
        )
        loss, output_rows, outputs, errors, curvatures = scored
        gradient, curvature = (
            (errors @ outputs).view_as(hidden),
            (curvatures @ _squares(outputs)).view(*hidden.shape[:2], 1),
        )
        if cbow:  # as everywhere, each input row gets the error undivided
            gradient, curvature = band.mT @ gradient, band.mT @ curvature
        decays = (self.decays[centres] * band.amax(2))[:, :, None]
        gradient[:, middle] += decays * own
        gradient, curvature = (
            sum_by_row(which.flatten(), values.flatten(0, 1), len(distinct)).index_select(0, owners)
            for values in (gradient, curvature)
        )
        self._descend(self.weights, rows, gradient, curvature, self._spectrum(outputs, curvatures.sum(1)), rate)

        hidden = hidden.view(*errors.shape[:2], -1)
        by_output = (errors.mT @ hidden).flatten(0, 1), (curvatures.mT @ _squares(hidden)).flatten(0, 1)
        self._descend(self.outputs, output_rows.flatten(), *by_output, self._spectrum(hidden, curvatures.sum(2)), rate)
        self.outputs.index_add_(0, centres.flatten(), (decays * self.outputs[centres]).flatten(0, 1), alpha=-rate)
        return torch.stack([loss, wanted.sum()])

    def _logistic(self, hidden: Tensor, targets: Tensor, wanted: Tensor, negatives: Tensor) -> Scored:
        rows = torch.cat([targets, negatives], 1)
        outputs = functional.embedding(rows, self.outputs)
        clashes = wanted @ (targets[:, :, None] == negatives[:, None, :]).float()  # no word is its own negative
        unwanted = (wanted.sum(2, keepdim=True) - clashes) * (self.settings.negative / negatives.shape[1])
        signed = torch.cat([wanted, -unwanted], 2)
        wrong = torch.sigmoid((hidden @ outputs.mT).mul_(-signed.sign()))
        loss = -(signed.abs() * torch.log1p(-wrong.clamp_max(1 - 1e-7))).sum()
        # The curvature is σ(1 - σ), but kept from vanishing where an example is badly wrong.
        return Scored(loss, rows, outputs, -signed * wrong, signed.abs() * wrong * (1 - wrong).clamp_min(0.5))

    def _softmax(self, hidden: Tensor, targets: Tensor, wanted: Tensor) -> Scored:
        """-log P(target | hidden) over every word. All the blocks have the same outputs, so they become one."""
        targets = targets[:, None, :].expand_as(wanted)
        logs = torch.log_softmax(hidden @ self.outputs.T, 2)
        loss = -(wanted * logs.gather(2, targets)).sum()
        expected = logs.exp_().mul_(wanted.sum(2, keepdim=True))
        errors, rows = expected.scatter_add(2, targets, -wanted), torch.arange(len(self.outputs), device=self.device)
        return Scored(loss, rows, self.outputs[None], errors.flatten(0, 1)[None], expected.flatten(0, 1)[None])

    def _spectrum(self, partners: Tensor, curvatures: Tensor) -> tuple[Tensor, Tensor]:
        """The batch's directions of curvature, and each one's share of it. A few directions hold most."""
        stride = 1 + curvatures.numel() // SPECTRUM_SAMPLE
        vectors = partners.flatten(0, 1)[::stride, : self.settings.dim]
        moments = (vectors.T * curvatures.flatten()[::stride]) @ vectors
        values, directions = torch.linalg.eigh(moments.nan_to_num(0, 0, 0))
        return directions, values.clamp_min(0) / values.sum().clamp_min(1e-20) + OWN_SHARE

    def _descend(
        self,
        weights: Tensor,
        rows: Tensor,
        gradients: Tensor,
        curvatures: Tensor,
        spectrum: tuple[Tensor, Tensor],
        rate: float,
    ) -> None:
        """Step each row by its summed gradient, damped in each direction by its curvature there."""
        (directions, shares), dim = spectrum, self.settings.dim
        rows, which = rows.unique(return_inverse=True)
        steps = sum_by_row(which, gradients, len(rows))[:, :dim] @ directions
        steps *= damping(sum_by_row(which, curvatures, len(rows)) * (rate * shares))
        weights.index_add_(0, rows, functional.pad(steps @ directions.T, (0, weights.shape[1] - dim)), alpha=-rate)


def _squares(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=-1, keepdim=True).square()
