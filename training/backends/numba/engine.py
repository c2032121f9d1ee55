"""What the Numba engines share."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor

import numpy as np

from wordvane.training.algorithms.task import Loss
from wordvane.training.backends.numba.replicas import ReplicaGroup
from wordvane.training.kernels.rounds import Queue


class NumbaEngine:
    """Runs a round as one kernel call on each thread, and then merges the replicas."""

    def __init__(self, replicas: ReplicaGroup, pool: Executor) -> None:
        self.replicas = replicas
        self.pool = pool

    def run_round(self, work: Callable[[int], None], threads: int, queues: Sequence[Queue]) -> Loss:
        """Call `work` with each thread's number, and return the loss that it left in the queues."""
        list(self.pool.map(work, range(threads)))
        self.replicas.merge(self.pool)
        return Loss(*np.concatenate([queue.losses for queue in queues]).sum(axis=0).tolist())

    def pull(self) -> None:
        """Every round ends in a merge, so the weights are current."""
