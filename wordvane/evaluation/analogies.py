"""Analogies: how often the best candidate is the expected answer, by 3CosAdd and by 3CosMul.

Test sets reuse a few words many times, so each word's cosines are computed once. Both methods then cost one
elementwise operation a question, on what its pair (a, b) shares with its neighbours. The answers are scored
first, so that a question can be dropped as soon as another word beats its answer.
"""

from dataclasses import dataclass
from itertools import chain, groupby
from typing import Literal

import numpy as np

from wordvane.arrays import Array, Floats, spans
from wordvane.evaluation.lexicon import Lexicon
from wordvane.evaluation.testsets import Analogies
from wordvane.search.query import COSMUL_EPSILON

Question = list[str]  # a, b, c and the answer
BLOCK_ROWS = 1 << 14  # candidates scored at a time: one row of scores stays in cache
BLOCK_QUESTIONS = 2048
COMBINE = (np.add, np.multiply)  # how 3CosAdd and 3CosMul join a pair's share of a score to the third word's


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


def score_analogies(name: str, analogies: Analogies, lexicon: Lexicon) -> AnalogyReport:
    """Score the questions of which every word takes part."""
    candidates = lexicon.embeddings.unit_rows(slice(lexicon.size))
    sections, marks = [], []
    for title, questions in analogies.sections.items():
        asked = sorted(question for question in questions if _can_ask(question, lexicon))
        correct = np.zeros((len(asked), 2), bool)
        for span in spans(len(asked), BLOCK_QUESTIONS):
            correct[span] = _solve(asked[span], lexicon, candidates)
        sections.append(_section_score(title, len(questions), correct))
        marks.append(correct)
    pooled = _section_score(name, sum(section.total for section in sections), np.concatenate(marks))
    return AnalogyReport(**vars(pooled), sections=sections)


def _can_ask(question: Question, lexicon: Lexicon) -> bool:
    return bool(lexicon.rows(question[3])) and all(lexicon.direction(word) is not None for word in question[:3])


def _section_score(name: str, total: int, correct: Array) -> SectionScore:
    add, mul = correct.mean(axis=0).tolist() if len(correct) else (None, None)
    return SectionScore(name, total, len(correct), len(correct) / max(1, total), add, mul)


def _solve(questions: list[Question], lexicon: Lexicon, candidates: Floats) -> Array:
    """For each of the sorted questions and each method, whether no candidate beats the answer."""
    words = list(set(chain.from_iterable(questions)))
    given = list({word for question in questions for word in question[:3]})
    halves = np.array([lexicon.direction(word) for word in given]) / 2
    answer_scores = _answer_scores(questions, lexicon, candidates)
    unbeaten, bars = np.isfinite(answer_scores).tolist(), answer_scores.tolist()
    for span in spans(len(candidates), BLOCK_ROWS):
        cosines = halves @ candidates[span].T
        cosines += 0.5
        block = _Block(dict(zip(given, cosines, strict=True)), words, lexicon, span)
        still_open = (number for number in range(len(questions)) if any(unbeaten[number]))
        for (a, b), numbers in groupby(still_open, key=lambda number: questions[number][:2]):
            shares = block.pair_shares(a, b)
            for number in numbers:
                unbeaten[number] = block.survives(questions[number], shares, bars[number], unbeaten[number])
    return np.array(unbeaten)


class _Block:
    """A run of candidates, with each given word's cosines to them, shifted to lie between 0 and 1."""

    def __init__(self, cosines: dict[str, Floats], words: list[str], lexicon: Lexicon, span: slice) -> None:
        self._cosines = cosines
        self._zero_columns = np.flatnonzero(lexicon.embeddings.norms[span] == 0)
        self._columns = {
            word: [row - span.start for row in lexicon.rows(word) if span.start <= row < span.stop] for word in words
        }
        self._scores = np.empty(span.stop - span.start, np.float32)

    def pair_shares(self, a: str, b: str) -> tuple[Floats, Floats]:
        """What "a is to b" contributes to each candidate's score, by each method."""
        first, second = self._cosines[a], self._cosines[b]
        shares = second - first, second / (first + COSMUL_EPSILON)
        for share in shares:
            share[self._zero_columns] = share[self._columns[a] + self._columns[b]] = -np.inf
        return shares

    def survives(
        self, question: Question, shares: tuple[Floats, Floats], bars: list[float], unbeaten: list[bool]
    ) -> list[bool]:
        """By each method, whether an answer that was unbeaten still is, after these candidates."""
        return [
            alive and self._best_rival(question, combine, share) <= bar
            for alive, combine, share, bar in zip(unbeaten, COMBINE, shares, bars, strict=True)
        ]

    def _best_rival(self, question: Question, combine: np.ufunc, share: Floats) -> float:
        _, _, c, answer = question
        scores = combine(share, self._cosines[c], out=self._scores)
        for column in self._columns[c] + self._columns[answer]:
            scores[column] = -np.inf
        return scores.item(scores.argmax())


def _answer_scores(questions: list[Question], lexicon: Lexicon, candidates: Floats) -> Floats:
    """Each answer's score by both methods: its best case variant's, or -inf if it is a word of the question."""
    owners, rows = np.array([(n, row) for n, question in enumerate(questions) for row in lexicon.rows(question[3])]).T
    directions = np.array([[lexicon.direction(word) for word in question[:3]] for question in questions])
    a, b, c = np.einsum("ntd,nd->tn", directions[owners], candidates[rows]) / 2 + 0.5
    scores = np.full((len(questions), 2), -np.inf, np.float32)
    np.maximum.at(scores, owners, np.stack([b - a + c, b / (a + COSMUL_EPSILON) * c], axis=1))
    scores[[lexicon.rows(question[3]) in map(lexicon.rows, question[:3]) for question in questions]] = -np.inf
    return scores
