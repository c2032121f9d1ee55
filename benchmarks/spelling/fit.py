"""Fit the spelling corrector's weights: python -m benchmarks.spelling.fit DATA OTHER_ENGLISH_TEXT.

Half of the examples are slips, and half are real words that the vocabulary lacks, so the probabilities are calibrated
for that mixture. Vocabularies of three sizes take part. docs/quality.md lists the files of DATA.
"""

import json
import math
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.spelling.slips import korean_slip
from wordvane.text.rules import TextRules
from wordvane.vectors.spelling.novelty import Novelty
from wordvane.vectors.spelling.slips import SHORTLIST, Slip
from wordvane.vectors.spelling.speller import WEIGHTS, Evidence, Speller
from wordvane.vectors.spelling.transcription import transcribe
from wordvane.vectors.vocabulary import Vocabulary

SHARES = {1: 24_000, 0.1: 8_000, 0.01: 4_000}  # of the corpus, and how many slips are drawn for its vocabulary
MIN_COUNT = 5
PENALTY = 1e-5
SYLLABLES = re.compile("[가-힣]+")
Pairs = list[tuple[str, str]]
draw = random.Random(0)


class Example(NamedTuple):
    """The evidence about a word, and the place of the right choice: -1 for a new word."""

    evidence: Evidence
    answer: int


def english_slips(data: Path) -> Callable[[Counter[str], int], Pairs]:
    """Codespell's slips, less Wikipedia's. It lists many variants of programmers' words, so they are reweighted."""
    listed, held_out = (
        [tuple(line.split("\t")) for line in (data / "tasks" / f"misspellings-{name}.tsv").read_text().splitlines()]
        for name in ("codespell", "wikipedia")
    )
    scored = {slip for slip, _ in held_out}
    pairs = [(slip, word) for slip, word in listed if slip not in scored]
    variants = Counter(word for _, word in pairs)

    def sample(counts: Counter[str], size: int) -> Pairs:
        weights = [
            counts[word] ** 0.35 / (variants[word] ** 0.5 * len(word)) * (4 if _sounds_alike(slip, word) else 1)
            for slip, word in pairs
        ]
        return draw.choices(pairs, weights, k=size)

    return sample


def _sounds_alike(a: str, b: str) -> bool:
    return transcribe(a).outline == transcribe(b).outline


def korean_slips(counts: Counter[str], size: int) -> Pairs:
    """Made-up slips of words of two or more syllables."""
    words = [word for word in counts if len(word) > 1 and SYLLABLES.fullmatch(word)]
    return [(korean_slip(word, draw), word) for word in draw.choices(words, [counts[w] ** 0.6 for w in words], k=size)]


def examples(tokens: list[str], other: Counter[str], slips: Callable[[Counter[str], int], Pairs]) -> Iterator[Example]:
    """Slips and real unseen words, for the vocabulary of each share of a corpus."""
    unseen_shares = []
    for share, size in SHARES.items():
        counts = Counter(tokens[: int(share * len(tokens))])
        counts = Counter({word: count for word, count in counts.most_common() if count >= MIN_COUNT})
        speller = Speller.of(Vocabulary.of([word.encode() for word in counts]))
        pairs = [(slip, word) for slip, word in slips(counts, size) if slip not in counts]
        real = [word for word in other if word not in counts and word.isalpha()]
        unseen_shares.append(sum(other[word] for word in real))
        more = math.sqrt(unseen_shares[-1] / unseen_shares[0])  # a small vocabulary lacks more real words
        pairs += [
            (word, word) for word in draw.choices(real, [other[w] ** 0.5 for w in real], k=int(more * len(pairs)))
        ]
        for typed, meant in pairs:
            if evidence := speller.evidence(typed):
                row = speller.vocabulary.find(meant)
                yield Example(evidence, list(evidence.slips).index(row) if row in evidence.slips else -1)


def fit(given: list[Example]) -> dict[str, dict[str, float]]:
    """The weights of the greatest likelihood."""
    split, names = len(Slip._fields), Slip._fields + Novelty._fields
    features = np.zeros((len(given), SHORTLIST + 1, len(names)), np.float32)
    absent = np.zeros(features.shape[:2], np.float32)
    for at, (evidence, _) in enumerate(given):
        features[at, : len(evidence.slips), :split], features[at, -1, split:] = (
            [*evidence.slips.values()],
            evidence.novelty,
        )
        absent[at, len(evidence.slips) : -1] = -1e4
    scales = np.sqrt(np.square(features).sum(axis=(0, 1)) / len(given)) + 1e-6
    flat, right = (features / scales).reshape(-1, len(names)), np.eye(SHORTLIST + 1)[[answer for _, answer in given]]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax((flat @ weights.astype(np.float32)).reshape(absent.shape) + absent, axis=1).astype(float)
        gradient = (np.exp(logs) - right).ravel().astype(np.float32) @ flat / len(given)
        return -(logs * right).sum() / len(given) + PENALTY / 2 * weights @ weights, gradient + PENALTY * weights

    result = minimize(loss, np.zeros(len(names)), jac=True, method="BFGS")
    print(f"{len(given):,} examples, loss {result.fun:.4f}")
    weights = [(name, round(float(weight), 3)) for name, weight in zip(names, result.x / scales, strict=True)]
    return {"slip": dict(weights[:split]), "novelty": dict(weights[split:])}


def main(data: Path, other_english: Path) -> None:
    """Fit both scripts' weights, and write them."""
    words, stems = (TextRules.for_new_model(tokenizer) for tokenizer in ("words", "korean"))
    english, other = (words.scan(path.read_text(encoding="utf-8")) for path in (data / "en.txt", other_english))
    weights = {"alphabets": fit(list(examples(english, Counter(other), english_slips(data))))}
    pieces = stems.split((data / "ko.txt").read_text(encoding="utf-8"))
    analysed = {piece: stems.analyze(piece) for piece in set(pieces)}
    korean = [stem for piece in pieces for stem in analysed[piece]]
    cut = len(korean) * 9 // 10  # the last tenth is the other text
    held_out = Counter(filter(SYLLABLES.fullmatch, korean[cut:]))
    weights["hangul"] = fit(list(examples(korean[:cut], held_out, korean_slips)))
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
