"""Vectors as text: word2vec's and fastText's `.vec`, which have a header, and GloVe's, which has none.

Published tokens hold U+00A0, U+0085 and even spaces. So lines are bytes, and a line's word is whatever
comes before its last `dim` fields.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from statistics import multimode
from typing import IO, NamedTuple

import orjson

from wordvane.arrays import Floats
from wordvane.errors import InputError
from wordvane.formats.delimited import check_separators, is_numbered_header, needs_words, stands_out
from wordvane.formats.table import Table, shown
from wordvane.textfiles.columns import counts_up

HEADER = re.compile(rb"\s*+(\d{1,18})[ \t]++(\d{1,18})[ \t]*+(\r*+\n|\r)")
NUMBER = re.compile(rb"[-+]?((\d++\.?\d*+|\.\d++)(e[-+]?\d++)?|nan|inf(inity)?)", re.IGNORECASE)
_PRECISE = re.compile(rb"\.\d{3}|e", re.IGNORECASE)
_QUOTED = re.compile(rb'"(?=[^ "]*+[ "].)(?:[^"]|"")++"')
_TO_COMMAS = bytes.maketrans(b' \t,"[tfn', b",,xxxxxx")  # anything else that JSON would accept is spoilt


class _Line(NamedTuple):
    """A line's fields: the numbers at its end, and those before. The first field is never among the numbers."""

    start: list[bytes]
    numbers: list[bytes]

    @classmethod
    def of(cls, line: bytes) -> "_Line":
        word, tab, rest = line.rstrip().partition(b"\t")
        fields = [word, *rest.split()] if tab else line.split()
        cut = next((at for at in range(len(fields), 1, -1) if not NUMBER.fullmatch(fields[at - 1])), 1)
        return cls(fields[:cut], fields[cut:])


def has_header(sample: list[bytes]) -> bool:
    """Whether a file's first lines open with the count and dimension of its vectors."""
    return HEADER.fullmatch(sample[0].rstrip() + b"\n") is not None


def has_tabs(sample: list[bytes]) -> bool:
    """Whether a tab follows each word."""
    return b"\t" in sample[-1].rstrip()


def is_plain(sample: list[bytes]) -> bool:
    """Whether lines with no header are a word and its vector, with no column names, quotes or further columns."""
    lines = list(map(_Line.of, sample))
    dim, first, tabs = _usual_width(lines), lines[0], has_tabs(sample)
    numbered = is_numbered_header(_decoded(first.start + first.numbers), _decoded(lines[-1].numbers), spaced=not tabs)
    if dim < 2 or not first.numbers or numbered or (tabs and not first.start[0]):
        return False
    quoted = all(line.start[0].startswith(b'"') and line.start[-1].endswith(b'"') for line in lines)
    several = 2 * sum(len(line.start) > 1 and (tabs or line.start[0].isdigit()) for line in lines)
    rows = [_decoded(line.numbers) for line in lines if len(line.numbers) == dim]
    return not (quoted or several > len(lines) or stands_out(list(zip(*rows, strict=True))))


def _decoded(fields: list[bytes]) -> list[str]:
    return [field.decode(errors="replace") for field in fields]


def _usual_width(lines: list[_Line]) -> int:
    """The commonest count of numbers at the end of a line."""
    return max(multimode(len(line.numbers) for line in lines), default=0)


def read(sample: list[bytes], lines: Iterable[bytes], name: str) -> Table:
    """Read all the lines of a file. The `sample` is its first lines that are not blank."""
    numbered = ((number, line) for number, line in enumerate(lines, start=1) if not line.isspace())
    header = has_header(sample)
    parsed = list(map(_Line.of, sample[header:]))
    count, dim = map(int, next(numbered)[1].split()) if header else (0, _usual_width(parsed))
    widths = multimode(len(line.numbers) for line in parsed)
    if widths and dim not in widths and (min(widths) > dim or len(parsed) > 2):
        raise InputError(f"{name} has {max(widths):,} numbers a line, but its header announces {dim:,}.")
    if all(len(line.start) > 1 for line in parsed) and counts_up(_decoded([line.start[0] for line in parsed])):
        raise InputError(f"{name} has a row number before each word. Remove its header line to have those skipped.")
    table = Table(name, dim)
    _read_rows(table, numbered, b"\t" if has_tabs(sample) else b" ")
    if header:
        table.check_count(count)
    elif all(map(NUMBER.fullmatch, table.records)):
        raise needs_words(name)
    else:
        check_separators(table)
        _unquote(table)
    return table


def _unquote(table: Table) -> None:
    """pandas quotes just the words that hold a separator or a quote. Any other quote shows that it was not pandas."""
    quoted = {word for word in table.records if b'"' in word}
    if quoted and all(map(_QUOTED.fullmatch, quoted)):
        words = (word[1:-1].replace(b'""', b'"') if word in quoted else word for word in table.records)
        if len(records := dict(zip(words, table.records.values(), strict=True))) == len(table.records):
            table.records = records


def _read_rows(table: Table, lines: Iterable[tuple[int, bytes]], separator: bytes) -> None:
    pack = struct.Struct(f"<{table.dim}f").pack
    for number, line in lines:
        word, _, numbers = line.partition(separator)
        try:  # nearly every line is a JSON array but for its commas, and no float parser is faster
            row = pack(*orjson.loads(b"[%b]" % numbers.rstrip().translate(_TO_COMMAS)))
        except (ValueError, OverflowError, struct.error):
            word, row = _parse(line, table.dim, separator, f"{table.name}, line {number}")
        table.add(word, row)


def _parse(line: bytes, dim: int, separator: bytes, place: str) -> tuple[bytes, bytes]:
    if separator == b"\t" and separator in line:
        word, _, rest = line.partition(separator)
        numbers = rest.split()
    else:
        fields = line.rsplit(None, dim)
        indent = len(line) - len(line.lstrip())
        if len(fields) == dim and indent > 1:
            fields.insert(0, line[: indent - 1])  # the word is only whitespace
        word, *numbers = fields
        if _ends_in_coordinate(word):
            raise InputError(
                f"{place}: expected a word and {dim} numbers, found more. If the word is {shown(word)}, "
                "separate the file's fields by tabs."
            )
    if len(numbers) != dim:
        raise InputError(f"{place}: expected a word and {dim} numbers, found {len(numbers)}. Is the file damaged?")
    values = []
    for field in numbers:
        with suppress(ValueError):
            if abs(value := float(field)) < 1e18:
                values.append(value)
                continue
        raise InputError(f"{place}: expected a word and {dim} finite numbers, but {shown(field)} is not one.")
    return word, struct.pack(f"<{dim}f", *values)


def _ends_in_coordinate(word: bytes) -> bool:
    """A word may be "web 2.0" or "route 66", but not "x 0.4", "x -2", "x 3.4182" or "x 2 5"."""
    *before, last = word.rsplit(None, 2) or [b""]
    if not before or not NUMBER.fullmatch(last):
        return False
    return float(last) <= 1 or bool(_PRECISE.search(last) or NUMBER.fullmatch(before[-1]))


def formatted(vectors: Floats, separator: bytes) -> list[bytes]:
    """Each row in the fewest digits that read back as the same float32."""
    return (
        orjson.dumps(vectors, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
        .replace(b",", separator)
        .split(b"]%b[" % separator)
    )


def write(file: IO[bytes], blocks: Iterator[tuple[list[bytes], Floats]]) -> None:
    """Write a line for each word."""
    for words, vectors in blocks:
        file.write(b"".join(b"%b %b\n" % line for line in zip(words, formatted(vectors, b" "), strict=True)))
