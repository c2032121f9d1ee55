"""The text field of JSON Lines, CSV and TSV corpora."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

import orjson

from wordvane.errors import InputError

HEADER_SEARCH_LINES = 20  # a header may follow a title and empty rows
_SUFFIX = re.compile(r"\.(jsonl|ndjson|json|csv|tsv|xml|html?|tar|tgz)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_QUOTED = re.compile(r'"([^"]|"")*"')
_OR_PLAIN = "or pass --plain-text to train on the file as it stands."


def read_records(head: str, file: IO[str], file_name: str, name: str, field: str | None) -> Iterator[str] | None:
    """The texts of a structured file whose first line, `head`, has been read. None if it is plain text."""
    suffix = match[1].lower() if (match := _SUFFIX.search(file_name)) else None
    if suffix in ("xml", "html", "htm", "tar", "tgz"):
        raise InputError(f"{name} is {suffix.upper()}, not plain text. Extract its text first, {_OR_PLAIN}")
    is_json = suffix in ("jsonl", "ndjson", "json") or re.match(r'\s*\{\s*"[^"]*"\s*:', head)
    is_table = suffix in ("csv", "tsv") or (field and len(_header(head, field)[1]) > 1)
    if not (is_json or is_table):
        return None
    if field is None:
        raise InputError(
            f"{name} holds records, not plain text: it starts {head.strip()[:80]!r}. "
            f"Name the field to train on with --text-field, {_OR_PLAIN}",
            param="text_field",
        )
    lines = chain([head if head.endswith("\n") else head + file.readline()], file)
    return _json_texts(lines, name, field) if is_json else _table_texts(lines, name, field)


def _json_texts(lines: Iterable[str], name: str, field: str) -> Iterator[str]:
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
        if isinstance(value, str):
            yield value
        elif value is not None:
            raise InputError(f"{name}, line {number}: the field '{field}' is not text.")


def _header(line: str, field: str) -> tuple[str, list[str]]:
    """The delimiter and folded cells that make this line a header with the field; no cells if none does."""
    csv.field_size_limit(2**31 - 1)
    for delimiter in ",\t;|":
        cells = [
            cell.strip().casefold() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        ]
        if field.casefold() in cells:
            return delimiter, cells
    return "", []


def _table_texts(lines: Iterator[str], name: str, field: str) -> Iterator[str]:
    seen = []
    for line in islice(lines, HEADER_SEARCH_LINES):
        seen.append(line)
        delimiter, header = _header(line, field)
        if header:
            break
    else:
        raise InputError(f"{name} has no column '{field}'. It starts {seen[0].strip()[:80]!r}.", param="text_field")
    if header.count(field.casefold()) > 1:
        raise InputError(f"{name} has more than one column '{field}'.", param="text_field")
    column = header.index(field.casefold())
    tabs = delimiter == "\t" or (len(header) == 1 and ".tsv" in name.lower())
    rows = _tab_rows(lines, len(header)) if tabs else _csv_rows(lines, delimiter)
    for number, cells in rows:
        if cells is None or any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{name}, line {len(seen) + number}: the row does not fit the header. Check its quotes.")
        if column < len(cells):
            yield cells[column]
        elif "".join(cells).strip() and len(cells) < column:
            raise InputError(f"{name}, line {len(seen) + number}: the row has no cell for '{field}'.")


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
