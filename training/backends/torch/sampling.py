"""Word2Vec's random choices, made on a device."""

from typing import SupportsInt

import torch
from torch import Tensor

from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.torch.engine import DeviceWeights


class Sampler:
    """Draws which tokens are kept, the radii of their windows, and negatives."""

    def __init__(self, task: Word2VecTask, engine: DeviceWeights) -> None:
        self._window = task.settings.window
        self._keep = engine.tensor(task.keep)
        self._share, self._other = engine.tensor(task.alias["share"]), engine.tensor(task.alias["other"]).long()
        self._generator = torch.Generator(engine.device)

    def seed(self, seed: SupportsInt) -> None:
        """Make the draws that follow depend on this alone."""
        self._generator.manual_seed(int(seed))

    def kept_places(self, ids: Tensor) -> Tensor:
        """Where the tokens are that subsampling keeps."""
        return ((ids >= 0) & (self._uniform(len(ids)) < self._keep[ids])).nonzero()[:, 0]

    def radii(self, *shape: int) -> Tensor:
        """From 1 to the window."""
        return 1 + self._below(self._window, *shape)

    def negatives(self, *shape: int) -> Tensor:
        """Words from the noise distribution."""
        slots = self._below(len(self._share), *shape)
        return torch.where(self._uniform(*shape) < self._share[slots], slots, self._other[slots])

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator, device=self._keep.device)

    def _below(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=self._generator, device=self._keep.device)
