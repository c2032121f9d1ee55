"""word2vec's binary format: a header line, then each word, a space and its float32."""

import re
from collections.abc import Iterator
from io import BufferedReader
from typing import IO

from wordvane.arrays import Floats
from wordvane.formats.table import Table, read_records
from wordvane.formats.text import HEADER, NUMBER

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def recognizes(head: bytes) -> bool:
    """Whether a file has a header, followed by something other than lines of numbers."""
    if not (header := HEADER.match(head)):
        return False
    body = head[header.end() :].lstrip()
    first_vector = body.partition(b" ")[2][: 4 * int(header[2])]
    ends = [line.split()[-1] for line in body.split(b"\n", 3)[:3] if line.strip()]
    return bool(_CONTROL.search(first_vector)) or not any(map(NUMBER.fullmatch, ends))


def read(file: BufferedReader, name: str) -> Table:
    """Read records with a newline between them, as the C program writes, or without, as gensim does."""
    header = HEADER.match(file.peek())
    assert header
    file.read(header.end())
    table = Table(name, int(header[2]))
    for word, row in read_records(file, name, b" ", 4 * table.dim):
        table.add(word.lstrip(b"\n"), row)
    table.check_count(int(header[1]))
    return table


def write(file: IO[bytes], blocks: Iterator[tuple[list[bytes], Floats]]) -> None:
    """Write the records that follow the header."""
    for words, vectors in blocks:
        file.write(b"".join(b"%b %b\n" % (word, row.data) for word, row in zip(words, vectors, strict=True)))
