"""GloVe in batches."""

import torch
from torch import Tensor

from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.backends.torch.engine import TorchEngine, damping, sum_by_row
from wordvane.training.kernels.glove import BIAS, BIAS_SQUARES, MAX_ERROR, VECTOR_SQUARES

BATCH = 1 << 15
DIRECTIONS = 8  # a row's curvature is known only as a trace, which is spread over about this many
MIN_BATCHES = 8  # for each diagonal, which holds a frequent row hundreds of times


class GloveEngine(TorchEngine):
    """Each batch takes records from every tile of a diagonal."""

    round_steps = 4

    def __init__(self, task: GloveTask) -> None:
        super().__init__(task)
        self.task = task

    def step(self, epoch: int, step: int) -> Tensor:
        pairs = self.task.tiles.diagonal(int(self.task.diagonals(epoch)[step]))
        columns = [self.tensor(pairs[name]) for name in ("word", "context", "log_count", "importance")]
        batches = max(MIN_BATCHES, len(columns[0]) // BATCH)
        cost = torch.stack([self.update(*(column[at::batches] for column in columns)) for at in range(batches)]).sum()
        return torch.stack([cost, cost.new_tensor(len(columns[0]))])

    def update(self, words: Tensor, contexts: Tensor, logs: Tensor, importance: Tensor) -> Tensor:
        """One damped AdaGrad step on ½·f(X)·(w·c + b + b̃ - log X)². Returns the summed cost."""
        weights, dim, rate = self.weights, self.settings.dim, self.settings.learning_rate
        sides = words.long(), contexts.long() + len(weights) // 2
        w, c = (weights.index_select(0, rows) for rows in sides)
        residual = torch.linalg.vecdot(w[:, :dim], c[:, :dim]) + w[:, BIAS] + c[:, BIAS] - logs
        error = (importance * residual).clamp(-float(MAX_ERROR), float(MAX_ERROR))
        for rows, own, other in zip(sides, (w, c), (c, w), strict=True):
            squares = torch.linalg.vector_norm(other[:, :dim], dim=1).square()
            vector_rate, bias_rate = rate * own[:, VECTOR_SQUARES].rsqrt(), own[:, BIAS_SQUARES].rsqrt()
            vector_rate *= damping(
                vector_rate * sum_by_row(rows, importance * squares, len(weights))[rows] / DIRECTIONS
            )
            bias_rate *= damping(bias_rate * sum_by_row(rows, importance, len(weights))[rows])
            change = (other * error[:, None]).addcmul_(own, importance[:, None], value=self.settings.weight_decay)
            gradient_squares = torch.linalg.vector_norm(change[:, :dim], dim=1).square()
            change *= -vector_rate[:, None]
            change[:, BIAS] = -bias_rate * error
            change[:, VECTOR_SQUARES] = gradient_squares * (rate**2 / dim)
            change[:, BIAS_SQUARES] = error.square()
            weights.index_add_(0, rows, change)
        return 0.5 * (importance * residual.square()).sum()
