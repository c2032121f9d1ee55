"""Load Wordvane's server, and two FastAPI wrappers round gensim, with wrk on loopback.

Each server gets one core and its shipped defaults; wrk gets another. Words are drawn uniformly, and no
answer comes from a cache. Needs Linux, wrk and two cores.
"""

import argparse
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy as np
import psutil

import wordvane
from benchmarks.measure import ROOT, WORDVANE, hardware, print_header, print_row, timed
from wordvane.formats import binary
from wordvane.search.recall import misspellings

DRAWN, BATCH, RECALL_QUERIES = 40_000, 1000, 1000
SEARCHES = ("neighbors", "analogy")
SERVER_CORE, CLIENT_CORE = sorted(os.sched_getaffinity(0))[:2]
fetch = build_opener(ProxyHandler({})).open
_FIRST_ANSWER = "import sys, time\n{}\nstarted = time.perf_counter()\n{}\nprint(time.perf_counter() - started)"


class Load(NamedTuple):
    """Requests a second, and latencies in milliseconds."""

    rate: float
    p50: float
    p99: float


@contextmanager
def server(*command: Any, env: dict[str, str] | None = None) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = list(map(str, ["taskset", "-c", SERVER_CORE, *command, "--port", port]))
    process = subprocess.Popen(
        arguments, cwd=ROOT, env=os.environ | (env or {}), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        while process.poll() is None:
            with suppress(OSError):
                fetch(f"http://127.0.0.1:{port}/readyz")
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}", psutil.Process(process.pid)
    finally:
        process.terminate()
        process.wait()


def load(url: str, lines: list[str], connections: int, seconds: int) -> Load:
    with tempfile.NamedTemporaryFile("w") as file:
        print(*lines, sep="\n", file=file, flush=True)
        wrk = [
            "wrk",
            "-t1",
            f"-c{connections}",
            f"-d{seconds}s",
            "--timeout=60s",
            "-s",
            ROOT / "benchmarks" / "requests.lua",
        ]
        output = subprocess.check_output(["taskset", "-c", str(CLIENT_CORE), *wrk, url, "--", file.name], text=True)
    *figures, failed = map(float, output.splitlines()[-1].split())
    if failed:
        sys.exit(f"{failed:.0f} requests like {lines[0][:60]} failed.")
    if "\t" not in lines[0]:
        fetch(url + lines[0])  # waits out the requests that wrk left behind
    return Load(*figures)


def workloads(model: wordvane.Model) -> dict[str, list[str]]:
    generator = np.random.default_rng(2027)
    rows = generator.choice(np.flatnonzero(model.embeddings.norms), DRAWN)
    words, draw = [model.embeddings.vocabulary[row] for row in rows.tolist()], random.Random(0)

    def get(route: str, *names: str) -> list[str]:
        return [
            f"/v1/{route}?{urlencode(dict(zip(names, draw.sample(words, len(names)), strict=True)))}" for _ in words
        ]

    loads = {"vector": get("vector", "word"), "similarity": get("similarity", "a", "b")}
    loads |= {"neighbors": get("neighbors", "word"), "analogy": get("analogy", "a", "b", "c")}
    if unseen := misspellings(model.embeddings, rows):
        loads["unseen vector"] = [f"/v1/vector?{urlencode({'word': entry.word})}" for entry in unseen]
    bodies = ({"words": words[at : at + BATCH], "encoding_format": "base64"} for at in range(0, DRAWN, BATCH))
    return loads | {"batch": [f"/v1/vectors\t{json.dumps(body)}" for body in bodies]}


def served_recall(url: str, model: wordvane.Model, lines: list[str]) -> float:
    """The server's answers against an exact scan's."""
    replies = [json.load(fetch(url + line)) for line in lines[:RECALL_QUERIES]]
    asked = [[word["word"] for word in reply["inputs"]] for reply in replies]
    exact = [model.analogy(*words, exact=True) if words[1:] else model.neighbors(*words, exact=True) for words in asked]
    hits = [
        found["score"] >= best[-1].score - 1e-6
        for reply, best in zip(replies, exact, strict=True)
        for found in reply["neighbors"]
    ]
    return sum(hits) / (10 * len(replies))


def first_answer(imports: str, query: str, path: Path, word: str) -> float:
    return float(subprocess.check_output([sys.executable, "-c", _FIRST_ANSWER.format(imports, query), path, word]))


def worker_megabytes(model: wordvane.Model, loads: dict[str, list[str]]) -> float:
    """The private memory of the larger of two workers that have both been busy."""
    with server(WORDVANE, "serve", model.path, "--workers", 2) as (url, process):
        time.sleep(2)
        for name in "neighbors", "vector", "batch":
            load(url, loads[name], 32, 1)
        return max(child.memory_info().rss - child.memory_info().shared for child in process.children()) / 1e6


def write_synthetic(path: Path, rows: int, dim: int) -> None:
    """Clusters of about 300 words, each word as far from its centre as the centre is from the origin."""
    generator = np.random.default_rng(0)
    centres = generator.standard_normal((rows // 300 + 1, dim), np.float32)
    with path.open("wb") as file:
        file.write(b"%d %d\n" % (rows, dim))
        for start in range(0, rows, 10_000):
            words = [b"w%d" % row for row in range(start, min(rows, start + 10_000))]
            vectors = centres[generator.integers(len(centres), size=len(words))] + generator.standard_normal(
                (len(words), dim), np.float32
            )
            binary.write(file, iter([(words, vectors)]))


def compare(model: wordvane.Model, file: Path, connections: int, seconds: int) -> None:
    loads, fasttext = workloads(model), model.embeddings.ngrams is not None
    # Fewer connections for slow requests, or most would still be queued when wrk stops, and go uncounted.
    ours_at_once = dict.fromkeys(loads, connections) | {"batch": 4}
    theirs_at_once = ours_at_once | dict.fromkeys(SEARCHES, 2)
    peers = []
    for app, flags in ("plain", []), ("tuned", ["--no-access-log"]):
        baseline = [sys.executable, "-m", "uvicorn", f"benchmarks.gensim_server:{app}", *flags]
        with server(*baseline, env={"VECTORS": str(file), "FASTTEXT": "1" if fasttext else ""}) as (url, _):
            peers.append({name: load(url, lines, theirs_at_once[name], seconds) for name, lines in loads.items()})
    print_header(["Query", "A second", "Plain gensim", "Tuned gensim", "p50", "p99", "p50, one client", "Recall@10"])
    with server(WORDVANE, "serve", model.path) as (url, _):
        for name, lines in loads.items():
            alone, ours = load(url, lines, 1, 1), load(url, lines, ours_at_once[name], seconds)
            theirs = (f"{peer[name].rate:,.0f} ({ours.rate / peer[name].rate:.1f}×)" for peer in peers)
            recall = f"{served_recall(url, model, lines):.3f}" if name in SEARCHES else ""
            latencies = (f"{value:.2f} ms" for value in (ours.p50, ours.p99, alone.p50))
            print_row([name, f"{ours.rate:,.0f}", *theirs, *latencies, recall])

    word = model.embeddings.vocabulary[len(model) // 2]
    reader = (
        "fasttext.load_facebook_vectors(sys.argv[1])"
        if fasttext
        else "KeyedVectors.load_word2vec_format(sys.argv[1], binary=True)"
    )
    theirs_load = first_answer("from gensim.models import KeyedVectors, fasttext", reader, file, word)
    ours_load = first_answer("import wordvane", "wordvane.load(sys.argv[1]).neighbors(sys.argv[2])", model.path, word)
    print(f"\nLoad to first neighbours: {ours_load * 1e3:.0f} ms.", end=" ")
    print(f"gensim's load alone: {theirs_load:.2f} s ({theirs_load / ours_load:.0f}×).")
    print(f"Private memory of a worker: {worker_megabytes(model, loads):.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a word2vec binary file, a model folder, or ROWSxDIM for synthetic vectors")
    parser.add_argument("--connections", type=int, default=32)
    parser.add_argument("--seconds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        source, file = Path(options.source).resolve(), Path(scratch, "vectors.bin")
        if source.is_dir():
            model = wordvane.load(source)
            wordvane.export_vectors(model, file, "fasttext" if model.embeddings.ngrams else "word2vec-binary")
        else:
            if source.exists():
                file = source
            else:
                write_synthetic(file, *map(int, options.source.split("x")))
            seconds, model = timed(wordvane.import_vectors, file, Path(scratch, "model"))
            print(f"Imported in {seconds:.1f} s, {model.index.info.build_seconds:.1f} s of it for the index.")
        print(f"{len(model):,} × {model.dim}; {hardware()}. {model.index.info.summary()}")
        compare(model, file, options.connections, options.seconds)


if __name__ == "__main__":
    main()
