"""Synthetic corpora with a known structure, and ways to run the product as a user does."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import pytest

import wordvane
from wordvane.arrays import unit

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parent.parent
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("WORDVANE_")}
ENVIRONMENT["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
TINY = {"dim": 12, "epochs": 4, "sample": 0, "min_count": 1, "quiet": True}
TOPICS = 8


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def topic_words(count=TOPICS, seed=0):
    """Random spellings, so that n-grams give nothing away."""
    letters = np.random.default_rng(seed).choice(list("abcdefghijklmnopqrstuvwxyz"), (count, 12, 6))
    return [["".join(word) for word in topic] for topic in letters]


def topic_lines(draw, lines=3000, words=None):
    """Each line draws its words from one topic, and one from any: GloVe learns nothing from a count of zero."""
    words = words or topic_words()
    drawn = ([*draw.choices(draw.choice(words), k=9), draw.choice(draw.choice(words))] for _ in range(lines))
    return [" ".join(draw.sample(line, len(line))) for line in drawn]


def topic_purity(model, words=None):
    """The share of each word's five nearest words that are of its own topic."""
    words = words or topic_words()
    hits = [found.word in topic for topic in words for word in topic for found in model.neighbors(word, 5)]
    return np.mean(hits)


def korean_lines(draw):
    stems = [["강아지", "고양이", "토끼", "호랑이"], ["서울", "부산", "대구", "인천"], ["사과", "포도", "수박", "딸기"]]
    words = [[stem + particle for stem in topic for particle in ("", "는", "를", "에서", "도")] for topic in stems]
    return topic_lines(draw, 2000, words)


def clustered(rows, dim, seed=0):
    generator = np.random.default_rng(seed)
    centres = generator.normal(size=(rows // 100, dim))
    return unit(
        (centres[generator.integers(len(centres), size=rows)] + generator.normal(size=(rows, dim))).astype(np.float32)
    )


def command(*arguments, **options):
    return subprocess.run(
        ["wordvane", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=ENVIRONMENT,
        timeout=240,
        **options,
    )


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


@contextmanager
def running(arguments, log, env=None, **options):
    """A process whose output goes to a file, stopped on the way out."""
    with log.open("w") as file:
        process = subprocess.Popen(
            list(map(str, arguments)), stdout=file, stderr=file, env=ENVIRONMENT | (env or {}), **options
        )
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


def assert_same_neighbors(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], abs=1e-5)


def publish(folder, value=1):
    """A new generation of a two-word model, in which the vector of "a" starts with this value."""
    return wordvane.from_arrays(["a", "b"], [[value, 1], [1, 2]], folder, overwrite=True)


def python(code, *arguments, **options):
    """What a program prints in a fresh interpreter."""
    options = {"env": ENVIRONMENT, "timeout": 240} | options
    result = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@contextmanager
def connected(arguments, log, **options):
    """Start a server that logs its loopback address. Yields a client, with the process as `client.process`."""
    with running(arguments, log, **options) as process:

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"http://127\.0\.0\.1:\d+", log.read_text())

        with httpx.Client(base_url=wait_for(address, 180)[0], timeout=60, trust_env=False) as client:
            client.process = process
            yield client


@contextmanager
def serving(log, *arguments, verb="serve", **options):
    """A client of a real `wordvane serve` on a free loopback port."""
    with connected(["wordvane", verb, "--port", 0, *arguments], log, **options) as client:
        assert client.get("/readyz").status_code == 200
        yield client
