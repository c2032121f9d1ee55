"""Building an index in another process, for one that must not load FAISS."""

import pickle
import subprocess
import sys

from wordvane.errors import WordvaneError
from wordvane.search.calibration import build_index
from wordvane.search.index import Index
from wordvane.vectors.embeddings import Embeddings

PLATFORMS_WITH_TWO_OPENMPS = ("darwin",)


def faiss_would_clash() -> bool:
    """On macOS, FAISS and PyTorch each bring their own OpenMP library, and a process that runs both crashes."""
    return sys.platform in PLATFORMS_WITH_TWO_OPENMPS and "torch" in sys.modules


def build_index_in_subprocess(embeddings: Embeddings, recall: float, threads: int | None) -> Index:
    """`build_index`, in a fresh interpreter. `multiprocessing` would import the caller's script, and so PyTorch."""
    job = pickle.dumps((embeddings.description, embeddings.arrays(), recall, threads))
    child = subprocess.run([sys.executable, "-P", "-m", __name__], input=job, stdout=subprocess.PIPE, check=False)
    if child.returncode:
        raise WordvaneError(f"The process that builds the index ended with status {child.returncode}.")
    return Index(*pickle.loads(child.stdout))


if __name__ == "__main__":
    description, arrays, recall, threads = pickle.load(sys.stdin.buffer)
    index = build_index(Embeddings.from_arrays(description, arrays), recall, threads)
    pickle.dump((index.info, index.data), sys.stdout.buffer)
