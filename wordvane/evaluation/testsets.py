"""Reading analogy and word-pair files, as published or as a spreadsheet saves them."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import NamedTuple

from wordvane.errors import InputError
from wordvane.textfiles import open_text

SAMPLE_ROWS = 300
Row = tuple[int, list[str]]  # line number, cells
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_VALUE = re.compile(r"[-+#.\d]|(nan|n/?a|inf|null)$", re.IGNORECASE)  # a score, or what stands for a lost one
_SCORE_NAME = re.compile(r"(score|sim|human|mean|rating|gold|점수|유사도)", re.IGNORECASE)


class Analogies(NamedTuple):
    """Questions "a b c d" by section: a is to b as c is to d."""

    sections: dict[str, list[list[str]]]


class Pairs(NamedTuple):
    """Pairs of words with the similarity that people gave them."""

    words: list[tuple[str, str]]
    scores: list[float]


def read_test_set(path: Path, encoding: str = "utf-8") -> Analogies | Pairs:
    """Recognise and read a test set. Titles and a header may come first; any later odd row is an error."""
    with open_text(path, encoding) as file:
        lines = unicodedata.normalize("NFC", file.read()).split("\n")
    samples = {delimiter: islice(_rows(lines, delimiter), SAMPLE_ROWS) for delimiter in "\t;,| "}
    tables = {
        key: [cells for _, cells in rows if len(cells) >= 3 and cells[0][0] != ":"] for key, rows in samples.items()
    }
    # A title with spaces must not outvote the real delimiter, so the first that splits enough rows wins.
    delimiter = next(key for key, table in tables.items() if 2 * len(table) >= max(map(len, tables.values())))
    rows, table = list(_rows(lines, delimiter)), tables[delimiter]
    width = max(multimode(map(len, table)), default=0)
    counts = [sum(bool(_NUMBER.fullmatch(cells[at])) for cells in table if at < len(cells)) for at in range(width)]
    numeric = [at for at, count in enumerate(counts) if 2 * count >= len(table)]
    if numeric and width - len(numeric) >= 2:
        return _pairs(path, rows, [at for at in range(width) if at not in numeric][:2], numeric)
    if width == 4 and not numeric:
        return _analogies(path, rows)
    raise InputError(f"{path} holds neither analogies (four words a row) nor pairs (word, word, score).")


def _rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if delimiter == " ":
            cells = line.split()
        else:
            cells = (
                next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                if '"' in line
                else line.split(delimiter)
            )
        cells = list(map(str.strip, cells))
        if not all(cells):
            filled = [place for place, cell in enumerate(cells) if cell]
            cells = cells[filled[0] : filled[-1] + 1] if filled else []
        if cells and not cells[0].startswith("#"):
            yield number, cells


def _pairs(path: Path, rows: list[Row], words: list[int], numeric: list[int]) -> Pairs:
    def is_pair(cells: list[str]) -> bool:
        return (
            len(cells) > max(*words, score) and all(cells[at] for at in words) and bool(_NUMBER.fullmatch(cells[score]))
        )

    named = [
        (place, at)
        for place, (_, cells) in enumerate(rows[:20])
        for at in numeric
        if at < len(cells) and _SCORE_NAME.match(cells[at])
    ]
    if len(numeric) > 1 and not named:
        raise InputError(f"{path} has {len(numeric)} columns of numbers. Give the right one the header 'score'.")
    score = named[0][1] if named else numeric[0]
    # The pairs start after the header. If it has an unknown name, they start at the first row that might be one.
    plausible = (place for place, (_, cells) in enumerate(rows) if len(cells) > score and _VALUE.match(cells[score]))
    start = min(next(plausible), named[0][0] + 1 if named else len(rows))
    for number, cells in rows[start:]:
        if not is_pair(cells):
            raise InputError(f"{path}, line {number}: expected two words and a score, found {cells}.")
    found = [cells for _, cells in rows[start:]]
    return Pairs(
        [(cells[words[0]], cells[words[1]]) for cells in found],
        [float(cells[score].replace(",", ".")) for cells in found],
    )


def _analogies(path: Path, rows: list[Row]) -> Analogies:
    sections: dict[str, list[list[str]]] = {}
    has_sections = any(cells[0].startswith(":") for _, cells in rows)
    questions = None
    for number, cells in rows:
        if cells[0].startswith(":"):
            questions = sections.setdefault(" ".join(cells)[1:].strip(), [])
        elif len(cells) == 4 and all(cells):
            if questions is None:
                questions = sections.setdefault("(no section)" if has_sections else "all", [])
            questions.append(cells)
        elif questions is not None:
            raise InputError(f"{path}, line {number}: expected four words or a `: section`, found {cells}.")
    return Analogies(sections)
