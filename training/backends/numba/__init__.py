"""The Numba back end: compiled kernels, run by threads and ranks."""
