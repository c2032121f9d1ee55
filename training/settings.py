"""Training settings."""

import re
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from wordvane.cpu import available_cpus
from wordvane.errors import InputError
from wordvane.search.calibration import DEFAULT_RECALL
from wordvane.text.subwords import SubwordRules
from wordvane.training.defaults import choose_defaults

_SUBWORDS = {"subwords", "min_n", "max_n", "buckets"}
_SAMPLING = {"negative", "negative_power"}
_GLOVE = {"x_max", "alpha", "weight_decay"}
# How a run is carried out or its corpus is spelt. A resumed run may change these.
OPERATIONAL = {"threads", "memory", "checkpoint_every", "recall", "encoding", "text_field", "plain_text"}


class Settings(BaseModel):
    """Every setting of `train`. None means that `resolve` chooses; docs/training.md has the choices."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    algorithm: Literal["fasttext", "word2vec", "glove"] = Field("fasttext", description="What to train.")
    architecture: Literal["skipgram", "cbow"] = Field(
        "skipgram", description="Predict the context from a word, or a word from its context."
    )
    loss: Literal["negative", "hierarchical", "softmax"] = Field(
        "negative", description="Negative sampling, Huffman paths, or the exact softmax (PyTorch)."
    )
    dim: int = Field(100, ge=1, le=4096, description="Numbers in a vector.")
    window: int | None = Field(None, ge=1, le=1000, description="Context words on each side.")
    epochs: int | None = Field(None, ge=1, le=100_000, description="Passes over the corpus.")
    learning_rate: float | None = Field(None, gt=0, description="The starting rate.")
    min_count: int = Field(5, ge=1, lt=2**63, description="Drop rarer words.")
    sample: float | None = Field(None, ge=0, le=1, description="Subsample words above this frequency; 0 for none.")
    negative: int | None = Field(None, ge=1, le=1000, description="Negative samples for each example.")
    negative_power: float | None = Field(None, ge=-2, le=2, description="Draw negatives by count to this power.")
    context_weight: float | None = Field(
        None, ge=0, le=1, description="Add this much of a word's context vector to its vector."
    )
    x_max: float = Field(20, gt=0, description="GloVe: the count that gets full weight.")
    alpha: float = Field(0.75, ge=0, le=1, description="GloVe: the power of the weighting.")
    weight_decay: float = Field(0.005, ge=0, le=1, description="GloVe: the L2 penalty on the vectors.")

    subwords: Literal["chars", "jamo"] | None = Field(
        None, description="FastText: jamo adds n-grams of the letters inside Hangul syllables."
    )
    min_n: int | None = Field(None, ge=1, le=32, description="FastText: the shortest n-gram.")
    max_n: int | None = Field(None, ge=1, le=32, description="FastText: the longest n-gram.")
    buckets: int = Field(2_000_000, ge=1, lt=2**31, description="FastText: hash buckets for n-grams.")

    tokenizer: Literal["words", "whitespace"] | None = Field(
        None, description="Find words in raw text (the default), or only split at whitespace."
    )
    phrases: bool = Field(False, description="Join collocations, as in new_york.")
    phrase_threshold: float = Field(10, gt=0, description="The score above which a pair is joined.")
    encoding: str = Field("utf-8", description="The corpus's encoding.")
    text_field: str | None = Field(None, description="The field or column of a JSON Lines, CSV or TSV corpus.")
    plain_text: bool = Field(False, description="Read the corpus as plain text, whatever it looks like.")

    seed: int = Field(1, ge=0, lt=2**63, description="The random seed.")
    deterministic: bool = Field(False, description="Give the same bits for the same seed and threads.")
    threads: int = Field(default_factory=available_cpus, ge=1, le=1024, description="Threads. [default: all CPUs]")
    memory: int = Field(
        "1G", ge=1 << 20, validate_default=True, description="The budget for counting, such as 512M or 4G."
    )
    checkpoint_every: float = Field(30, ge=0, description="Seconds between checkpoints.")
    device: str = Field("cpu", pattern=r"^(cpu|cuda(:\d+)?)$", description="cpu, cuda or cuda:N.")
    backend: Literal["numba", "torch"] | None = Field(
        None, description="What does the training. [default: numba, unless torch is needed]"
    )
    recall: float = Field(
        DEFAULT_RECALL, gt=0, le=1, description="The recall@10 that a large model's index must reach."
    )

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Validate, turning a complaint into an InputError."""
        try:
            return cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise InputError.from_validation(error) from None

    @field_validator("memory", mode="before")
    @classmethod
    def _read_size(cls, size: Any) -> Any:
        if not isinstance(size, str):
            return size
        if not (match := re.fullmatch(r"(\d+\.?\d*) ?([KMGT]?)I?B?", size.strip().upper())):
            raise ValueError(f"expected a size such as 512M or 2G, not {size}")
        return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.min_n and self.max_n and self.min_n > self.max_n:
            raise ValueError(f"min_n ({self.min_n}) cannot be above max_n ({self.max_n})")
        if self.algorithm == "glove" and self.loss != "negative":
            raise ValueError(f"GloVe has its own loss, so loss={self.loss} needs word2vec or fasttext")
        if self.backend == "numba" and self._needs_torch:
            raise ValueError("the softmax loss and CUDA devices need the torch backend")
        if self.loss == "hierarchical" and self.uses_torch:
            raise ValueError("the hierarchical loss runs only on the numba backend, on the CPU")
        return self

    @property
    def _needs_torch(self) -> bool:
        return self.loss == "softmax" or self.device != "cpu"

    @property
    def uses_torch(self) -> bool:
        """Whether PyTorch does the training."""
        return self.backend == "torch" or self._needs_torch

    @property
    def unused(self) -> set[str]:
        """The settings that this algorithm and loss never read."""
        if self.algorithm == "glove":
            return _SUBWORDS | _SAMPLING | {"architecture", "loss"}
        unused = _GLOVE | (_SUBWORDS if self.algorithm == "word2vec" else set())
        unused |= set() if self.loss == "negative" else _SAMPLING
        return unused | ({"context_weight"} if self.loss == "hierarchical" else set())

    def resolve(self, tokens: int, mostly_hangul: bool) -> "Resolved":
        """Fill in every default for a corpus of this size and script."""
        defaults = choose_defaults(self.algorithm, self.architecture, self.loss, tokens, mostly_hangul)
        defaults["min_n"] = min(defaults["min_n"], self.max_n or defaults["min_n"])
        defaults["max_n"] = max(defaults["max_n"], self.min_n or defaults["max_n"])
        defaults["backend"] = "torch" if self.uses_torch else "numba"
        return Resolved(**defaults | self.model_dump(exclude_none=True))


class Resolved(Settings):
    """Settings with nothing left to choose."""

    window: int
    epochs: int
    learning_rate: float
    sample: float
    negative: int
    negative_power: float
    context_weight: float
    subwords: Literal["chars", "jamo"]
    min_n: int
    max_n: int

    @property
    def subword_rules(self) -> SubwordRules | None:
        """The n-gram rules, if the algorithm has n-grams."""
        if self.algorithm != "fasttext":
            return None
        return SubwordRules(kind=self.subwords, min_n=self.min_n, max_n=self.max_n, buckets=self.buckets)

    def recorded(self) -> dict[str, Any]:
        """The settings that played a part."""
        return self.model_dump(exclude=self.unused)
