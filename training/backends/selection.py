"""Choosing the engine that trains a task. PyTorch is imported only if the settings need it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from wordvane.errors import InputError
from wordvane.extras import require
from wordvane.options import option
from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.task import Engine, Task
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.cluster import Cluster
from wordvane.training.backends.numba.glove import GloveEngine
from wordvane.training.backends.numba.word2vec import LaneEngine, Word2VecEngine
from wordvane.training.progress import Reporter
from wordvane.training.settings import Settings


def check_backend(settings: Settings, cluster: Cluster) -> None:
    """Refuse, before the corpus is read, what this machine cannot run."""
    if not settings.uses_torch:
        return
    needs = f"{option('loss', 'softmax')}, {option('device', 'cuda')} or {option('backend', 'torch')}"
    require("torch", "torch", f"Training with {needs}")
    if cluster.size > 1:
        raise InputError("Under torchrun, ranks train on the numba backend only.", param="backend")
    if settings.device != "cpu":
        from wordvane.training.backends.torch.cuda import open_device

        open_device(settings)


@contextmanager
def open_engine(task: Task, cluster: Cluster, reporter: Reporter) -> Iterator[Engine]:
    """The engine for a task, for as long as it trains."""
    assert isinstance(task, GloveTask | Word2VecTask)
    if task.settings.uses_torch:
        from wordvane.training.backends.torch.cuda import on_device

        with on_device(task):
            yield _torch_engine(task, reporter)
    else:
        with ThreadPoolExecutor(task.settings.threads) as pool:
            yield _numba_engine(task, pool, cluster)


def _numba_engine(task: GloveTask | Word2VecTask, pool: ThreadPoolExecutor, cluster: Cluster) -> Engine:
    if isinstance(task, GloveTask):
        return GloveEngine(task, pool, cluster)
    if task.settings.deterministic and task.settings.threads > 1:
        return LaneEngine(task, pool, cluster)
    return Word2VecEngine(task, pool, cluster)


def _torch_engine(task: GloveTask | Word2VecTask, reporter: Reporter) -> Engine:
    from wordvane.training.backends.torch import batched_engine
    from wordvane.training.backends.torch.cuda import why_not_fused

    if task.settings.device == "cpu":
        return batched_engine(task)
    if reason := why_not_fused(task.settings):
        reporter.warn(f"Training in PyTorch batches, which is far slower than the fused kernel: {reason}.")
        return batched_engine(task)
    from wordvane.training.backends.triton import fused_engine

    return fused_engine(task)
