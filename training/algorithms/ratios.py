"""The ratios of co-occurrence probabilities that GloVe rests on."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wordvane.errors import InputError
from wordvane.options import option
from wordvane.textfiles.opening import Errors
from wordvane.training.algorithms.cooccurrence import Segment, segment_spans
from wordvane.training.corpus.encoding import read_corpus
from wordvane.training.corpus.sources import CorpusSource, open_corpus
from wordvane.training.settings import Settings, TokenizerName

WINDOW = 25  # by default


class Ratio(NamedTuple):
    """P(probe | first), P(probe | second), and their ratio: None if the second is 0."""

    probe: str
    given_first: float
    given_second: float
    ratio: float | None


def cooccurrence_ratios(
    corpus: CorpusSource,
    first: str,
    second: str,
    probes: Sequence[str],
    *,
    window: int | None = None,
    min_count: int | None = None,
    tokenizer: TokenizerName | None = None,
    phrases: bool | None = None,
    phrase_threshold: float | None = None,
    encoding: str | None = None,
    errors: Errors | None = None,
    text_field: str | None = None,
    plain_text: bool | None = None,
    memory: int | str | None = None,
) -> list[Ratio]:
    """Count as GloVe does, but without subsampling, and compare two words' contexts at each probe word."""
    chosen = Settings.parse(**Settings.among(locals()), algorithm="glove")
    text = read_corpus(open_corpus(corpus, chosen), chosen, Path(tempfile.gettempdir()))
    ids = {word.decode(): row for row, word in enumerate(text.words)}

    def find(word: str) -> int:
        normal = text.rules.normalize(word)
        for form in word, normal, text.rules.stem(normal):
            if form in ids:
                return ids[form]
        raise InputError(f"'{word}' occurs fewer than {text.min_count} times (see {option('min_count')}).")

    pair, columns = [find(first), find(second)], [find(probe) for probe in probes]
    counts = np.zeros((2, len(ids)))
    for span in segment_spans(text.ids, chosen.memory):
        segment = Segment(text.ids, span, len(ids), chosen.window or WINDOW)
        for row, word in zip(counts, pair, strict=True):
            records = segment.count(np.array([word]), classes=1)
            row[records["context"]] += records["amount"]
    shares = counts[:, columns] / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    return [Ratio(probe, a, b, a / b if b else None) for probe, a, b in zip(probes, *shares.tolist(), strict=True)]
