"""Cutting many words, one a line, into their parts. MeCab and ICU hold Python's lock, so more cores take processes."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable

from wordvane.errors import WordvaneError
from wordvane.text.rules import TextRules


def cut_each(cut: Callable[[str], list[str]], lines: str) -> list[str]:
    """Each word's parts, followed by its line end."""
    return [part for word in lines.split("\n")[:-1] for part in (*cut(word), "\n")]


def analyze_in_subprocess(rules: TextRules, lines: str) -> list[str]:
    """`cut_each` by the rules' dictionary, in a fresh interpreter. `multiprocessing` would run the caller's script."""
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((rules, lines)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        check=False,
    )
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise WordvaneError(f"A process that cuts the corpus into words ended with status {child.returncode}. {said}")
    return child.stdout.decode().split("\t")


if __name__ == "__main__":
    rules, lines = pickle.load(sys.stdin.buffer)
    sys.stdout.buffer.write("\t".join(cut_each(rules.analyze, lines)).encode())
