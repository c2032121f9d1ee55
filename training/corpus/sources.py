"""Corpora as people have them, all turned into one stream of UTF-8 with a text on each line."""

import operator
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import IO, Any

from wordvane.arrays import PathLike
from wordvane.errors import InputError
from wordvane.options import option
from wordvane.text.forms import nfc
from wordvane.textfiles.contents import foreign_format
from wordvane.textfiles.opening import (
    ZIP_SIGNATURES,
    as_text,
    describe,
    first_bytes,
    naming_bad_bytes,
    open_bytes,
    zip_members,
)
from wordvane.training.corpus.files import find_files
from wordvane.training.corpus.prose import BLOCK_CHARACTERS, read_prose
from wordvane.training.corpus.records import PARQUET_SIGNATURE, Record, read_parquet, read_records
from wordvane.training.settings import Settings

CorpusSource = PathLike | Iterable[PathLike] | Iterable[str] | Iterable[Iterable[str | int]]
SAMPLE_CHARACTERS = 1 << 18  # by which a file is judged
_FILE_NAME = re.compile(r"\S+\.(txt|tok|gz|bz2|xz|zst|zip|jsonl?|csv|tsv|parquet)")


@dataclass(frozen=True)
class Source:
    """Blocks of UTF-8, cut anywhere. If the corpus is `tokenized`, tabs alone separate its tokens."""

    blocks: Iterator[bytes]
    tokenized: bool = False


def open_corpus(corpus: CorpusSource, settings: Settings) -> Source:
    """Open files, folders, globs and "-" for standard input, or an iterable of texts or of token lists."""
    if isinstance(corpus, str | os.PathLike):
        corpus = [Path(corpus)]
    if hasattr(corpus, "columns"):  # iterating over a data frame would give its column names
        raise InputError("The corpus is a whole table. Pass one column of it, such as frame['text'].", param="corpus")
    first, items = _peek(item for item in corpus if not _is_missing(item))
    if isinstance(first, os.PathLike) or (isinstance(corpus, Sequence) and _names_files(first)):
        files = [file for name in items for file in find_files(Path(name))]
        first, items = _peek(_read_files(files, settings))
    else:
        items = _ended(items)
    tokenized = not isinstance(first, str)
    return Source(_encode(_join(items, tokenized), settings.errors), tokenized)


def _peek(items: Iterator[Any]) -> tuple[Any, Iterator[Any]]:
    first = next(items, "")
    return first, chain([first], items)


def _is_missing(item: object) -> bool:
    """None, or what pandas puts in an empty cell."""
    return item is None or (isinstance(item, float) and item != item) or type(item).__name__ == "NAType"


def _names_files(item: object) -> bool:
    return isinstance(item, str) and bool(os.path.exists(item) or _FILE_NAME.fullmatch(item))  # noqa: PTH110


def _read_files(files: list[Path], settings: Settings) -> Iterator[Record]:
    """Blocks of plain text, and records: token lists, or texts with a line end."""
    field, field_used = settings.text_field, False
    for path in files:
        signature = first_bytes(path, 4)
        if signature == PARQUET_SIGNATURE:
            field_used = True
            yield from _ended(read_parquet(path, field))
            continue
        source: Path | IO[bytes] = sys.stdin.buffer if str(path) == "-" else path
        for member in zip_members(path) if signature in ZIP_SIGNATURES else [None]:
            with naming_bad_bytes(source, member, settings.encoding), open_bytes(source, member) as stream:
                field_used |= yield from _read_file(stream, describe(source, member), member or path.name, settings)
    if field and not field_used:
        raise InputError(
            f"No file of the corpus is JSON, CSV, TSV or Parquet with a field '{field}'.", param="text_field"
        )


def _read_file(stream: Any, name: str, file_name: str, settings: Settings) -> Generator[Record, None, bool]:
    """The same of one file. Returns whether it held records."""
    stream = stream if hasattr(stream, "peek") else BufferedReader(stream)
    if not settings.plain_text and (foreign := foreign_format(stream.peek(512))):
        raise InputError(f"{name} is {foreign}")
    with as_text(stream, settings.encoding, settings.errors) as file:
        head = file.read(SAMPLE_CHARACTERS)
        if head.count("\0", 0, 1000) * 10 > min(len(head), 1000):
            raise InputError(
                f"{name} is not {settings.encoding} text. If it is text, try {option('encoding', 'utf-16-le')}."
            )
        records = None if settings.plain_text else read_records(head, file, file_name, name, settings.text_field)
        yield from read_prose(head, file, name, settings.plain_text) if records is None else _ended(records)
    return records is not None


def _ended(records: Iterable[Record]) -> Iterator[Record]:
    return (record + "\n" if isinstance(record, str) else record for record in records)


def _join(items: Iterable[Any], tokenized: bool) -> Iterator[str]:
    for number, item in enumerate(items, start=1):
        try:
            if isinstance(item, str) == tokenized or isinstance(item, dict | bytes):
                raise TypeError
            yield _token_line(list(item)) if tokenized else item
        except TypeError:
            raise InputError(
                f"Item {number} of the corpus is {item!r:.60}. Items must be all texts, or all lists of words or "
                "integer ids, with one list for each sentence, basket or visit.",
                param="corpus",
            ) from None


def _token_line(tokens: list[Any]) -> str:
    try:
        line = "\t".join(tokens)
    except TypeError:
        line = "\t".join(token if isinstance(token, str) else str(operator.index(token)) for token in tokens)
    return nfc(line) + "\n"


def _encode(pieces: Iterable[str], errors: str) -> Iterator[bytes]:
    block: list[str] = []
    size = 0
    for piece in chain(pieces, [None]):
        if piece is not None:
            block.append(piece)
            size += len(piece)
        if piece is None or size >= BLOCK_CHARACTERS:
            try:
                yield "".join(block).encode(errors=errors)
            except UnicodeEncodeError as error:
                raise InputError(
                    f"The corpus holds the broken character {error.object[error.start]!a}. "
                    f"Pass {option('errors', 'replace')} to train on the rest.",
                    param="errors",
                ) from None
            block, size = [], 0
