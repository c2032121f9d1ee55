"""How far apart two cores are. A virtual machine's move from minute to minute, and threads scale worse when far."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit

from wordvane.arrays import Ints
from wordvane.training.kernels.system import current, increment

TRIPS = 200_000


@njit(nogil=True)
def _bounce(counter: Ints, turn: int, trips: int) -> None:
    for trip in range(trips):
        while current(counter, 0) != 2 * trip + turn:
            pass
        increment(counter, 0)


def round_trip() -> int:
    """Nanoseconds to pass a cache line to another core and back: about 90 if they share a cache, else about 380."""
    counter, cores = np.zeros(1, np.int64), sorted(os.sched_getaffinity(0))
    _bounce(counter, 0, 0)

    def play(turn: int) -> None:
        os.sched_setaffinity(0, {cores[-turn]})
        _bounce(counter, turn, TRIPS)

    time.sleep(0.3)  # BLAS's threads spin for a while after their work
    started = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(play, range(2)))
    return round((time.perf_counter() - started) / TRIPS * 1e9)
