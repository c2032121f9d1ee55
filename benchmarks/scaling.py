"""Wordvane against itself: what raw text, ranks, PyTorch, AVX2 and a larger corpus each cost."""

import argparse
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from gensim.test.utils import datapath

import wordvane
from benchmarks.measure import WORDVANE, flags, hardware, print_header, print_row, run
from benchmarks.training import ANALOGY_WORDS, ROWS, WITH_DEFAULTS, head, peer_settings

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}
MODES = ("threads", "raw", "one-thread", "ranks-2", "ranks-4", "torch", "avx2", "first-run", "tenfold")


def tenfold(corpus: Path, path: Path) -> Path:
    """Ten copies. Each but the first respells a share of the rarer words, so that the vocabulary grows too."""
    text = corpus.read_bytes()
    words = re.split(rb"([ \n])", text)
    rare = [word for word, count in Counter(words).items() if count < 100]
    with path.open("wb") as file:
        file.write(text)
        for copy in range(1, 10):
            respelt = {word: b"%b%d" % (word, copy) for word in rare[copy % 4 :: 4]}
            file.write(b"".join(map(respelt.get, words, words)))
    return path


def measure(mode: str, settings: dict[str, Any], options: argparse.Namespace, folder: Path) -> list[str]:
    corpus, launcher, env = options.corpus, [], {}
    settings = settings | {"threads": 1 if mode == "one-thread" or mode.startswith("ranks") else 2}
    settings |= {"backend": "torch"} if mode == "torch" else {}
    if mode == "raw":
        corpus, settings = options.raw, settings | {"tokenizer": "words"}
    elif mode == "tenfold":
        corpus = (
            folder / "tenfold.txt" if (folder / "tenfold.txt").exists() else tenfold(corpus, folder / "tenfold.txt")
        )
    elif mode.startswith("ranks"):
        launcher = [
            Path(sys.executable).with_name("torchrun"),
            "--nproc-per-node",
            mode[-1],
            "--master-addr",
            "127.0.0.1",
            "--no-python",
        ]
    elif mode == "avx2":
        env = AVX2
    train = [WORDVANE, "train", "-o", folder / "model", "--overwrite", *flags(settings)]
    warm = head(options.corpus, 0.2, folder / "warm.txt")
    if mode == "first-run":  # a tiny corpus, so that the time is compilation's
        corpus, env = warm, {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
    else:
        run(*launcher, *train, warm, env=env)
    usage = run(*launcher, *train, corpus, env=env)
    model = wordvane.load(folder / "model")
    accuracy = model.evaluate(datapath("questions-words.txt"), most_frequent=ANALOGY_WORDS).accuracy or 0
    seconds = (f"{seconds:.1f} s" for seconds in (usage.seconds, model.index.info.build_seconds))
    return [*seconds, f"{usage.megabytes:,.0f} MB", f"{len(model):,}", f"{accuracy:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="tokenised text")
    parser.add_argument("--raw", type=Path, help="the same text before tokenising")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=WITH_DEFAULTS, metavar="ROW")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["threads", "tenfold"])
    parser.add_argument("--epochs", type=int, help="default: the peer's, as for every other setting")
    options = parser.parse_args()
    if "raw" in options.modes and not options.raw:
        parser.error("the raw mode needs --raw")
    print(f"{options.corpus.name}; {hardware()}")
    print_header(["Row", "Mode", "Time", "of it, index", "Peak memory", "Words", "Analogies"])
    with tempfile.TemporaryDirectory() as scratch:
        for row in options.rows:
            settings = peer_settings(row) | {"tokenizer": "whitespace"}
            settings |= {"epochs": options.epochs} if options.epochs else {}
            for mode in options.modes:
                print_row([row, mode, *measure(mode, settings, options, Path(scratch))])


if __name__ == "__main__":
    main()
