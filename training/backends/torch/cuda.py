"""Starting a CUDA device, and naming what can go wrong with one."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec

import torch

from wordvane.errors import InputError, WordvaneError
from wordvane.options import option
from wordvane.training.algorithms.task import Task
from wordvane.training.settings import Settings

MAX_FUSED_DIM = 512  # a block of wider rows does not fit a multiprocessor's registers
MIN_FUSED_CAPABILITY = (8, 0)  # the oldest that Triton supports
MIN_TRITON = (3, 6)


def open_device(settings: Settings) -> None:
    """Start the device that the settings name, or say why it cannot be used."""
    if settings.deterministic:  # older PyTorch refuses a deterministic matrix product without this
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    if reason := _why_unusable(torch.device(settings.device)):
        raise InputError(f"Cannot train on {settings.device}: {reason}", param="device")


def _why_unusable(device: torch.device) -> str | None:
    if not torch.backends.cuda.is_built():
        return f"PyTorch {torch.__version__} was built without CUDA. Install a CUDA build of it."
    try:
        with warnings.catch_warnings(action="ignore"):  # they only repeat the error
            torch.cuda.init()
        if (device.index or 0) >= (count := torch.cuda.device_count()):
            return f"the last device on this machine is cuda:{count - 1}."
        torch.ones(1, device=device).item()  # fails on a full device, or one that this build has no code for
    except RuntimeError as error:
        return str(error).splitlines()[0]
    return None


def why_not_fused(settings: Settings) -> str | None:
    """What keeps the Triton kernels from training with these settings, if anything does."""
    if settings.loss == "softmax":
        return "that has no exact softmax"
    if settings.deterministic:
        return f"its atomic additions come in any order, which {option('deterministic', True)} rules out"
    if settings.dim > MAX_FUSED_DIM:
        return f"that takes at most {MAX_FUSED_DIM} dimensions"
    if torch.cuda.get_device_capability(settings.device) < MIN_FUSED_CAPABILITY:
        return "that needs a GPU of compute capability 8.0 or later"
    if not find_spec("triton"):
        return "Triton is not installed"
    import triton
    from triton.runtime import driver

    if tuple(map(int, triton.__version__.split(".")[:2])) < MIN_TRITON:
        return "that needs Triton 3.6 or later"
    try:
        driver.active.get_current_target()  # builds Triton's launcher, with the C compiler and Python's headers
    except Exception as error:
        return f"Triton cannot start ({str(error).splitlines()[0]})"
    return None


@contextmanager
def on_device(task: Task) -> Iterator[None]:
    """Make the task's GPU the one that Triton launches on, and restate the error if it runs out of memory."""
    try:
        with nullcontext() if task.settings.device == "cpu" else torch.cuda.device(task.settings.device):
            yield
    except RuntimeError as error:
        if not (isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)):
            raise
        raise WordvaneError(
            f"{task.settings.device} ran out of memory. The weights take {task.weights.nbytes / 1e6:,.0f} MB, and "
            f"training needs more. Free some, lower {option('dim')}, or train on the CPU.",
            param="device",
        ) from None
