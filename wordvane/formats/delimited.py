"""Vectors in a table, as pandas, R, spreadsheets and the Embedding Projector write them."""

import re
import struct
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from statistics import mode

import numpy as np

from wordvane.arrays import Floats
from wordvane.errors import InputError
from wordvane.formats.table import Table, shown
from wordvane.options import option
from wordvane.textfiles.columns import Column, Sheet, counts_up, is_number, read_sheet, to_number, word_columns
from wordvane.textfiles.contents import opening_words
from wordvane.textfiles.tables import DELIMITERS, SAMPLE_ROWS, SPACES, Row, Shape, find_shape, read_rows

WORD_NAME = re.compile(r"(word|token|term|key|name|lemma|phrase|vocab|entity|node|item)s?|단어")
_COUNT_NAME = re.compile(r"count|freq|frequency|rank|label|class|cluster")
_TOTAL_NAME = re.compile(r"((grand )?totals?|sum|average|mean|합계|총계|평균):?")
_ENDS_IN_COORDINATE = re.compile(rb"([ ,;|\[(]-?\d+[.,]\d+(e-?\d+)?|.[,;\[])$")
_VECTOR_IN_ONE_CELL = re.compile(r'"\[ ?-?\d\.')
_DIGITS = re.compile(r"\d+(\.\d+)?(e[-+]?\d+)?")


def is_numbered_header(cells: list[str], later_row: list[str], spaced: bool) -> bool:
    """Whether a row numbers the columns, as pandas does. But "apple 0 1" is a word with its vector."""
    first = next((place for place, cell in enumerate(cells) if cell in ("0", "1", "0.0", "1.0")), len(cells))
    numbers = list(takewhile(is_number, cells[first:]))
    names = cells[:first] + cells[first + len(numbers) :]
    if not spaced and any(WORD_NAME.fullmatch(name.casefold()) for name in names):
        return counts_up([number.removesuffix(".0") for number in numbers])
    fractions = any(is_number(cell) and not cell.lstrip("-").isdecimal() for cell in later_row)
    return counts_up(numbers) and (not any(names) or (len(numbers) >= 4 and fractions))


def stands_out(columns: Sequence[Sequence[str]]) -> bool:
    """Whether the first or last of these columns of numbers looks like a count, rank or label beside a vector."""
    if len(columns) < 3 or len(columns[0]) < 3:
        return False
    first, *inner, last = (all(map(str.isdecimal, cells)) and len(set(cells)) > 1 for cells in columns)
    fractions = all("." in cell or "," in cell for cell in columns[1]) or len(columns[0]) >= 10
    return (first or last) and not any(inner) and fractions


def read(lines: Iterator[str], name: str, word_column: str | None) -> Table:
    """Read a table that has a column of words."""
    sheet, shape, rows = _open(lines, name)
    word = sheet.column(word_column, name, "word_column") if word_column else _word_column(sheet, name)
    coordinates = _coordinates(sheet, word, name)
    if word.name is None and not word_column and stands_out([column.cells for column in coordinates]):
        raise InputError(
            f"{name} has a column of whole numbers beside its vectors. If it holds counts, ranks or labels, give the "
            "table a header that names it so. "
            f"If it is part of the vectors, pass {option('word_column', word.place + 1)}.",
            param="word_column",
        )
    table = Table(name, len(coordinates))
    for number, cells, vector in _vectors(rows, coordinates, sheet.width, name):
        cell = cells[word.place] if word.place < len(cells) else ""
        if not cell:
            raise InputError(f"{name}, line {number}: the word is missing.")
        table.add((cell if shape.delimiter == "\t" else cell.strip(" ")).encode(errors="surrogateescape"), vector)
    if not word_column:
        check_separators(table)
    return table


def read_matrix(lines: Iterator[str], name: str) -> Floats:
    """Read a table of numbers alone."""
    sheet, _, rows = _open(lines, name)
    if not all(column.numeric for column in sheet.columns):
        raise has_own_words(name, "words")
    coordinates, values = _coordinates(sheet, None, name), bytearray()
    for _, _, vector in _vectors(rows, coordinates, sheet.width, name):
        values += vector
    return np.frombuffer(values, "<f4").reshape(-1, len(coordinates))


def check_separators(table: Table) -> None:
    """Refuse a table in which most words end in a number or a comma, as they do in "apple,0.5 0.25"."""
    first = list(islice(table.records, SAMPLE_ROWS))
    odd = [word for word in first if _ENDS_IN_COORDINATE.search(word[-60:])]
    if 2 * len(odd) > len(first):
        raise InputError(
            f"{table.name} mixes its separators, so that a word would be {shown(odd[0])}. "
            "Put the same one before each number, and no brackets round them."
        )


def check_no_total(table: Table) -> None:
    """Refuse a table that ends in a spreadsheet's row of sums or averages. A real word `total` has its own vector."""
    last, vectors = next(reversed(table.records), b""), table.vectors()
    if len(vectors) > 2 and _TOTAL_NAME.fullmatch(last.decode(errors="replace").casefold()):
        sums = vectors[:-1].sum(axis=0, dtype=np.float64)
        if any(np.allclose(vectors[-1], sums / rows, rtol=0.01, atol=0.005) for rows in (1, len(vectors) - 1)):
            raise InputError(f"{table.name} ends in a row, {shown(last)}, that sums up the others. Delete that row.")


def needs_words(name: str) -> InputError:
    """The error for a file in which every cell is a number."""
    return InputError(
        f"{name} holds only numbers. If its words are in another file, one a line, pass that as {option('words')}. "
        f"If its first column holds them, pass {option('word_column', 1)}.",
        param="words",
    )


def needs_word_column(name: str, sheet: Sheet) -> InputError:
    """The error for a table in which several columns could hold the words."""
    return InputError(
        f"{name} has {sheet.outline()}. Give {option('word_column')} the name or number of the one with the words.",
        param="word_column",
    )


def has_own_words(name: str, param: str) -> InputError:
    """The error for an option that says where the words are, when the file leaves no doubt."""
    return InputError(f"{name} has words of its own, so leave out {option(param)}.", param=param)


def not_vectors(name: str, start: str) -> InputError:
    """The error for a file of some other kind."""
    return InputError(
        f"{name} is not a word2vec, GloVe or fastText file, nor a table with a word and then a column for each "
        f"number of its vector. It starts {opening_words(start)}."
    )


def _open(lines: Iterator[str], name: str) -> tuple[Sheet, Shape, Iterator[Row]]:
    """The first rows as a sheet, and all the rows from its first on."""
    sample = list(islice(lines, 2 * SAMPLE_ROWS))
    shape = find_shape(sample, DELIMITERS + SPACES)
    if shape is None or any(map(_VECTOR_IN_ONE_CELL.search, sample[:3])):
        raise not_vectors(name, "".join(sample))
    spaced = shape.delimiter == SPACES
    rows = read_rows(chain(sample, lines), shape, name)
    head = list(islice(rows, SAMPLE_ROWS))
    sheet = read_sheet(head, shape.delimiter, lambda names: is_numbered_header(names, head[-1][1], spaced))
    if sum(column.numeric for column in sheet.columns) < 2:
        raise not_vectors(name, "".join(sample))
    return sheet, shape, chain((row for row in head if row[0] >= sheet.rows[0][0]), rows)


def _word_column(sheet: Sheet, name: str) -> Column:
    named = [column for column in sheet.columns if column.is_named(WORD_NAME)]
    if words := named if len(named) == 1 else word_columns(sheet.columns, 1):
        return words[0]
    if all(column.numeric for column in sheet.columns):
        # Under a header, ids may be the words. An index that counts up is likelier to have lost them.
        ids = [column for column in sheet.columns if column.name is not None and column.identifies_rows]
        ids = [column for column in ids if not (column.numbers_rows and counts_up(column.cells))]
        if len(ids) == 1:
            return ids[0]
        raise needs_words(name)
    raise needs_word_column(name, sheet)


def _coordinates(sheet: Sheet, word: Column | None, name: str) -> list[Column]:
    """The columns of the vector. If the header numbers them (0, 1, … or v1, v2, …), no other is among them."""
    columns = [column for column in sheet.columns if column.numeric and column is not word]
    if not all(column.whole for column in columns) or word or columns[0].name is not None:
        columns = [column for column in columns if not (column.identifies_rows or column.is_named(_COUNT_NAME))]
    series = [_DIGITS.sub("0", column.name or "") for column in columns]
    if series and "0" in (usual := mode(series)):
        columns = [column for column, own in zip(columns, series, strict=True) if own == usual]
    if len(columns) < 2:
        raise InputError(f"{name} has {sheet.outline()}, of which fewer than two could be a vector's numbers.")
    if columns[-1].place - columns[0].place >= len(columns):
        raise InputError(
            f"{name} has {sheet.outline()}, and its numbers do not stand side by side. "
            "Give it a header that names the vector's columns 0, 1, 2 and so on."
        )
    return columns


def _vectors(
    rows: Iterator[Row], coordinates: list[Column], width: int, name: str
) -> Iterator[tuple[int, list[str], bytes]]:
    """Each row with its vector as float32 bytes."""
    pack = struct.Struct(f"<{len(coordinates)}f").pack
    span = slice(coordinates[0].place, coordinates[-1].place + 1)
    parse = to_number if any("," in cell for column in coordinates for cell in column.cells) else float
    for number, cells in rows:
        if "".join(cells[width:]).strip():
            raise InputError(f"{name}, line {number}: the row has more than {width:,} cells. Check its quotes.")
        try:
            vector = pack(*map(parse, cells[span]))
        except (ValueError, OverflowError, struct.error):
            if not "".join(cells).strip():
                continue
            found = next((repr(cell[:60]) for cell in cells[span] if not is_number(cell.strip())), len(cells[span]))
            raise InputError(
                f"{name}, line {number}: expected {len(coordinates)} numbers of a usable size, found {found}."
            ) from None
        yield number, cells, vector
