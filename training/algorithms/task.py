"""What the training loop needs from an algorithm (a task) and from the code that runs it (an engine)."""

from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol

import numpy as np

from wordvane.arrays import Array, Floats, Ints, spans
from wordvane.training.corpus.encoding import Corpus
from wordvane.training.settings import Resolved
from wordvane.vectors.ngrams import NgramTable


class Loss(NamedTuple):
    """A loss summed over so many examples."""

    total: float = 0.0
    examples: float = 0

    @property
    def mean(self) -> float:
        """The loss of an average example."""
        return self.total / max(1, self.examples)


class Learned(NamedTuple):
    """What a finished task hands to the model folder."""

    vectors: Floats
    ngrams: NgramTable | None
    training: dict[str, Array]


class Task(ABC):
    """An objective over a corpus. All that it learns, optimiser state included, is in the rows of `weights`."""

    weights: Floats
    steps: int  # in an epoch
    untrained_loss: float  # about; 0 if it depends on the corpus
    loss_ceiling: float  # a mean loss above this is far worse than an untrained model's

    def __init__(self, corpus: Corpus, settings: Resolved) -> None:
        self.corpus = corpus
        self.settings = settings

    def random(self, *purpose: int) -> np.random.Generator:
        """A generator that depends only on the seed and its purpose, so a resumed run draws the same."""
        return np.random.default_rng([self.settings.seed, *purpose])

    def randomize(self, rows: Floats, bound: float) -> None:
        """Fill the vector part of these rows uniformly within ±bound. Most of the time goes to touching new memory."""
        dim = self.settings.dim

        def fill(span: slice) -> None:
            count = (span.stop - span.start) * dim
            bits = self.random(0, span.start).bit_generator.random_raw(-(-count // 4))  # much faster than floats
            np.multiply(bits.view(np.int16)[:count].reshape(-1, dim), np.float32(bound / 2**15), out=rows[span, :dim])

        with ThreadPoolExecutor(self.settings.threads) as pool:
            list(pool.map(fill, spans(len(rows), 1 << 13)))

    @abstractmethod
    def learned(self) -> Learned:
        """The finished vectors."""

    @abstractmethod
    def centre_vectors(self, words: Ints) -> Floats:
        """These words' vectors, before their context vectors are added."""

    @abstractmethod
    def inherit(self, rows: Ints, training: dict[str, Array], ngrams: NgramTable | None) -> None:
        """Start from a base model, whose words are now at these rows."""

    @abstractmethod
    def per_row(self, word_values: Array) -> Array:
        """For each row of the weights, the sum of a value over the words that use the row."""


class Engine(Protocol):
    """Trains a task a round of steps at a time. Between rounds, the run can report, checkpoint or stop."""

    round_steps: int

    def train(self, epoch: int, steps: range) -> Loss:
        """Run these steps of an epoch."""

    def pull(self) -> None:
        """Bring the task's weights up to date."""


def keep_probabilities(counts: Ints, sample: float) -> Floats:
    """The reference tools' subsampling rule: √(t/f) + t/f, for a word of frequency f."""
    ratio = sample * counts.sum() / np.maximum(counts, 1) if sample else np.ones(len(counts))
    return np.minimum(1, np.sqrt(ratio) + ratio).astype(np.float32)
