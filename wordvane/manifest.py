"""The manifest: everything about a model that is not an array."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from wordvane.subwords import SubwordRules
from wordvane.text import TextRules

FORMAT_VERSION = 1


class IndexInfo(BaseModel, frozen=True):
    """Which FAISS index a model has, how hard it searches, and the recall@10 that was measured."""

    factory: str | None = None  # None: there is no index, and every search scans the vectors
    exact: bool = True
    probes: int = 0
    candidates: int = 0
    target_recall: float | None = None
    recall: dict[str, float] = {}
    build_seconds: float = 0


class Description(BaseModel, frozen=True):
    """Where a model came from and which rules its words follow."""

    algorithm: Literal["word2vec", "fasttext", "glove", "imported"]
    text: TextRules
    subwords: SubwordRules | None = None
    settings: dict[str, Any] = {}
    corpus: dict[str, int] = {}
    losses: list[float] = []
    source: dict[str, Any] = {}  # what was imported, updated or compressed to make this model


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
