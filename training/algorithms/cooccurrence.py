"""GloVe's co-occurrence counts, as shuffled tiles on disk.

Words fall into classes by id modulo the number of classes. Tile (a, b) holds the pairs of a class-a word
with a class-b context. The counts are symmetric, so only tiles with a ≤ b are stored.

If a class is too large to count at once, its words are dealt into layers, and each layer has its own set of tiles.
More classes would also fit the memory, but the number of tiles would grow as their square.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wordvane.arrays import Array, Ints, offsets, spans
from wordvane.training.corpus.scratch import Scratch
from wordvane.training.kernels.cooccurrence import RECORD, add_up, count_rows, deal_tiles, index_positions
from wordvane.training.kernels.interning import LINE_END
from wordvane.training.settings import Resolved

PAIR = np.dtype([("word", np.int32), ("context", np.int32), ("log_count", np.float32), ("importance", np.float32)])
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

    def __init__(self, ids: Scratch, words: int, classes: int, layers: int, threads: int, settings: Resolved) -> None:
        window, memory, seed = settings.window, settings.memory, settings.seed
        self.classes = classes
        self.pairs = Scratch(ids.folder, PAIR)
        groups = range(layers * classes)  # each is one class's words in one layer
        self._starts = np.empty((len(groups), classes + 1), np.int64)
        spill = Scratch(ids.folder, RECORD)
        spilled: list[list[slice]] = [[] for _ in groups]
        *earlier, last = segment_spans(ids, memory)

        def count(group: int) -> Array:
            return segment.count(np.arange(group, words, len(groups)), classes)

        def finish(group: int) -> None:
            records = count(group)
            if earlier:
                records = _add_up([*(spill[span] for span in spilled[group]), records], words)
            starts = offsets(np.bincount(records["context"] % classes, minlength=classes))
            tiles = np.empty_like(records)
            deal_tiles(records, starts, np.zeros(classes, np.int64), seed ^ group, tiles)
            self._starts[group] = self.pairs.append(_weighted(tiles, settings.x_max, settings.alpha)).start + starts

        with ThreadPoolExecutor(threads) as pool:
            for span in earlier:
                segment = Segment(ids, span, words, window)
                list(pool.map(lambda group: spilled[group].append(spill.append(count(group))), groups))
                del segment
            segment = Segment(ids, last, words, window)
            list(pool.map(finish, groups))

    def locate(self, word_classes: Ints, context_classes: Ints, layers: Ints | int) -> tuple[Ints, Ints]:
        """Where these tiles, or their mirror images, start and stop in `pairs`."""
        low, high = np.minimum(word_classes, context_classes), np.maximum(word_classes, context_classes)
        groups = layers * self.classes + low
        return self._starts[groups, high], self._starts[groups, high + 1]

    def diagonal(self, number: int) -> Array:
        """The pairs of one layer's tiles (a, a + shift), one tile after another."""
        layer, shift = divmod(number, self.classes)
        word_classes = np.arange(self.classes)
        starts, stops = self.locate(word_classes, (word_classes + shift) % self.classes, layer)
        tiles = [self.pairs[start:stop].view(np.int32) for start, stop in zip(starts, stops, strict=True)]
        pairs = np.concatenate(tiles).view(PAIR)
        mirrored = pairs[offsets(stops - starts)[self.classes - shift] :]
        mirrored["word"], mirrored["context"] = mirrored["context"].copy(), mirrored["word"].copy()
        return pairs


def _weighted(records: Array, x_max: float, alpha: float) -> Array:
    """Each count X as log X and f(X) = min(1, (X / x_max)^alpha)."""
    pairs = np.empty(len(records), PAIR)
    pairs["word"], pairs["context"] = records["word"], records["context"]
    pairs["log_count"] = logs = np.log(records["amount"])
    pairs["importance"] = np.exp(np.minimum(logs - np.float32(np.log(x_max)), 0) * np.float32(alpha))
    return pairs


def _add_up(runs: list[Array], words: int) -> Array:
    parts = np.concatenate([run.view(np.uint8) for run in runs]).view(RECORD)
    runs.clear()
    parts = parts.take(np.argsort(parts["word"], kind="stable"))
    records = np.empty(len(parts) + 1, RECORD)
    return records[: add_up(parts, *_dense_row(words), records)]
