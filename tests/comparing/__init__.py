"""Tests of aligning and comparing models."""
