"""The files that a corpus's paths, folders and globs stand for."""

import glob
from collections.abc import Iterator
from pathlib import Path

from wordvane.errors import InputError
from wordvane.storage.folder import CHECKPOINT, GENERATION, MANIFEST
from wordvane.textfiles.opening import is_hidden


def find_files(path: Path) -> list[Path]:
    """The files in a folder or that match a glob, in order; or else the path itself."""
    if str(path) == "-" or (path.exists() and not path.is_dir()):
        return [path]
    matches = [path] if path.is_dir() else list(map(Path, sorted(glob.glob(str(path), recursive=True))))  # noqa: PTH207
    if not matches:
        raise InputError(f"The corpus {path} does not exist.", param="corpus")
    visited: set[Path] = set()
    if files := list(dict.fromkeys(file for match in matches for file in _walk(match, visited))):
        return files
    raise InputError(f"{path} holds no files to train on.", param="corpus")


def _walk(path: Path, visited: set[Path]) -> Iterator[Path]:
    """The files at or under a path. Links are followed, but no folder is entered twice."""
    if _belongs_to_a_model(path):
        return
    if not path.is_dir():
        yield path
    elif (folder := path.resolve()) not in visited:
        visited.add(folder)
        for entry in sorted(path.iterdir(), key=str):
            if not is_hidden(entry.name):
                yield from _walk(entry, visited)


def _belongs_to_a_model(path: Path) -> bool:
    """A model or a checkpoint may lie inside its own corpus's folder."""
    if path.name == MANIFEST:
        return any(GENERATION.fullmatch(entry.name) for entry in path.parent.iterdir())
    return path.name == CHECKPOINT or any(map(GENERATION.fullmatch, path.parts[-2:]))
