"""Train on one corpus with Wordvane and with each peer, and compare time, memory and quality.

Every run is a whole process, from the text to a saved model. The corpus must be tokenised already.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean, median
from typing import Any

from gensim.test.utils import datapath

import wordvane
from benchmarks.chart import draw_chart
from benchmarks.measure import WORDVANE, Usage, flags, hardware, print_header, print_row, run, update_json
from benchmarks.peers import DEFAULTS, NAMES, Peers

ROWS: dict[str, dict[str, Any]] = {
    "skipgram": {"algorithm": "word2vec"},
    "skipgram-300": {"algorithm": "word2vec", "dim": 300},
    "cbow": {"algorithm": "word2vec", "architecture": "cbow"},
    "fasttext": {"algorithm": "fasttext"},
    "glove": {"algorithm": "glove"},
    "fasttext-cbow": {"algorithm": "fasttext", "architecture": "cbow"},
    "hierarchical": {"algorithm": "word2vec", "loss": "hierarchical"},
    "dim-50": {"algorithm": "word2vec", "dim": 50},
    "dim-200": {"algorithm": "word2vec", "dim": 200},
    "negative-10": {"algorithm": "word2vec", "negative": 10},
    "negative-15": {"algorithm": "word2vec", "negative": 15},
    "window-10": {"algorithm": "word2vec", "window": 10},
    "one-thread": {"algorithm": "word2vec", "threads": 1},
}
HEADLINE = list(ROWS)[:5]
WITH_DEFAULTS = ("skipgram", "fasttext", "glove")  # these rows are also run with no flags
ANALOGY_WORDS = 30_000


def peer_settings(row: str) -> dict[str, Any]:
    """A row's settings. fastText does not respell unseen words, so we build no corrector either."""
    algorithm = ROWS[row]["algorithm"]
    return DEFAULTS[algorithm] | ({"unseen": "ngrams"} if algorithm == "fasttext" else {}) | ROWS[row]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument(
        "--rows", nargs="+", choices=ROWS, default=HEADLINE, metavar="ROW", help=f"of {', '.join(ROWS)}"
    )
    parser.add_argument(
        "--sets", nargs="+", type=Path, help="analogy and pair files (default: those in gensim's wheel)"
    )
    parser.add_argument("--unseen", action="store_true", help="score every word, building unseen ones from n-grams")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--default-seeds", type=int, default=1, help="runs with no flags; 0 for none")
    parser.add_argument(
        "--quick", type=float, metavar="MB", help="only the corpus's first megabytes, and one run of each"
    )
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--fasttext", default="fasttext", help="the fastText program")
    parser.add_argument("--glove", type=Path, help="the folder of Stanford GloVe's programs")
    parser.add_argument("--results", type=Path, help="a JSON file to add the rows to")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the results in")
    return parser.parse_args()


def measure(model: wordvane.Model, usage: Usage, options: argparse.Namespace) -> dict[str, float]:
    """A run's cost, its mean analogy accuracy and its mean Spearman correlation."""
    sets = options.sets or list(map(datapath, ("questions-words.txt", "wordsim353.tsv", "simlex999.txt")))
    scores: dict[str, list[float]] = {"analogies": [], "spearman": []}
    for file in sets:
        report = model.evaluate(
            file, unseen=options.unseen, **({} if options.unseen else {"most_frequent": ANALOGY_WORDS})
        )
        if report.kind == "analogies":
            scores["analogies"].append(report.accuracy or 0)
        else:
            scores["spearman"].append(model.evaluate(file, unseen=options.unseen).spearman or 0)
    return {"seconds": usage.seconds, "megabytes": usage.megabytes} | {
        name: fmean(values or [0]) for name, values in scores.items()
    }


def ours(
    corpus: Path, folder: Path, settings: dict[str, Any], seeds: int, options: argparse.Namespace
) -> dict[str, float]:
    """The median time and the mean scores of some seeds, after a tiny run that fills the kernel cache."""
    command = [WORDVANE, "train", "-o", folder / "ours", "--overwrite", "--tokenizer", "whitespace", *flags(settings)]
    run(*command, head(corpus, 0.2, folder / "warm.txt"))
    runs = []
    for seed in range(1, seeds + 1):
        usage = run(*command, corpus, "--seed", seed)
        model = wordvane.load(folder / "ours")
        runs.append(measure(model, usage, options) | {"index_seconds": model.index.info.build_seconds})
    return {name: fmean(one[name] for one in runs) for name in runs[0]} | {
        "seconds": median(one["seconds"] for one in runs)
    }


def head(corpus: Path, megabytes: float, path: Path) -> Path:
    with corpus.open("rb") as file:
        start = file.read(int(megabytes * 1e6))
    path.write_bytes(start[: start.rfind(b" ")])
    return path


def compare(name: str, corpus: Path, folder: Path, options: argparse.Namespace) -> dict[str, dict[str, float]]:
    """One row's runs, back to back."""
    algorithm = ROWS[name]["algorithm"]
    settings = {"threads": options.threads} | peer_settings(name)
    runs = {}
    if not options.no_peers and (algorithm != "glove" or options.glove):
        usage, file = Peers(options.fasttext, options.glove).train(corpus, folder, settings, quality=not options.quick)
        runs[NAMES[algorithm]] = measure(wordvane.import_vectors(file, folder / "peer", recall=1), usage, options)
    runs["Wordvane, same settings"] = ours(corpus, folder, settings, 1 if options.quick else options.seeds, options)
    if name in WITH_DEFAULTS and options.default_seeds:
        defaults = {"algorithm": algorithm, "threads": options.threads}
        runs["Wordvane, no flags"] = ours(corpus, folder, defaults, options.default_seeds, options)
    return runs


def main() -> None:
    options = parse_arguments()
    print(f"{options.corpus.name}, {options.threads} threads; {hardware()}")
    print_header(["Row", "Trainer", "Time", "of it, index", "Speed-up", "Peak memory", "Analogies", "Spearman"])
    results = {}
    for name in options.rows:
        with tempfile.TemporaryDirectory() as scratch:
            corpus = (
                head(options.corpus, options.quick, Path(scratch, "quick.txt")) if options.quick else options.corpus
            )
            runs = results[name] = compare(name, corpus, Path(scratch), options)
        peer = runs.get(NAMES[ROWS[name]["algorithm"]])
        for trainer, r in runs.items():
            index = f"{r['index_seconds']:.1f} s" if "index_seconds" in r else ""
            ratio = f"{peer['seconds'] / r['seconds']:.1f}×" if peer and r is not peer else ""
            quality = f"{r['analogies']:.3f}", f"{r['spearman']:.3f}"
            print_row([name, trainer, f"{r['seconds']:.1f} s", index, ratio, f"{r['megabytes']:,.0f} MB", *quality])
        if options.results:
            results = update_json(options.results, results)
    if options.chart:
        draw_chart(results, options.chart)


if __name__ == "__main__":
    main()
