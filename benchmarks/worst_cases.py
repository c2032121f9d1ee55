"""The dearest legal and invalid requests of each route: what each costs a server, and what other clients feel.

The server runs on loopback with its shipped defaults, under a cap on memory. Each request is sent alone for its
cost, and then by three clients at once while a fourth times single lookups and probes. Needs Linux.
"""

import argparse
import multiprocessing
import random
import resource
import string
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

import numpy as np
import orjson
import psutil

import wordvane
from benchmarks.measure import WORDVANE, hardware, print_header, print_row
from benchmarks.service import server
from wordvane.app.api.limits import Limits
from wordvane.app.service.parsing import STRUCTURE_COST
from wordvane.search.searcher import FACTOR_SECONDS, MULTIPLY_SECONDS

LIMITS = Limits()
MEMORY_CAP = 2 << 30
CLIENTS = 3
MAX_CPU_SECONDS, MAX_MEGABYTES, MAX_P99 = 2, 150, 0.1


class Case(NamedTuple):
    """A request. Real use may take longer than the rest, as its cost is linear."""

    route: str
    name: str
    values: Any
    real_use: bool = False
    method: str = "POST"


def word_cases(model: wordvane.Model, draw: random.Random) -> Iterator[Case]:
    batch, length = LIMITS.max_batch, LIMITS.max_word_length
    words = draw.sample(usable_words(model), batch)
    long = "x" * length
    yield Case("vector", "longest word", {"word": long}, method="GET")
    yield Case("word", "near spellings of a long word", {"word": words[0] * 4}, method="GET")
    yield Case("ngrams", "longest word", {"word": long}, method="GET")
    yield Case("similarity", "longest words", {"a": long, "b": long}, method="GET")
    yield Case("info", "7,000 unknown parameters", {f"p{n}": 1 for n in range(7000)}, method="GET")
    yield Case("vocabulary", "largest page of a prefix", {"prefix": "s", "limit": batch, "offset": 5000}, method="GET")
    yield Case("vectors", "most words", {"words": words})
    yield Case("set-similarity", "most words", {"a": words, "b": words})
    yield Case("similarity-matrix", "most cells", {"words": words, "columns": words[: LIMITS.max_results // batch]})
    yield Case("odd-one-out", "most words", {"words": words})
    if model.embeddings.ngrams:
        unseen = ["".join(draw.choices(string.ascii_lowercase, k=length)) for _ in range(batch)]
        for route in "vectors", "odd-one-out":
            yield Case(route, "most and longest unseen words", {"words": unseen})
        yield Case("set-similarity", "most and longest unseen words", {"a": unseen, "b": unseen})


def search_cases(model: wordvane.Model, draw: random.Random) -> Iterator[Case]:
    vocabulary, batch, k = usable_words(model), LIMITS.max_batch, LIMITS.max_k
    words, some = draw.sample(vocabulary, batch), draw.sample(vocabulary, 10_000)
    most = list(islice(cycle(vocabulary), 190_000))
    cosmul = {"method": "3cosmul", "k": k}
    affordable = min(
        batch, int(LIMITS.max_work_seconds * 0.99 / (len(model) * (FACTOR_SECONDS + model.dim * MULTIPLY_SECONDS)))
    )
    yield Case("neighbors", "largest k, longest URL", {"word": words[0], "exclude": some[:3000], "k": k}, method="GET")
    yield Case("analogy", "3CosMul, largest k", dict(zip("abc", words, strict=False)) | cosmul, method="GET")
    yield Case("search", "most terms, largest k", {"positive": words, "negative": some[:batch], "k": k})
    yield Case("search", "largest filter", {"positive": words[:1], "within": most})
    yield Case("search", f"3CosMul of {affordable:,} terms", {"positive": words[:affordable]} | cosmul)
    yield Case("search", "3CosMul of the most terms", {"positive": words, "negative": words} | cosmul)
    for name, options in {
        "most words": {},
        "most answers": {"k": LIMITS.max_results // batch},
        "exact": {"exact": True},
        "3CosMul": {"method": "3cosmul"},
        "within 10,000": {"within": some},
        "exclude 10,000": {"exclude": some},
        "largest exclude": {"exclude": most[:180_000]},
    }.items():
        yield Case("batch-neighbors", name, {"words": words} | options, real_use=True)


def text_cases(model: wordvane.Model, draw: random.Random) -> Iterator[Case]:
    common = usable_words(model)[:50_000]
    tokens = draw.choices(common, 1 / np.arange(1, len(common) + 1), k=2_000_000)
    prose = " ".join(tokens)
    chunks = [prose[at : at + 4000] for at in range(0, 4_000_000, 4000)]
    size, shortest = LIMITS.max_text_bytes - 100, min(filter(str.isalnum, common), key=len) + " "
    nonsense = " ".join("".join(draw.choices(string.ascii_lowercase, k=9)) for _ in range(size // 10))
    for route, field in ("embeddings", "input"), ("text-vectors", "texts"):
        yield Case(route, "1,000 texts of 4,000 characters", {field: chunks}, real_use=True)
        yield Case(route, "one word, repeated", {field: [shortest * (size // len(shortest.encode()))]})
        yield Case(route, "the same, for 5 MB", {field: [shortest * (5_000_000 // len(shortest.encode()))]})
        yield Case(route, "distinct unseen words", {field: [nonsense]})
        yield Case(route, "combining marks", {field: ["a" + "\u0301" * 40_000 + "\u0316" * 40_000]})


def invalid_cases(model: wordvane.Model, draw: random.Random) -> Iterator[Case]:
    values = LIMITS.max_values - 100
    lists = {"vectors": "words", "set-similarity": "a", "similarity-matrix": "words", "odd-one-out": "words"}
    lists |= {"batch-neighbors": "exclude", "search": "positive", "text-vectors": "texts", "embeddings": "input"}
    for route, field in lists.items():
        yield Case(route, "most wrong items", {field: [None] * values})
    yield Case("search", "most numbers as terms", {"positive": [0] * values})
    yield Case("text-vectors", "most numbers as texts", {"texts": [0] * values})
    yield Case("search", "most nested lists", {"positive": [[[[0]]] * (values // (3 * STRUCTURE_COST + 1))]})
    yield Case(
        "search", "most unknown fields", {"positive": [{f"p{n}": 0 for n in range(values // (STRUCTURE_COST + 1))}]}
    )
    yield Case("search", "a body full of numbers", {"positive": [0] * (LIMITS.max_body_bytes // 2 - 100)})
    yield Case("embeddings", "a body full of numbers", {"input": [0] * (LIMITS.max_text_bytes // 2 - 100)})
    yield Case("embeddings", "a body full of escapes", {"input": None, "x": '"' * (LIMITS.max_text_bytes // 2 - 100)})


GROUPS: dict[str, Callable[[wordvane.Model, random.Random], Iterator[Case]]] = {
    "words": word_cases,
    "searches": search_cases,
    "texts": text_cases,
    "invalid": invalid_cases,
}


def usable_words(model: wordvane.Model) -> list[str]:
    return [word for word, norm in zip(model, model.embeddings.norms, strict=True) if norm]


def encode(case: Case) -> tuple[str, str, bytes | None]:
    if case.method == "GET":
        return "GET", f"/v1/{case.route}?{urlencode(case.values, doseq=True)}", None
    return "POST", f"/v1/{case.route}", orjson.dumps(case.values)


def send(address: str, request: tuple[str, str, bytes | None], timeout: float) -> str:
    """The status, with the code of an error."""
    with closing(HTTPConnection(address, timeout=timeout)) as connection:
        try:
            connection.request(*request)
            response = connection.getresponse()
            body = response.read()
        except OSError as error:
            return type(error).__name__
    return "200" if response.status == 200 else f"{response.status} {orjson.loads(body)['error']['code']}"


def keep_sending(address: str, request: tuple[str, str, bytes | None], until: float) -> None:
    """A request that outlasts the time is abandoned."""
    while (left := until - time.time()) > 0:
        send(address, request, left)


def memory(process: psutil.Process, field: str) -> float:
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def cost(address: str, process: psutil.Process, case: Case) -> tuple[str, float, float, float]:
    """One request's reply, seconds, CPU seconds and growth in peak memory."""
    request = encode(case)
    Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # resets the peak
    before, cpu, started = memory(process, "VmRSS"), sum(process.cpu_times()[:2]), time.perf_counter()
    reply = send(address, request, 30)
    seconds = time.perf_counter() - started
    return reply, seconds, sum(process.cpu_times()[:2]) - cpu, memory(process, "VmHWM") - before


def p99_beside(address: str, clients: ProcessPoolExecutor, case: Case, word: str, seconds: float) -> float:
    """The 99th percentile of lookups and probes, in seconds, while other clients repeat this request."""
    until, times = time.time() + seconds, []
    others = [clients.submit(keep_sending, address, encode(case), until) for _ in range(CLIENTS)]
    paths = cycle([f"/v1/vector?{urlencode({'word': word})}", "/healthz"])
    with closing(HTTPConnection(address, timeout=30)) as connection:
        while time.time() < until:
            started = time.perf_counter()
            with suppress(TimeoutError):
                connection.request("GET", next(paths))
                connection.getresponse().read()
            times.append(time.perf_counter() - started)
            time.sleep(0.005)
    for other in others:
        other.result()
    return float(np.percentile(times, 99))


def measure(model: wordvane.Model, case: Case, clients: ProcessPoolExecutor, seconds: float) -> list[str]:
    """A row of the table. Each case gets a new server, or memory that an earlier one freed would hide its own."""
    with server(WORDVANE, "serve", model.path, "--shutdown-seconds", 0) as (url, process):
        address = urlsplit(url).netloc
        process.rlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        reply, wall, cpu, megabytes = cost(address, process, case)
        p99 = p99_beside(address, clients, case, model.embeddings.vocabulary[0], seconds)
        process.kill()
    misses = {
        "reply": not reply.startswith(("200", "4")),
        "CPU": cpu > MAX_CPU_SECONDS and not case.real_use,
        "memory": megabytes > MAX_MEGABYTES,
        "p99": p99 > MAX_P99,
    }
    figures = f"{wall * 1e3:,.0f} ms", f"{cpu:.2f} s", f"{megabytes:,.0f} MB", f"{p99 * 1e3:,.0f} ms"
    return [case.route, case.name, reply, *figures, ", ".join(name for name, missed in misses.items() if missed)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model folder of 10,000 words or more")
    parser.add_argument("--group", choices=GROUPS, action="append", help="only these cases")
    parser.add_argument("--match", default="", help="only cases with this in their route or name")
    parser.add_argument("--seconds", type=float, default=2, help="how long the other clients keep on")
    options = parser.parse_args()
    model = wordvane.load(options.model.resolve())
    print(f"{len(model):,} × {model.dim}; {hardware()}.")
    print_header(["Route", "Request", "Reply", "Time", "CPU", "Memory", "p99 of others", "Over target"])
    with ProcessPoolExecutor(CLIENTS, multiprocessing.get_context("fork")) as clients:
        for group in options.group or GROUPS:
            for case in GROUPS[group](model, random.Random(0)):
                if options.match in f"{case.route} {case.name}":
                    print_row(measure(model, case, clients, options.seconds))


if __name__ == "__main__":
    main()
