"""Writes that outlast a crash or a power cut."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def creating(path: Path) -> Iterator[BinaryIO]:
    """Write a new file through to the disk."""
    with path.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears at `path` whole or not at all."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with creating(draft) as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Write a folder's list of names through to the disk, where the system allows that."""
    with suppress(PermissionError):  # Windows cannot open a folder
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as on some network file systems
                raise
        finally:
            os.close(descriptor)
