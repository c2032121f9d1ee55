"""Tests of the model folder."""
