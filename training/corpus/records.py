"""The text field of JSON Lines, CSV, TSV and Parquet corpora."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from wordvane.errors import InputError
from wordvane.extras import require
from wordvane.options import option
from wordvane.textfiles import first_bytes

Record = str | list[Any]  # a text, or a list of tokens
HEADER_SEARCH_LINES = 20  # a header may follow a title and empty rows
MAX_CELL = 2**31 - 1
_SUFFIX = re.compile(r"\.(jsonl|ndjson|json|csv|tsv|xml|html?|tar|tgz)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_QUOTED = re.compile(r'"([^"]|"")*"')


def _or_plain() -> str:
    return f"or pass {option('plain_text', True)} to train on the file as it stands."


def read_records(head: str, file: IO[str], file_name: str, name: str, field: str | None) -> Iterator[Record] | None:
    """The texts of a structured file whose first line, `head`, has been read. None if it is plain text."""
    csv.field_size_limit(MAX_CELL)
    suffix = match[1].lower() if (match := _SUFFIX.search(file_name)) else None
    if suffix in ("xml", "html", "htm", "tar", "tgz"):
        raise InputError(f"{name} is {suffix.upper()}, not plain text. Extract its text first, {_or_plain()}")
    is_json = suffix in ("jsonl", "ndjson", "json") or re.match(r'\s*\{\s*"[^"]*"\s*:', head)
    is_table = suffix in ("csv", "tsv") or (field and (field.isdecimal() or len(_header(head, field)[1]) > 1))
    if not (is_json or is_table):
        return None
    if field is None:
        raise InputError(
            f"{name} holds records, not plain text: it starts {head.strip()[:80]!r}. "
            f"Give {option('text_field')} the name of the field or the number of the column, {_or_plain()}",
            param="text_field",
        )
    lines = chain([head if head.endswith("\n") else head + file.readline()], file)
    return _json_texts(lines, name, field) if is_json else _table_texts(lines, name, field)


def is_parquet(path: Path) -> bool:
    """Whether a regular file starts as Parquet does."""
    return first_bytes(path, 4) == b"PAR1"


def read_parquet(path: Path, field: str | None) -> Iterator[Record]:
    """The texts or token lists in one column. Only a file with several columns needs it named."""
    arrow = require("pyarrow", "parquet", "Reading Parquet")
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            names = file.schema_arrow.names
            matches = [name for name in names if field is None or name.casefold() == field.casefold()]
            if len(matches) != 1:
                raise InputError(
                    f"{path} has the columns {', '.join(names)}. Give {option('text_field')} one of them.",
                    param="text_field",
                )
            for batch in file.iter_batches(1 << 12, columns=matches):
                yield from (value for value in batch[0].to_pylist() if value is not None)
    except arrow.ArrowException as error:
        raise InputError(f"Cannot read {path}: {error}") from None


def _json_texts(lines: Iterable[str], name: str, field: str) -> Iterator[Record]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            value: Any = orjson.loads(line)
            for key in [field] if field in value else field.split("."):
                value = value[key]
        except orjson.JSONDecodeError as error:
            raise InputError(f"{name}, line {number}: not one JSON object a line ({error.msg}).") from None
        except (KeyError, TypeError):
            found = f" It has: {', '.join(value)}." if isinstance(value, dict) else ""
            raise InputError(f"{name}, line {number}: there is no field '{field}'.{found}") from None
        if isinstance(value, str | list):
            yield value
        elif value is not None:
            raise InputError(f"{name}, line {number}: the field '{field}' is neither text nor a list of tokens.")


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip().casefold() for cell in cells]


def _header(line: str, field: str) -> tuple[str, list[str]]:
    """The delimiter and folded cells that make this line a header with the field; no cells if none does."""
    for delimiter in ",\t;|":
        if field.casefold() in (cells := _cells(line, delimiter)):
            return delimiter, cells
    return "", []


class _Layout(NamedTuple):
    delimiter: str
    width: int
    column: int
    header_lines: int


def _named_column(head: list[str], name: str, field: str) -> _Layout:
    for number, line in enumerate(head, start=1):
        delimiter, header = _header(line, field)
        if header.count(field.casefold()) > 1:
            raise InputError(f"{name} has more than one column '{field}'.", param="text_field")
        if header:
            tabs = len(header) == 1 and ".tsv" in name.lower()
            return _Layout("\t" if tabs else delimiter, len(header), header.index(field.casefold()), number)
    raise InputError(f"{name} has no column '{field}'. It starts {head[0].strip()[:80]!r}.", param="text_field")


def _sample_rows(head: list[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(head, delimiter=delimiter, quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL)


def _numbered_column(head: list[str], name: str, number: int) -> _Layout:
    """Column `number` of a table with no header, counted from 1. A header may also name a column by a number."""
    # The delimiter cuts most rows into the same number of cells, which the punctuation in a text does not.
    shapes = Counter((d, len(cells)) for d in "\t,;|" for cells in _sample_rows(head, d) if len(cells) > 1)
    delimiter, width = max(shapes, key=shapes.__getitem__, default=(",", 1))
    if ".tsv" in name.lower() and delimiter != "\t":  # one column, with commas in its texts
        delimiter, width = "\t", 1
    first = [cell.strip() for cell in next((cells for cells in _sample_rows(head, delimiter) if any(cells)), [])]
    as_pandas_writes = [cell for cell in first if cell] == list(map(str, range(sum(map(bool, first)))))
    if 1 <= number <= width and not as_pandas_writes:
        return _Layout(delimiter, width, number - 1, 0)
    if str(number) in first:
        return _named_column(head, name, str(number))
    raise InputError(f"{name} has no column {number}: its columns are numbered from 1 to {width}.", param="text_field")


def _table_texts(lines: Iterator[str], name: str, field: str) -> Iterator[str]:
    head = list(islice(lines, HEADER_SEARCH_LINES))
    layout = _numbered_column(head, name, int(field)) if field.isdecimal() else _named_column(head, name, field)
    delimiter, width, column, skipped = layout
    lines = chain(head[skipped:], lines)
    for number, cells in _tab_rows(lines, width) if delimiter == "\t" else _csv_rows(lines, delimiter):
        if cells is None or any(cell.strip() for cell in cells[width:]):
            raise InputError(f"{name}, line {skipped + number}: the row does not fit the table. Check its quotes.")
        if column < len(cells):
            yield cells[column]
        elif "".join(cells).strip() and len(cells) < column:
            raise InputError(f"{name}, line {skipped + number}: the row has no cell for '{field}'.")


def _csv_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error:
        yield reader.line_num, None


def _tab_rows(lines: Iterable[str], width: int) -> Iterator[tuple[int, list[str] | None]]:
    """Spreadsheets quote TSV cells, and most data sets leave quotes bare. A CSV reader would swallow their rows."""
    row, start = "", 0
    for number, line in enumerate(chain(lines, [None]), start=1):
        if line is not None and row.count('"') % 2 and row.count("\t") + line.count("\t") < width > 1:
            row += line  # a quoted cell goes on, as this line is too short to be a row of its own
            continue
        cells = row.removesuffix("\n").split("\t")
        if len(cells) > width and '"' in row:
            yield start, next(_csv_rows([row], "\t"))[1]
        else:
            yield (
                start,
                [
                    cell[1:-1].replace('""', '"') if cell[:1] == '"' and _QUOTED.fullmatch(cell) else cell
                    for cell in cells
                ],
            )
        row, start = line or "", number
