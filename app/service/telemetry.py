"""Metrics and JSON logs. Neither ever holds a key or the text of a query."""

import logging
import os
import sys
import time
import traceback
from contextlib import suppress
from functools import cache
from typing import Any

import orjson
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


def _line(level: str, event: str, facts: dict[str, Any]) -> bytes:
    return orjson.dumps({"time": time.time(), "level": level, "event": event, **facts})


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
        self._series = cache(
            lambda method, route, status: (counter.labels(method, route, status), seconds.labels(route))
        )
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # every worker writes a file there, and any reads them all
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)

    def record(self, method: str, route: str, status: int, seconds: float) -> None:
        """Note one request. `route` is the route's pattern, never the path that was asked for."""
        counter, histogram = self._series(method, route, status)
        counter.inc()
        histogram.observe(seconds)
        if self._access_log:  # `logging` would cost a fifth of a lookup
            facts = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 3)}
            with suppress(OSError):
                os.write(sys.stderr.fileno(), _line("info", "request", facts) + b"\n")

    def metrics(self) -> bytes:
        """The metrics of all workers, in Prometheus's text format."""
        return generate_latest(self._registry)
