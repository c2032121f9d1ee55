"""Nearest-neighbour search, exact or through a FAISS index."""
