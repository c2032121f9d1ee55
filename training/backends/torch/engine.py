"""What the PyTorch engines share: weights on a device, and a safe way to update a row many times at once."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from wordvane.arrays import Array
from wordvane.training.algorithms.task import Loss, Task


def damping(stiffness: Tensor) -> Tensor:
    """The share of a summed gradient step to take, given the rate times the row's curvature.

    Small steps in a row would each see the last one's effect. On a quadratic they add up to (1 - e^-x) / x
    of the summed step: all of it for a rare row, and no overshoot for a frequent one.
    """
    stiffness = stiffness.clamp_min(1e-6)
    return -torch.expm1(-stiffness) / stiffness


def sum_by_row(rows: Tensor, values: Tensor, count: int) -> Tensor:
    """For each of `count` rows, the sum of the values listed for it."""
    return values.new_zeros(count, *values.shape[1:]).index_add_(0, rows, values)


class DeviceWeights:
    """Holds the task's weights as a tensor. On the CPU the two share their memory."""

    round_steps: int

    def __init__(self, task: Task) -> None:
        self.settings = task.settings
        self.device = torch.device(task.settings.device)
        self._host = torch.from_numpy(task.weights)
        self.weights = self._host.to(self.device)

    def tensor(self, array: Array) -> Tensor:
        """A copy on the device."""
        return torch.from_numpy(array.copy()).to(self.device)

    def pull(self) -> None:
        self._host.copy_(self.weights)


class TorchEngine(DeviceWeights, ABC):
    """Trains a step at a time, each as one batch."""

    def train(self, epoch: int, steps: range) -> Loss:
        """Run these steps, under the run's thread count and determinism, and then restore PyTorch's own."""
        threads, deterministic = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
        torch.set_num_threads(self.settings.threads)
        torch.use_deterministic_algorithms(self.settings.deterministic)
        try:
            return Loss(*torch.stack([self.step(epoch, step) for step in steps]).double().sum(0).tolist())
        finally:
            torch.set_num_threads(threads)
            torch.use_deterministic_algorithms(deterministic)

    @abstractmethod
    def step(self, epoch: int, step: int) -> Tensor:
        """Train one step. Returns its summed loss and its number of examples."""
