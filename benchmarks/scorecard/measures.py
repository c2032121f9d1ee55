"""Each measure of quality, as a function of a model and its test data."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean

import numpy as np
from gensim.parsing.preprocessing import stem
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression

from benchmarks.scorecard.trainers import Bench, Trained
from benchmarks.training import ANALOGY_WORDS
from wordvane import Model, NoVectorError
from wordvane.arrays import Floats, unit
from wordvane.evaluation.testsets import Pairs, read_test_set
from wordvane.text.korean import sole_stem

PARTICLES = (
    "이 가 은 는 을 를 의 에 와 과 도 만 로 으로 에서 에게 에는 에도 부터 까지 보다 처럼 이나 나 들 들은 들이 들을 들의"
)


def analogy_halves(model: Model, file: Path) -> tuple[float, float, float]:
    """Accuracy on all of Google's analogies, on those about meaning, and on those about grammar."""
    report = model.evaluate(file, most_frequent=ANALOGY_WORDS)
    assert report.kind == "analogies"
    asked = [section for section in report.sections if section.accuracy is not None]
    halves = [[section for section in asked if section.name.startswith("gram") == grammar] for grammar in (False, True)]
    meaning, grammar = (fmean([s.accuracy or 0 for s in half], [s.answered for s in half]) for half in halves)
    return report.accuracy or 0, meaning, grammar


def word_pairs(model: Model, files: Iterable[Path]) -> float:
    """Spearman's correlation over the pairs in the vocabulary, as a mean of the files weighted by those pairs."""
    reports = [report for report in map(model.evaluate, files) if report.kind == "pairs" and report.spearman]
    return fmean([r.spearman or 0 for r in reports], [r.answered for r in reports]) if reports else np.nan


def misspellings(model: Model, pairs: Iterable[Sequence[str]]) -> float:
    """Among unseen slips of vocabulary words, the share whose nearest neighbour is the intended word."""
    asked = [(slip, word) for slip, word in pairs if slip not in model and word in model]
    right = 0
    for slip, word in asked:
        with suppress(NoVectorError):
            right += model.neighbors(slip, 1)[0].word == model.lookup(word).word
    return right / len(asked)


def unseen_pairs(model: Model, file: Path) -> float:
    """Spearman's correlation over the pairs with an unseen word. A pair with no vector counts as unrelated."""
    pairs, scored = read_test_set(file), []
    assert isinstance(pairs, Pairs)
    for (a, b), score in zip(pairs.words, pairs.scores, strict=True):
        if a not in model or b not in model:
            cosine = 0.0
            with suppress(NoVectorError):
                cosine = model.similarity(a, b)
            scored.append((score, cosine))
    return spearmanr(scored).statistic


def top_probabilities(model: Model, words: Iterable[str]) -> list[tuple[str, str, float]]:
    """Each unseen word that has a spelling, with the likeliest and its probability."""
    entries = []
    for word in words:
        with suppress(NoVectorError):
            entries.append(model.lookup(word))
    return [(entry.word, *entry.spellings[0]) for entry in entries if entry.spellings]


def false_alarms(model: Model, words: Iterable[str]) -> float:
    """The share of unseen real words that get a spelling at over 0.5, other than a form of the same word."""
    unseen = [word for word in words if word not in model]
    likely = [(word, meant) for word, meant, probability in top_probabilities(model, unseen) if probability > 0.5]
    return sum(stem(word) != stem(meant) for word, meant in likely) / len(unseen)


def text_vectors(trained: Trained, texts: Sequence[str]) -> Floats:
    """A row for each text."""
    return trained.model.text_vectors(map(trained.prepared, texts))


def sentence_pairs(trained: Trained, rows: list[list[str]]) -> float:
    """Spearman's correlation between people's scores and the cosines of two texts."""
    first, second, scores = zip(*rows, strict=True)
    cosines = (text_vectors(trained, first) * text_vectors(trained, second)).sum(axis=1)
    return spearmanr(cosines, list(map(float, scores))).statistic


def cranfield(bench: Bench, trained: Trained) -> float:
    """Mean nDCG@10, where a document with any grade above 0 is relevant."""
    documents, queries, grades = (bench.rows(f"cranfield-{part}") for part in ("docs", "queries", "qrels"))
    relevant = {(query, document) for query, document, grade in grades if int(grade) > 0}
    gains = np.array([[(query, document) in relevant for document, _ in documents] for query, _ in queries])
    left, right = (text_vectors(trained, [text for _, text in rows]) for rows in (queries, documents))
    found = np.take_along_axis(gains, np.argsort(-left @ right.T)[:, :10], 1)
    discounts = 1 / np.log2(np.arange(2, 12))
    judged = gains.any(axis=1)
    return np.mean((found @ discounts)[judged] / (np.sort(gains)[:, :-11:-1] @ discounts)[judged])


def sentiment(trained: Trained, train: list[list[str]], test: list[list[str]]) -> float:
    """The test accuracy of a logistic regression, at scikit-learn's defaults, on text vectors."""
    (x, y), (test_x, test_y) = (
        (text_vectors(trained, [text for text, _ in rows]), [label for _, label in rows]) for rows in (train, test)
    )
    return LogisticRegression(max_iter=1000).fit(x, y).score(test_x, test_y)


def particle_neighbors(model: Model, nouns: Iterable[str]) -> float:
    """The share of nouns' ten neighbours that are the same noun with a particle, by a list or by the analyser."""
    known, endings = [noun for noun in nouns if noun in model], PARTICLES.split()
    return fmean(
        found.word.startswith(noun) and (found.word.removeprefix(noun) in endings or sole_stem(found.word) == noun)
        for noun, neighbors in zip(known, model.batch_neighbors(known), strict=True)
        for found in neighbors
    )


def precision(model: Model, categories: dict[str, int], items: Iterable[str] | None = None) -> float:
    """The share of items' ten neighbours that are in their category."""
    asked = [item for item in items or categories if item in model]
    found = zip(asked, model.batch_neighbors(asked), strict=True)
    return fmean(categories[near.word] == categories[item] for item, neighbors in found for near in neighbors)


def mean_cosine(model: Model) -> float:
    """The mean cosine between all words: near 0 in a sound model, and near 1 in a collapsed one."""
    return float(np.square(unit(model.vectors()).mean(axis=0)).sum())
