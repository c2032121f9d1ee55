"""Vectors whose words are in a file of their own: NumPy's `.npy`, and the Embedding Projector's two tables."""

from io import BufferedReader
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from wordvane.arrays import Array
from wordvane.errors import InputError
from wordvane.formats.delimited import WORD_NAME, needs_word_column
from wordvane.textfiles.columns import read_sheet, word_columns
from wordvane.textfiles.opening import Errors, open_text
from wordvane.textfiles.tables import DELIMITERS, SPACES, find_shape, read_rows

PROJECTOR_VECTORS, PROJECTOR_WORDS = "vectors.tsv", "metadata.tsv"


def is_npy(head: bytes) -> bool:
    """Whether a file has NumPy's signature."""
    return head.startswith(np.lib.format.MAGIC_PREFIX)


def read_npy(file: BufferedReader, name: str) -> Array:
    """Read the array, never unpickling."""
    stream: Any = SimpleNamespace(read=file.read)  # given a real file, NumPy would go round our buffer and decompressor
    try:
        return np.lib.format.read_array(stream, allow_pickle=False)
    except Exception as error:  # NumPy lets through whatever Python's parser makes of a damaged header
        raise InputError(f"Cannot read {name} as an array of numbers: {error}") from None


def projector_words(path: Path) -> Path | None:
    """The word list that the Embedding Projector would read with this file, if it is there."""
    words = path.parent / PROJECTOR_WORDS
    return words if path.name == PROJECTOR_VECTORS and words.is_file() else None


def read_words(path: Path, count: int, column: str | None, encoding: str, errors: Errors) -> list[bytes]:
    """The words for `count` vectors: a line each, or a column of a table. A row too many must be a header."""
    with open_text(path, encoding, errors) as file:
        lines = [line for line in file if line != "\n"]
    words = _column_of_words(lines, count, column, str(path)) or [line.removesuffix("\n") for line in lines]
    if len(words) == count + 1 and WORD_NAME.fullmatch(words[0].casefold()):
        del words[0]
    if len(words) != count:
        raise InputError(
            f"{path} has {len(words):,} words, but there are {count:,} vectors. Put one on each line.", param="words"
        )
    return [word.encode() for word in words]


def _column_of_words(lines: list[str], count: int, key: str | None, name: str) -> list[str] | None:
    """None unless the lines are a table, and not phrases that happen to hold a comma or a number."""
    shape = find_shape(lines, DELIMITERS + SPACES)
    if shape is None or not all(shape.delimiter in line for line in lines):
        return None
    rows = list(read_rows(lines, shape, name))
    header = [cell.strip().casefold() for cell in rows[0][1]] if len(rows) == count + 1 else None
    sheet = read_sheet(rows, shape.delimiter, lambda names: names == header)
    named = [column for column in sheet.columns if column.is_named(WORD_NAME)]
    found = [sheet.column(key, name, "word_column")] if key else named[:1] or word_columns(sheet.columns, 1)
    plainly_a_table = shape.delimiter == "\t" or key or named
    if not found and plainly_a_table:
        raise needs_word_column(name, sheet)
    if found and (plainly_a_table or found[0].variety == count):
        return [cells[found[0].place] for _, cells in sheet.rows if any(cells[found[0].place : found[0].place + 1])]
    return None
