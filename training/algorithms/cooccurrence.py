"""GloVe's co-occurrence counts, as shuffled tiles on disk.

Words fall into classes by id modulo the number of classes. Tile (a, b) holds the pairs of a class-a word
with a class-b context. The counts are symmetric, so only tiles with a ≤ b are stored.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wordvane.arrays import Array, Ints, offsets, spans
from wordvane.training.corpus.scratch import Scratch
from wordvane.training.kernels.cooccurrence import RECORD, add_up, count_rows, deal_tiles, index_positions
from wordvane.training.kernels.interning import LINE_END

BYTES_PER_TOKEN = 16  # a segment's ids and positions, in half of the memory budget


class Segment:
    """As much of the corpus as fits in memory, with an index of where each word occurs."""

    def __init__(self, ids: Scratch, span: slice, words: int, window: int) -> None:
        before = min(span.start, window)
        self.ids = np.pad(ids[span.start - before : span.stop + window], 1, constant_values=LINE_END)
        first, last = 1 + before, 1 + before + span.stop - span.start
        self.counts = np.zeros(words, np.int64)
        for part in spans(last - first, 1 << 22):
            self.counts += np.bincount(self.ids[first:last][part] + 1, minlength=words + 1)[1:]
        self.starts = offsets(self.counts)
        self.positions = np.empty(self.starts[-1], np.int32)
        index_positions(self.ids, first, last, self.starts.copy(), self.positions)
        self.weights = 1 / np.arange(1, window + 1)

    def count(self, words: Ints, classes: int) -> Array:
        """These words' records, less those whose context is of a lower class."""
        room = np.minimum(2 * len(self.weights) * self.counts[words], len(self.counts)).sum()
        records = np.empty(room + 1, RECORD)
        state = self.weights, classes, *_dense_row(len(self.counts)), records
        return records[: count_rows(self.ids, self.starts, self.positions, words, *state)]


def _dense_row(words: int) -> tuple[Array, Array]:
    return np.zeros(words), np.empty(words + 1, np.uint32)


def segment_spans(ids: Scratch, memory: int) -> Iterator[slice]:
    """Even cuts of the corpus, each of which fits the memory budget."""
    segments = -(-len(ids) // min(memory // BYTES_PER_TOKEN, 1 << 30))
    return spans(len(ids), -(-len(ids) // segments))


class Tiles:
    """The counts of a corpus. Counting is linear in its size, and uses two scratch files however large it is."""

    def __init__(
        self, ids: Scratch, words: int, window: int, classes: int, memory: int, threads: int, seed: int
    ) -> None:
        self.classes = classes
        self._records = Scratch(ids.folder, RECORD)
        self._starts = np.empty((classes, classes + 1), np.int64)
        spill = Scratch(ids.folder, RECORD)
        spilled: list[list[slice]] = [[] for _ in range(classes)]
        *earlier, last = segment_spans(ids, memory)

        def count(word_class: int) -> Array:
            return segment.count(np.arange(word_class, words, classes), classes)

        def finish(word_class: int) -> None:
            records = count(word_class)
            if earlier:
                records = _add_up([*(spill[span] for span in spilled[word_class]), records], words)
            starts = offsets(np.bincount(records["context"] % classes, minlength=classes))
            tiles = np.empty_like(records)
            deal_tiles(records, starts, np.zeros(classes, np.int64), seed ^ word_class, tiles)
            self._starts[word_class] = self._records.append(tiles).start + starts

        with ThreadPoolExecutor(threads) as pool:
            for span in earlier:
                segment = Segment(ids, span, words, window)
                list(
                    pool.map(
                        lambda word_class: spilled[word_class].append(spill.append(count(word_class))), range(classes)
                    )
                )
                del segment
            segment = Segment(ids, last, words, window)
            list(pool.map(finish, range(classes)))

    def read(self, word_class: int, context_class: int) -> tuple[Ints, Ints, Array]:
        """A tile's words, contexts and counts."""
        low, high = sorted((word_class, context_class))
        records = self._records[self._starts[low, high] : self._starts[low, high + 1]]
        words, contexts = ("word", "context") if word_class <= context_class else ("context", "word")
        return records[words].copy(), records[contexts].copy(), records["amount"].copy()


def _add_up(runs: list[Array], words: int) -> Array:
    parts = np.concatenate([run.view(np.uint8) for run in runs]).view(RECORD)
    runs.clear()
    parts = parts.take(np.argsort(parts["word"], kind="stable"))
    records = np.empty(len(parts) + 1, RECORD)
    return records[: add_up(parts, *_dense_row(words), records)]
