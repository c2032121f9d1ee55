"""Reading analogy and word-pair files, as published or as a spreadsheet saves them."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wordvane.errors import InputError
from wordvane.textfiles import open_text

Row = tuple[int, list[str]]  # line number, cells
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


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
    readings = [list(_rows(lines, delimiter)) for delimiter in ("\t", ";", ",", "|", " ")]
    rows = max(readings, key=lambda rows: sum(_kind(cells) is not None for _, cells in rows))
    kinds = Counter(kind for _, cells in rows if (kind := _kind(cells)))
    if not kinds:
        raise InputError(f"{path} holds neither analogies (four words a row) nor pairs (word, word, score).")
    return _analogies(path, rows) if kinds[Analogies] > kinds[Pairs] else _pairs(path, rows)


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
        cells = [cell.strip() for cell in cells]
        filled = [place for place, cell in enumerate(cells) if cell]
        if filled and not cells[filled[0]].startswith("#"):
            yield number, cells[filled[0] : filled[-1] + 1]


def _kind(cells: list[str]) -> type | None:
    if not all(cells):
        return None
    if len(cells) == 3 and _NUMBER.fullmatch(cells[2]):
        return Pairs
    scored = len(cells) == 4 and _NUMBER.fullmatch(cells[3]) and not all(map(_NUMBER.fullmatch, cells[1:3]))
    return Analogies if len(cells) == 4 and not scored and not cells[0].startswith(":") else None


def _pairs(path: Path, rows: list[Row]) -> Pairs:
    pairs = Pairs([], [])
    for number, cells in rows:
        if _kind(cells) is Pairs:
            pairs.words.append((cells[0], cells[1]))
            pairs.scores.append(float(cells[2].replace(",", ".")))
        elif pairs.words:
            raise InputError(f"{path}, line {number}: expected two words and a score, found {cells}.")
    return pairs


def _analogies(path: Path, rows: list[Row]) -> Analogies:
    sections: dict[str, list[list[str]]] = {}
    has_sections = any(cells[0].startswith(":") for _, cells in rows)
    questions = None
    for number, cells in rows:
        if cells[0].startswith(":"):
            questions = sections.setdefault(" ".join(cells)[1:].strip(), [])
        elif _kind(cells) is Analogies:
            if questions is None:
                questions = sections.setdefault("(no section)" if has_sections else "all", [])
            questions.append(cells)
        elif questions is not None:
            raise InputError(f"{path}, line {number}: expected four words or a `: section`, found {cells}.")
    return Analogies(sections)
