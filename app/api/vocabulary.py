"""What a model holds: its words, their n-grams, and its manifest."""

from pydantic import Field

from wordvane.app.api.common import WordRequest
from wordvane.app.api.endpoint import Cost, Endpoints, Json, Reply, Request
from wordvane.app.api.limits import Limits
from wordvane.budget import spend
from wordvane.model import Model
from wordvane.storage.manifest import Description, IndexInfo

endpoints = Endpoints()
LISTING_SECONDS = 3e-6  # for each word of a page
MATCHING_SECONDS = 2e-8  # for each word of the model, if there is a prefix


class WordInfo(Reply):
    """Rank 1 is the most frequent. Most imported files have no counts."""

    word: str
    rank: int
    count: int | None


@endpoints.add("GET", "/v1/word", WordRequest, WordInfo, Cost.LOOKUP)
def word(model: Model, request: WordRequest) -> Json:
    """A vocabulary word's rank and count."""
    return model.word_info(request.word)._asdict()


class VocabularyRequest(Request):
    """A page of the vocabulary, most frequent first."""

    prefix: str = Field("", description="Only words that start with this.")
    offset: int = Field(0, ge=0, description="How many words to skip.")
    limit: int = Field(100, ge=1, description="How many words to list.")

    def check(self, limits: Limits) -> None:
        limits.check_word("prefix", self.prefix)
        limits.at_most("max_batch", "limit", self.limit, "words")


class Vocabulary(Reply):
    """A page of words, and where the next one starts."""

    words: list[WordInfo]
    next_offset: int | None


@endpoints.add("GET", "/v1/vocabulary", VocabularyRequest, Vocabulary, Cost.LOOKUP)
def vocabulary(model: Model, request: VocabularyRequest) -> Json:
    """A page of the vocabulary, or of the words with a prefix."""
    matching = len(model) * MATCHING_SECONDS if request.prefix else 0
    spend(request.limit * LISTING_SECONDS + matching, "limit", "listing the page")
    page = model.vocabulary(request.prefix, request.offset, request.limit + 1)
    following = request.offset + request.limit if len(page) > request.limit else None
    return {"words": [entry._asdict() for entry in page[: request.limit]], "next_offset": following}


class Ngram(Reply):
    """`trained` is null for an imported model, which does not record it."""

    ngram: str
    trained: bool | None


class Ngrams(Reply):
    """A word taken apart."""

    word: str
    known: bool
    ngrams: list[Ngram]


@endpoints.add("GET", "/v1/ngrams", WordRequest, Ngrams, Cost.LOOKUP)
def ngrams(model: Model, request: WordRequest) -> Json:
    """A word's n-grams, and which of them occurred in training."""
    listed = [ngram._asdict() for ngram in model.ngrams(request.word)]
    return {"word": request.word, "known": request.word in model, "ngrams": listed}


class Info(Description, frozen=True, defer_build=True):
    """A model's manifest, less its checksums."""

    name: str
    bytes: int
    created: int
    generation: str
    words: int
    dim: int
    precision: str
    index: IndexInfo


@endpoints.add("GET", "/v1/info", Request, Info, Cost.LOOKUP)
def info(model: Model, request: Request) -> Json:
    """A model's size, settings, loss for each epoch, and index."""
    manifest = model.manifest
    facts = manifest.model_dump(include={"created", "generation", "words", "dim", "precision", "index"})
    return {"name": model.name, "bytes": manifest.served_bytes} | facts | manifest.description.model_dump()
