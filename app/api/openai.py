"""OpenAI's protocol: text vectors as embeddings, and the list of models."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from wordvane.app.api.common import Encoded, Values
from wordvane.app.api.endpoint import Cost, Endpoints, Items, Json, Reply
from wordvane.app.api.limits import Limits
from wordvane.budget import cancellable
from wordvane.errors import InputError
from wordvane.model import Model

endpoints = Endpoints()


class EmbeddingsRequest(Encoded):
    """OpenAI's embeddings request. Token ids are refused: they belong to OpenAI's tokenizer."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=False)

    input: str | Items[str] | Items[int] | Items[Items[int]] = Field(examples=["The state of the union"])
    dimensions: int | None = Field(None, description="If given, it must be the model's own.")

    def check(self, limits: Limits) -> None:
        if isinstance(self.input, list):
            limits.check_batch("input", self.input)


class Embedding(Reply):
    """One text's vector."""

    object: Literal["embedding"]
    index: int
    embedding: Values


class Embeddings(Reply):
    """OpenAI's embeddings reply."""

    object: Literal["list"]
    model: str
    data: list[Embedding]
    usage: dict[str, int]


@endpoints.add("POST", "/v1/embeddings", EmbeddingsRequest, Embeddings, Cost.TEXT)
def embeddings(model: Model, request: EmbeddingsRequest) -> Json:
    """Text vectors in OpenAI's protocol."""
    texts: list[Any] = [request.input] if isinstance(request.input, str) else request.input
    if not texts:
        raise InputError("input is empty.", param="input")
    if not isinstance(texts[0], str):
        raise InputError(
            "input holds token ids, which belong to OpenAI's tokenizer. Send text "
            "(in LangChain, set check_embedding_ctx_length=False).",
            param="input",
        )
    if request.dimensions not in (None, model.dim):
        raise InputError(
            f"This model has {model.dim} dimensions, and its vectors cannot be shortened.", param="dimensions"
        )
    encode, found = request.encoder, [model.text_vector(text) for text in cancellable(texts)]
    data = [{"object": "embedding", "index": at, "embedding": encode(text.vector)} for at, text in enumerate(found)]
    tokens = sum(len(text.words) + len(text.skipped) for text in found)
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
