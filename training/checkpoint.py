"""Checkpoints: the weights and the place in the schedule, in one file that is replaced atomically."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from wordvane.errors import InputError, ModelError
from wordvane.storage.folder import CHECKPOINT, replacing
from wordvane.training.algorithms.task import Tally, Task
from wordvane.training.corpus.encoding import Corpus
from wordvane.training.kernels.glove import EXTRAS
from wordvane.training.settings import OPERATIONAL, Resolved

VERSION = 1


class Position(BaseModel):
    """How far a run has come."""

    epoch: int = 0
    step: int = 0
    tally: Tally = Tally()  # of the epoch so far
    losses: list[float] = []


class _Header(BaseModel):
    version: int = VERSION
    identity: dict[str, Any]
    steps: int
    position: Position


def identify(corpus: Corpus, settings: Resolved, ranks: int, update: str | None) -> dict[str, Any]:
    """What must not change between a checkpoint and its resumption."""
    identity = {name: value for name, value in settings.recorded().items() if name not in OPERATIONAL}
    if settings.deterministic:
        identity |= {"threads": settings.threads, "memory": settings.memory, "ranks": ranks}
    return identity | {"update": update, "corpus": corpus.fingerprint}


class Checkpoint:
    """The checkpoint of a run, kept in its output folder until the model is published."""

    def __init__(self, output: Path, identity: dict[str, Any]) -> None:
        self.path = output / CHECKPOINT
        self.identity = identity

    def save(self, task: Task, position: Position) -> None:
        """Replace the checkpoint. If writing fails, the previous one stays."""
        header = _Header(identity=self.identity, steps=task.steps, position=position).model_dump_json()
        created = not self.path.parent.exists()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with replacing(self.path) as file:
                np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **_columns(task))
        except OSError:
            if created:
                self.path.parent.rmdir()
            raise

    def check(self) -> None:
        """Refuse a checkpoint of another corpus or other settings, naming the difference."""
        header = self._header()
        for name, now in self.identity.items():
            if (before := header.identity.get(name)) == now:
                continue
            change = (
                "the corpus has changed"
                if name == "corpus"
                else f"--{name.replace('_', '-')} was {before}, and is now {now}"
            )
            if name != "corpus" and header.identity["corpus"] != self.identity["corpus"]:
                change += ", and the corpus reads differently"
            raise InputError(
                f"Cannot resume from {self.path}: {change}. Undo that, or pass --restart to start again.", param=name
            )

    def restore(self, task: Task) -> Position:
        """Load the weights into the task, and return where to go on."""
        header = self._header()
        for name, columns in _columns(task).items():
            columns[:] = self._read(name)
        if header.steps != task.steps:  # other memory or ranks cut GloVe's epoch differently, so it starts over
            return Position(epoch=header.position.epoch, losses=header.position.losses)
        return header.position

    def _header(self) -> _Header:
        header = _Header.model_validate_json(self._read("header").tobytes())
        if header.version > VERSION:
            raise ModelError(f"{self.path} was written by a newer Wordvane. Upgrade to resume from it.")
        return header

    def _read(self, name: str) -> Any:
        try:
            with self.path.open("rb") as file, np.load(file) as content:
                return content[name]
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise ModelError(
                f"The checkpoint {self.path} is damaged ({error}). Pass --restart to start again."
            ) from None


def _columns(task: Task) -> dict[str, Any]:
    """The weights without their padding, which depends on the CPU."""
    columns = {"vectors": task.weights[:, : task.settings.dim]}
    return columns | ({"extras": task.weights[:, -EXTRAS:]} if task.settings.algorithm == "glove" else {})
