"""Tasks that are small enough to check by autograd."""

import numpy as np

import wordvane
from wordvane.training.corpus.encoding import read_corpus
from wordvane.training.corpus.sources import open_corpus


def random_task(kind, folder, lines, **settings):
    """A task of this class for the PyTorch back ends, with seven random numbers in each row."""
    chosen = wordvane.Settings(dim=7, min_count=1, sample=0, backend="torch", **settings)
    corpus = read_corpus(open_corpus(lines, chosen), chosen, folder)
    task = kind(corpus, chosen.resolve(corpus.profile))
    task.weights[:, :7] = np.random.default_rng(0).normal(0, 0.5, (len(task.weights), 7))
    return task
