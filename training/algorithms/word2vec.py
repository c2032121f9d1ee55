"""Word2Vec and FastText: the weights, sampling tables and schedule that both back ends share."""

import math

import numpy as np

from wordvane.arrays import Array, Floats, Ints, offsets, spans
from wordvane.training.algorithms.task import Learned, Task, keep_probabilities
from wordvane.training.corpus.encoding import Corpus
from wordvane.training.kernels.layout import aligned_zeros, as_rows, padded_width
from wordvane.training.kernels.ring import Inputs, compose
from wordvane.training.kernels.sampling import build_alias
from wordvane.training.settings import Resolved
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.ngrams import NgramTable, Spellings

# One step's text is the corpus from `start` to `stop`. Its centres are from `first` to `last` within that;
# the margins only complete their windows.
CHUNK = np.dtype([*((name, np.int64) for name in ("start", "stop", "first", "last", "seed")), ("rate", np.float64)])
ALIAS = np.dtype([("share", np.float32), ("other", np.int32)])
MAX_CHUNK = 1 << 14  # tokens in a step
MIN_STEPS = 256  # a small corpus is cut finer, so that its rate still falls smoothly
FINAL_RATE = 1e-4  # as a share of the starting rate


class Word2VecTask(Task):
    """The rows of `weights` are the words' inputs, then the n-grams', then the words' outputs."""

    def __init__(self, corpus: Corpus, settings: Resolved, base_buckets: Array | None = None) -> None:
        super().__init__(corpus, settings)
        words = len(corpus.words)
        self.input_starts, self.input_rows = np.arange(words + 1), np.arange(words, dtype=np.int32)
        self.buckets, self.fingerprints = np.empty(0, np.uint32), np.empty(0, np.uint64)
        if rules := settings.subword_rules:
            self._add_ngrams(Spellings.of(corpus.words, rules), base_buckets)
        self.first_output = words + len(self.buckets)
        self.weights = aligned_zeros(self.first_output + words, padded_width(settings.dim))
        # CBOW's mean shrinks the random start, and with it the first gradients, so it starts wider.
        wide = settings.algorithm == "word2vec" and settings.architecture == "cbow"
        self.randomize(self.weights[: self.first_output], (5 if wide else 1) / settings.dim)

        self.keep = keep_probabilities(corpus.own_counts, settings.sample)
        # A word's penalty over an epoch grows as the square root of its count, so it holds back rare words most.
        decay = 0 if "weight_decay" in settings.unused else settings.weight_decay
        self.decays = (decay / np.sqrt(np.maximum(1, corpus.own_counts * self.keep))).astype(np.float32)
        self._noise = np.maximum(corpus.own_counts, 1.0) ** settings.negative_power * (corpus.own_counts > 0)
        self.alias = alias_table(self._noise)
        self.chunk_size = min(MAX_CHUNK, max(64, len(corpus.ids) // MIN_STEPS))
        self.steps = -(-len(corpus.ids) // self.chunk_size)
        self.margin = 8 * settings.window
        decisions = settings.negative + 1 if settings.loss == "negative" else math.log2(words + 1)
        self.untrained_loss = decisions * math.log(2)
        self.loss_ceiling = 5 * self.untrained_loss

    def _add_ngrams(self, spellings: Spellings, base_buckets: Array | None) -> None:
        words = len(self.input_rows)
        self.buckets = np.unique(spellings.buckets, return_index=True)[0]
        if base_buckets is not None:
            self.buckets = np.union1d(self.buckets, base_buckets)
        self.fingerprints = np.sort(spellings.fingerprints)
        rows = (words + self.buckets.searchsorted(spellings.buckets)).astype(np.int32)
        self.input_rows = np.insert(rows[spellings.ngrams], spellings.starts[:-1], self.input_rows)
        self.input_starts = offsets(np.diff(spellings.starts) + 1)

    def chunks(self, epoch: int, steps: range, pieces: int = 1) -> Array:
        """The CHUNKs of these steps, each in so many pieces. Each epoch has its own order, while the rate falls."""
        generator, chunks = self.random(1, epoch), np.empty((len(steps), pieces), CHUNK)
        cuts = np.arange(pieces + 1) * self.chunk_size // pieces
        cuts = np.minimum(generator.permutation(self.steps)[steps, None] * self.chunk_size + cuts, len(self.corpus.ids))
        # A chunk also uses the seed after its own.
        chunks["seed"] = generator.integers(1 << 62, size=self.steps)[steps, None] + 2 * np.arange(pieces)
        chunks["start"] = np.maximum(cuts[:, :-1] - self.margin, 0)
        chunks["stop"] = np.minimum(cuts[:, 1:] + self.margin, len(self.corpus.ids))
        chunks["first"], chunks["last"] = cuts[:, :-1] - chunks["start"], cuts[:, 1:] - chunks["start"]
        progress = (epoch + np.array(steps)[:, None] / self.steps) / self.settings.epochs
        chunks["rate"] = self.settings.learning_rate * np.maximum(FINAL_RATE, 1 - progress)
        return chunks.ravel()

    def uses_per_token(self) -> tuple[Array, Array]:
        """For each row, the chance that a token brings it into a window, and that it draws it as a negative."""
        kept = self.corpus.own_counts * self.keep / len(self.corpus.ids)
        drawn = self._noise / self._noise.sum() * kept.sum() * self.settings.negative
        return self.per_row(kept), np.pad(drawn, (self.first_output, 0))

    def centre_vectors(self, words: Ints) -> Floats:
        block = aligned_zeros(len(words), self.weights.shape[1])
        compose(as_rows(self.weights), Inputs(self.input_starts, self.input_rows), words, as_rows(block))
        return block[:, : self.settings.dim]

    def learned(self) -> Learned:
        settings, words = self.settings, len(self.corpus.words)
        inputs, ngram_rows, outputs = np.split(self.weights[:, : settings.dim], [words, self.first_output])
        vectors = np.empty((words, settings.dim), np.float32)
        context_weight = 0 if "context_weight" in settings.unused else settings.context_weight
        for span in spans(words, 1 << 12):
            vectors[span] = self.centre_vectors(np.arange(span.start, span.stop)) + context_weight * outputs[span]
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
