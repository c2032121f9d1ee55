"""Reading analogy and word-pair files, as published or as a spreadsheet saves them."""

import re
from collections.abc import Sequence
from io import StringIO
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from wordvane.errors import InputError
from wordvane.options import option
from wordvane.text.forms import nfc
from wordvane.textfiles.columns import Column, Sheet, counts_up, is_number, read_sheet, to_number, word_columns
from wordvane.textfiles.contents import opening_words
from wordvane.textfiles.opening import Errors, open_text
from wordvane.textfiles.tables import DELIMITERS, SPACES, Row, find_shape, read_rows

_COMMENT = re.compile(r'"?#(\s|#|$)')  # but #cat may be a word
_SECTION = re.compile(r'[\s,;|]*+"?:(?![\t,;|")(])(.*)', re.DOTALL)
_WORD_NAME = re.compile(
    r"(word|w|term|token|lemma|concept|entity|item|단어)[ _.-]?[1-4a-d]|[a-d]"
    r"|(first|second|third|fourth|left|right|source|target|answer|expected)([ _]word)?"
)
# Names of a score, the surest first.
_SCORE_NAMES = (
    re.compile(r"score|점수"),
    re.compile(r"(human|sim|similarity|score|rating)?[ _(]*(mean|avg|average)[ _)]*(score|rating|similarity)?"),
    re.compile(r"(?!.*(sd|std|dev|var|rank|count))(.*(score|similarity|relatedness|rating|유사도)|sim|human|gold).*"),
)
_PLAIN_SPACES = str.maketrans("\u00a0\u3000", "  ")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


class Analogies(NamedTuple):
    """Questions "a b c d" by section: a is to b as c is to d."""

    sections: dict[str, list[list[str]]]


class Pairs(NamedTuple):
    """Pairs of words with the similarity that people gave them."""

    words: list[tuple[str, str]]
    scores: list[float]


def read_test_set(
    path: Path, encoding: str = "utf-8", errors: Errors = "strict", columns: Sequence[str | int] | None = None
) -> Analogies | Pairs:
    """Recognise and read a test set. Titles and a header may come first; any later odd row is an error."""
    with open_text(path, encoding, errors) as file:
        lines = list(StringIO(nfc(file.read()).translate(_PLAIN_SPACES)))
    titles = _take_section_titles(lines)
    shape = find_shape(lines, DELIMITERS + SPACES, min_width=3)
    if shape is None:
        raise InputError(
            f"{path} holds neither analogies (four words a row) nor pairs (word, word, score). "
            f"It starts {opening_words(''.join(lines))}."
        )
    rows = list(read_rows(lines, shape, str(path)))
    in_section = bool(titles and rows) and min(titles) < rows[0][0]
    wanted = {key.strip().casefold() for key in map(str, columns or ()) if not key.strip().isdecimal()}
    sheet = read_sheet(rows, shape.delimiter, lambda names: not in_section and _is_header(names, wanted))
    if not sheet.columns:
        raise InputError(f"{path} has a header, but no rows that fit it.")
    if in_section and rows[0][0] < sheet.rows[0][0]:
        raise InputError(f"{path}, line {rows[0][0]}: expected four words or a `: section`, found {rows[0][1]!r:.200}.")
    chosen = _given_columns(sheet, path, columns) if columns else _find_columns(sheet, path)
    items = _items(sheet, chosen, path)
    return _pairs(items, path) if len(chosen) == 3 else _analogies(items, titles, sheet, chosen)


def _take_section_titles(lines: list[str]) -> dict[int, str]:
    """Blank out the comments and `: section` lines, and return the latter's titles by line number."""
    titles = {}
    for place, line in enumerate(lines):
        if ":" in line and (section := _SECTION.match(line)):
            titles[place + 1] = " ".join(section[1].replace('"', "").split()).strip(" ,;|")
            lines[place] = "\n"
        elif "#" in line and _COMMENT.match(line):
            lines[place] = "\n"
    return titles


def _is_header(names: list[str], wanted: set[str]) -> bool:
    if wanted:
        return wanted <= set(names)
    if (filled := list(filter(None, names)))[0] == "0" and counts_up(filled):  # pandas's, for columns with no names
        return True
    words = list(filter(_WORD_NAME.fullmatch, names))
    if sum(name[-1].isdigit() for name in words) > 1 and not any(map(is_number, names)):
        return True
    scored = any(pattern.fullmatch(name) for pattern in _SCORE_NAMES for name in names)
    return len(words) + scored >= 3 and not any(map(is_number, names[:3]))


def _given_columns(sheet: Sheet, path: Path, keys: Sequence[str | int]) -> list[Column]:
    chosen = [sheet.column(key, str(path), "columns") for key in keys]
    if len({column.place for column in chosen}) != len(chosen) or len(chosen) not in (3, 4):
        raise InputError(
            f"{option('columns')} takes three different columns (word, word, score) or four (an analogy).",
            param="columns",
        )
    return chosen


def _find_columns(sheet: Sheet, path: Path) -> list[Column]:
    """Two words and a score, or the four words of an analogy. The header's word comes first, and then the content's."""
    named = sorted((column for column in sheet.columns if column.is_named(_WORD_NAME)), key=_named_order)
    if len(named) == 4:
        return named
    numbers = [column for column in sheet.columns if column.numeric and not column.identifies_rows]
    if len(named) == 2:
        numbers = [column for column in numbers if not column.is_named(_WORD_NAME)]
    if numbers:
        words, scores = named if len(named) == 2 else word_columns(sheet.columns, 2), _score_columns(numbers)
        if words and len(scores) == 1:
            return words + scores
        cause = f"it has {len(scores)} columns of numbers" if words else "it is not clear which two are the words"
    elif len(named) != 2 and (words := word_columns(sheet.columns, 4)):
        return words
    else:
        cause = "they are neither four words nor two words and a score"
    raise InputError(
        f"{path} has {sheet.outline()}, and {cause}. Give {option('columns')} the names or numbers of two words and "
        "their score, or of an analogy's four words.",
        param="columns",
    )


def _named_order(column: Column) -> tuple[int, int]:
    """word1 comes before word2, and a before b, wherever they stand. An answer comes last."""
    match = re.fullmatch(r"(?:.*[ _.-]|word|w)?([a-d])|.*([1-4])", column.name or "")
    if match:
        return ("abcd".index(match[1]) if match[1] else int(match[2]) - 1), column.place
    return (3 if (column.name or "").startswith(("target", "answer", "expected")) else 0), column.place


def _score_columns(numbers: list[Column]) -> list[Column]:
    """The columns of numbers with the best claim to be the score."""
    for pattern in _SCORE_NAMES:
        if named := [column for column in numbers if column.is_named(pattern)]:
            return [column for column in named if not set(column.cells) <= {"0", "1"}] or named
    return numbers


def _items(sheet: Sheet, chosen: list[Column], path: Path) -> list[Row]:
    """The chosen cells of each row."""
    items, pairs, pick = [], len(chosen) == 3, itemgetter(*(column.place for column in chosen))
    for number, cells in sheet.rows:
        item = list(pick(cells if len(cells) >= sheet.width else cells + [""] * sheet.width))
        # A note may follow a pair. But a number there may be the rest of the score, cut at its decimal comma.
        spills = len(cells) > sheet.width and chosen[0].name is None and (not pairs or is_number(cells[sheet.width]))
        if all(item) and not spills and (not pairs or is_number(item[2])):
            items.append((number, item))
        elif not cells[0].startswith("#"):
            expected = "two words and a score" if pairs else "four words or a `: section`"
            raise InputError(f"{path}, line {number}: expected {expected}, found {cells!r:.200}.")
    return items


def _pairs(items: list[Row], path: Path) -> Pairs:
    scores = [to_number(score) for _, (_, _, score) in items]
    large = any(score >= 100 and "," not in cells[2] for score, (_, cells) in zip(scores, items, strict=True))
    for score, (number, cells) in zip(scores, items, strict=True):
        if abs(score) > 1e100:
            raise InputError(f"{path}, line {number}: the score {cells[2]:.30} is too large.")
        if large and _THOUSANDS.fullmatch(cells[2]):
            raise InputError(f"{path}, line {number}: the comma in {cells[2]} may mark thousands. Write it without.")
    return Pairs([(a, b) for _, (a, b, _) in items], scores)


def _analogies(items: list[Row], titles: dict[int, str], sheet: Sheet, chosen: list[Column]) -> Analogies:
    """Questions under their `: section` lines, or else by the one other column that could be their category."""
    places = {column.place for column in chosen}
    others = [c.place for c in sheet.columns if c.place not in places and not c.numeric and c.variety < len(c.cells)]
    if not titles and len(others) == 1:
        titles = {number: cells[others[0]] for number, cells in sheet.rows if len(cells) > others[0]}
    sections: dict[str, list[list[str]]] = {title: [] for title in titles.values() if title}
    title, questions = "(no section)" if titles else "all", dict(items)
    for number in sorted({*titles, *questions}):
        title = titles.get(number) or title
        if number in questions:
            sections.setdefault(title, []).append(questions[number])
    return Analogies(sections)
