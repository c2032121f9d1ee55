"""Corpora as people have them, all turned into one stream of UTF-8 with a text on each line."""

import glob
import operator
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from wordvane.arrays import PathLike
from wordvane.errors import InputError
from wordvane.options import option
from wordvane.textfiles import describe, is_zip, open_text, zip_members
from wordvane.training.corpus.records import Record, is_parquet, read_parquet, read_records
from wordvane.training.settings import Settings

CorpusSource = PathLike | Iterable[PathLike] | Iterable[str] | Iterable[Iterable[str | int]]
BLOCK_CHARACTERS = 1 << 20
_FILE_NAME = re.compile(r"\S+\.(txt|tok|gz|bz2|xz|zst|zip|jsonl|csv|tsv|parquet)")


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
        files = [file for name in items for file in _expand(Path(name))]
        first, items = _peek(_read_files(files, settings.encoding, settings.text_field, settings.plain_text))
    else:
        items = _ended(items)
    tokenized = not isinstance(first, str)
    return Source(_encode(_join(items, tokenized)), tokenized)


def _peek(items: Iterator[Any]) -> tuple[Any, Iterator[Any]]:
    first = next(items, "")
    return first, chain([first], items)


def _is_missing(item: object) -> bool:
    """None, or what pandas puts in an empty cell."""
    return item is None or (isinstance(item, float) and item != item) or type(item).__name__ == "NAType"


def _names_files(item: object) -> bool:
    return isinstance(item, str) and bool(os.path.exists(item) or _FILE_NAME.fullmatch(item))  # noqa: PTH110


def _expand(path: Path) -> list[Path]:
    if path.is_dir():
        found = [file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts)]
        if files := sorted(file for file in found if not file.is_dir()):
            return files
        raise InputError(f"The folder {path} holds no files.", param="corpus")
    if path.exists() or str(path) == "-":
        return [path]
    if matches := sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207
        return list(dict.fromkeys(file for match in matches for file in _expand(Path(match))))
    raise InputError(f"The corpus {path} does not exist.", param="corpus")


def _read_files(files: list[Path], encoding: str, text_field: str | None, plain_text: bool) -> Iterator[Record]:
    """Blocks of plain text, and records: token lists, or texts with a line end."""
    field_used = False
    for path in files:
        if is_parquet(path):
            field_used = True
            yield from _ended(read_parquet(path, text_field))
            continue
        source: Path | IO[bytes] = sys.stdin.buffer if str(path) == "-" else path
        for member in zip_members(path) if is_zip(path) else [None]:
            with open_text(source, encoding, member) as file:
                name = describe(source, member)
                head = file.readline(BLOCK_CHARACTERS)
                if head.count("\0") * 10 > len(head):
                    raise InputError(
                        f"{name} is not {encoding} text. If it is text, try {option('encoding', 'utf-16-le')}."
                    )
                records = None if plain_text else read_records(head, file, member or path.name, name, text_field)
                if records is None:
                    yield from chain([head], iter(partial(file.read, BLOCK_CHARACTERS), ""), ["\n"])
                else:
                    field_used = True
                    yield from _ended(records)
    if text_field and not field_used:
        raise InputError(
            f"No file of the corpus is JSON Lines, CSV, TSV or Parquet with a field '{text_field}'.", param="text_field"
        )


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
    return unicodedata.normalize("NFC", line) + "\n"


def _encode(pieces: Iterable[str]) -> Iterator[bytes]:
    block: list[str] = []
    size = 0
    for piece in chain(pieces, [None]):
        if piece is not None:
            block.append(piece)
            size += len(piece)
        if piece is None or size >= BLOCK_CHARACTERS:
            try:
                yield "".join(block).encode()
            except UnicodeEncodeError as error:
                raise InputError(f"The corpus holds the broken character {error.object[error.start]!a}.") from None
            block, size = [], 0
