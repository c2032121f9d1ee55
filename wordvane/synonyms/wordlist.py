"""The list of words that a user wants synonyms for."""

from pathlib import Path

from wordvane.errors import InputError
from wordvane.formats.delimited import WORD_NAME
from wordvane.textfiles.columns import is_number, read_sheet, word_columns
from wordvane.textfiles.opening import Errors, open_text
from wordvane.textfiles.tables import Shape, find_shape, read_rows

_HEADINGS = ("word", "words", "단어")  # with no other column, a first line such as "key" or "name" is a word


def read_word_list(path: Path, encoding: str, errors: Errors) -> list[str]:
    """A word or phrase from each line, or the column of words in a table."""
    with open_text(path, encoding, errors) as file:
        lines = [line for line in file if line.strip()]
    shape = find_shape(lines)
    if shape and 2 * sum(shape.delimiter in line for line in lines) > len(lines):
        words = _column_of_words(lines, shape, path)
    else:
        words = [cells[0].strip() for _, cells in read_rows(lines, Shape("\t"), str(path))]
        if len(words) > 1 and words[0].casefold() in _HEADINGS:
            del words[0]
    if not any(words):
        raise InputError(f"{path} has no words. Put one on each line.", param="words")
    return [word for word in words if word]


def _column_of_words(lines: list[str], shape: Shape, path: Path) -> list[str]:
    rows = list(read_rows(lines, shape, str(path)))
    sheet = read_sheet(rows, shape.delimiter, _is_header)
    if not sheet.columns:
        return []
    named = [column for column in sheet.columns if column.is_named(WORD_NAME)]
    bare_list = len(sheet.columns) == 1 and sheet.columns[0].name is None
    found = named[:1] or (sheet.columns if bare_list else word_columns(sheet.columns, 1))
    if not found:
        raise InputError(
            f"{path} has {sheet.outline()}. Put one word on each line, or head their column 'word'.", param="words"
        )
    return [cells[found[0].place] for _, cells in sheet.rows if len(cells) > found[0].place]


def _is_header(names: list[str]) -> bool:
    """A row such as `name,120` holds a word and its count."""
    filled = [name for name in names if name]
    if len(filled) == 1:
        return filled[0] in _HEADINGS
    return any(map(WORD_NAME.fullmatch, filled)) and not any(map(is_number, filled))
