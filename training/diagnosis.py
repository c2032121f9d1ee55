"""Telling a user that a finished model is probably no good, and why."""

import numpy as np

from wordvane.arrays import Floats, unit
from wordvane.options import option
from wordvane.training.algorithms.task import Task
from wordvane.training.corpus.tokens import MAX_TOKEN_BYTES

TOY_TOKENS = 10_000
COLLAPSED_COSINE = 0.6
LARGE_TOKENS = 1_000_000  # past this, the first epoch does most of the learning, and later ones may score no lower
SAMPLE = 10_000  # words


def mean_cosine(vectors: Floats) -> float:
    """The mean cosine between different words: near 0 in a sound model, and near 1 in a collapsed one."""
    units = unit(vectors).astype(np.float64)
    total = units.sum(axis=0)
    return float((total @ total - (units * units).sum()) / max(1, len(units) * (len(units) - 1)))


def _loss_failed_to_fall(task: Task, losses: list[float]) -> bool:
    first, last = losses[0], losses[-1]
    if len(losses) == 1 or last < 0.99 * first:
        return False
    return task.corpus.tokens < LARGE_TOKENS or last > 1.15 * first or last > 0.9 * task.untrained_loss


def diagnose(task: Task, losses: list[float], updating: bool) -> list[str]:
    """What is wrong with a model, in a sentence or two for each fault."""
    tokens, words = task.corpus.tokens_read, len(task.corpus.words)
    faults = []
    if overlong := task.corpus.overlong_tokens:
        faults.append(f"Tokens of over {MAX_TOKEN_BYTES:,} bytes were left out: {overlong:,} of them.")
    if tokens < TOY_TOKENS and not updating:
        return [
            *faults,
            f"The corpus is too small for the vectors to mean much: it has {tokens:,} tokens, and useful vectors "
            f"take about 100,000. Add text, or start from pretrained vectors with {option('update')}.",
        ]
    if not updating and _loss_failed_to_fall(task, losses):
        faults.append(
            f"The loss did not fall ({losses[0]:.3f} in the first epoch, {losses[-1]:.3f} in the last), so the model "
            f"may have learned little. Try the default {option('learning_rate')}, {option('epochs')} and "
            f"{option('sample')}."
        )
    # Adding the context vectors could hide a collapse, as theirs is in the opposite direction.
    cosine = mean_cosine(task.centre_vectors(np.arange(0, words, words // SAMPLE + 1)))
    if cosine > COLLAPSED_COSINE:
        faults.append(
            f"The vectors have collapsed: the mean cosine between words is {cosine:.2f}, so every word is like every "
            f"other. Train for more {option('epochs')}, or leave the settings at their defaults."
        )
    return faults
