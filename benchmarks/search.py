"""One search at a time in process, beside SymphonyQG, both on one core.

SymphonyQG gets the least effort at which it reaches the recall on the very queries that are timed.
"""

import argparse
import tempfile
from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from rabitqlib import SymqgIndex
from threadpoolctl import threadpool_limits

import wordvane
from benchmarks.measure import hardware, print_header, print_row, timed
from wordvane.arrays import Floats, Ints
from wordvane.cpu import available_cpus
from wordvane.search.calibration import DEFAULT_RECALL
from wordvane.search.index import CALIBRATED_DEPTH
from wordvane.search.recall import RecallTest, recall_tests

QUERIES, RUNS, DEGREE = 1000, 3, 64
EFFORTS = range(50, 5000, 50)
Search = Callable[[Floats], tuple[Ints, Floats]]


def one_by_one(search: Search, test: RecallTest) -> tuple[float, float]:
    """Seconds for a query, and the recall@10."""
    seconds, found = timed(lambda: [search(target[None]) for target in test.targets])
    return seconds / len(found), test.judge(*map(np.concatenate, zip(*found, strict=True))).mean()


def compare(kind: str, test: RecallTest, model: wordvane.Model, graph: Any, units: Floats) -> None:
    def ours(target: Floats) -> tuple[Ints, Floats]:
        return model.index.search(model.embeddings, target, CALIBRATED_DEPTH)

    def theirs(effort: int) -> Search:
        def search(target: Floats) -> tuple[Ints, Floats]:
            rows = graph.search(target, CALIBRATED_DEPTH, effort, num_threads=1)[0]
            return rows, target @ units[rows[0]].T  # both sides return true cosines

        return search

    least = bisect_left(EFFORTS, True, key=lambda effort: one_by_one(theirs(effort), test)[1] >= DEFAULT_RECALL)
    searches = ours, theirs(EFFORTS[min(least, len(EFFORTS) - 1)])
    runs = [[one_by_one(search, test) for search in searches] for _ in range(RUNS)]
    mine, peer = (median(run[side][0] for run in runs) for side in range(2))
    recalls = (f"{recall:.3f}" for _, recall in runs[0])
    print_row([kind, f"{mine * 1e3:.2f} ms", f"{peer * 1e3:.2f} ms", f"{peer / mine:.1f}×", *recalls])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="vectors to import")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = wordvane.import_vectors(options.file, Path(scratch, "model"))
        embeddings = model.embeddings
        units, graph = embeddings.unit_rows(slice(None)), SymqgIndex(model.dim, max_degree=DEGREE, metric="ip", seed=1)
        seconds = timed(graph.add, units, num_threads=available_cpus())[0]
        print(f"{len(model):,} × {model.dim}; {hardware()}")
        print(f"Built in {model.index.info.build_seconds:.1f} s; SymphonyQG in {seconds:.1f} s.")
        tests = recall_tests(embeddings, QUERIES, seed=2027)
        print_header(["Queries", "Wordvane", "SymphonyQG", "Ratio", "Our recall@10", "Its recall@10"])
        with threadpool_limits(1):
            for kind, test in tests.items():
                compare(kind, test, model, graph, units)


if __name__ == "__main__":
    main()
