"""word2vec's binary format: a header line, then each word, a space and its float32."""

import re
from collections.abc import Iterator
from io import BufferedReader
from typing import IO

import numpy as np

from wordvane.arrays import Floats
from wordvane.errors import InputError
from wordvane.formats.table import Table, is_utf8, read_records, shown
from wordvane.formats.text import HEADER

JUDGED_VALUES = 12  # at the start of each vector, in looking for words with spaces
_REST_OF_WORD = re.compile(rb"[^\x00- ]+(?= )")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_NUMERIC = re.compile(rb'["\[]?[-+]?([\d.][-+\d.,e]*+|nan|inf(inity)?)["\]]?', re.IGNORECASE)  # in any notation


def recognizes(head: bytes) -> bool:
    """Whether a file has a header, followed by something other than lines of numbers."""
    if not (header := HEADER.match(head)):
        return False
    body = head[header.end() :].lstrip()
    first_vector = body.partition(b" ")[2][: 4 * int(header[2])]
    ends = [line.split()[-1] for line in body.split(b"\n", 3)[:3] if line.strip()]
    return bool(_CONTROL.search(first_vector)) or not any(map(_NUMERIC.fullmatch, ends))


def read(file: BufferedReader, name: str) -> Table:
    """Read records with a newline between them, as the C program writes, or without, as gensim does."""
    header = HEADER.match(file.peek())
    assert header
    file.read(header.end())
    table = Table(name, int(header[2]))
    try:
        for word, row in read_records(file, name, b" ", 4 * table.dim):
            table.add(word.lstrip(b"\n"), row)
    except InputError:
        _refuse_spaced_words(table, ends_well=False)
        raise
    _refuse_spaced_words(table, ends_well=True)
    table.check_count(int(header[1]))
    return table


def _refuse_spaced_words(table: Table, ends_well: bool) -> None:
    """A word ends at its first space. The rest of it would start its vector, and push bytes into the next word.

    One vector in some hundreds starts with text and a space by chance. So that is taken for the cause only if it
    explains most of the outlandish values, or most of the garbled words.
    """
    words, starts = list(table.records), np.ascontiguousarray(table.vectors()[:, :JUDGED_VALUES])
    sizes = np.abs(starts)
    outlandish = np.unique(np.flatnonzero(~(sizes < 1e9) | ((sizes < 1e-12) & (sizes > 0))) // sizes.shape[1]).tolist()
    garbled = [row for row, word in enumerate(words[1:]) if _is_garbled(word)] if _is_garbled(b" ".join(words)) else []
    for rows in outlandish, garbled + ([] if ends_well or not words else [len(words) - 1]):
        rests = {row: match[0] for row in rows if (match := _REST_OF_WORD.match(starts[row].tobytes()))}
        spaced = [words[row] + b" " + rest for row, rest in rests.items() if not _is_garbled(rest)]
        if 2 * len(spaced) > len(rows):
            raise InputError(
                f"{table.name} has a word with a space in it, {shown(spaced[0])}, which word2vec's binary format "
                "cannot hold. Save the vectors as text, or with _ in place of each space."
            )


def _is_garbled(word: bytes) -> bool:
    return not is_utf8(word) or word.translate(None, bytes(range(32))) != word


def write(file: IO[bytes], blocks: Iterator[tuple[list[bytes], Floats]]) -> None:
    """Write the records that follow the header."""
    for words, vectors in blocks:
        file.write(b"".join(b"%b %b\n" % (word, row.data) for word, row in zip(words, vectors, strict=True)))
