"""GloVe: the weights, counts and schedule that both back ends share."""

import math

import numpy as np

from wordvane.arrays import Array, Floats, Ints
from wordvane.training.algorithms.cooccurrence import Tiles
from wordvane.training.algorithms.task import Learned, Task, keep_probabilities
from wordvane.training.corpus.encoding import Corpus
from wordvane.training.corpus.scratch import Scratch
from wordvane.training.kernels.glove import BIAS, EXTRAS
from wordvane.training.kernels.layout import aligned_zeros, padded_width
from wordvane.training.settings import Resolved
from wordvane.vectors.ngrams import NgramTable

TILE_CACHE_BYTES = 768 << 10  # a tile's rows should stay in a core's L2 cache
MAX_CLASSES = 255  # past this, tiles get too small to be worth a call
LAYERED_FROM = 63  # classes; if memory calls for more, it gets layers
COUNTING_BYTES = 24  # per token and window position, for the classes being counted at one time


class GloveTask(Task):
    """The rows of `weights` are the words', then the contexts'. A step is one diagonal of the tiles.

    The tiles of a diagonal share no row, so threads never collide and the result is reproducible.
    """

    untrained_loss = 0.0
    loss_ceiling = 100.0

    def __init__(self, corpus: Corpus, settings: Resolved, ranks: int = 1) -> None:
        super().__init__(corpus, settings)
        words = len(corpus.words)
        self.weights = aligned_zeros(2 * words, padded_width(settings.dim + EXTRAS))
        self.randomize(self.weights, 0.5 / settings.dim)
        self.weights[:, BIAS + 1 :] = 1  # AdaGrad's sums

        for_cache = 2 * words * (settings.dim + EXTRAS) * 4 // TILE_CACHE_BYTES
        class_bytes = corpus.tokens * settings.window * COUNTING_BYTES
        for_memory = min(words, 4 * class_bytes // settings.memory)
        classes = min(words, MAX_CLASSES, max(7, for_cache, min(for_memory, LAYERED_FROM)))
        layers = max(1, math.ceil(for_memory / classes))
        classes = ranks * (classes // ranks | 1)  # odd, so that a class's rows spread over the cache's sets
        self.ranks, self.steps = ranks, layers * classes
        threads = min(settings.threads, max(1, settings.memory * self.steps // (2 * class_bytes)))
        self.tiles = Tiles(self._subsampled(), words, classes, layers, threads, settings)

    def _subsampled(self) -> Scratch:
        """The corpus less a share of its frequent words, which lets windows reach the words that tell more."""
        if not self.settings.sample:
            return self.corpus.ids
        keep = np.append(keep_probabilities(self.corpus.own_counts, self.settings.sample), np.float32(1))  # line ends
        ids, generator = Scratch(self.corpus.ids.folder, np.int32), self.random(2)
        for block in self.corpus.ids.blocks():
            ids.append(block[generator.random(len(block), np.float32) < keep[block]])
        return ids

    def diagonals(self, epoch: int) -> Ints:
        """The epoch's order of diagonals. Diagonal s holds the tiles (a, a + s) of layer s // classes.

        Diagonals that are equal modulo the number of ranks come together. While such a stretch lasts,
        ranks that take every `ranks`-th class of words also touch disjoint contexts.
        """
        order = self.random(1, epoch).permutation(self.steps)
        return order[np.argsort((order + epoch) % self.ranks, kind="stable")]

    def learned(self) -> Learned:
        inputs, outputs = np.split(self.weights[:, : self.settings.dim], 2)
        vectors = outputs * np.float32(self.settings.context_weight)
        vectors += inputs
        extras = self.weights[:, BIAS:].reshape(2, -1, EXTRAS)
        return Learned(vectors, None, {"inputs": inputs, "outputs": outputs, "extras": extras})

    def centre_vectors(self, words: Ints) -> Floats:
        return self.weights[words, : self.settings.dim]

    def inherit(self, rows: Ints, training: dict[str, Array], ngrams: NgramTable | None) -> None:
        for half, name, extras in zip(
            np.split(self.weights, 2), ("inputs", "outputs"), training["extras"], strict=True
        ):
            half[rows, : self.settings.dim] = training[name]
            half[rows, BIAS] = extras[:, 0]  # AdaGrad's sums start again, or the rows could hardly move

    def per_row(self, word_values: Array) -> Array:
        return np.tile(word_values, 2)
