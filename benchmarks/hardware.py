"""What more cores or a GPU give: whole runs at the peers' settings, and the training loop's own rate."""

import argparse
import re
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from gensim.test.utils import datapath

import wordvane
from benchmarks.cores import round_trip
from benchmarks.measure import Usage, flags, hardware, print_header, print_scores, run
from benchmarks.peers import Peers
from benchmarks.training import ANALOGY_WORDS, HEADLINE, ROWS, head, peer_settings
from wordvane.cpu import available_cpus


class Result(NamedTuple):
    """One whole run."""

    seconds: float
    round_trips: str  # before and after it
    loop_rate: int
    megabytes: float
    analogies: float
    wordsim: float


def train(
    settings: dict[str, Any], where: str, options: argparse.Namespace, folder: Path
) -> tuple[Usage, wordvane.Model]:
    if where == "peer":
        peers = Peers(options.fasttext, options.glove)
        usage, file = peers.train(options.corpus, folder, settings | {"threads": available_cpus()}, quality=False)
        return usage, wordvane.import_vectors(file, folder / "model", overwrite=True, recall=1)
    settings = settings | ({"threads": where} if where.isdecimal() else {"device": where})
    command = [sys.executable, "-m", "wordvane", "train", "-o", folder / "model", "--overwrite", *flags(settings)]
    command += ["--tokenizer", "whitespace"]
    if settings["seed"] == 1:  # fills the kernel cache
        run(*command, head(options.corpus, 0.2, folder / "warm.txt"))
    return run(*command, options.corpus), wordvane.load(folder / "model")


def measure(row: str, where: str, seed: int, options: argparse.Namespace, folder: Path) -> Result:
    settings = peer_settings(row) | {"seed": seed}
    settings |= {name: value for name in ("epochs", "deterministic") if (value := getattr(options, name))}
    before = round_trip()
    usage, model = train(settings, where, options, folder)
    rates = re.findall(r"([\d,]+) words/s", usage.log) or ["0"]
    return Result(
        usage.seconds,
        f"{before}/{round_trip()}",
        int(rates[-1].replace(",", "")),
        usage.megabytes,
        model.evaluate(datapath("questions-words.txt"), most_frequent=ANALOGY_WORDS).accuracy or 0,
        model.evaluate(datapath("wordsim353.tsv")).spearman or 0,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="tokenised text")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=HEADLINE, metavar="ROW")
    parser.add_argument("--on", nargs="+", default=["1", str(available_cpus())], help="thread counts, cuda, or peer")
    parser.add_argument("--epochs", type=int, help="default: the peer's")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--deterministic", action="store_true")
    parser.add_argument("--fasttext", default="fasttext", help="the fastText program")
    parser.add_argument("--glove", type=Path, help="the folder of Stanford GloVe's programs")
    options = parser.parse_args()
    print(f"{options.corpus.name}; {hardware()}")
    print_header(["Row", "On", "Whole runs", "Round trips, ns", "Loop, words/s", "Memory", "Analogies", "WS-353"])
    with tempfile.TemporaryDirectory() as scratch:
        for row, where in product(options.rows, options.on):
            results = [measure(row, where, seed, options, Path(scratch)) for seed in range(1, options.seeds + 1)]
            seconds, trips, rates, megabytes, analogies, wordsim = zip(*results, strict=True)
            times, rate = ", ".join(f"{one:.1f}" for one in seconds) + " s", f"{median(rates) / 1e6:.1f}M"
            print_scores(
                row, where, times, ", ".join(trips), rate, f"{max(megabytes):,.0f} MB", fmean(analogies), fmean(wordsim)
            )


if __name__ == "__main__":
    main()
