"""Building an index in another process, for one that must not load FAISS."""

import sys

from wordvane.arrays import Arrays
from wordvane.search.calibration import build_index
from wordvane.search.index import Index
from wordvane.storage.manifest import Description
from wordvane.subprocesses import call_in_subprocess
from wordvane.vectors.embeddings import Embeddings

PLATFORMS_WITH_TWO_OPENMPS = ("darwin",)


def faiss_would_clash() -> bool:
    """On macOS, FAISS and PyTorch each bring their own OpenMP library, and a process that runs both crashes."""
    return sys.platform in PLATFORMS_WITH_TWO_OPENMPS and "torch" in sys.modules


def build_index_in_subprocess(embeddings: Embeddings, recall: float, threads: int | None) -> Index:
    """`build_index`, in a fresh interpreter."""
    parts = embeddings.description, embeddings.arrays()
    return call_in_subprocess("builds the index", _build, *parts, recall, threads)


def _build(description: Description, arrays: Arrays, recall: float, threads: int | None) -> Index:
    return build_index(Embeddings.from_arrays(description, arrays), recall, threads)
