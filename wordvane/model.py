"""A loaded model and every query that it answers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

import numpy as np

from wordvane.arrays import Floats, PathLike
from wordvane.errors import InputError, ModelError, NoVectorError, check_at_least
from wordvane.evaluation import DEFAULT_MOST_FREQUENT, AnalogyReport, PairReport, score_file
from wordvane.extras import require
from wordvane.gensim_names import ATTRIBUTES, EVALUATION_KEYWORDS, SEARCH_KEYWORDS, advice, translating
from wordvane.search.index import Index
from wordvane.search.query import Method, Neighbors
from wordvane.search.searcher import Searcher, WeightedTerm
from wordvane.storage.folder import INDEX, open_folder, read_manifest
from wordvane.storage.manifest import Manifest, UnseenRule
from wordvane.textfiles.opening import Errors
from wordvane.vectors.embeddings import Embeddings, Entry, Key
from wordvane.vectors.terms import Term, Word, at_least, directions, listed, measured
from wordvane.vectors.texts import TextBatch, TextVector
from wordvane.vectors.tokens import Text


class WordInfo(NamedTuple):
    """A word's place in the vocabulary. Rank 1 is the most frequent; `count` is None if it was not imported."""

    word: str
    rank: int
    count: int | None  # type: ignore[assignment]

    @property
    def row(self) -> int:
        """The word's row in `Model.vectors()`, counted from 0."""
        return self.rank - 1


class Ngram(NamedTuple):
    """One n-gram of a word. `trained` is None for an imported model, which does not record it."""

    ngram: str
    trained: bool | None


def load(path: PathLike, *, verify: bool = False) -> "Model":
    """Open a model folder by memory map. `verify` checksums even the files too large to check by default."""
    manifest, arrays = open_folder(Path(path), verify=verify)
    embeddings = Embeddings.from_arrays(manifest.description, arrays)
    return Model(Path(path), manifest, embeddings, Index(manifest.index, arrays.get(INDEX)))


def opened(model: "Model | PathLike") -> "Model":
    """A model that is already open, or the one in a folder."""
    return model if isinstance(model, Model) else load(model)


class Model:
    """Word vectors with their search index. Read-only, and safe to share between threads.

    A pickle holds only the folder's path and the model's generation, so the processes that receive one share the
    files' memory. If the folder no longer holds that generation, pickling and unpickling raise `ModelError`.
    """

    def __init__(self, path: Path, manifest: Manifest, embeddings: Embeddings, index: Index) -> None:
        self.path = path
        self.folder = path.resolve()  # still right after a chdir, or after a link is moved
        self.name = Path(os.path.abspath(path)).name  # noqa: PTH100 - a link keeps its own name
        self.manifest = manifest
        self.embeddings = embeddings
        self.index = index
        self.searcher = Searcher(embeddings, index)
        self.dim = manifest.dim
        self._views: dict[UnseenRule, Self] = {}

    def __repr__(self) -> str:
        return f"<Model {self.path}: {self.manifest.description.algorithm}, {len(self):,} × {self.dim}>"

    def __len__(self) -> int:
        return self.manifest.words

    def __contains__(self, word: Key) -> bool:
        return self.embeddings.find(word) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.embeddings.vocabulary)

    def __getitem__(self, words: Key | Iterable[Key]) -> Floats:
        """A word's vector, or a row for each of several words."""
        return self.vector(words) if isinstance(words, Key) else self.vectors(words)

    def __reduce__(self) -> tuple[Any, ...]:
        # Fail in the sender if possible: a multiprocessing.Pool waits for ever on a task that it cannot unpickle.
        _check_generation(self.folder, self.manifest.generation, read_manifest(self.folder))
        return _reopen, (str(self.folder), self.name, self.manifest.generation, self.unseen)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()  # what the two share is read-only

    if not TYPE_CHECKING:  # a type checker would take any attribute for a real one

        def __getattr__(self, name: str) -> Any:
            hint = f": {advice(name, ATTRIBUTES[name])}" if name in ATTRIBUTES else ""
            raise AttributeError(f"'Model' object has no attribute '{name}'{hint}")

    # Vectors

    @property
    def unseen(self) -> UnseenRule:
        """What is done for a word that is not in the vocabulary."""
        return self.embeddings.description.unseen

    def with_unseen(self, rule: UnseenRule) -> Self:
        """The same model, doing less for unseen words: "ngrams" does not respell them, and "none" refuses them."""
        if rule == self.unseen:
            return self
        if rule not in self._views:
            view = self.__copy__()
            view.embeddings = self.embeddings.with_unseen(rule)
            view.searcher, view._views = Searcher(view.embeddings, self.index), {}
            self._views[rule] = view
        return self._views[rule]

    def lookup(self, word: Word) -> Entry:
        """A word's vector, the form that matched, whether it is known, and if not, what it may misspell."""
        return word if isinstance(word, Entry) else self.embeddings.lookup(word)

    def vector(self, word: Key) -> Floats:
        """A word's vector."""
        row = self.embeddings.vocabulary.find(word) if type(word) is str else None
        return (self.lookup(word).vector if row is None else self.embeddings.vectors[row]).copy()

    def vectors(self, words: Iterable[Key] | None = None) -> Floats:
        """One row for each word given, or else the whole matrix, in the order of `words()`."""
        if words is None:
            return self.embeddings.vectors[:]
        words = listed(words)
        vectors, rows = self.embeddings.gather(words)
        for place in (rows < 0).nonzero()[0].tolist():
            vectors[place] = self.lookup(words[place]).vector
        return vectors

    def text_vector(self, text: Text) -> TextVector:
        """The unit vector of a text or token list, with the words that it used and skipped."""
        return TextBatch(self.embeddings, [text]).listed(0)

    def text_vectors(self, texts: Iterable[Text]) -> Floats:
        """A unit row for each text or token list. One with no usable word gets a hash, which matches only itself."""
        if isinstance(texts, str):
            raise InputError("texts must be a list. For one text, use text_vector.", param="texts")
        return TextBatch(self.embeddings, texts).vectors

    def to_torch(self, *, freeze: bool = True) -> Any:
        """A `torch.nn.Embedding` that gives a word's vector for `row(word)`."""
        torch = require("torch", "torch", "to_torch")
        return torch.nn.Embedding.from_pretrained(torch.tensor(self.vectors()), freeze=freeze)

    # Similarity

    def similarity(self, a: Term, b: Term) -> float:
        """The cosine of two words or vectors."""
        (left, left_length), (right, right_length) = measured(self.embeddings, a), measured(self.embeddings, b)
        return max(-1.0, min(1.0, float(left.dot(right)) / (left_length * right_length)))

    def set_similarity(self, a: Iterable[Word], b: Iterable[Word]) -> float:
        """The cosine of the mean vectors of two sets of words."""
        sums = np.array([self.vectors(at_least(1, side)).sum(axis=0, dtype=np.float64) for side in (a, b)])
        (left, product), (_, right) = (sums @ sums.T).tolist()
        if not (left and right):
            raise InputError("The vectors of a set add up to zero, which has no direction to compare.")
        return max(-1.0, min(1.0, product / (left * right) ** 0.5))

    def similarity_matrix(self, rows: Iterable[Word], columns: Iterable[Word] | None = None) -> Floats:
        """The cosine of every row word with every column word; by default, with each other."""
        left = directions(self.embeddings, rows)
        right = left if columns is None else directions(self.embeddings, columns)
        return np.clip(left @ right.T, -1, 1)

    def odd_one_out(self, words: Iterable[Word]) -> str:
        """The word furthest from the mean direction of them all."""
        entries = [self.lookup(word) for word in at_least(3, words)]
        units = directions(self.embeddings, entries)
        fits = units @ units.mean(axis=0)
        return min(zip(fits.tolist(), (entry.word for entry in entries), strict=True))[1]

    # Search

    @translating(SEARCH_KEYWORDS)
    def search(
        self,
        positive: Iterable[WeightedTerm] = (),
        negative: Iterable[WeightedTerm] = (),
        k: int = 10,
        *,
        method: Method = "3cosadd",
        exact: bool = False,
        within: Iterable[Key] | None = None,
        exclude: Iterable[Key] = (),
        most_frequent: int | None = None,
        min_score: float | None = None,
        variants: bool = True,
    ) -> Neighbors:
        """The words most like the positive terms and least like the negative ones.

        Args:
            positive: Words or vectors, each alone or paired with a weight. A word counts as its unit vector, and a
                raw vector keeps its length.
            negative: The same, with the opposite sign.
            k: How many answers. The query's own words are never among them.
            method: "3cosadd" sums the terms. "3cosmul" multiplies their shifted cosines, and is always exact.
            exact: Scan every word, even if the model has an approximate index.
            within: Answer only with these vocabulary words. A model of ids lists those that it lacks in the
                result's `unknown`; for any other model they are an error.
            exclude: Never answer with these words.
            most_frequent: Answer only with so many of the commonest words.
            min_score: Drop answers that score less.
            variants: False leaves out the spelling variants of the query's words, such as their plurals and slips.
        """
        options = self.searcher.options(k, method, exact, within, exclude, most_frequent, min_score, variants)
        return self.searcher.run([self.searcher.query(positive, negative, options)])[0]

    @translating(SEARCH_KEYWORDS)
    def neighbors(
        self,
        word: Term,
        k: int = 10,
        *,
        method: Method = "3cosadd",
        exact: bool = False,
        within: Iterable[Key] | None = None,
        exclude: Iterable[Key] = (),
        most_frequent: int | None = None,
        min_score: float | None = None,
        variants: bool = True,
    ) -> Neighbors:
        """The `k` words nearest to a word or vector. `search` describes the options."""
        options = self.searcher.options(k, method, exact, within, exclude, most_frequent, min_score, variants)
        return self.searcher.run([self.searcher.query([word], (), options)])[0]

    @translating(SEARCH_KEYWORDS)
    def batch_neighbors(
        self,
        words: Iterable[Term],
        k: int = 10,
        *,
        method: Method = "3cosadd",
        exact: bool = False,
        within: Iterable[Key] | None = None,
        exclude: Iterable[Key] = (),
        most_frequent: int | None = None,
        min_score: float | None = None,
        variants: bool = True,
    ) -> list[Neighbors]:
        """The `k` neighbours of each word or vector, found in one pass. `search` describes the options."""
        options = self.searcher.options(k, method, exact, within, exclude, most_frequent, min_score, variants)
        results = self.searcher.try_batch_neighbors(words, options)
        for result in results:
            if isinstance(result, NoVectorError):
                raise result
        return cast(list[Neighbors], results)

    @translating(SEARCH_KEYWORDS)
    def analogy(
        self,
        a: Word,
        b: Word,
        c: Word,
        k: int = 10,
        *,
        method: Method = "3cosadd",
        exact: bool = False,
        within: Iterable[Key] | None = None,
        exclude: Iterable[Key] = (),
        most_frequent: int | None = None,
        min_score: float | None = None,
        variants: bool = True,
    ) -> Neighbors:
        """`a` is to `b` as `c` is to each of `k` answers. `search` describes the options."""
        options = self.searcher.options(k, method, exact, within, exclude, most_frequent, min_score, variants)
        return self.searcher.run([self.searcher.analogy_query(a, b, c, options)])[0]

    # Vocabulary

    def row(self, word: Key) -> int:
        """A vocabulary word's place, counted from 0, in `words()`, `vectors()` and `to_torch()`."""
        return self.embeddings.row(word)

    def word_info(self, word: Key) -> WordInfo:
        """A vocabulary word's rank, count and row."""
        return self._info(self.row(word))

    def words(self) -> list[str]:
        """The whole vocabulary, most frequent first."""
        return list(self)

    def vocabulary(self, prefix: str = "", offset: int = 0, limit: int = 100) -> list[WordInfo]:
        """One page of the vocabulary, or of the words with a prefix, most frequent first."""
        check_at_least(0, "offset", offset)
        check_at_least(0, "limit", limit)
        words = self.embeddings.vocabulary
        if prefix and not words.starting_with(prefix, 0, 1):
            prefix = self.manifest.description.text.normalize(prefix)
        return [self._info(row) for row in words.starting_with(prefix, offset, limit)]

    def ngrams(self, word: str) -> list[Ngram]:
        """A word's n-grams, and which of them occurred in training."""
        row = self.embeddings.find(word)
        _, ngrams, _ = self.embeddings.spell(word if row is None else self.embeddings.vocabulary[row])
        assert self.embeddings.ngrams is not None
        trained = self.embeddings.ngrams.trained(ngrams)
        flags = [None] * len(ngrams) if trained is None else trained.tolist()
        return [Ngram(ngram.decode(), flag) for ngram, flag in zip(ngrams, flags, strict=True)]

    def _info(self, row: int) -> WordInfo:
        counts = self.embeddings.counts
        return WordInfo(self.embeddings.vocabulary[row], row + 1, None if counts is None else int(counts[row]))

    # Evaluation

    @translating(EVALUATION_KEYWORDS)
    def evaluate(
        self,
        path: PathLike,
        *,
        most_frequent: int = DEFAULT_MOST_FREQUENT,
        unseen: bool = False,
        case_sensitive: bool = False,
        encoding: str = "utf-8",
        errors: Errors = "strict",
        columns: str | Sequence[str | int] | None = None,
    ) -> AnalogyReport | PairReport:
        """Score the model on a test set. With the default options, the numbers are gensim's.

        Args:
            path: A file of analogies or of word pairs.
            most_frequent: Only so many of the commonest words take part. An item with any other word is skipped,
                and lowers the coverage.
            unseen: Look the other words up, or build them as unseen words. An analogy's answer must still take part.
            case_sensitive: Do not fold case.
            encoding: The file's encoding.
            errors: Python's handler for bytes that do not decode.
            columns: The names, or numbers from 1, of the two words and the score, or of an analogy's four words.
        """
        return score_file(self.embeddings, Path(path), most_frequent, unseen, case_sensitive, encoding, errors, columns)


evaluate = Model.evaluate


def _reopen(folder: str, name: str, generation: str, unseen: UnseenRule | None = None) -> Model:
    """Unpickle a model. Stored pickles name this function, so it cannot be moved."""
    model = load(folder)
    _check_generation(model.folder, generation, model.manifest)
    model.name = name
    return model.with_unseen(unseen or model.unseen)


def _check_generation(folder: Path, wanted: str, manifest: Manifest) -> None:
    if manifest.generation != wanted:
        raise ModelError(
            f"A model is pickled by reference to its folder, and {folder} now holds generation {manifest.generation} "
            f"in place of {wanted}. Load it again to use the new one."
        )
