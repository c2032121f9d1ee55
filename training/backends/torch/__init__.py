"""The PyTorch back end: the same tasks, trained in large batches on a CPU or a GPU."""

from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.task import Engine, Task
from wordvane.training.algorithms.word2vec import PredictiveTask
from wordvane.training.backends.torch.glove import GloveEngine
from wordvane.training.backends.torch.word2vec import PredictiveEngine


def torch_engine(task: Task) -> Engine:
    """The engine for a task, on the device that its settings name."""
    if isinstance(task, GloveTask):
        return GloveEngine(task)
    assert isinstance(task, PredictiveTask)
    return PredictiveEngine(task)
