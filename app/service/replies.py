"""The shape of each reply, for the OpenAPI document. Replies are built as plain dicts, which is faster."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from wordvane.storage.manifest import Description, IndexInfo

Values = list[float] | str


class Problem(BaseModel):
    """What went wrong. `param` names the parameter at fault, if one is."""

    message: str
    type: str
    param: str | None
    code: str


class Error(BaseModel):
    """Every error reply, and a failed item of a batch."""

    error: Problem


class Word(BaseModel):
    """A word in the form that matched."""

    word: str
    known: bool = Field(description="False if the vector was built from n-grams.")
    ngram_coverage: float | None = Field(None, description="The share of an unseen word's n-grams that were trained.")


class Inputs(BaseModel):
    """How the query's words were understood."""

    known: bool = Field(description="Whether all of them are in the vocabulary.")
    inputs: list[Word]


class Vector(Word):
    """A word's vector."""

    vector: Values


class Vectors(BaseModel):
    """One result for each word."""

    results: list[Vector | Error]


class TextVector(BaseModel):
    """A text's unit vector, the words that made it, and those that had no vector."""

    vector: Values
    words: list[str]
    skipped: list[str]


class TextVectors(BaseModel):
    """One result for each text."""

    results: list[TextVector | Error]


class Similarity(Inputs):
    """A cosine."""

    similarity: float


class Matrix(BaseModel):
    """A cosine for each row and column."""

    rows: list[Word]
    columns: list[Word]
    matrix: list[list[float]]


class OddOneOut(Inputs):
    """The word that fits least."""

    word: str


class Neighbor(BaseModel):
    """An answer with its true cosine, or its 3CosMul score."""

    word: str
    score: float


class Neighbors(Inputs):
    """Answers, best first."""

    word: str | None = Field(None, description="The query's word, if it has just one.")
    neighbors: list[Neighbor]
    exact: bool = Field(description="Whether every word was considered.")


class BatchNeighbors(BaseModel):
    """One result for each word."""

    results: list[Neighbors | Error]


class WordInfo(BaseModel):
    """Rank 1 is the most frequent. Most imported files have no counts."""

    word: str
    rank: int
    count: int | None


class Vocabulary(BaseModel):
    """A page of words, and where the next one starts."""

    words: list[WordInfo]
    next_offset: int | None


class Ngram(BaseModel):
    """`trained` is null for an imported model, which does not record it."""

    ngram: str
    trained: bool | None


class Ngrams(BaseModel):
    """A word taken apart."""

    word: str
    known: bool
    ngrams: list[Ngram]


class Info(Description, frozen=True):
    """A model's manifest, less its checksums."""

    name: str
    bytes: int
    created: int
    generation: str
    words: int
    dim: int
    precision: str
    index: IndexInfo


class Embedding(BaseModel):
    """One text's vector."""

    object: Literal["embedding"]
    index: int
    embedding: Values


class Embeddings(BaseModel):
    """OpenAI's embeddings reply."""

    object: Literal["list"]
    model: str
    data: list[Embedding]
    usage: dict[str, int]


class ModelCard(BaseModel):
    """OpenAI's description of a model."""

    id: str
    object: Literal["model"] = "model"
    created: int
    owned_by: str = "wordvane"


class ModelList(BaseModel):
    """The loaded models."""

    object: Literal["list"] = "list"
    data: list[ModelCard]


class Status(BaseModel):
    """A probe's reply."""

    status: Literal["ok"] = "ok"


ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": meaning}
    for status, meaning in {
        401: "The key is missing or wrong.",
        404: "There is no such model, or a word has no vector.",
        413: "The body is too large.",
        422: "The request is invalid, or past a limit.",
        429: "Too much work is waiting.",
    }.items()
}
