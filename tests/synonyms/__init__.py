"""Tests of synonyms."""
