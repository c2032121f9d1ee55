"""Opening users' files: plain or compressed, as bytes or as text."""

import codecs
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from wordvane.errors import InputError
from wordvane.options import option

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def zip_members(path: Path) -> list[str]:
    """The files in a zip, less the hidden ones that desktops add."""
    with _reading(path), zipfile.ZipFile(path) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
    return sorted(name for name in names if not any(part.startswith((".", "__MACOSX")) for part in name.split("/")))


def first_bytes(path: Path, count: int) -> bytes:
    """How a regular file starts. Anything else, such as a pipe, is left unread."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(count)


def is_zip(path: Path) -> bool:
    """Whether a regular file starts as a zip does."""
    return first_bytes(path, 4) in (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def _reading(name: object) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{name} does not exist.") from None
    except Exception as error:
        # Each codec library has an error class of its own, named "error" or "ZstdError" where it is not these.
        broken = isinstance(error, OSError | EOFError | zipfile.BadZipFile | lzma.LZMAError | zlib.error)
        if not broken and type(error).__name__ not in ("error", "IsalError", "ZstdError"):
            raise
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from None


@contextmanager
def open_bytes(source: Path | IO[bytes], member: str | None = None) -> Iterator[Any]:
    """Open a file, stream or zip member, decompressing gzip, bzip2, xz and zstd. Read errors name the file."""
    from xopen import xopen

    with _reading(describe(source, member)):
        if member is None:
            with xopen(source, "rb", threads=0) as stream:
                yield stream
        else:
            with zipfile.ZipFile(source) as archive, archive.open(member) as packed:
                yield xopen(packed, "rb", threads=0) if member.endswith(COMPRESSED_SUFFIXES) else packed


@contextmanager
def open_text(source: Path | IO[bytes], encoding: str, member: str | None = None) -> Iterator[IO[str]]:
    """Like `open_bytes`, decoded strictly, with any line end read as a newline and no byte-order mark."""
    try:
        codec = codecs.lookup(encoding).name
        "".encode(codec)
    except LookupError:
        raise InputError(f"{encoding} is not a known text encoding.", param="encoding") from None
    with open_bytes(source, member) as stream:
        try:
            yield io.TextIOWrapper(stream, "utf-8-sig" if codec == "utf-8" else codec)
        except UnicodeError:
            raise InputError(
                f"{describe(source, member)} is not {encoding} text. "
                f"Name its encoding (such as cp949, cp1252 or utf-16), as in {option('encoding', 'cp949')}.",
                param="encoding",
            ) from None


def bare_name(path: Path) -> str:
    """A file's name without the suffixes of its format and compression."""
    return (
        re.sub(r"(\.(txt|tok|vec|bin|jsonl|[ct]sv))?(\.(gz|bz2|xz|zst|zip))?$", "", path.absolute().name) or path.name
    )


def describe(source: Path | IO[bytes], member: str | None = None) -> str:
    """How messages name a source."""
    name = str(source) if isinstance(source, Path) else "standard input"
    return name if member is None else f"{member} in {name}"
