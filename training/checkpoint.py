"""Checkpoints: the weights and the place in the schedule, in one file that is replaced atomically."""

import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from wordvane.errors import InputError, ModelError
from wordvane.options import option
from wordvane.storage.durable import replacing
from wordvane.storage.folder import CHECKPOINT
from wordvane.text.rules import TextRules
from wordvane.training.algorithms.task import Loss, Task
from wordvane.training.corpus.encoding import Corpus
from wordvane.training.kernels.glove import EXTRAS
from wordvane.training.settings import Resolved, Settings, Trait

VERSION = 2


class Position(BaseModel):
    """How far a run has come."""

    epoch: int = 0
    step: int = 0
    loss: Loss = Field(Loss(), alias="tally")  # of the epoch so far
    losses: list[float] = []


class _Header(BaseModel):
    version: int = VERSION
    identity: dict[str, Any]
    steps: int
    position: Position
    rules: TextRules | None = None  # version 1 did not record them


class Beginning(NamedTuple):
    """The settings and text rules of a stopped run, which its resumption keeps whatever the defaults are by then."""

    settings: dict[str, Any]
    recorded_rules: TextRules | None

    def rules(self, tokenized: bool) -> TextRules:
        """The text rules. A version 1 checkpoint has the ones that followed from its settings and its source."""
        if self.recorded_rules:
            return self.recorded_rules
        tokenizer = self.settings.get("tokenizer")
        tokenizer = "tokens" if tokenized and tokenizer != "words" else tokenizer or "words"
        return TextRules(tokenizer=tokenizer, lowercase=tokenizer == "words")


def identify(corpus: Corpus, settings: Resolved, ranks: int, update: str | None) -> dict[str, Any]:
    """What must not change between a checkpoint and its resumption."""
    operational = Settings.having(Trait.OPERATIONAL)
    identity = {name: value for name, value in settings.recorded().items() if name not in operational}
    if settings.deterministic:
        identity |= {"threads": settings.threads, "memory": settings.memory, "ranks": ranks}
    return identity | {"update": update, "corpus": corpus.fingerprint}


class Checkpoint:
    """The checkpoint of a run, kept in its output folder until the model is published."""

    def __init__(self, output: Path) -> None:
        self.path = output / CHECKPOINT
        self.identity: dict[str, Any] = {}  # see `identify`

    def save(self, task: Task, position: Position) -> None:
        """Replace the checkpoint. If writing fails, the previous one stays."""
        header = _Header(
            identity=self.identity, steps=task.steps, position=position, rules=task.corpus.rules
        ).model_dump_json(by_alias=True)
        with replacing(self.path) as file:
            np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **_columns(task))

    def beginning(self) -> Beginning:
        """What the stopped run began with."""
        header = self._header()
        unseen = "ngrams" if header.identity.get("algorithm") == "fasttext" else "none"
        implied = (
            {"weight_decay": 0, "items": False, "unseen": unseen, "pooling": "mean"} if header.version == 1 else {}
        )
        return Beginning(implied | Settings.among(header.identity), header.rules)

    def check(self) -> None:
        """Refuse a checkpoint of another corpus or other settings, naming the difference."""
        before = self._header().identity
        for name, now in self.identity.items():
            if before.get(name, now) == now:  # an older version knew fewer settings
                continue
            change = (
                "the corpus has changed" if name == "corpus" else f"{option(name)} was {before[name]}, and is now {now}"
            )
            if name != "corpus" and before["corpus"] != self.identity["corpus"]:
                change += ", and the corpus reads differently"
            raise InputError(
                f"Cannot resume from {self.path}: {change}. "
                f"Undo that, or pass {option('restart', True)} to start again.",
                param=name,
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
                f"The checkpoint {self.path} is damaged ({error}). Pass {option('restart', True)} to start again."
            ) from None


def _columns(task: Task) -> dict[str, Any]:
    """The weights without their padding, which depends on the CPU."""
    columns = {"vectors": task.weights[:, : task.settings.dim]}
    return columns | ({"extras": task.weights[:, -EXTRAS:]} if task.settings.algorithm == "glove" else {})
