"""Score this build's defaults on every measure of answer quality, beside the peers' defaults.

docs/quality.md lists the files that DATA must hold, and says how each measure is taken.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import hardware
from benchmarks.peers import DEFAULTS, Peers
from benchmarks.scorecard.queries import texts, unseen
from benchmarks.scorecard.sections import items, korean, large, small, tasks, unspaced, update
from benchmarks.scorecard.trainers import Bench

SECTIONS = {
    section.__name__: section for section in (small, tasks, large, korean, unspaced, unseen, texts, items, update)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scorecard", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--algorithms", nargs="+", choices=DEFAULTS, default=list(DEFAULTS))
    parser.add_argument(
        "--corpora",
        nargs="+",
        type=Path,
        default=[],
        help="for `small` and `large` in place of DATA's, and for `unseen`",
    )
    parser.add_argument("--seeds", type=int, default=3, help="for corpora of under 2M tokens, where scores are noisy")
    parser.add_argument("--keep", type=Path, help="a folder in which models are kept, and reused by later runs")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--fasttext", default="fasttext", help="the fastText program")
    parser.add_argument("--glove", type=Path, help="the folder of Stanford GloVe's programs")
    options = parser.parse_args()
    peers = None if options.no_peers else Peers(options.fasttext, options.glove)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        bench = Bench(options.data, folder, peers, options.algorithms, options.corpora, range(1, options.seeds + 1))
        print(hardware())
        for name in options.sections:
            print(f"\n## {SECTIONS[name].__doc__}")
            SECTIONS[name](bench)


if __name__ == "__main__":
    main()
