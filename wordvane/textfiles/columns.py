"""Telling a table's header from its rows, and its words and numbers from row numbers, ids and labels."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import multimode
from typing import NamedTuple

from wordvane.errors import InputError
from wordvane.textfiles.tables import MAX_TITLE_ROWS, SPACES, Row

MAX_LABELS = 50  # distinct values in a column of categories or parts of speech
_NUMBER = re.compile(r"[-+]?(\d++([.,]\d*+)?|[.,]\d++)([eE][-+]?\d++)?")
_WHOLE_NUMBER = re.compile(r"-?\d{1,18}")
_SPOILT_NUMBER = re.compile(r"[-+]?(nan|inf(inity)?)|n/?a|null|none|#[A-Z/0]+[!?]?|[-?]|.*\d[.,．]\d.*", re.IGNORECASE)
_ROW_NUMBER_NAME = re.compile(r"|#|no\.?|nr|num|number|row|index|idx|unnamed: \d+|level_\d|번호")
_ID_NAME = re.compile(r"(.*[ _.])?id")


def is_number(cell: str) -> bool:
    """Whether a cell holds a number, with a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(cell) is not None


def to_number(cell: str) -> float:
    """The number in such a cell."""
    return float(cell.replace(",", "."))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether these are two or more whole numbers, each one above the last."""
    if len(cells) < 2 or not all(map(_WHOLE_NUMBER.fullmatch, cells)):
        return False
    return all(int(cell) == number for number, cell in enumerate(cells, start=int(cells[0])))


@dataclass(frozen=True)
class Column:
    """A column that is not empty."""

    place: int  # from 0
    name: str | None  # in lower case; None if the table has no header
    cells: list[str]  # those that are filled

    @cached_property
    def numeric(self) -> bool:
        """Whether it is mostly numbers."""
        return 2 * sum(count for cell, count in Counter(self.cells).items() if is_number(cell)) >= len(self.cells)

    @cached_property
    def whole(self) -> bool:
        """Whether it is all whole numbers."""
        return all(map(_WHOLE_NUMBER.fullmatch, self.cells))

    @cached_property
    def variety(self) -> int:
        """How many distinct values it has."""
        return len(set(self.cells))

    @property
    def numbers_rows(self) -> bool:
        """Whether it is an index: by its name, or else by coming first and counting up."""
        if self.name is None:
            return self.place == 0 and counts_up(self.cells)
        return self.whole and self.is_named(_ROW_NUMBER_NAME)

    @property
    def identifies_rows(self) -> bool:
        """Whether it is an index, or its name says that it holds ids."""
        return self.numbers_rows or self.is_named(_ID_NAME)

    def is_named(self, pattern: re.Pattern[str]) -> bool:
        """Whether its whole name has this pattern."""
        return self.name is not None and pattern.fullmatch(self.name) is not None


class Sheet(NamedTuple):
    """A table's columns, and its rows without the titles and the header."""

    columns: list[Column]
    rows: list[Row]
    width: int

    def column(self, key: str | int, name: str, param: str) -> Column:
        """The column that a user chose by its number from 1, or by its name."""
        key = str(key).strip().casefold()
        found = [column for column in self.columns if str(column.place + 1) == key]
        found = found or [column for column in self.columns if column.name == key]
        if len(found) != 1:
            raise InputError(f"{name} has no single column '{key}'. It has {self.outline()}.", param=param)
        return found[0]

    def outline(self) -> str:
        """The first columns, for a message."""
        shown = [f"{column.place + 1} ({(column.name or column.cells[0])[:30]!r})" for column in self.columns[:10]]
        return f"the columns {', '.join(shown)}" + (" and more" if len(self.columns) > len(shown) else "")


def read_sheet(rows: list[Row], delimiter: str, names_columns: Callable[[list[str]], bool]) -> Sheet:
    """Find a table's header and columns. `names_columns` knows a header by its cells, in lower case."""
    if delimiter != SPACES:
        rows = [(number, list(map(str.strip, cells))) for number, cells in rows if "".join(cells).strip()]
    top = [cells for _, cells in rows[: MAX_TITLE_ROWS + 1]]
    rows = [row if row[1][-1] else (row[0], _trimmed(row[1])) for row in rows]
    width = max(multimode(len(cells) for _, cells in rows if len(cells) > 1), default=1)
    numeric = [column.place for column in _columns(rows[:: len(rows) // 1000 + 1], width, None) if column.numeric]
    header, start = _find_header(top, width, numeric, names_columns)
    if header is None:
        while start < len(rows) and _is_title(rows[start][1], width, numeric, delimiter):
            start += 1
    return Sheet(_columns(rows[start:], width, header), rows[start:], width)


def _trimmed(cells: list[str]) -> list[str]:
    """A row without the empty cells at its end."""
    return cells[: next(end for end in range(len(cells), 0, -1) if cells[end - 1])]


def _columns(rows: list[Row], width: int, header: list[str] | None) -> list[Column]:
    full = [cells[:width] for _, cells in rows if len(cells) >= width]
    filled = [list(filter(None, cells)) for cells in zip(*full, strict=True)]
    return [Column(place, header[place] if header else None, cells) for place, cells in enumerate(filled) if cells]


def _find_header(
    rows: list[list[str]], width: int, numeric: list[int], names_columns: Callable[[list[str]], bool]
) -> tuple[list[str] | None, int]:
    """The header and the row after it. One of unknown names is told by the text that it has above numbers."""
    found: tuple[list[str] | None, int] = None, 0
    for after, cells in enumerate(rows, start=1):
        short = len(cells) == width - 1  # R gives the column of row names no cell
        names = [""] * short + [cell.casefold() for cell in cells]
        if len(names) < width:
            continue
        if names_columns(names):
            return names, after
        above_numbers = [names[place] for place in numeric if place or names[place]]
        if not short and all(map(is_number, above_numbers)) and (numeric or len(_trimmed(cells)) == width):
            break
        fits = len(above_numbers) == width - 1 if short else len(_trimmed(cells)) == width
        if fits and above_numbers and all(name and not _is_value(name) for name in above_numbers):
            found = names, after
    return found


def _is_title(cells: list[str], width: int, numeric: list[int], delimiter: str) -> bool:
    if any(_is_value(cells[place]) for place in numeric if place < len(cells)):
        return False
    return len(cells) != width if delimiter == SPACES else sum(map(bool, cells)) == 1 < width


def _is_value(cell: str) -> bool:
    return is_number(cell) or _SPOILT_NUMBER.fullmatch(cell) is not None


def word_columns(columns: list[Column], count: int) -> list[Column] | None:
    """The `count` columns that hold words, if every other column of text plainly holds ids, notes or labels."""
    texts = [column for column in columns if not column.numeric]
    if len(texts) > count:
        texts = [column for column in texts if not _holds_ids(column)]
    if len(texts) > count:
        texts = [column for column in texts if not _holds_notes(column)]
    if len(texts) > count:
        few = min(MAX_LABELS, max(column.variety for column in texts) // 2)
        texts = [column for column in texts if column.variety > few]
    return texts if len(texts) == count else None


def _holds_ids(column: Column) -> bool:
    distinct = column.variety == len(column.cells)
    return column.identifies_rows or (distinct and all(cell[-1].isdigit() for cell in column.cells))


def _holds_notes(column: Column) -> bool:
    return 2 * sum(cell.count(" ") > 1 for cell in column.cells) > len(column.cells)
