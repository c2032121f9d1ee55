"""What more cores or a GPU give: whole runs at the peers' settings, and the training loop's own rate."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from gensim.test.utils import datapath

import wordvane
from benchmarks.measure import Usage, flags, hardware, print_header, print_row, run
from benchmarks.peers import DEFAULTS, Peers
from benchmarks.training import ANALOGY_WORDS, HEADLINE, ROWS, head
from wordvane.cpu import available_cpus


def train(row: str, where: str, options: argparse.Namespace, folder: Path) -> tuple[Usage, wordvane.Model]:
    settings = DEFAULTS[ROWS[row]["algorithm"]] | ROWS[row] | ({"epochs": options.epochs} if options.epochs else {})
    if where == "peer":
        peers = Peers(options.fasttext, options.glove)
        usage, file = peers.train(options.corpus, folder, settings | {"threads": available_cpus()}, quality=False)
        return usage, wordvane.import_vectors(file, folder / "model", overwrite=True, recall=1)
    settings |= {"threads": where} if where.isdecimal() else {"device": where}
    command = [sys.executable, "-m", "wordvane", "train", "-o", folder / "model", "--overwrite", *flags(settings)]
    command += ["--tokenizer", "whitespace"]
    if not options.compiled:
        run(*command, head(options.corpus, 0.2, folder / "warm.txt"))
    return run(*command, options.corpus), wordvane.load(folder / "model")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="tokenised text")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=HEADLINE, metavar="ROW")
    parser.add_argument("--on", nargs="+", default=["1", str(available_cpus())], help="thread counts, cuda, or peer")
    parser.add_argument("--epochs", type=int, help="default: the peer's")
    parser.add_argument("--compiled", action="store_true", help="the kernels are cached, so skip the warm-up runs")
    parser.add_argument("--fasttext", default="fasttext", help="the fastText program")
    parser.add_argument("--glove", type=Path, help="the folder of Stanford GloVe's programs")
    options = parser.parse_args()
    print(f"{options.corpus.name}; {hardware()}")
    print_header(["Row", "On", "Whole run", "Words a second in the loop", "Analogies"])
    with tempfile.TemporaryDirectory() as scratch:
        for row in options.rows:
            for where in options.on:
                usage, model = train(row, where, options, Path(scratch))
                rates = re.findall(r"([\d,]+) words/s", usage.log) or [""]
                accuracy = model.evaluate(datapath("questions-words.txt"), most_frequent=ANALOGY_WORDS).accuracy
                print_row([row, where, f"{usage.seconds:.1f} s", rates[-1], f"{accuracy:.3f}"])


if __name__ == "__main__":
    main()
