"""Tests of the explorer and the API reference."""
