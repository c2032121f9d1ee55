"""Which vocabulary words an unseen word may misspell, and how likely each is."""

from wordvane.vectors.spelling.speller import Speller, Spelling

__all__ = ["Speller", "Spelling"]
