"""Scoring a model on analogies and word pairs."""
