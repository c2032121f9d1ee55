"""The training loop: rounds of steps, and between them progress, checkpoints and signals."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from wordvane.errors import WordvaneError
from wordvane.training.algorithms.task import Engine, Tally, Task
from wordvane.training.backends.cluster import Cluster
from wordvane.training.checkpoint import Checkpoint, Position
from wordvane.training.progress import Reporter
from wordvane.training.update import Update

CHECKPOINT_COST_SHARE = 0.05  # checkpoints come less often than asked if they would take more of the time


class Interrupted(KeyboardInterrupt):
    """Training stopped on Ctrl-C or SIGTERM, after saving a checkpoint."""


@contextmanager
def _deferred_signals() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that the round in progress can finish."""
    stop = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda *_: stop.set()) for number in signals}
    try:
        yield stop
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def run_epochs(
    task: Task,
    engine: Engine,
    position: Position,
    checkpoint: Checkpoint,
    cluster: Cluster,
    update: Update | None,
    reporter: Reporter,
) -> None:
    """Train from `position` to the end, advancing it."""
    settings = task.settings
    due = time.monotonic() + settings.checkpoint_every
    done = position.epoch + position.step / task.steps
    with _deferred_signals() as stop, reporter.start(settings.epochs, task.corpus.tokens_read, done):
        while position.epoch < settings.epochs:
            steps = range(
                position.step, min(task.steps, (position.step // engine.round_steps + 1) * engine.round_steps)
            )
            news = np.array([*engine.train(position.epoch, steps), stop.is_set()], np.float64)
            cluster.sum(news)
            tally, stopping = Tally(*news[:2].tolist()), bool(news[2])
            position.step, position.tally = steps.stop, Tally.total([position.tally, tally])
            if not position.tally.mean < task.loss_ceiling:
                raise _diverged(task, position)
            reporter.update(position.epoch, position.step / task.steps, position.tally.mean)
            if position.step == task.steps:
                _end_epoch(task, engine, position, update)

            started = time.monotonic()
            if cluster.rank == 0 and (stopping or (started >= due and position.epoch < settings.epochs)):
                engine.pull()
                checkpoint.save(task, position)
                cost = time.monotonic() - started
                due = started + cost + max(settings.checkpoint_every, cost / CHECKPOINT_COST_SHARE)
            if stopping:
                cluster.gather(None)  # torchrun kills every rank once one exits, so wait for the checkpoint
                raise Interrupted(f"Stopped. Run the same command with --resume to go on from {checkpoint.path}.")
    engine.pull()
    if not (task.weights.min() > -1e15 and task.weights.max() < 1e15):
        raise _diverged(task, position)


def _end_epoch(task: Task, engine: Engine, position: Position, update: Update | None) -> None:
    position.losses.append(position.tally.mean)
    position.epoch, position.step, position.tally = position.epoch + 1, 0, Tally()
    if update:
        engine.pull()
        update.anchor(task)
        engine.push()


def _diverged(task: Task, position: Position) -> WordvaneError:
    return WordvaneError(
        f"Training diverged in epoch {min(position.epoch + 1, task.settings.epochs)}, so no model was written. "
        f"Try a --learning-rate below {task.settings.learning_rate:g}.",
        param="learning_rate",
    )
