"""What the Numba engines share."""

from collections.abc import Callable
from concurrent.futures import Executor

from wordvane.training.algorithms.task import Loss
from wordvane.training.backends.numba.replicas import Replica
from wordvane.training.kernels.rounds import Queue


class NumbaEngine:
    """Runs a round as one kernel call on each thread, and then merges the ranks' replicas."""

    def __init__(self, replica: Replica, pool: Executor) -> None:
        self.replica = replica
        self.pool = pool

    def run_round(self, work: Callable[[int], None], threads: int, queue: Queue) -> Loss:
        """Call `work` with each thread's number, and return the loss that it left in the queue."""
        list(self.pool.map(work, range(threads)))
        self.replica.merge()
        return Loss(*queue.losses.sum(axis=0).tolist())

    def pull(self) -> None:
        """Every round ends in a merge, so the weights are current."""
