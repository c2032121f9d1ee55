"""Vectors as text: word2vec's and fastText's `.vec`, which have a header, and GloVe's, which has none.

Published tokens hold U+00A0, U+0085 and even spaces. So lines are bytes, and a line's word is whatever
comes before its last `dim` fields.
"""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain, islice
from typing import IO

import orjson

from wordvane.arrays import Floats
from wordvane.errors import InputError
from wordvane.formats.table import Table, shown

HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n")
NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
SAMPLE_LINES = 50
_COMPONENT = re.compile(rb".\s-?\d\.\d{3,}\S*$")  # a word may end in "web 2.0", but not in "x 0.4182"
_TO_COMMAS = bytes.maketrans(b' \t,"[tfn', b",,xxxxxx")  # anything else that JSON would accept is spoilt


def read(file: Iterable[bytes], name: str) -> Table:
    """Read with or without a header."""
    lines = ((number, line) for number, line in enumerate(file, start=1) if not line.isspace())
    sample = list(islice(lines, SAMPLE_LINES))
    if len(sample) == 1 and b"\r" in sample[0][1].strip():  # every line ends in a carriage return alone
        return read(BytesIO(sample[0][1].replace(b"\r", b"\n")), name)
    header = HEADER.fullmatch(sample[0][1]) if sample else None
    dim = _usual_width(line for _, line in sample[bool(header) :])
    if header and dim == 1 and int(header[2]) != 1:
        header = None  # a first word that is a number, with its one value
    if header and dim and dim != int(header[2]) and (dim > int(header[2]) or len(sample) > 3):
        raise InputError(f"{name} has {dim:,} numbers a line, but its header announces {int(header[2]):,}.")
    if not (header or dim):
        raise InputError(f"{name} is not a word2vec, GloVe or fastText file: its lines are not a word and numbers.")
    table = Table(name, int(header[2]) if header else dim)
    _read_rows(table, chain(sample[bool(header) :], lines), b"\t" if b"\t" in sample[-1][1].rstrip() else b" ")
    if header:
        table.check_count(int(header[1]))
    return table


def _usual_width(lines: Iterable[bytes]) -> int:
    """The commonest count of numbers at the end of a line."""
    widths: Counter[int] = Counter()
    for line in lines:
        fields = line.split()[:0:-1]
        widths[next((at for at, field in enumerate(fields) if not NUMBER.fullmatch(field)), len(fields))] += 1
    return max(widths, key=lambda width: (widths[width], width > 0, -width), default=0)


def _read_rows(table: Table, lines: Iterable[tuple[int, bytes]], separator: bytes) -> None:
    pack = struct.Struct(f"<{table.dim}f").pack
    for number, line in lines:
        word, _, numbers = line.partition(separator)
        try:  # nearly every line is a JSON array but for its commas, and no float parser is faster
            row = pack(*orjson.loads(b"[%b]" % numbers.rstrip().translate(_TO_COMMAS)))
        except (ValueError, OverflowError, struct.error):
            word, row = _parse(line, table.dim, f"{table.name}, line {number}")
        table.add(word, row)


def _parse(line: bytes, dim: int, place: str) -> tuple[bytes, bytes]:
    fields = line.rsplit(None, dim)
    indent = len(line) - len(line.lstrip())
    if len(fields) == dim and indent > 1:
        fields.insert(0, line[: indent - 1])  # the word is only whitespace
    word, *numbers = fields
    if len(numbers) < dim:
        raise InputError(f"{place}: expected a word and {dim} numbers, found {len(numbers)}. Is the file cut off?")
    if _COMPONENT.search(word):
        raise InputError(f"{place}: expected a word and {dim} numbers, found more.")
    values = []
    for field in numbers:
        with suppress(ValueError):
            if abs(value := float(field)) < 1e18:
                values.append(value)
                continue
        raise InputError(f"{place}: expected a word and {dim} finite numbers, but {shown(field)} is not one.")
    return word, struct.pack(f"<{dim}f", *values)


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
