"""Unseen words and texts."""
