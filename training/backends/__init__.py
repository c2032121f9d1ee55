"""What runs the steps: Numba on the CPU, or PyTorch and Triton on a GPU."""
