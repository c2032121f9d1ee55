"""The models being served, and their replacement when new ones are published."""

import asyncio
import logging
import time
from collections.abc import Sequence
from pathlib import Path

from wordvane import InputError, Model, WordvaneError, load
from wordvane.storage.folder import read_manifest

RETRY_SECONDS = 30  # a damaged model may only be half copied, but checksumming it is not free
log = logging.getLogger("wordvane")


class Registry:
    """Models by name. A request keeps the model that it started with, whatever is swapped in meanwhile."""

    def __init__(self, paths: Sequence[Path]) -> None:
        if not paths:
            raise InputError("There is no model to serve. Name one, or set WORDVANE_MODELS.", param="models")
        self.models: dict[str, Model] = {}
        for model in map(load, paths):
            if other := self.models.get(model.name):
                raise InputError(f"{other.path} and {model.path} would both be named '{model.name}'. Rename one.")
            self.models[model.name] = model
        self._refused: dict[str, tuple[str, float]] = {}  # name: (generation or fault, when to try again)

    def get(self, name: str | None) -> Model:
        """The model of this name, or the only one."""
        if name is None and len(self.models) == 1:
            return next(iter(self.models.values()))
        if name in self.models:
            return self.models[name]
        loaded = ", ".join(self.models)
        if name is None:
            raise InputError(f"Several models are loaded, so name one: {loaded}.", param="model")
        raise WordvaneError(f"There is no model '{name}'. Loaded: {loaded}.", param="model", code="model_not_found")

    async def watch(self, seconds: float) -> None:
        """Refresh for as long as the task lives."""
        while seconds:
            await asyncio.sleep(seconds)
            for name in self.models:
                await asyncio.to_thread(self.refresh, name)

    def refresh(self, name: str) -> None:
        """Swap in a newly published generation if it is whole. If not, say so once and keep the old one."""
        current, candidate = self.models[name], "no manifest"
        refused, retry = self._refused.get(name, ("", 0))
        try:
            candidate = read_manifest(current.path).generation
            if candidate == current.manifest.generation or (candidate == refused and time.monotonic() < retry):
                return
            model = load(current.path, verify=True)
            model.index.open()
        except (WordvaneError, OSError, RuntimeError) as error:
            if candidate != refused:
                log.error(
                    "model refused; the old one keeps serving", extra={"facts": {"model": name, "reason": str(error)}}
                )
            self._refused[name] = candidate, time.monotonic() + RETRY_SECONDS
        else:
            self.models[name] = model
            self._refused.pop(name, None)
            log.info("model reloaded", extra={"facts": {"model": name, "generation": model.manifest.generation}})
