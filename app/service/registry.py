"""The models being served, as they are published, replaced and removed."""

import logging
import os
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from wordvane.errors import InputError, ModelError, WordvaneError
from wordvane.model import Model, load
from wordvane.storage.folder import MANIFEST, is_parent_folder, read_manifest

RETRY_SECONDS = 30  # a damaged model may only be half copied, but checksumming it is not free
log = logging.getLogger("wordvane")


class Registry:
    """Models by name, each with every checksum verified.

    A request keeps the model that it started with, whatever is swapped in meanwhile.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        """Each path is a model, which must open, or a parent folder, whose models may come and go."""
        if not paths:
            raise InputError(
                "There is no model to serve. Name one; a server also reads WORDVANE_MODELS.", param="models"
            )
        self.models: dict[str, Model] = {}  # replaced whole, so that a reader needs no lock
        self._named: list[Path] = []
        self._parents: list[Path] = []
        self._refused: dict[Path, tuple[str, float]] = {}  # (generation, when to try it again)
        for path in paths:
            if is_parent_folder(path):
                self._parents.append(_absolute(path))
            else:
                self._named.append(_absolute(path))
                model = load(self._named[-1], verify=True)
                _check_name(model.path, self.models.get(model.name))
                self.models[model.name] = model
        self.refresh(starting=True)

    def get(self, name: str | None) -> Model:
        """The model of this name. It may be left out only if one model is all that will ever be served."""
        models = self.models
        if name is None and len(models) == 1 and not self._parents:
            return next(iter(models.values()))
        if name in models:
            return models[name]
        loaded = ", ".join(models) or "none yet"
        if name is None:
            reason = "A folder of models is served" if self._parents else "Several models are loaded"
            raise InputError(f"{reason}, so name one: {loaded}.", param="model")
        raise WordvaneError(f"There is no model '{name}'. Loaded: {loaded}.", param="model", code="model_not_found")

    def open_indexes(self) -> None:
        """Do now what each model's first search would."""
        for model in self.models.values():
            model.index.open()

    def watch(self, seconds: float, stop: threading.Event) -> None:
        """Refresh every so often, until told to stop."""
        while not stop.wait(seconds):
            try:
                self.refresh()
            except Exception:  # such as a parent folder that cannot be listed just now
                log.exception("looking for new models failed")

    def refresh(self, starting: bool = False) -> None:
        """Drop the models that have left a parent folder, and load each new model or generation that is whole."""
        paths = dict.fromkeys([*self._named, *(child for parent in self._parents for child in _children(parent))])
        self._refused = {path: refusal for path, refusal in self._refused.items() if path in paths}
        for name, model in self.models.items():
            if model.path not in paths:
                _report(logging.INFO, "model dropped", model=name)
        self.models = {name: model for name, model in self.models.items() if model.path in paths}
        for path in paths:
            self._refresh(path, starting)

    def _refresh(self, path: Path, starting: bool) -> None:
        """If what is at this path cannot be served, say so once, and keep whatever was there."""
        current, candidate = self.models.get(path.name), "unknown"
        refused, retry = self._refused.get(path, ("", 0))
        try:
            _check_name(path, current if current is not None and current.path != path else None)
            candidate = read_manifest(path).generation
            if current is not None and candidate == current.manifest.generation:
                return
            if candidate == refused and time.monotonic() < retry:
                return
            model = load(path, verify=True)
            if not starting:
                model.index.open()
        except (WordvaneError, OSError, RuntimeError, MemoryError) as error:
            if candidate != refused:
                event = "model refused" if current is None else "model refused; the old one keeps serving"
                _report(logging.ERROR, event, model=_printable(path.name), reason=_printable(str(error) or repr(error)))
            self._refused[path] = candidate, time.monotonic() + RETRY_SECONDS
        else:
            self.models = self.models | {model.name: model}
            self._refused.pop(path, None)
            event = "model added" if current is None else "model reloaded"
            _report(logging.INFO, event, model=model.name, generation=model.manifest.generation)


def _absolute(path: Path) -> Path:
    """A path that survives a chdir. Links stay links, so that moving one publishes a model."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _children(parent: Path) -> list[Path]:
    """The model folders directly inside. Hidden ones are left out, which gives a copy somewhere to arrive."""
    folders = sorted(parent.iterdir()) if parent.exists() else []
    # Unlike Path's, this check does not raise on a folder that we may not enter, such as lost+found.
    return [path for path in folders if not path.name.startswith(".") and os.path.isfile(path / MANIFEST)]  # noqa: PTH113


def _check_name(path: Path, holder: Model | None) -> None:
    if holder is not None:
        raise InputError(f"{holder.path} and {path} would both be named '{path.name}'. Rename one.")
    if _printable(path.name) != path.name:
        raise ModelError(f"The name of {_printable(str(path))} is not UTF-8. Rename it.")


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _report(level: int, event: str, **facts: str) -> None:
    """Log a line that reads whole in another application's log, and that ours writes as JSON fields."""
    details = ", ".join(f"{name}={value}" for name, value in facts.items())
    log.log(level, "%s: %s", event, details, extra={"event": event, "facts": facts})
