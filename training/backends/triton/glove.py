"""GloVe on a GPU."""

import numpy as np
import torch
import triton
from torch import Tensor

from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.task import Loss
from wordvane.training.backends.torch.engine import DeviceWeights
from wordvane.training.backends.triton.glove_kernel import train_pairs

ROUND_PAIRS = 1 << 26
BLOCK = 16  # pairs that a program trains at one time
MAX_PROGRAMS = 1056
COLLISIONS = 1  # updates of one row at one time, none of which sees another's effect. 4 also worked; 16 diverged.


class GloveEngine(DeviceWeights):
    """Each launch trains one diagonal. Diagonals stay on the device for as long as there is room."""

    def __init__(self, task: GloveTask) -> None:
        super().__init__(task)
        self.task = task
        pairs, words = 2 * len(task.tiles.pairs), len(task.corpus.words)
        self.round_steps = max(1, ROUND_PAIRS * task.steps // (pairs + 1))
        # The commonest words pair with nearly every word, so one is in about `words / pairs` of the pairs.
        self.programs = int(np.clip(COLLISIONS * pairs // (words * BLOCK), 1, MAX_PROGRAMS))
        self._kept: dict[int, Tensor] = {}
        self._room = torch.cuda.mem_get_info(self.device)[0] // 2 if self.weights.is_cuda else 0

    def train(self, epoch: int, steps: range) -> Loss:
        cost, examples = self.weights.new_zeros((), dtype=torch.float64), 0
        for shift in self.task.diagonals(epoch)[steps].tolist():
            pairs = self._diagonal(shift)
            cost += self.update(pairs)
            examples += len(pairs)
        return Loss(cost.item(), examples)

    def _diagonal(self, shift: int) -> Tensor:
        if shift in self._kept:
            return self._kept[shift]
        pairs = torch.from_numpy(self.task.tiles.diagonal(shift).view(np.int32).reshape(-1, 4)).to(self.device)
        if pairs.nbytes <= self._room:
            self._kept[shift] = pairs
            self._room -= pairs.nbytes
        return pairs

    def update(self, pairs: Tensor) -> Tensor:
        """One AdaGrad step for each pair. Returns the summed cost."""
        settings, costs = self.settings, self.weights.new_zeros(self.programs)
        train_pairs[(self.programs,)](
            self.weights, pairs, costs, len(pairs), len(self.weights) // 2,
            settings.learning_rate, settings.weight_decay, block_size=BLOCK, width=self.weights.shape[1],
            dim=settings.dim, padded_dim=triton.next_power_of_2(settings.dim), num_stages=1,
        )  # fmt: skip
        return costs.sum()
