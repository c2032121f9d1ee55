"""Compiled loops. They take arrays and scalars, trust their callers, and know nothing of files or settings."""

from numba import njit

# No reference counting: kernels allocate nothing, and counting would cost an atomic operation a call.
# Reassociation and fused multiply-adds are allowed, but NaN stays NaN so that divergence is seen.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}

kernel = njit(nogil=True, cache=True, **_OPTIONS)
inlined = njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
