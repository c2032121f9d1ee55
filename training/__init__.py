"""The offline trainer for Word2Vec, FastText and GloVe."""

from wordvane.training.algorithms.ratios import cooccurrence_ratios
from wordvane.training.api import train
from wordvane.training.loop import Interrupted
from wordvane.training.settings import Settings

__all__ = ["Interrupted", "Settings", "cooccurrence_ratios", "train"]
