"""Measuring recall@10: test queries of each kind, with their exact answers."""

import random
from contextlib import suppress

import numpy as np

from wordvane.arrays import Array, Floats, Ints, spans, unit
from wordvane.errors import NoVectorError
from wordvane.search.exact import scan
from wordvane.search.index import CALIBRATED_DEPTH, Index
from wordvane.vectors.embeddings import Embeddings, Entry

K = 10
TEXT_WORDS = 8
BATCH = 128  # queries in a search, as each may keep thousands of candidates


class RecallTest:
    """Queries of one kind with their exact answers."""

    def __init__(self, embeddings: Embeddings, targets: Floats, own_rows: Ints) -> None:
        self.embeddings = embeddings
        self.targets = targets
        self.own_rows = own_rows
        self.best_rows, self.best_scores = scan(embeddings, targets, CALIBRATED_DEPTH)
        self.tenth_best = self._top(self.best_rows, self.best_scores)[:, -1:]

    def _top(self, rows: Ints, scores: Floats) -> Floats:
        own = (rows[:, :, None] == self.own_rows[:, None, :]).any(axis=2)
        return -np.sort(np.where(own, np.inf, -scores), axis=1)[:, :K]

    def judge(self, rows: Ints, scores: Floats) -> Array:
        """Each query's recall. It is judged by score, so that equal vectors may stand in for each other."""
        return (self._top(rows, scores) >= self.tenth_best - 1e-6).mean(axis=1)

    def recalls(self, index: Index) -> Array:
        """The same of an index's answers."""
        batches = (self.targets[span] for span in spans(len(self.targets), BATCH))
        found = [index.search(self.embeddings, targets, CALIBRATED_DEPTH) for targets in batches]
        return self.judge(*map(np.concatenate, zip(*found, strict=True)))

    def recalls_of_best(self, found: Array) -> Array:
        """The same if just these of the `best_rows` were found."""
        return self.judge(self.best_rows, np.where(found, self.best_scores, -np.inf))


def recall_tests(embeddings: Embeddings, count: int, seed: int) -> dict[str, RecallTest]:
    """Queries of each kind, any of which can be the hardest in some model.

    Words and their analogies are drawn uniformly, so they are mostly rare. Frequent words are drawn by Zipf's law, as
    in a text, and their sums stand for texts.
    """
    generator, usable = np.random.default_rng(seed), np.flatnonzero(embeddings.norms)
    triples = generator.choice(usable, (count, 3))
    texts = usable[(len(usable) ** generator.random((count, TEXT_WORDS))).astype(int) - 1]
    rows, frequent = triples[:, 0], texts[:, 0]
    a, b, c = map(embeddings.unit_rows, triples.T)
    left_out = texts[:, : CALIBRATED_DEPTH - K]  # as many of a sum's own words as a search has spare answers for
    tests = {
        "words": RecallTest(embeddings, a, rows[:, None]),
        "frequent words": RecallTest(embeddings, embeddings.unit_rows(frequent), frequent[:, None]),
        "analogies": RecallTest(embeddings, unit(b - a + c), triples),
        "sums": RecallTest(embeddings, unit(np.sum([*map(embeddings.unit_rows, texts.T)], axis=0)), left_out),
    }
    if unseen := [entry.vector for entry in misspellings(_ngrams_only(embeddings), rows)]:
        tests["unseen"] = RecallTest(embeddings, unit(np.array(unseen)), np.empty((len(unseen), 0), np.int64))
    return tests


def _ngrams_only(embeddings: Embeddings) -> Embeddings:
    """A respelt word lies next to a stored one. An n-gram sum is the hard case."""
    return embeddings.with_unseen("ngrams") if embeddings.speller else embeddings


def misspellings(embeddings: Embeddings, rows: Ints) -> list[Entry]:
    """These words with a stray letter each, where that makes an unseen word that has a vector."""
    draw = random.Random(0)
    words = [embeddings.vocabulary[row] for row in rows.tolist()] if embeddings.ngrams else []
    entries = []
    for word in words:
        at = draw.randint(0, len(word))
        with suppress(NoVectorError):
            entry = embeddings.lookup(word[:at] + draw.choice(draw.choice(words) or " ") + word[at:])
            if not entry.known:
                entries.append(entry)
    return entries
