"""The scorecard's tables on unseen words and texts."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean
from string import ascii_lowercase

from benchmarks.measure import print_header, print_scores
from benchmarks.scorecard import measures
from benchmarks.scorecard.trainers import Bench, Trained
from benchmarks.spelling.slips import any_jamo, any_letter, korean_slip
from wordvane import Model

MADE_UP = 2000  # slips of each kind
COMMON = 10_000  # words
BINS = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 1.01)


def unseen(bench: Bench) -> None:
    """Unseen words"""
    print_header(["Model", "Wikipedia's misspellings", "Rare Words with an unseen word", "False alarms"])
    slips, rare = bench.rows("misspellings-wikipedia"), bench.data / "eval" / "EN-RW-STANFORD.txt"
    real = _words(bench, bench.ours(bench.data / "en.txt").model, "sst2-train", "stsb-en-test")
    for name, trained in _english_models(bench):
        model = trained.model
        scores = measures.misspellings(model, slips), measures.unseen_pairs(model, rare)
        print_scores(name, *scores, measures.false_alarms(model, real))
    _calibration(bench.ours(bench.data / "en.txt").model, slips, real)
    _made_up(bench)


def _english_models(bench: Bench) -> Iterator[tuple[str, Trained]]:
    corpus = bench.data / "en.txt"
    if peer := bench.peer(corpus, "fasttext"):
        yield "fastText", peer
    for algorithm in bench.algorithms:
        trained = bench.ours(corpus, algorithm=algorithm)
        yield f"{algorithm}, --unseen ngrams", bench.imported(trained, unseen="ngrams")
        yield f"{algorithm}, --unseen spelling", bench.imported(trained, unseen="spelling")
        if algorithm != "fasttext":
            yield f"{algorithm}'s bare vectors", bench.imported(trained, bare=True, unseen="spelling")


def _words(bench: Bench, model: Model, *tables: str) -> list[str]:
    """The distinct unseen words, of letters only, in the first column of some tables."""
    scan = model.manifest.description.text.scan
    words = {word for table in tables for row in bench.rows(table) for word in scan(row[0])}
    return sorted(word for word in words if word.isalpha() and word not in model)


def _calibration(model: Model, slips: list[list[str]], real: list[str]) -> None:
    """How often the likeliest spelling is right, among as many slips as real words."""
    pairs = [(slip, word) for slip, word in slips if slip not in model and word in model]
    typed, right = sorted({slip for slip, _ in pairs}), set(pairs)
    size, draw = min(len(typed), len(real)), random.Random(0)
    found = measures.top_probabilities(model, draw.sample(typed, size) + draw.sample(real, size))
    print_header(["Probability", "Words", "Mean probability", "Right"])
    for low, high in pairwise(BINS):
        stated, hits = zip(*((p, (word, meant) in right) for word, meant, p in found if low <= p < high), strict=True)
        print_scores(f"from {low}", len(hits), fmean(stated), fmean(hits))


def _made_up(bench: Bench) -> None:
    print_header(["Corpus", "Made-up slips", "Intended word first", "By n-grams alone"])
    draw, model = random.Random(1), bench.ours(bench.data / "ko.txt").model
    hangul = [word for word in model if re.fullmatch("[가-힣]+", word)]
    longer = [(any_jamo(word, draw), word) for word in draw.sample([w for w in hangul if len(w) > 2], MADE_UP)]
    short = [(korean_slip(w, draw), w) for w in draw.sample([w for w in hangul[:COMMON] if len(w) == 2], MADE_UP)]
    rows = [(model, "one jamo, in three or more syllables", longer), (model, "by ear or key, in two syllables", short)]
    for corpus in bench.corpora:
        model = bench.ours(corpus).model
        words = [word for word in model if word.isalpha() and len(word) > 4]
        letters = "".join(words[:1000])
        pairs = [(any_letter(word, letters, draw), word) for word in draw.choices(words, k=MADE_UP)]
        rows.append((model, "one letter, in five or more", pairs))
    for model, kind, pairs in rows:
        print_scores(model.name, kind, *(measures.misspellings(m, pairs) for m in (model, model.with_unseen("ngrams"))))


def texts(bench: Bench) -> None:
    """Texts"""
    print_header(["Algorithm", "Pooling", "STS-B", "With a word in five misspelt", "SICK", "KorSTS", "Cranfield"])
    clean = bench.rows("stsb-en-test")
    english = clean, _misspelt(clean), bench.rows("sick-test")
    corpora = bench.data / "en.txt", bench.data / "ko.txt", bench.column("cranfield-docs", 1)
    for algorithm, pooling in product(bench.algorithms, ("the peer's", "mean", "weighted")):
        en, ko, abstracts = (_pooled(bench, corpus, algorithm, pooling) for corpus in corpora)
        if en and ko and abstracts:
            scores = [measures.sentence_pairs(en, rows) for rows in english]
            scores += [measures.sentence_pairs(ko, bench.rows("korsts-test")), measures.cranfield(bench, abstracts)]
            print_scores(algorithm, pooling, *scores)


def _pooled(bench: Bench, corpus: Path, algorithm: str, pooling: str) -> Trained | None:
    if pooling == "the peer's":
        return bench.peer(corpus, algorithm)
    trained = bench.ours(corpus, algorithm=algorithm)
    return trained if pooling == "weighted" else bench.imported(trained, pooling=pooling)


def _misspelt(rows: Sequence[list[str]]) -> list[list[str]]:
    """Each word has a one in five chance of a slip, which changes, adds, drops, doubles or swaps a letter."""
    draw = random.Random(0)

    def slip(word: re.Match[str]) -> str:
        return any_letter(word[0], ascii_lowercase, draw) if draw.random() < 0.2 else word[0]

    return [[*(re.sub("[A-Za-z]+", slip, text) for text in texts), score] for *texts, score in rows]
