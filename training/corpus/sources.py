"""Corpora as people have them, all turned into one stream of UTF-8 with a text on each line."""

import glob
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

from wordvane.arrays import PathLike
from wordvane.errors import InputError
from wordvane.textfiles import describe, is_zip, open_text, zip_members
from wordvane.training.corpus.records import read_records

CorpusSource = PathLike | Iterable[PathLike] | Iterable[Iterable[str]]
BLOCK_CHARACTERS = 1 << 20
_FILE_NAME = re.compile(r"\S+\.(txt|tok|gz|bz2|xz|zst|zip|jsonl|csv|tsv)")


@dataclass(frozen=True)
class Source:
    """Blocks of UTF-8, cut anywhere. If the corpus is `tokenized`, tabs alone separate its tokens."""

    blocks: Iterator[bytes]
    tokenized: bool = False


def open_corpus(corpus: CorpusSource, encoding: str, text_field: str | None, plain_text: bool) -> Source:
    """Open files, folders, globs and "-" for standard input, or an iterable of texts or of token lists."""
    if isinstance(corpus, str | os.PathLike):
        corpus = [Path(corpus)]
    items: Iterator[Any] = iter(corpus)
    first = next(items, "")
    items = chain([first], items)
    if isinstance(first, os.PathLike) or (isinstance(corpus, Sequence) and _names_files(first)):
        files = [file for name in items for file in _expand(Path(name))]
        return Source(_encode(_read_files(files, encoding, text_field, plain_text)))
    tokenized = not isinstance(first, str)
    return Source(_encode(_join(items, tokenized)), tokenized)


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


def _read_files(files: list[Path], encoding: str, text_field: str | None, plain_text: bool) -> Iterator[str]:
    field_used = False
    for path in files:
        source: Path | IO[bytes] = sys.stdin.buffer if str(path) == "-" else path
        for member in zip_members(path) if is_zip(path) else [None]:
            with open_text(source, encoding, member) as file:
                name = describe(source, member)
                head = file.readline(BLOCK_CHARACTERS)
                if head.count("\0") * 10 > len(head):
                    raise InputError(f"{name} is not {encoding} text. If it is text, name its --encoding (utf-16-le?).")
                records = None if plain_text else read_records(head, file, member or path.name, name, text_field)
                if records is None:
                    yield head
                    while block := file.read(BLOCK_CHARACTERS):
                        yield block
                    yield "\n"
                else:
                    field_used = True
                    yield from (f"{text}\n" for text in records)
    if text_field and not field_used:
        raise InputError(
            f"No file of the corpus is JSON Lines, CSV or TSV with a field '{text_field}'.", param="text_field"
        )


def _join(items: Iterable[Any], tokenized: bool) -> Iterator[str]:
    for number, item in enumerate(items, start=1):
        try:
            if isinstance(item, str) == tokenized or isinstance(item, dict):
                raise TypeError
            yield unicodedata.normalize("NFC", "\t".join(item)) + "\n" if tokenized else item + "\n"
        except TypeError:
            raise InputError(
                f"Item {number} of the corpus is {item!r:.60}. Items must be all texts, or all lists of strings.",
                param="corpus",
            ) from None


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
