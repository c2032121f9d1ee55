"""Word vectors: load a model, query it, evaluate it, and convert it to and from other formats."""

from wordvane.compression import compress
from wordvane.errors import InputError, ModelError, NoVectorError, WordvaneError
from wordvane.evaluation.scoring import evaluate
from wordvane.formats import export_vectors, import_vectors
from wordvane.model import Model, load
from wordvane.storage.store import reindex

__all__ = [
    "InputError",
    "Model",
    "ModelError",
    "NoVectorError",
    "WordvaneError",
    "compress",
    "evaluate",
    "export_vectors",
    "import_vectors",
    "load",
    "reindex",
]
