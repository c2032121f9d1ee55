"""Telling the user how training is going: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from datetime import timedelta
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

LINE_SECONDS = 10


class Reporter:
    """Writes to standard error, but only warnings if quiet, and nothing if silent."""

    def __init__(self, quiet: bool, silent: bool = False) -> None:
        self._console = Console(
            stderr=True, quiet=quiet or silent, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        self._silent = silent
        self._bar: Progress | None = None

    def say(self, message: str) -> None:
        """Print one line."""
        self._console.print(message)

    def warn(self, message: str) -> None:
        """Print one line that the user should not miss."""
        if not self._silent:
            sys.stderr.write(f"Warning: {message}\n")

    def start(self, epochs: int, words_per_epoch: int, done: float) -> Self:
        """Begin timing a run of which `done` epochs are already behind. Use the result in a `with`."""
        self._epochs, self._words_per_epoch, self._done_before = epochs, words_per_epoch, done
        self._started = self._last_line = time.monotonic()
        return self

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            columns = BarColumn(bar_width=None), TaskProgressColumn(), TextColumn("{task.description}")
            self._bar = Progress(*columns, console=self._console, refresh_per_second=4)
            self._task = self._bar.add_task("", total=self._epochs)
            self._bar.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._bar:
            self._bar.stop()

    def update(self, epoch: int, share: float, loss: float) -> None:
        """Report that this share of an epoch is done, with its mean loss so far."""
        now, done = time.monotonic(), epoch + share
        speed = (done - self._done_before) / max(now - self._started, 1e-9)
        left = timedelta(seconds=round((self._epochs - done) / speed))
        words = speed * self._words_per_epoch
        text = f"epoch {epoch + 1}/{self._epochs}  {words:,.0f} words/s  loss {loss:.4f}  {left} left"
        if self._bar:
            self._bar.update(self._task, completed=done, description=text)
        elif now - self._last_line >= LINE_SECONDS or done in (1, self._epochs):
            self._last_line = now
            self.say(f"{done / self._epochs:4.0%}  {text}")
