"""The PyTorch back end: the same tasks, trained in large batches on a CPU or a GPU."""

from training.glove import GloveTask
from training.predictive import PredictiveTask
from training.task import Engine, Task
from training.torch_backend.glove import GloveEngine
from training.torch_backend.predictive import PredictiveEngine


def torch_engine(task: Task) -> Engine:
    """The engine for a task, on the device that its settings name."""
    if isinstance(task, GloveTask):
        return GloveEngine(task)
    assert isinstance(task, PredictiveTask)
    return PredictiveEngine(task)
