"""Corpora in tables: telling one from prose, and reading its column of text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from wordvane.errors import InputError
from wordvane.textfiles.columns import counts_up, is_number
from wordvane.textfiles.tables import (
    DELIMITERS,
    MAX_TITLE_ROWS,
    SAMPLE_ROWS,
    Shape,
    find_shape,
    read_rows,
    sample_rows,
)

SAMPLE_LINES = 4 * SAMPLE_ROWS  # a cell may have several
MAX_LABEL = 8  # characters, in scripts that may have no spaces
_TABLE_NAME = re.compile(r"\.[ct]sv(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_TEXT_NAME = re.compile(r"(\w*_)?(text|document|review|sentence|body|content|comment|tweet|abstract)", re.IGNORECASE)
# In prose, a space follows these marks. A table has none there, unless it was typed with a number at one end.
# The commas in 1,000 and in "Yes," are prose's too.
_AS_DELIMITER = {
    mark: re.compile(rf"[{mark}](?:[^\s\d\"”]|\"\S|(?<!\d,)\d|\d(?!\d\d\b)|\d++\n| \d++\n)") for mark in DELIMITERS
}
_NUMBERED_LINE = re.compile(r"\n\d++ ?([,;|])")


class Layout(NamedTuple):
    """Where a table's texts are."""

    shape: Shape
    column: int
    skipped_lines: int


def _first_lines(head: str) -> list[str]:
    return [f"{line}\n" for line in head.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]]


def is_table(head: str, file_name: str) -> bool:
    """Whether a file that starts so has columns of different kinds, such as ids, texts and labels.

    Lines of ids or tokens are all of one kind, and prose has no columns. A file's name only settles a doubtful case.
    """
    if head.startswith("<"):  # markup, whose entities end in semicolons
        return False
    lines = [line for line in dict.fromkeys(_first_lines(head)) if not line.startswith("# ")]
    sample = "".join(lines)
    numbered = _NUMBERED_LINE.findall(sample)
    marks = [mark for mark in DELIMITERS if mark in sample and (mark in numbered or _AS_DELIMITER[mark].search(sample))]
    if any(_has_text_header(lines[:1], mark) for mark in marks):
        return True
    if (shape := find_shape(lines, "".join(marks))) is None:
        return False
    rows = [[cell.strip() for cell in cells] for _, cells in sample_rows(lines, shape)]
    full = [cells for cells in rows if len(cells) == shape.width]
    if _TABLE_NAME.search(file_name) and 2 * sum(len(cells) > 1 for cells in rows) > len(rows):
        return True
    if len(full) >= max(2 if shape.delimiter == "\t" else 3, 0.8 * len(rows) - 1):
        kinds = {_kind(cells) for cells in zip(*full, strict=True)} - {None}
        tight = shape.delimiter == "\t" or 2 * len(re.findall(rf"[^\d\s][{shape.delimiter}]\S", sample)) > len(rows)
        return len(kinds) > 1 and (tight or "numbers" in kinds)
    return counts_up([cells[0] for cells in rows[1:] if len(cells) > 1]) and 2 * len(numbered) > len(rows)


def _has_text_header(first_line: list[str], delimiter: str) -> bool:
    names = [cell.strip() for _, cells in sample_rows(first_line, Shape(delimiter)) for cell in cells]
    return len(names) > 1 and any(map(_TEXT_NAME.fullmatch, names)) and all(name.count(" ") < 2 for name in names)


def _kind(cells: Sequence[str]) -> str | None:
    filled = list(filter(None, cells))
    if not filled:
        return None
    if 2 * sum(map(is_number, filled)) >= len(filled):
        return "numbers"
    texts = sum(cell.count(" ") > 1 or (not cell.isascii() and len(cell) > MAX_LABEL) for cell in filled)
    return "texts" if 2 * texts >= len(filled) else "labels"


def find_layout(head: str, name: str, field: str) -> Layout | None:
    """Where the field is, by its number from 1 or by its name in a header. None if no header has the name."""
    lines = _first_lines(head)
    return _numbered_column(lines, name, int(field)) if field.isdecimal() else _named_column(lines, name, field)


def _named_column(lines: list[str], name: str, field: str) -> Layout | None:
    wanted = field.strip().casefold()
    alone = None
    for number, line in enumerate(lines[:MAX_TITLE_ROWS], start=1):
        for delimiter in DELIMITERS if wanted in line.casefold() else "":
            names = [cell.strip().casefold() for _, cells in sample_rows([line], Shape(delimiter)) for cell in cells]
            if names.count(wanted) > 1:
                raise InputError(f"{name} has more than one column '{field}'.", param="text_field")
            if wanted in names and len(names) > 1:
                return Layout(Shape(delimiter, len(names)), names.index(wanted), number)
            if names == [wanted]:
                alone = alone or Layout(_single_column(lines[number:]), 0, number)
    return alone


def _single_column(lines: list[str]) -> Shape:
    """CSV if its commas are quoted, as then a text may have several lines. Otherwise each line is a text."""
    rows = sample_rows(lines, Shape(","))
    return Shape("," if rows and all(len(cells) == 1 for _, cells in rows) and '"' in "".join(lines) else "\t", 1)


def _numbered_column(lines: list[str], name: str, number: int) -> Layout | None:
    """Column `number` of a table with no header. A header may also name a column by a number."""
    shape = find_shape(lines) or _single_column(lines)
    rows = sample_rows(lines, shape)
    if 2 * sum(len(cells) == shape.width for _, cells in rows) < len(rows) - 1:  # those marks are punctuation
        shape = _single_column(lines)
    first = [cell.strip() for _, cells in sample_rows(lines, shape)[:1] for cell in cells if cell.strip()]
    as_pandas_writes = first == list(map(str, range(len(first))))
    if 1 <= number <= shape.width and not as_pandas_writes:
        return Layout(shape, number - 1, 0)
    if str(number) in first:
        return _named_column(lines, name, str(number))
    raise InputError(
        f"{name} has no column {number}: its columns are numbered from 1 to {shape.width}.", param="text_field"
    )


def read(lines: Iterable[str], name: str, layout: Layout) -> Iterator[str]:
    """The texts in all the lines of a file."""
    shape, column, skipped = layout
    width = shape.width
    for number, cells in read_rows(islice(lines, skipped, None), shape, name, skipped + 1):
        if len(cells) > width and "".join(cells[width:]).strip():
            raise InputError(f"{name}, line {number}: the row does not fit the table. Check its quotes.")
        if column < len(cells):
            yield cells[column]
        elif len(cells) < column and "".join(cells).strip():
            raise InputError(f"{name}, line {number}: the row has no cell in column {column + 1}.")
