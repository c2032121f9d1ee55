"""Training settings."""

import re
from collections.abc import Mapping
from enum import Flag, auto
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from wordvane.cpu import available_cpus
from wordvane.errors import validated
from wordvane.options import option
from wordvane.search.calibration import DEFAULT_RECALL
from wordvane.storage.manifest import PoolingRule, UnseenRule
from wordvane.text.subwords import SubwordRules
from wordvane.textfiles.opening import Errors
from wordvane.training.defaults import Profile, choose_defaults
from wordvane.vectors.equipping import check_rules

Algorithm = Literal["fasttext", "word2vec", "glove"]
Architecture = Literal["skipgram", "cbow"]
LossName = Literal["negative", "hierarchical", "softmax"]
Subwords = Literal["chars", "jamo"]
TokenizerName = Literal["words", "whitespace", "korean", "icu"]
Backend = Literal["numba", "torch"]


class Trait(Flag):
    """What a setting is, besides its value."""

    NONE = 0
    OPERATIONAL = auto()  # how a run is carried out or its corpus is spelt, so a resumed run may change it
    FIXED = auto()  # the weights make sense only under it, so an update cannot change it
    INHERITED = auto()  # an update takes the base model's, unless it is given
    # Only these read it:
    PREDICTIVE = auto()  # Word2Vec and FastText
    FASTTEXT = auto()
    GLOVE = auto()
    NEGATIVE_SAMPLING = auto()
    CONTEXT_VECTORS = auto()  # every loss but the hierarchical one


def setting(default: Any, description: str, traits: Trait = Trait.NONE, **checks: Any) -> Any:
    """A field of `Settings`. A default that is a function is called for each run."""
    value: dict[str, Any] = {"default_factory" if callable(default) else "default": default}
    field = Field(description=description, **value, **checks)
    field.metadata.append(traits)
    return field


class Settings(BaseModel):
    """Every setting of `train`. None means that `resolve` chooses; docs/training.md has the choices."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    algorithm: Algorithm = setting("fasttext", "What to train.", Trait.FIXED)
    architecture: Architecture = setting(
        "skipgram", "Predict the context from a word, or a word from its context.", Trait.PREDICTIVE | Trait.INHERITED
    )
    loss: LossName = setting(
        "negative", "Negative sampling, Huffman paths, or the exact softmax (PyTorch).", Trait.PREDICTIVE
    )
    dim: int = setting(100, "Numbers in a vector.", Trait.FIXED, ge=1, le=4096)
    window: int | None = setting(None, "Context words on each side.", Trait.INHERITED, ge=1, le=1000)
    epochs: int | None = setting(None, "Passes over the corpus.", ge=1, le=100_000)
    learning_rate: float | None = setting(None, "The starting rate.", gt=0)
    min_count: int | None = setting(None, "Drop rarer words.", ge=1, lt=2**63)
    sample: float | None = setting(None, "Subsample words above this frequency; 0 for none.", ge=0, le=1)
    negative: int | None = setting(
        None, "Negative samples for each example.", Trait.NEGATIVE_SAMPLING | Trait.INHERITED, ge=1, le=1000
    )
    negative_power: float | None = setting(
        None, "Draw negatives by count to this power.", Trait.NEGATIVE_SAMPLING | Trait.INHERITED, ge=-2, le=2
    )
    context_weight: float | None = setting(
        None,
        "Add this much of a word's context vector to its vector.",
        Trait.CONTEXT_VECTORS | Trait.INHERITED,
        ge=0,
        le=1,
    )
    weight_decay: float | None = setting(
        None, "The L2 penalty on the vectors.", Trait.CONTEXT_VECTORS | Trait.INHERITED, ge=0, le=10
    )
    x_max: float | None = setting(None, "GloVe: the count that gets full weight.", Trait.GLOVE | Trait.INHERITED, gt=0)
    alpha: float = setting(0.75, "GloVe: the power of the weighting.", Trait.GLOVE | Trait.INHERITED, ge=0, le=1)

    subwords: Subwords | None = setting(
        None, "FastText: jamo adds n-grams of the letters inside Hangul syllables.", Trait.FASTTEXT | Trait.FIXED
    )
    min_n: int | None = setting(None, "FastText: the shortest n-gram.", Trait.FASTTEXT | Trait.FIXED, ge=1, le=32)
    max_n: int | None = setting(None, "FastText: the longest n-gram.", Trait.FASTTEXT | Trait.FIXED, ge=1, le=32)
    buckets: int = setting(
        2_000_000, "FastText: hash buckets for n-grams.", Trait.FASTTEXT | Trait.FIXED, ge=1, lt=2**31
    )

    unseen: UnseenRule | None = setting(
        None, "Build unseen words from n-grams, and also from spellings. [default: spelling for FastText, else none]"
    )
    pooling: PoolingRule | None = setting(None, "How texts are summed. [default: weighted, unless ids or few words]")

    fade: float = setting(0.3, "An update: the share of the base model's evidence that is forgotten.", ge=0, le=1)

    tokenizer: TokenizerName | None = setting(
        None,
        "words finds words in raw text; korean also drops their particles and endings; icu splits Chinese, Japanese "
        "and Thai; whitespace only splits.",
        Trait.FIXED,
    )
    items: bool | None = setting(None, "The corpus is ids, which stay as written and get no n-grams.", Trait.FIXED)
    phrases: bool = setting(False, "Join collocations, as in new_york.")
    phrase_threshold: float = setting(10, "The score above which a pair is joined.", gt=0)
    encoding: str = setting("utf-8", "The corpus's encoding.", Trait.OPERATIONAL)
    errors: Errors = setting("strict", "What to do with bytes that do not decode.", Trait.OPERATIONAL)
    text_field: str | None = setting(
        None,
        "The field or column of a JSON, CSV, TSV or Parquet corpus; with no header, its number from 1.",
        Trait.OPERATIONAL,
    )
    plain_text: bool = setting(False, "Read the corpus as plain text, whatever it looks like.", Trait.OPERATIONAL)

    seed: int = setting(1, "The random seed.", ge=0, lt=2**63)
    deterministic: bool = setting(False, "Give the same bits for the same seed and threads.")
    threads: int = setting(available_cpus, "Threads. [default: all CPUs]", Trait.OPERATIONAL, ge=1, le=1024)
    memory: int = setting(
        "1G", "The budget for counting, such as 512M or 4G.", Trait.OPERATIONAL, ge=1 << 20, validate_default=True
    )
    checkpoint_every: float = setting(30, "Seconds between checkpoints.", Trait.OPERATIONAL, ge=0)
    device: str = setting("cpu", "cpu, cuda or cuda:N.", pattern=r"^(cpu|cuda(:\d+)?)$")
    backend: Backend | None = setting(None, "What does the training. [default: numba, unless torch is needed]")
    recall: float = setting(
        DEFAULT_RECALL, "The recall@10 that a large model's index must reach.", Trait.OPERATIONAL, gt=0, le=1
    )

    @classmethod
    def having(cls, traits: Trait) -> list[str]:
        """The settings that have any of these traits."""
        return [
            name
            for name, field in cls.model_fields.items()
            if any(isinstance(own, Trait) and own & traits for own in field.metadata)
        ]

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of a call that are settings, and were given."""
        return {name: arguments[name] for name in cls.model_fields if arguments.get(name) is not None}

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Validate, turning a complaint into an InputError."""
        return validated(cls, **values)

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
            raise ValueError(f"{option('min_n', self.min_n)} cannot be above {option('max_n', self.max_n)}")
        if self.algorithm == "glove" and self.loss != "negative":
            raise ValueError(f"GloVe has its own loss, so {option('loss', self.loss)} needs word2vec or fasttext")
        if self.items and self.tokenizer not in (None, "whitespace"):
            raise ValueError(f"{option('tokenizer', self.tokenizer)} would change ids, so it cannot go with items")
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
        in_use = {
            Trait.PREDICTIVE: self.algorithm != "glove",
            Trait.FASTTEXT: self.algorithm == "fasttext",
            Trait.GLOVE: self.algorithm == "glove",
            Trait.NEGATIVE_SAMPLING: self.algorithm != "glove" and self.loss == "negative",
            Trait.CONTEXT_VECTORS: self.loss != "hierarchical",
        }
        return {name for trait, used in in_use.items() if not used for name in self.having(trait)}

    def resolve(self, profile: Profile) -> "Resolved":
        """Fill in every default for this corpus. Ids get no n-grams, which would make up vectors from their digits."""
        check_rules(self.unseen, self.pooling, profile.rules.items)
        algorithm = "word2vec" if profile.rules.items and self.algorithm == "fasttext" else self.algorithm
        defaults = choose_defaults(algorithm, self.architecture, self.loss, profile)
        defaults["min_n"] = min(defaults["min_n"], self.max_n or defaults["min_n"])
        defaults["max_n"] = max(defaults["max_n"], self.min_n or defaults["max_n"])
        defaults |= {"min_count": profile.min_count, "items": profile.rules.items}
        defaults["unseen"] = "spelling" if algorithm == "fasttext" else "none"
        defaults["backend"] = "torch" if self.uses_torch else "numba"
        return Resolved(**defaults | self.model_dump(exclude_none=True) | {"algorithm": algorithm})


class Resolved(Settings):
    """Settings with nothing left to choose."""

    min_count: int
    window: int
    epochs: int
    learning_rate: float
    sample: float
    negative: int
    negative_power: float
    context_weight: float
    weight_decay: float
    x_max: float
    subwords: Subwords
    min_n: int
    max_n: int
    unseen: UnseenRule

    @classmethod
    def having(cls, traits: Trait) -> list[str]:
        return Settings.having(traits)  # a field that is declared again loses its traits

    @property
    def subword_rules(self) -> SubwordRules | None:
        """The n-gram rules, if the algorithm has n-grams."""
        if self.algorithm != "fasttext":
            return None
        return SubwordRules(kind=self.subwords, min_n=self.min_n, max_n=self.max_n, buckets=self.buckets)

    def recorded(self) -> dict[str, Any]:
        """The settings that played a part."""
        return self.model_dump(exclude=self.unused)
