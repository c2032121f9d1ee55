"""Writing a model folder. One writer owns it at a time, and publishes with one rename of the manifest."""

import io
import mmap
import os
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from xxhash import xxh3_64

from wordvane.arrays import Array, Arrays, PathLike, spans
from wordvane.errors import ModelError
from wordvane.storage.durable import creating, replacing, sync_folder
from wordvane.storage.folder import (
    DRAFT,
    GENERATION,
    LOCK,
    MANIFEST,
    check_destination,
    check_replaceable,
    file_name,
    read_manifest,
)
from wordvane.storage.manifest import FileInfo, Manifest

WRITING_THREADS = 4  # one file is copied and checksummed while another waits for the disk
BLOCK_BYTES = 1 << 19  # stays in cache from the checksum to the write


@dataclass(frozen=True)
class Writer:
    """The owner of a model folder. `writing` makes one."""

    path: Path
    overwrite: bool

    def publish(self, arrays: Arrays, **fields: Any) -> None:
        """Write a new generation and switch to it. Even after a power cut, the folder holds one whole model."""
        generation = self.path / f"data-{os.urandom(8).hex()}"
        generation.mkdir()
        names = list(map(file_name, arrays))
        with ThreadPoolExecutor(WRITING_THREADS) as pool:
            files = dict(
                zip(names, pool.map(_write_array, map(generation.joinpath, names), arrays.values()), strict=True)
            )
        sync_folder(generation)
        sync_folder(self.path)
        manifest = Manifest(created=int(time.time()), generation=generation.name, files=files, **fields)
        check_replaceable(self.path, self.overwrite)  # someone may have copied a model in meanwhile
        with replacing(self.path / MANIFEST) as file:
            file.write(manifest.model_dump_json(indent=2).encode() + b"\n")


@contextmanager
def writing(path: PathLike, overwrite: bool, *, resuming: bool = False) -> Iterator[Writer]:
    """Own a folder from before any work until after publishing. A second writer is refused at once."""
    path = Path(path)
    check_destination(path, overwrite, resuming)  # before the lock, which would put a file there
    with _created(path), _locked(path):
        check_replaceable(path, overwrite)  # the last writer may only just have finished
        _sweep(path)
        try:
            yield Writer(path, overwrite)
        finally:
            _sweep(path)


@contextmanager
def _created(path: Path) -> Iterator[None]:
    """Make the folder and its parents, and afterwards remove those of them that are still empty."""
    missing = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    try:
        for folder in missing:
            sync_folder(folder.parent)
        yield
    finally:
        with suppress(OSError):
            for folder in missing:
                folder.rmdir()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold the operating system's lock, which ends with the process however that ends."""

    def sign(descriptor: int) -> None:
        os.ftruncate(descriptor, 0)
        os.write(descriptor, f"process {os.getpid()} on {socket.gethostname()}".encode())

    lock = FileLock(path / LOCK, blocking=False, on_acquired=sign)
    try:
        lock.acquire()
    except Timeout:
        raise ModelError(
            f"{path} is being written by {_owner(path)}. Wait for that to finish, or choose another output path."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            (path / LOCK).unlink()  # while it is held: filelock does not count a lock on a deleted file
        lock.release()


def _owner(path: Path) -> str:
    with suppress(OSError, ValueError):
        if signature := (path / LOCK).read_text():
            return f"another writer ({signature})"
    return "another writer"


def _sweep(path: Path) -> None:
    """Delete drafts, and every generation but the one in the manifest. Other people's files stay."""
    with suppress(OSError, ModelError):  # the next writer tries again
        live = read_manifest(path).generation if (path / MANIFEST).exists() else None
        sync_folder(path)  # or a power cut could bring back a manifest whose files are gone
        for entry in path.iterdir():
            if DRAFT.fullmatch(entry.name):
                entry.unlink()
            elif GENERATION.fullmatch(entry.name) and entry.name != live and not entry.is_symlink():
                _remove_generation(entry)


def _remove_generation(folder: Path) -> None:
    with suppress(OSError):
        for file in folder.iterdir():
            if file.suffix in (".npy", ".faiss"):
                file.unlink()
        folder.rmdir()


def _write_array(path: Path, array: Array) -> FileInfo:
    digest = xxh3_64()
    with creating(path) as file:
        for block in _blocks(array, header=path.suffix == ".npy"):
            digest.update(block)
            file.write(block)
        return FileInfo(size=file.tell(), xxh3=digest.hexdigest())


def _blocks(array: Array, header: bool) -> Iterator[bytes]:
    """An array's bytes in C order, after those of its `.npy` header."""
    if header:
        buffer = io.BytesIO()
        np.lib.format.write_array_header_1_0(
            buffer, {"descr": np.lib.format.dtype_to_descr(array.dtype), "fortran_order": False, "shape": array.shape}
        )
        yield buffer.getvalue()
    for span in spans(len(array), max(1, BLOCK_BYTES // max(1, array[:1].nbytes))):
        yield array[span].tobytes()
        # A mapped file's pages would otherwise stay in memory once they are read.
        if isinstance(array.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            array.base.madvise(mmap.MADV_DONTNEED)
