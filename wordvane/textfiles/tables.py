"""Cutting delimited text into rows of cells. Test sets, vector tables and record corpora are all read this way."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from wordvane.errors import InputError

Row = tuple[int, list[str]]  # the line on which it starts, and its cells
DELIMITERS = "\t;,|"  # the likeliest first, where several fit: 3,5 may be a number between semicolons
SPACES = " "  # as a delimiter, any run of spaces and tabs
SAMPLE_ROWS = 50
MAX_TITLE_ROWS = 20  # above a header
MAX_CELL = 2**31 - 1


class Shape(NamedTuple):
    """A table's delimiter, and how many cells it cuts a usual row into."""

    delimiter: str
    width: int = 0


def find_shape(lines: Sequence[str], delimiters: str = DELIMITERS, min_width: int = 2) -> Shape | None:
    """The delimiter that cuts most rows to one width, which the punctuation inside cells does not."""
    votes: dict[Shape, int] = {}
    for delimiter in delimiters:
        widths = Counter(len(cells) for _, cells in sample_rows(lines, Shape(delimiter)) if len(cells) >= min_width)
        if widths:
            count, width = max((count, width) for width, count in widths.items())
            votes[Shape(delimiter, width)] = count
    enough = 0.9 * max(votes.values(), default=0) - 1  # a title may have the right width by chance
    return next((shape for shape, count in votes.items() if count >= enough), None)


def sample_rows(lines: Iterable[str], shape: Shape) -> list[Row]:
    """The first rows, as far as they can be read."""
    rows: list[Row] = []
    with suppress(InputError):
        rows.extend(islice(read_rows(lines, shape, ""), SAMPLE_ROWS))
    return rows


def read_rows(lines: Iterable[str], shape: Shape, name: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not empty."""
    csv.field_size_limit(MAX_CELL)
    if shape.delimiter in ("\t", SPACES):
        return _loosely_quoted_rows(lines, shape, first_line)
    return _strictly_quoted_rows(lines, shape.delimiter, name, first_line)


def _parser(lines: Iterable[str], delimiter: str) -> "csv._reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)


def _strictly_quoted_rows(lines: Iterable[str], delimiter: str, name: str, first_line: int) -> Iterator[Row]:
    reader, number = _parser(lines, delimiter), first_line
    try:
        for cells in reader:
            if any(cells):
                yield number, cells
            number = first_line + reader.line_num
    except csv.Error:
        raise InputError(f"{name}, line {number}: a quoted cell does not end as it should. Check its quotes.") from None


def _loosely_quoted_rows(lines: Iterable[str], shape: Shape, first_line: int) -> Iterator[Row]:
    """Spreadsheets and R quote these cells, and most data sets leave quotes bare. So quotes count where they fit."""
    delimiter, width = shape
    numbered = enumerate(lines, start=first_line)
    for number, line in _rejoined(numbered, width) if delimiter == "\t" else numbered:
        if delimiter == "\t":
            cells = line.rstrip("\r\n").split("\t")
        else:
            line = line.replace("\t", " ").strip(" \r\n")
            cells = list(filter(None, line.split(" ")))
        if '"' in line and (line[0] == '"' or f'{delimiter}"' in line):
            with suppress(csv.Error):
                unquoted = next(_parser([line], delimiter))
                cells = cells if len(cells) == width != len(unquoted) else unquoted
        if any(cells):
            yield number, cells


def _rejoined(lines: Iterator[tuple[int, str]], width: int) -> Iterator[tuple[int, str]]:
    """Lines of a TSV file. One with an open quote takes in those after it that are too short to be rows."""
    ahead = next(lines, None)
    while ahead:
        (number, line), ahead = ahead, next(lines, None)
        if width > 1 and '"' in line:
            parts, quotes, tabs = [line], line.count('"'), line.count("\t")
            while ahead and quotes % 2 and (tabs := tabs + ahead[1].count("\t")) < width:
                parts.append(ahead[1])
                quotes += ahead[1].count('"')
                ahead = next(lines, None)
            line = "".join(parts)
        yield number, line
