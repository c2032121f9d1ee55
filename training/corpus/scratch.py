"""Arrays kept on disk, so that memory follows the vocabulary and not the corpus."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from wordvane.arrays import Array, spans

BLOCK = 1 << 20


class Scratch:
    """An append-only array in a nameless file, which vanishes even if the process is killed. Thread-safe."""

    def __init__(self, folder: Path, dtype: DTypeLike) -> None:
        self.folder = folder
        self._dtype = np.dtype(dtype)
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def fileno(self) -> int:
        """The file's descriptor, for kernels that read it themselves."""
        return self._file.fileno()

    def append(self, values: Array) -> slice:
        """Add values at the end, and return where they are."""
        with self._lock:
            buffer, done = values.view(np.uint8).data, 0
            while done < len(buffer):
                done += self._file.write(buffer[done:])
            self._length += len(values)
            return slice(self._length - len(values), self._length)

    def __getitem__(self, span: slice) -> Array:
        """Read a copy. A memory map would count every page that it touched against the process."""
        start, stop = max(0, span.start), min(span.stop, self._length)
        values = np.empty(max(0, stop - start), self._dtype)
        buffer, done = values.view(np.uint8).data, 0
        while done < len(buffer):
            done += os.preadv(self._file.fileno(), [buffer[done:]], start * self._dtype.itemsize + done)
        return values

    def blocks(self) -> Iterator[Array]:
        """The whole array, a few megabytes at a time."""
        return (self[span] for span in spans(self._length, BLOCK))
