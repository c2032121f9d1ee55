"""The training loop: rounds of steps, and between them progress, checkpoints and signals."""

import threading
import time
from dataclasses import dataclass

import numpy as np

from wordvane.errors import WordvaneError
from wordvane.options import option
from wordvane.processes import on_stop_signal
from wordvane.training.algorithms.task import Engine, Loss, Task
from wordvane.training.backends.cluster import Cluster
from wordvane.training.checkpoint import Checkpoint, Position
from wordvane.training.progress import Reporter

CHECKPOINT_COST_SHARE = 0.05  # checkpoints come less often than asked if they would take more of the time


class Interrupted(KeyboardInterrupt):
    """Training stopped on Ctrl-C or SIGTERM, after saving a checkpoint."""


def interrupted(checkpoint: Checkpoint) -> Interrupted:
    """The error that says how to go on."""
    return Interrupted(f"Stopped. Run it again with {option('resume', True)} to go on from {checkpoint.path}.")


@dataclass
class Loop:
    """Trains from `position` to the end of the last epoch, advancing it."""

    task: Task
    engine: Engine
    position: Position
    checkpoint: Checkpoint
    cluster: Cluster
    reporter: Reporter

    def run(self) -> None:
        """Return with the task's weights trained, or raise `Interrupted`. Either way, a checkpoint holds them."""
        task, position, epochs = self.task, self.position, self.task.settings.epochs
        due = time.monotonic() + task.settings.checkpoint_every
        done = position.epoch + position.step / task.steps
        stop = threading.Event()  # a signal only sets this, so that the round in progress can finish
        with on_stop_signal(stop.set), self.reporter.start(epochs, task.corpus.tokens_read, done):
            while position.epoch < epochs:
                if self._train_round(stop):
                    self._save()
                    self.cluster.barrier()  # torchrun kills every rank once one exits, so wait for the checkpoint
                    raise interrupted(self.checkpoint)
                if time.monotonic() >= due and position.epoch < epochs:
                    cost = self._save()
                    due = time.monotonic() + max(task.settings.checkpoint_every, cost / CHECKPOINT_COST_SHARE)
            self.engine.pull()
            if not (task.weights.min() > -1e15 and task.weights.max() < 1e15):
                raise self._diverged()
            if self.cluster.leads:  # indexing and publishing may yet fail, or be killed
                self.checkpoint.save(task, position)
        if stop.is_set():
            raise interrupted(self.checkpoint)

    def _train_round(self, stop: threading.Event) -> bool:
        """Train the next round. Returns whether any rank was told to stop."""
        task, position, size = self.task, self.position, self.engine.round_steps
        steps = range(position.step, min(task.steps, (position.step // size + 1) * size))
        news = np.array([*self.engine.train(position.epoch, steps), stop.is_set()], np.float64)
        self.cluster.sum(news)
        total, examples, stopping = news.tolist()
        position.step, position.loss = steps.stop, Loss(position.loss.total + total, position.loss.examples + examples)
        if not position.loss.mean < task.loss_ceiling:
            raise self._diverged()
        self.reporter.update(position.epoch, position.step / task.steps, position.loss.mean)
        if position.step == task.steps:
            self._end_epoch()
        return bool(stopping)

    def _end_epoch(self) -> None:
        position = self.position
        position.losses.append(position.loss.mean)
        position.epoch, position.step, position.loss = position.epoch + 1, 0, Loss()

    def _save(self) -> float:
        """Write a checkpoint, and return the seconds that it took."""
        started = time.monotonic()
        if self.cluster.leads:
            self.engine.pull()
            self.checkpoint.save(self.task, self.position)
        return time.monotonic() - started

    def _diverged(self) -> WordvaneError:
        settings = self.task.settings
        return WordvaneError(
            f"Training diverged in epoch {min(self.position.epoch + 1, settings.epochs)}, so no model was written. "
            f"Try a {option('learning_rate')} below {settings.learning_rate:g}.",
            param="learning_rate",
        )
