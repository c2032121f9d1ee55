"""Synonyms for a search engine: finding them in a model, and the files that hold them."""

from wordvane.synonyms.files import SynonymFormat, read_synonyms, write_synonyms
from wordvane.synonyms.finding import Synonyms, find_synonyms

__all__ = ["SynonymFormat", "Synonyms", "find_synonyms", "read_synonyms", "write_synonyms"]
