"""Timing whole processes, and printing what was found."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

WORDVANE = Path(sys.executable).with_name("wordvane")
ROOT = Path(__file__).parent.parent
# A child's peak memory starts at its parent's, so a fresh, small process does the starting and the measuring.
_METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Usage(NamedTuple):
    """Wall time, the peak resident memory of the largest process, and what it printed."""

    seconds: float
    megabytes: float
    log: str


def run(*command: Any, env: dict[str, str] | None = None) -> Usage:
    """Run a command to its end."""
    with tempfile.TemporaryFile("w+") as log:
        arguments = [sys.executable, "-S", "-c", _METER, *map(str, command)]
        result = subprocess.run(
            arguments, stdout=subprocess.PIPE, stderr=log, env=os.environ | (env or {}), check=False
        )
        log.seek(0)
        printed = log.read()
    if result.returncode:
        sys.exit(f"{command} failed:\n{printed[-2000:]}")
    seconds, peak = map(float, result.stdout.split())
    return Usage(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), printed)


def timed(function: Any, *arguments: Any, **options: Any) -> tuple[float, Any]:
    """The seconds that a call takes, and its result."""
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def flags(settings: dict[str, Any]) -> list[str]:
    """Settings as Wordvane's command-line options."""
    return [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in settings.items()]


def hardware() -> str:
    """The CPU, as far as it tells."""
    from llvmlite.binding import get_host_cpu_name

    return f"{os.cpu_count()} cores, {platform.machine()} {get_host_cpu_name()}, Python {platform.python_version()}"


def print_row(cells: Iterable[Any]) -> None:
    """One row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_scores(*cells: Any) -> None:
    """The same, with floats to three places."""
    print_row(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in cells)


def print_header(cells: Sequence[str]) -> None:
    """The head of a Markdown table."""
    print()
    print_row(cells)
    print("|" + "---|" * len(cells), flush=True)


def update_json(path: Path, entries: dict[str, Any]) -> dict[str, Any]:
    """Add entries to a results file, and return all that it holds."""
    results = (json.loads(path.read_bytes()) if path.exists() else {}) | entries
    path.write_text(json.dumps(results, indent=1) + "\n")
    return results
