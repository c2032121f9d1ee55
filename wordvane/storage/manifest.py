"""The manifest: everything about a model that is not an array."""

from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from wordvane.text.rules import TextRules
from wordvane.text.subwords import SubwordRules

FORMAT_VERSION = 2
TRAINING = "training"  # arrays under this name are optional, and serving never opens them
UnseenRule = Literal["none", "ngrams", "spelling"]  # each adds to the one before
PoolingRule = Literal["mean", "weighted"]


class IndexInfo(BaseModel, frozen=True):
    """Which FAISS index a model has, how hard it searches, and the recall@10 that was measured."""

    factory: str | None = None  # None: there is no index, and every search scans the vectors
    exact: bool = True
    probes: int = 0  # lists that a query of the usual spread reads
    usual_spread: float | None = None  # see `Routes`. None: every query reads as many lists.
    damping: float = 0  # see `Router`
    candidates: int = 0
    target_recall: float | None = None
    recall: dict[str, float] = {}
    build_seconds: float = 0

    def summary(self) -> str:
        """One sentence for a person."""
        if self.exact:
            return "Searches are exact."
        recalls = ", ".join(f"{recall:.3f} on {kind}" for kind, recall in self.recall.items())
        return f"Searches use {self.factory}, with a recall@10 of {recalls}."


class Description(BaseModel, frozen=True):
    """Where a model came from and which rules its words follow."""

    algorithm: Literal["word2vec", "fasttext", "glove", "imported"]
    text: TextRules
    subwords: SubwordRules | None = None
    unseen: UnseenRule = "none"
    pooling: PoolingRule = "mean"
    settings: dict[str, Any] = {}
    choices: str = ""  # what was chosen for the corpus, and why
    warnings: list[str] = []  # what training found wrong with the model
    corpus: dict[str, int] = {}
    losses: list[float] = []
    source: dict[str, Any] = {}  # what was imported, updated or compressed to make this model

    @model_validator(mode="before")
    @classmethod
    def _ngrams_unless_stated(cls, fields: Any) -> Any:
        return {"unseen": "ngrams"} | fields if isinstance(fields, dict) and fields.get("subwords") else fields

    def notes(self) -> list[str]:
        """What an import had to change, for a person."""
        changes = {
            "repeated_words": "Repeated words, of which the first is kept",
            "repaired_words": "Words with invalid UTF-8, now spelt with \\xNN",
        }
        found = {text: self.source[name] for name, text in changes.items() if name in self.source}
        return [
            f"{text}: {words['count']:,} (such as {', '.join(words['examples'])})." for text, words in found.items()
        ]


class FileInfo(BaseModel, frozen=True):
    """What a data file must look like."""

    size: int
    xxh3: str


class Manifest(BaseModel, frozen=True):
    """The content of `manifest.json`."""

    format: Literal["wordvane"] = "wordvane"
    format_version: int = FORMAT_VERSION
    created: int
    words: int
    dim: int
    precision: str
    description: Description
    index: IndexInfo
    generation: str = Field(pattern=r"^data-[0-9a-f]+$")
    files: dict[str, FileInfo]

    @property
    def served_bytes(self) -> int:
        """The size of the files that serving needs."""
        return sum(file.size for name, file in self.files.items() if not name.startswith(TRAINING))
