"""Compiled loops. They take arrays and scalars, trust their callers, and know nothing of files or settings."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from xxhash import xxh3_64_hexdigest

# No reference counting: kernels allocate nothing, and counting would cost an atomic operation a call.
# Reassociation and fused multiply-adds are allowed, but NaN stays NaN so that divergence is seen.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}
_SOURCES = xxh3_64_hexdigest(b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))))

inlined = njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on first use, and cache it on disk until any file of this package changes."""
    compiled = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError, AttributeError):  # no folder is writable, or NUMBA_DISABLE_JIT is set
        compiled.enable_caching()
        # Numba watches only the function's own file, not those that it inlines. It drops a cache of another version.
        compiled._cache._cache_file._version += f"+{_SOURCES}"
    return compiled
