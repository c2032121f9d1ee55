"""What each query takes. These are HTTP's parameters and bodies, and the command line's options."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from wordvane.search.query import Method


class Request(BaseModel):
    """A query for one model."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    model: str | None = Field(None, description="The model's name. Optional when only one is loaded.")


class Encoded(Request):
    """A query whose reply holds vectors."""

    encoding_format: Literal["float", "base64"] = Field("float", description="Numbers, or little-endian float32.")


class WordRequest(Request):
    """One word."""

    word: str = Field(min_length=1, examples=["france"])


class WordsRequest(Request):
    """Several words."""

    words: list[str] = Field(min_length=1, examples=[["france", "spain", "tax"]])


class VectorRequest(WordRequest, Encoded):
    """A word's vector."""


class VectorsRequest(WordsRequest, Encoded):
    """Each word's vector."""


class TextsRequest(Encoded):
    """Each text's vector. A text is a string, or a list of ready-made tokens."""

    texts: list[str | list[str]] = Field(min_length=1, examples=[["The state of the union"]])


class EmbeddingsRequest(Encoded):
    """OpenAI's embeddings request. Token ids are refused: they belong to OpenAI's tokenizer."""

    model_config = ConfigDict(extra="ignore")

    input: str | list[str] | list[int] | list[list[int]] = Field(examples=["The state of the union"])
    dimensions: int | None = Field(None, description="If given, it must be the model's own.")


class PairRequest(Request):
    """Two words."""

    a: str = Field(min_length=1, examples=["france"])
    b: str = Field(min_length=1, examples=["spain"])


class SetsRequest(Request):
    """Two sets of words."""

    a: list[str] = Field(min_length=1, examples=[["france", "spain"]])
    b: list[str] = Field(min_length=1, examples=[["germany"]])


class MatrixRequest(WordsRequest):
    """Every word against every column word."""

    columns: list[str] | None = Field(None, min_length=1, description="Compare with these, not with each other.")


class SearchOptions(Request):
    """The options of every search."""

    k: int = Field(10, ge=1, description="How many answers.")
    exact: bool = Field(False, description="Scan every word, even if the model has an approximate index.")
    method: Method = Field("3cosadd", description="How terms combine. 3CosMul is always exact.")
    within: list[str] | None = Field(None, description="Answer only with these words.")
    exclude: list[str] = Field(default_factory=list, description="Never answer with these words.")
    most_frequent: int | None = Field(None, ge=1, description="Answer only with so many of the commonest words.")
    min_score: float | None = Field(None, description="Drop answers that score less.")


class NeighborsRequest(SearchOptions, WordRequest):
    """The words nearest to one."""


class BatchNeighborsRequest(SearchOptions, WordsRequest):
    """The words nearest to each."""


class AnalogyRequest(SearchOptions):
    """`a` is to `b` as `c` is to the answer."""

    a: str = Field(min_length=1, examples=["he"])
    b: str = Field(min_length=1, examples=["his"])
    c: str = Field(min_length=1, examples=["she"])


class WeightedWord(BaseModel, extra="forbid", allow_inf_nan=False):
    """A word that counts `weight` times."""

    word: str
    weight: float = 1


class WeightedVector(BaseModel, extra="forbid", allow_inf_nan=False):
    """A raw vector that counts `weight` times."""

    vector: list[float]
    weight: float = 1


Term = str | list[float] | WeightedWord | WeightedVector


class SearchRequest(SearchOptions):
    """The words most like the positive terms and least like the negative ones."""

    positive: list[Term] = Field([], examples=[["his", {"word": "she", "weight": 1.5}]])
    negative: list[Term] = Field([], examples=[["he"]])


class VocabularyRequest(Request):
    """A page of the vocabulary, most frequent first."""

    prefix: str = Field("", description="Only words that start with this.")
    offset: int = Field(0, ge=0, description="How many words to skip.")
    limit: int = Field(100, ge=1, description="How many words to list.")
