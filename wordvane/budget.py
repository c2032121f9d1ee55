"""Limiting and cancelling the work of one request.

A server runs each request inside a `Budget`. Anywhere else there is none, and these functions do nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

from wordvane.errors import InputError

T = TypeVar("T")


class Cancelled(BaseException):
    """No one is waiting for the answer any more. As with asyncio's, `except Exception` lets this pass."""


class OverBudget(InputError):
    """A request that would be too much work."""

    code = "limit_exceeded"


class Budget:
    """So many seconds of one core. Work is estimated before it is done, so a refusal is quick and repeatable."""

    __slots__ = ("cancelled", "seconds", "spent")

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.spent = 0.0
        self.cancelled = False

    def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Call a function within this budget."""
        if self.cancelled:
            raise Cancelled
        token = _current.set(self)
        try:
            return work(*arguments)
        finally:
            _current.reset(token)


_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


def spend(seconds: float, param: str, task: str) -> None:
    """Declare work that is about to be done for a parameter. Raises `OverBudget` if the request cannot afford it."""
    if budget := _current.get():
        budget.spent += seconds
        if budget.spent > budget.seconds:
            raise OverBudget(
                f"{param}: {task} brings the request to an estimated {budget.spent:.3g} s of work, "
                f"over the limit of {budget.seconds:g} (max_work_seconds).",
                param=param,
            )


def cancellable(items: Iterable[T]) -> Iterator[T]:
    """The same items, for a long loop. Raises `Cancelled` once the client has gone or the server is closing."""
    budget = _current.get()
    return iter(items) if budget is None else _until_cancelled(items, budget)


def _until_cancelled(items: Iterable[T], budget: Budget) -> Iterator[T]:
    for item in items:
        if budget.cancelled:
            raise Cancelled
        yield item
