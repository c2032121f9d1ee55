"""Time each Python call and command on a model, beside gensim where it has the same call."""

import argparse
import tempfile
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.phrases import Phrases
from gensim.models.word2vec import LineSentence
from gensim.test.utils import datapath

import wordvane
from benchmarks.measure import WORDVANE, hardware, print_header, print_row, run, timed
from wordvane import training
from wordvane.training.corpus.encoding import read_corpus
from wordvane.training.corpus.sources import open_corpus

REPEAT_SECONDS = 0.3
FILE_WORDS = 100_000


def mean_seconds(call: Callable[[], Any]) -> float:
    """Repeat a quick call; time a slow one once."""
    if (first := timed(call)[0]) > REPEAT_SECONDS:
        return first
    times = [timed(call)[0]]
    while sum(times) < REPEAT_SECONDS and len(times) < 2000:
        times.append(timed(call)[0])
    return sum(times) / len(times)


def shown(seconds: float) -> str:
    return (
        f"{seconds:.2f} s"
        if seconds >= 0.1
        else f"{seconds * 1e3:.2f} ms"
        if seconds >= 1e-4
        else f"{seconds * 1e6:.1f} µs"
    )


def report(name: str, ours: Callable[[], Any], theirs: Callable[[], Any] | None = None) -> None:
    mine, peer = mean_seconds(ours), mean_seconds(theirs) if theirs else None
    print_row([name, shown(mine), shown(peer) if peer else "", f"{peer / mine:.1f}×" if peer else ""])


def queries(model: wordvane.Model, keyed: KeyedVectors) -> None:
    rows = np.random.default_rng(0).choice(np.flatnonzero(model.embeddings.norms), 5000)
    pool = [model.embeddings.vocabulary[row] for row in rows.tolist()]
    word, many, few = cycle(pool).__next__, pool[:1000], pool[:20]
    report("vector", lambda: model.vector(word()), lambda: keyed[word()])
    report("1,000 vectors", lambda: model.vectors(many), lambda: keyed[many])
    report("similarity", lambda: model.similarity(word(), word()), lambda: keyed.similarity(word(), word()))
    report(
        "set similarity",
        lambda: model.set_similarity(few[:10], few[10:]),
        lambda: keyed.n_similarity(few[:10], few[10:]),
    )
    report("1,000 × 1,000 similarities", lambda: model.similarity_matrix(many))
    report("odd one out", lambda: model.odd_one_out(few), lambda: keyed.doesnt_match(few))
    report("text vector, 20 words", lambda: model.text_vector(few), lambda: keyed.get_mean_vector(few))
    report("neighbours", lambda: model.neighbors(word()), lambda: keyed.most_similar(word()))
    report("neighbours, exact", lambda: model.neighbors(word(), exact=True), lambda: keyed.most_similar(word()))
    report(
        "neighbours of 100 words",
        lambda: model.batch_neighbors(many[:100]),
        lambda: list(map(keyed.most_similar, many[:100])),
    )
    report(
        "3CosMul",
        lambda: model.analogy(*few[:3], method="3cosmul"),
        lambda: keyed.most_similar_cosmul(few[1:3], few[:1]),
    )
    report(
        "within 1,000 words",
        lambda: model.neighbors(word(), within=many),
        lambda: keyed.most_similar_to_given(word(), many),
    )
    report("prefix search", lambda: model.vocabulary(word(), limit=10))
    analogies, pairs = datapath("questions-words.txt"), datapath("wordsim353.tsv")
    if "love" not in model:  # not an English model
        return
    report("Google analogies", lambda: model.evaluate(analogies), lambda: keyed.evaluate_word_analogies(analogies))
    report("WordSim-353", lambda: model.evaluate(pairs), lambda: keyed.evaluate_word_pairs(pairs))


def files(model: wordvane.Model, folder: Path) -> None:
    """Reading and writing the model's first words. Imports build no index here."""
    small = folder / "first"
    wordvane.compress(model.path, small, precision="float32", max_words=FILE_WORDS, max_ngrams=0)
    for kind in "text", "binary":
        file, binary = folder / kind, kind == "binary"
        wordvane.export_vectors(small, file, f"word2vec-{kind}", skip_unfit=True)
        report(
            f"import {kind}, {min(len(model), FILE_WORDS):,} words",
            lambda file=file: wordvane.import_vectors(file, folder / "imported", overwrite=True, recall=1),
            lambda file=file, binary=binary: KeyedVectors.load_word2vec_format(file, binary=binary),
        )
    keyed = KeyedVectors.load_word2vec_format(folder / "binary", binary=True)
    report(
        "export text",
        lambda: wordvane.export_vectors(small, folder / "text", "word2vec-text", overwrite=True, skip_unfit=True),
        lambda: keyed.save_word2vec_format(folder / "theirs"),
    )


def commands(model: wordvane.Model) -> None:
    word = model.embeddings.vocabulary[len(model) // 2]
    for arguments in ["--help"], ["vector", model.path, "--", word], ["neighbors", model.path, "--", word]:
        print_row(
            [f"`wordvane {arguments[0]}`", shown(min(run(WORDVANE, *arguments).seconds for _ in range(3))), "", ""]
        )


def phrases(corpus: Path, folder: Path) -> None:
    def gensim() -> None:
        frozen = Phrases(LineSentence(corpus)).freeze()
        for line in LineSentence(corpus):
            frozen[line]

    settings = training.Settings(phrases=True, tokenizer="whitespace")
    report("find and join phrases", lambda: read_corpus(open_corpus(corpus, settings), settings, folder), gensim)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--files", action="store_true", help="also time importing and exporting")
    parser.add_argument("--corpus", type=Path, help="also time phrase detection on this tokenised text")
    options = parser.parse_args()
    model = wordvane.load(options.model)
    keyed = KeyedVectors(model.dim)
    keyed.add_vectors(model.words(), model.vectors())
    keyed.fill_norms()
    print(f"{len(model):,} × {model.dim}; {hardware()}")
    print_header(["Call", "Wordvane", "gensim", "Ratio"])
    queries(model, keyed)
    commands(model)
    with tempfile.TemporaryDirectory() as scratch:
        if options.files:
            files(model, Path(scratch))
        if options.corpus:
            phrases(options.corpus, Path(scratch))


if __name__ == "__main__":
    main()
