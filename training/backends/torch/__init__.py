"""The PyTorch back end: large batches of tensor operations, on a CPU or where the fused GPU kernels do not apply."""

from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.task import Engine
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.torch.glove import GloveEngine
from wordvane.training.backends.torch.word2vec import Word2VecEngine


def batched_engine(task: GloveTask | Word2VecTask) -> Engine:
    """The engine for a task, on the device that its settings name."""
    return GloveEngine(task) if isinstance(task, GloveTask) else Word2VecEngine(task)
