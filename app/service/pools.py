"""Where work runs. Each kind has its own threads and queue, so that slow work never holds up quick work."""

import asyncio
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import faiss

from wordvane.errors import WordvaneError
from wordvane.model import Model
from wordvane.search.query import Neighbors, Query

T = TypeVar("T")
MAX_SHARED_PASS = 64  # queries; past this a pass gains little, and its first query waits longer


class WorkerPool:
    """A pool of threads with a bounded queue. Use it from the event loop only."""

    def __init__(self, threads: int, limit: int) -> None:
        # FAISS would start a team of threads for each of ours. Its setting is per thread.
        self._executor = ThreadPoolExecutor(threads, initializer=faiss.omp_set_num_threads, initargs=(1,))
        self._limit = limit
        self._in_flight = 0

    def _admit(self, future: Callable[[], "asyncio.Future[T]"]) -> "asyncio.Future[T]":
        if self._in_flight >= self._limit:
            raise WordvaneError(
                f"The server is busy: {self._limit} such requests are waiting (max_in_flight). Try again.",
                code="overloaded",
            )
        self._in_flight += 1
        admitted = future()
        admitted.add_done_callback(self._leave)
        return admitted

    def _leave(self, _: object) -> None:
        self._in_flight -= 1

    def run(self, work: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
        """Run a function on one of the threads."""
        return self._admit(lambda: asyncio.get_running_loop().run_in_executor(self._executor, work, *arguments))

    def close(self) -> None:
        """Drop what has not started."""
        self._executor.shutdown(wait=False, cancel_futures=True)


class SearchPool(WorkerPool):
    """Index searches. Those that arrive while the threads are busy share the next pass; none waits for company."""

    def __init__(self, threads: int, limit: int) -> None:
        super().__init__(threads, limit)
        self._threads = threads
        self._passes = 0
        self._waiting: dict[Model, list[tuple[Query, asyncio.Future[Neighbors]]]] = {}

    def search(self, model: Model, query: Query) -> "asyncio.Future[Neighbors]":
        """Queue a search."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Neighbors] = self._admit(loop.create_future)
        if not self._waiting:
            loop.call_soon(self._start)  # after the other requests that this turn of the loop has read
        self._waiting.setdefault(model, []).append((query, future))
        return future

    def _start(self) -> None:
        while self._waiting and self._passes < self._threads:
            model = next(iter(self._waiting))
            waiting = self._waiting.pop(model)
            size = min(MAX_SHARED_PASS, math.ceil(len(waiting) / (self._threads - self._passes)))
            if waiting[size:]:
                self._waiting[model] = waiting[size:]
            self._run_pass(model, *zip(*waiting[:size], strict=True))

    def _run_pass(self, model: Model, queries: Any, futures: Any) -> None:
        def finish(done: "asyncio.Future[list[Neighbors]]") -> None:
            self._passes -= 1
            for place, future in enumerate(futures):
                if done.cancelled() or future.done():
                    future.cancel()
                elif error := done.exception():
                    future.set_exception(error)
                else:
                    future.set_result(done.result()[place])
            self._start()

        self._passes += 1
        asyncio.get_running_loop().run_in_executor(self._executor, model.searcher.run, queries).add_done_callback(
            finish
        )


class Pools:
    """The pools of one event loop."""

    def __init__(self, threads: int, limit: int) -> None:
        # Python's lock lets only one thread at a time look words up. The second lets a short request pass a long one.
        self.lookups = WorkerPool(2, limit)
        self.bulk_lookups = WorkerPool(2, limit)
        self.searches = SearchPool(threads, limit)
        self.scans = WorkerPool(threads + 1, limit)  # one more, so that one long scan does not stop a short one
        self.bulk_scans = WorkerPool(threads, limit)

    def close(self) -> None:
        """Stop the threads."""
        for pool in self.lookups, self.bulk_lookups, self.searches, self.scans, self.bulk_scans:
            pool.close()
