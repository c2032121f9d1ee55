"""OpenAI's protocol: text vectors as embeddings, and the list of models."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from wordvane.app.api.common import Encoded, Values
from wordvane.app.api.endpoint import Cost, Endpoints, Items, Json, Reply
from wordvane.app.api.limits import Limits
from wordvane.errors import InputError
from wordvane.model import Model
from wordvane.vectors.texts import TextBatch

endpoints = Endpoints()


Texts = Items[str | Items[str]]


def _as_texts(given: Any) -> Any:
    texts = [given] if isinstance(given, str) else given
    first = texts[0] if isinstance(texts, list) and texts else None
    if isinstance(first[0] if isinstance(first, list) and first else first, int):
        raise ValueError(
            "these are token ids, which belong to OpenAI's tokenizer. Send strings "
            "(in LangChain, set check_embedding_ctx_length=False)"
        )
    return texts


class EmbeddingsRequest(Encoded):
    """OpenAI's embeddings request. A text is a string, or a list of ready-made tokens."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=False)
    invalid_status = 400  # as OpenAI answers, and its clients expect

    input: Annotated[Texts, BeforeValidator(_as_texts, str | Texts)] = Field(examples=["The state of the union"])
    dimensions: int | None = Field(None, description="If given, it must be the model's own.")

    def check(self, limits: Limits) -> None:
        limits.check_texts("input", self.input)
        if not self.input:
            raise InputError("input is empty.", param="input")
        for place, text in enumerate(self.input):
            if not text:
                raise InputError(f"input.{place} is empty.", param="input")


class Embedding(Reply):
    """One text's unit vector."""

    object: Literal["embedding"]
    index: int
    embedding: Values
    used_words: int
    skipped_words: int = Field(description="The words that have no vector.")
    hashed: bool = Field(description="No word was usable, so the vector is a hash that matches only the same text.")


class Embeddings(Reply):
    """OpenAI's embeddings reply."""

    object: Literal["list"]
    model: str
    data: list[Embedding]
    usage: dict[str, int]


@endpoints.add("POST", "/v1/embeddings", EmbeddingsRequest, Embeddings, Cost.TEXT)
def embeddings(model: Model, request: EmbeddingsRequest) -> Json:
    """Text vectors in OpenAI's protocol."""
    if request.dimensions not in (None, model.dim):
        raise InputError(
            f"This model has {model.dim} dimensions, and its vectors cannot be shortened.", param="dimensions"
        )
    encode, batch = request.encoder, TextBatch(model.embeddings, request.input, "input")
    counts = zip(batch.vectors, batch.used, batch.skipped, strict=True)
    data = [
        {
            "object": "embedding",
            "index": index,
            "embedding": encode(vector),
            "used_words": used,
            "skipped_words": skipped,
            "hashed": not used,
        }
        for index, (vector, used, skipped) in enumerate(counts)
    ]
    tokens = sum(batch.used) + sum(batch.skipped)
    return {
        "object": "list",
        "model": model.name,
        "data": data,
        "usage": {"prompt_tokens": tokens, "total_tokens": tokens},
    }


class ModelCard(Reply):
    """OpenAI's description of a model."""

    id: str
    object: Literal["model"] = "model"
    created: int
    owned_by: str = "wordvane"


class ModelList(Reply):
    """The loaded models."""

    object: Literal["list"] = "list"
    data: list[ModelCard]


def model_card(model: Model) -> ModelCard:
    """A served model's description."""
    return ModelCard(id=model.name, created=model.manifest.created)
