"""The offline trainer for Word2Vec, FastText and GloVe."""

from training.loop import Interrupted
from training.ratios import cooccurrence_ratios
from training.run import train
from training.settings import Settings

__all__ = ["Interrupted", "Settings", "cooccurrence_ratios", "train"]
