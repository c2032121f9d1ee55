"""Nearest-neighbour search, exact or through a FAISS index.

FAISS is imported where it is used, so that a process which trains with PyTorch need never load it.
"""
