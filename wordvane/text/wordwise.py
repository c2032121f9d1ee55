"""Cutting many words, one a line, into their parts. MeCab and ICU hold Python's lock, so more cores take processes."""

from collections.abc import Callable

from wordvane.subprocesses import call_in_subprocess
from wordvane.text.rules import TextRules


def cut_each(cut: Callable[[str], list[str]], lines: str) -> list[str]:
    """Each word's parts, followed by its line end."""
    return [part for word in lines.split("\n")[:-1] for part in (*cut(word), "\n")]


def analyze_in_subprocess(rules: TextRules, lines: str) -> list[str]:
    """`cut_each` by the rules' dictionary, in a fresh interpreter."""
    return call_in_subprocess("cuts the corpus into words", _analyze, rules, lines).split("\t")


def _analyze(rules: TextRules, lines: str) -> str:
    return "\t".join(cut_each(rules.analyze, lines))  # one string passes faster than a list of them
