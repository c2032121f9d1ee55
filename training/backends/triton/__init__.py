"""The Triton back end: a whole round in one fused GPU kernel, whose programs add to the weights atomically."""

from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.task import Engine
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.triton.glove import GloveEngine
from wordvane.training.backends.triton.word2vec import Word2VecEngine


def fused_engine(task: GloveTask | Word2VecTask) -> Engine:
    """The engine for a task, on the device that its settings name."""
    return GloveEngine(task) if isinstance(task, GloveTask) else Word2VecEngine(task)
