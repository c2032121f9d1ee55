"""Word2Vec and FastText on a GPU."""

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from wordvane.arrays import Array, Floats
from wordvane.training.algorithms.task import Loss
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.torch.engine import DeviceWeights
from wordvane.training.backends.torch.sampling import Sampler
from wordvane.training.backends.triton.word2vec_kernel import Table, Text, train_blocks

ROUND_TOKENS = 1 << 23
MAX_PROGRAMS = 264  # two for each of an H100's multiprocessors; more were no faster
MIN_TURNS = 256  # blocks for each program in an epoch, so that little of a small corpus is in training at one time


class Word2VecEngine(DeviceWeights):
    """A round is one launch. Its text is subsampled, and its negatives are drawn, on the device."""

    def __init__(self, task: Word2VecTask) -> None:
        super().__init__(task)
        self.task = task
        self.sampler = Sampler(task, self)
        self.round_steps = max(1, ROUND_TOKENS // (task.chunk_size + 2 * task.margin))
        dim = task.settings.dim
        self.block = 32 if dim <= 128 else 16  # centres; wider rows leave registers for fewer
        kept = float((task.corpus.own_counts * task.keep).sum())
        self.programs = int(np.clip(kept // (self.block * MIN_TURNS), 1, MAX_PROGRAMS))
        max_rates = self._max_rates(self.programs * self.block * len(task.corpus.ids) / kept)
        self.table = Table(
            self.weights,
            self.tensor(max_rates),
            self.tensor(task.decays),
            self.tensor(task.input_starts),
            self.tensor(task.input_rows),
            task.first_output,
            width=tl.constexpr(task.weights.shape[1]),
            dim=tl.constexpr(triton.cdiv(dim, 4) * 4),
            columns=tl.constexpr(max(16, triton.next_power_of_2(dim))),
        )

    def _max_rates(self, tokens: float) -> Floats:
        """For each row, 1 over the updates that it gets while so many tokens of the corpus are in training.

        None of those updates sees another's effect, so at a higher rate their sum could overshoot.
        """
        task, pairs = self.task, self.settings.window + 1  # the mean size of a window
        updates = np.add(*task.uses_per_token()) * tokens
        updates[: task.first_output] *= 2 * pairs  # an input meets the negatives as well as the word to predict
        updates[task.first_output :] *= 1 if self.settings.architecture == "cbow" else pairs
        return (1 / np.maximum(updates, 1e-9)).astype(np.float32)

    def train(self, epoch: int, steps: range) -> Loss:
        chunks = self.task.chunks(epoch, steps)
        self.sampler.seed(chunks["seed"][0])
        text = self.text(chunks)
        if not (blocks := triton.cdiv(len(text.words), self.block)):
            return Loss()
        first, last = chunks["rate"][[0, -1]].tolist()
        rates = torch.linspace(first, last, triton.cdiv(blocks, self.programs), device=self.device)
        return self.update(text, self.sampler.negatives(blocks, self.block).int(), rates)

    def text(self, chunks: Array) -> Text:
        """Subsample the chunks, one after another, and draw their windows."""
        task = self.task
        host = np.full((len(chunks), task.chunk_size + 2 * task.margin + 1), -1, np.int32)
        for row, (start, stop, first) in zip(host, chunks[["start", "stop", "first"]].tolist(), strict=True):
            row[task.margin - first :][: stop - start] = task.corpus.ids[start:stop]
        ids = torch.from_numpy(host).to(self.device).flatten()
        places = self.sampler.kept_places(ids)
        columns = places % host.shape[1] - task.margin
        radii = self.sampler.radii(len(places)) * ((columns >= 0) & (columns < task.chunk_size))
        return Text(ids[places], (ids < 0).cumsum(0, dtype=torch.int32)[places], radii.int())

    def update(self, text: Text, negatives: Tensor, rates: Tensor) -> Loss:
        """Train on a text, with a row of negatives for each block and a rate for each of a program's turns."""
        settings, totals = self.settings, self.weights.new_zeros(self.programs, 2)
        train_blocks[(self.programs,)](
            self.table, text, len(text.words), settings.window, settings.negative, negatives, rates, totals,
            cbow=settings.architecture == "cbow", block_size=self.block, num_stages=1,
        )  # fmt: skip
        return Loss(*totals.double().sum(0).tolist())
