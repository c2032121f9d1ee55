"""Metrics and JSON logs. Neither ever holds a key or the text of a query."""

import asyncio
import collections
import logging
import os
import sys
import time
import traceback
from contextlib import suppress
from functools import cache
from itertools import starmap
from typing import Any

import orjson
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from wordvane.arrays import spans

LINES_A_WRITE = 24  # under 4,096 bytes, which a pipe never mixes with another worker's
BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


def _line(level: str, event: str, facts: dict[str, Any]) -> bytes:
    return orjson.dumps({"time": time.time(), "level": level, "event": event, **facts})


def _request_line(method: str, route: str, status: int, seconds: float) -> bytes:
    """The access log goes round `logging`, which would cost a fifth of a lookup."""
    facts = {"method": method, "route": route, "status": status, "ms": round(seconds * 1e6) / 1000}
    return _line("info", "request", facts) + b"\n"


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        facts = dict(getattr(record, "facts", {}))
        if record.exc_info and record.exc_info[0]:  # the exception's own message may quote a query
            facts |= {"error": record.exc_info[0].__name__, "traceback": traceback.format_tb(record.exc_info[2])}
        return _line(record.levelname.lower(), getattr(record, "event", record.getMessage()), facts).decode()


def configure_logging() -> None:
    """Send our logs and uvicorn's to standard error as JSON. uvicorn's access log would hold query strings."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    for name, handlers in ("wordvane", [handler]), ("uvicorn", [handler]), ("uvicorn.access", []):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = list(handlers), False
        logger.setLevel(logging.INFO)


class Telemetry:
    """Counts, times and logs requests."""

    def __init__(self, access_log: bool) -> None:
        self._access_log = access_log
        self._registry = CollectorRegistry()
        labels = ("method", "route", "status")
        counter = Counter("wordvane_requests", "Requests answered.", labels, registry=self._registry)
        seconds = Histogram(
            "wordvane_request_seconds", "Time to answer.", ["route"], registry=self._registry, buckets=BUCKETS
        )
        self._requests, self._seconds = cache(counter.labels), cache(seconds.labels)
        self._pending: list[tuple[str, str, int, float]] = []
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # every worker writes a file there, and any reads them all
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)

    def record(self, method: str, route: str, status: int, seconds: float) -> None:
        """Note one request. `route` is the route's pattern, never the path that was asked for."""
        if not self._pending:
            asyncio.get_running_loop().call_soon(self._flush)
        self._pending.append((method, route, status, seconds))

    def _flush(self) -> None:
        """Count and log the requests of one turn of the event loop, which is cheaper than one at a time."""
        pending, self._pending = self._pending, []
        for labels, count in collections.Counter(request[:3] for request in pending).items():
            self._requests(*labels).inc(count)
        for _, route, _, seconds in pending:
            self._seconds(route).observe(seconds)
        if self._access_log:
            with suppress(OSError):
                for span in spans(len(pending), LINES_A_WRITE):
                    os.write(sys.stderr.fileno(), b"".join(starmap(_request_line, pending[span])))

    def metrics(self) -> bytes:
        """The metrics of all workers, in Prometheus's text format."""
        return generate_latest(self._registry)
