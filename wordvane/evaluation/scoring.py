"""Scoring a model on analogies and word pairs. With the default options, the numbers are gensim's."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Literal

import numpy as np

from wordvane.arrays import Array, Floats, PathLike, spans, unit
from wordvane.errors import InputError, NoVectorError
from wordvane.evaluation.testsets import Analogies, Pairs, read_test_set
from wordvane.model import Model
from wordvane.search.query import COSMUL_EPSILON
from wordvane.vectors.embeddings import Embeddings

DEFAULT_MOST_FREQUENT = 300_000
BLOCK_ROWS = 1 << 14  # candidates scored at a time: one row of scores stays in cache
BLOCK_QUESTIONS = 2048


@dataclass(frozen=True)
class SectionScore:
    """Accuracy on the questions that could be asked; None if there were none."""

    name: str
    total: int
    answered: int
    coverage: float
    accuracy: float | None  # by 3CosAdd
    accuracy_3cosmul: float | None


@dataclass(frozen=True)
class AnalogyReport(SectionScore):
    """The pooled score of an analogy file, and each section's."""

    sections: list[SectionScore]
    kind: Literal["analogies"] = "analogies"


@dataclass(frozen=True)
class PairReport:
    """Correlations between the model's cosines and people's scores; None where they are undefined."""

    name: str
    total: int
    answered: int
    coverage: float
    spearman: float | None
    pearson: float | None
    kind: Literal["pairs"] = "pairs"


def evaluate(
    model: Model,
    path: PathLike,
    *,
    most_frequent: int = DEFAULT_MOST_FREQUENT,
    unseen: bool = False,
    case_sensitive: bool = False,
    encoding: str = "utf-8",
) -> AnalogyReport | PairReport:
    """Score a model on an analogy or word-pair file, whichever it is.

    Only the `most_frequent` words take part, and an item with any other word lowers the coverage. With
    `unseen`, other words are looked up or built from n-grams; an analogy's answer must still be a candidate.
    """
    if most_frequent < 1:
        raise InputError(f"most_frequent must be at least 1, not {most_frequent}.", param="most_frequent")
    test_set = read_test_set(Path(path), encoding)
    items = test_set.words if isinstance(test_set, Pairs) else chain(*test_set.sections.values())
    lexicon = _Lexicon(model.embeddings, set(chain.from_iterable(items)), most_frequent, unseen, case_sensitive)
    if isinstance(test_set, Pairs):
        return _score_pairs(Path(path).name, test_set, lexicon)
    return _score_analogies(Path(path).name, test_set, lexicon)


class _Lexicon:
    """The candidate words. Unless case matters, a word stands for its most frequent case variant."""

    def __init__(
        self, embeddings: Embeddings, wanted: set[str], limit: int, unseen: bool, case_sensitive: bool
    ) -> None:
        self.embeddings = embeddings
        self.unseen = unseen
        self.fold = str if case_sensitive else str.upper
        words = embeddings.vocabulary.encoded(limit)
        self.size = len(words)
        self.variants: dict[str, list[int]] = {self.fold(word): [] for word in wanted}
        for row, word in enumerate(
            map(self.fold, map(partial(unicodedata.normalize, "NFC"), map(bytes.decode, words)))
        ):
            if word in self.variants:
                self.variants[word].append(row)
        self._directions: dict[str, Floats | None] = {}

    def rows(self, word: str) -> list[int]:
        return self.variants.get(self.fold(word), [])

    def direction(self, word: str) -> Floats | None:
        if word not in self._directions:
            self._directions[word] = None
            if rows := self.rows(word):
                self._directions[word] = unit(self.embeddings.vectors[rows[0]])
            elif self.unseen:
                with suppress(NoVectorError):
                    self._directions[word] = unit(self.embeddings.lookup(word).vector)
        return self._directions[word]


def _score_pairs(name: str, pairs: Pairs, lexicon: _Lexicon) -> PairReport:
    scored = []
    for words, human in zip(pairs.words, pairs.scores, strict=True):
        a, b = map(lexicon.direction, words)
        if a is not None and b is not None:
            scored.append((human, float(a @ b)))
    people, cosines = np.array(scored).reshape(-1, 2).T
    spearman, pearson = _correlation(_ranks(people), _ranks(cosines)), _correlation(people, cosines)
    return PairReport(name, len(pairs.words), len(scored), len(scored) / len(pairs.words), spearman, pearson)


def _ranks(values: Array) -> Array:
    """Ranks, with ties sharing their mean."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]


def _correlation(x: Array, y: Array) -> float | None:
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 1 and np.ptp(x) and np.ptp(y) else None


def _score_analogies(name: str, analogies: Analogies, lexicon: _Lexicon) -> AnalogyReport:
    def score(name: str, total: int, correct: Array) -> SectionScore:
        add, mul = correct.mean(axis=0).tolist() if len(correct) else (None, None)
        return SectionScore(name, total, len(correct), len(correct) / max(1, total), add, mul)

    candidates = lexicon.embeddings.unit_rows(slice(lexicon.size))
    sections, marks = [], []
    for title, questions in analogies.sections.items():
        asked = sorted(
            q for q in questions if lexicon.rows(q[3]) and all(lexicon.direction(w) is not None for w in q[:3])
        )
        correct = np.zeros((len(asked), 2), bool)
        for span in spans(len(asked), BLOCK_QUESTIONS):
            correct[span] = _solve(asked[span], lexicon, candidates)
        sections.append(score(title, len(questions), correct))
        marks.append(correct)
    pooled = score(name, sum(section.total for section in sections), np.concatenate(marks))
    return AnalogyReport(**vars(pooled), sections=sections)


def _answer_scores(questions: list[list[str]], lexicon: _Lexicon, candidates: Floats) -> Floats:
    """Each answer's score by both methods: its best case variant's, or -inf if it is a word of the question."""
    owners, rows = np.array([(n, row) for n, question in enumerate(questions) for row in lexicon.rows(question[3])]).T
    directions = np.array([[lexicon.direction(word) for word in question[:3]] for question in questions])
    a, b, c = np.einsum("ntd,nd->tn", directions[owners], candidates[rows]) / 2 + 0.5
    scores = np.full((len(questions), 2), -np.inf, np.float32)
    np.maximum.at(scores, owners, np.stack([b - a + c, b / (a + COSMUL_EPSILON) * c], axis=1))
    scores[[lexicon.rows(question[3]) in map(lexicon.rows, question[:3]) for question in questions]] = -np.inf
    return scores


def _solve(questions: list[list[str]], lexicon: _Lexicon, candidates: Floats) -> Array:
    """Whether each question's best candidate is its answer, by 3CosAdd and by 3CosMul.

    Test sets reuse a few words many times, so each word's cosines are computed once. Both methods then cost one
    elementwise operation a question, on what its pair (a, b) shares with its neighbours. The answers are scored
    first, so that a question can be dropped as soon as another word beats its answer.
    """
    places = {word: place for place, word in enumerate({word for question in questions for word in question[:3]})}
    halves = np.array([lexicon.direction(word) for word in places]) / 2
    bars = _answer_scores(questions, lexicon, candidates)
    standing = np.isfinite(bars).tolist()

    for span in spans(len(candidates), BLOCK_ROWS):
        shifted = halves @ candidates[span].T
        shifted += 0.5
        zero_rows, scores = np.flatnonzero(lexicon.embeddings.norms[span] == 0), np.empty_like(shifted[0])
        own = {
            w: [row - span.start for row in lexicon.rows(w) if span.start <= row < span.stop]
            for w in set(chain(*questions))
        }
        open_questions = (item for item in zip(questions, standing, bars.tolist(), strict=True) if any(item[1]))
        for (a, b), group in groupby(open_questions, key=lambda item: item[0][:2]):
            first, second = shifted[places[a]], shifted[places[b]]
            pairs = (np.add, second - first), (np.multiply, second / (first + COSMUL_EPSILON))
            for _, pair in pairs:
                pair[zero_rows] = pair[own[a] + own[b]] = -np.inf
            for (_, _, c, d), unbeaten, bar in group:
                for method, (combine, pair) in enumerate(pairs):
                    if unbeaten[method]:
                        combine(pair, shifted[places[c]], out=scores)
                        for column in own[c] + own[d]:
                            scores[column] = -np.inf
                        unbeaten[method] = bool(scores[scores.argmax()] <= bar[method])
    return np.array(standing)
