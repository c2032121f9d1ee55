"""Compiled loops. They take arrays and scalars, trust their callers, and know nothing of files or settings."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from xxhash import xxh3_64_hexdigest

# No reference counting: kernels allocate nothing, and counting would cost an atomic operation a call.
# Reassociation and fused multiply-adds are allowed, but NaN stays NaN so that divergence is seen.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}
_SOURCES = xxh3_64_hexdigest(b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))))

inlined = njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache on disk, which lasts until any file of this package changes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba watches only the function's own file, not those that it inlines. It drops a cache of another version.
        self._cache_file._version += f"+{_SOURCES}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own method first imports all that its compiler could need, which takes a quarter of a second."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on first use, and cache it."""
    compiled = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _Cache(function)
    return compiled
