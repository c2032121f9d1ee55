"""Word vectors: train or import a model, query it, evaluate it, and convert it to other formats."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Interrupted",
    "Model",
    "ModelError",
    "NoVectorError",
    "Settings",
    "WordvaneError",
    "align",
    "compare",
    "compress",
    "cooccurrence_ratios",
    "evaluate",
    "export_vectors",
    "find_synonyms",
    "from_arrays",
    "import_vectors",
    "load",
    "read_synonyms",
    "reindex",
    "train",
    "write_synonyms",
]

# Each name is imported on first use, so that a program loads NumPy, FAISS, Numba or FastAPI only if it needs them.
_SUBPACKAGES = ("app", "training")
_EXPORTS = {
    "comparing": ("align", "compare"),
    "compression": ("compress",),
    "errors": ("InputError", "ModelError", "NoVectorError", "WordvaneError"),
    "formats": ("export_vectors", "from_arrays", "import_vectors"),
    "model": ("Model", "evaluate", "load"),
    "store": ("reindex",),
    "synonyms": ("find_synonyms", "read_synonyms", "write_synonyms"),
    "training": ("Interrupted", "Settings", "cooccurrence_ratios", "train"),
}

if TYPE_CHECKING:
    from wordvane import app as app
    from wordvane import training as training
    from wordvane.comparing import align, compare
    from wordvane.compression import compress
    from wordvane.errors import InputError, ModelError, NoVectorError, WordvaneError
    from wordvane.formats import export_vectors, from_arrays, import_vectors
    from wordvane.model import Model, evaluate, load
    from wordvane.store import reindex
    from wordvane.synonyms import find_synonyms, read_synonyms, write_synonyms
    from wordvane.training import Interrupted, Settings, cooccurrence_ratios, train
else:

    def __getattr__(name: str) -> object:
        if name in _SUBPACKAGES:
            return import_module(f"wordvane.{name}")
        for module, names in _EXPORTS.items():
            if name in names:
                globals()[name] = getattr(import_module(f"wordvane.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'wordvane' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return [*__all__, *_SUBPACKAGES, "__version__"]
