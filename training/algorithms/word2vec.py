"""Word2Vec and FastText: the weights, sampling tables and schedule that both back ends share."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordvane.arrays import Array, Floats, Ints, offsets, spans
from wordvane.training.algorithms.task import Learned, Task, keep_probabilities
from wordvane.training.corpus.encoding import Corpus
from wordvane.training.kernels.sampling import build_alias
from wordvane.training.kernels.simd import aligned_zeros, as_rows, padded_width
from wordvane.training.kernels.word2vec import compose
from wordvane.training.settings import Resolved
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.ngrams import NgramTable, Spellings

ALIAS = np.dtype([("share", np.float32), ("other", np.int32)])
MAX_CHUNK = 1 << 14  # tokens in a step
MIN_STEPS = 256  # a small corpus is cut finer, so that its rate still falls smoothly
FINAL_RATE = 1e-4  # as a share of the starting rate


class Chunk(NamedTuple):
    """One step's text. `ids[first:last]` are its own; the margins only complete their windows."""

    ids: Ints
    first: int
    last: int
    rate: float
    seed: int


class PredictiveTask(Task):
    """The rows of `weights` are the words' inputs, then the n-grams', then the words' outputs."""

    def __init__(self, corpus: Corpus, settings: Resolved, earlier_buckets: Array | None = None) -> None:
        super().__init__(corpus, settings)
        words = len(corpus.words)
        self.input_starts, self.input_rows = np.arange(words + 1), np.arange(words, dtype=np.int32)
        self.buckets, self.fingerprints = np.empty(0, np.uint32), np.empty(0, np.uint64)
        if rules := settings.subword_rules:
            self._add_ngrams(Spellings.of(corpus.words, rules), earlier_buckets)
        self.first_output = words + len(self.buckets)
        self.weights = aligned_zeros(self.first_output + words, padded_width(settings.dim))
        # CBOW's mean shrinks the random start, and with it the first gradients, so it starts wider.
        wide = settings.algorithm == "word2vec" and settings.architecture == "cbow"
        self.randomize(self.weights[: self.first_output], (3 if wide else 1) / settings.dim)

        self.keep = keep_probabilities(corpus.counts, settings.sample)
        self.alias = alias_table(corpus.counts.astype(np.float64) ** settings.negative_power)
        self.chunk_size = min(MAX_CHUNK, max(64, len(corpus.ids) // MIN_STEPS))
        self.steps = -(-len(corpus.ids) // self.chunk_size)
        self._plan: tuple[int, Ints, Ints] | None = None
        decisions = settings.negative + 1 if settings.loss == "negative" else math.log2(words + 1)
        self.loss_ceiling = 5 * decisions * math.log(2)

    def _add_ngrams(self, spellings: Spellings, earlier_buckets: Array | None) -> None:
        words = len(self.input_rows)
        self.buckets = np.unique(spellings.buckets, return_index=True)[0]
        if earlier_buckets is not None:
            self.buckets = np.union1d(self.buckets, earlier_buckets)
        self.fingerprints = np.sort(spellings.fingerprints)
        rows = (words + self.buckets.searchsorted(spellings.buckets)).astype(np.int32)
        self.input_rows = np.insert(rows[spellings.ngrams], spellings.starts[:-1], self.input_rows)
        self.input_starts = offsets(np.diff(spellings.starts) + 1)

    def chunk(self, epoch: int, step: int) -> Chunk:
        """The text of a step. Each epoch visits the chunks in its own order, while the rate falls linearly."""
        plan = self._plan
        if plan is None or plan[0] != epoch:
            generator = self.random(1, epoch)
            plan = self._plan = (epoch, generator.permutation(self.steps), generator.integers(1 << 62, size=self.steps))
        start = int(plan[1][step]) * self.chunk_size
        margin = 8 * self.settings.window
        first = min(start, margin)
        ids = self.corpus.ids[start - first : start + self.chunk_size + margin]
        progress = (epoch + step / self.steps) / self.settings.epochs
        rate = self.settings.learning_rate * max(FINAL_RATE, 1 - progress)
        return Chunk(ids, first, min(first + self.chunk_size, len(ids)), rate, int(plan[2][step]))

    def _hidden_vectors(self) -> Iterator[tuple[slice, Floats]]:
        for span in spans(len(self.corpus.words), 1 << 12):
            block = aligned_zeros(span.stop - span.start, self.weights.shape[1])
            compose(as_rows(self.weights), self.input_starts[span.start :], self.input_rows, as_rows(block))
            yield span, block[:, : self.settings.dim]

    def learned(self) -> Learned:
        settings, words = self.settings, len(self.corpus.words)
        inputs, ngram_rows, outputs = np.split(self.weights[:, : settings.dim], [words, self.first_output])
        vectors = np.empty((words, settings.dim), np.float32)
        context_weight = 0 if "context_weight" in settings.unused else settings.context_weight
        for span, block in self._hidden_vectors():
            vectors[span] = block + context_weight * outputs[span]
        rules = settings.subword_rules
        ngrams = NgramTable(rules, Matrix(ngram_rows), self.buckets, self.fingerprints) if rules else None
        return Learned(vectors, ngrams, {"inputs": inputs, "outputs": outputs})

    def inherit(self, rows: Ints, training: dict[str, Array], ngrams: NgramTable | None) -> None:
        dim = self.settings.dim
        self.weights[rows, :dim] = training["inputs"]
        self.weights[self.first_output + rows, :dim] = training["outputs"]
        if ngrams:
            places = len(self.corpus.words) + self.buckets.searchsorted(ngrams.buckets)
            for span in ngrams.rows.spans():
                self.weights[places[span], :dim] = ngrams.rows[span]

    def per_row(self, word_values: Array) -> Array:
        inputs = np.bincount(self.input_rows, np.repeat(word_values, np.diff(self.input_starts)), self.first_output)
        return np.concatenate([inputs, word_values])


def alias_table(weights: Array) -> Array:
    """A table for drawing in proportion to the weights: pick a slot, and keep it with chance `share`."""
    alias = np.empty(len(weights), ALIAS)
    build_alias(weights / weights.mean(), np.argsort(weights, kind="stable"), alias)
    return alias
