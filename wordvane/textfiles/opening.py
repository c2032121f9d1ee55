"""Opening users' files: plain or compressed, as bytes or as text."""

import codecs
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

from wordvane.errors import InputError
from wordvane.options import option

Errors = Literal["strict", "replace", "ignore", "backslashreplace"]  # Python's handlers for bytes that do not decode
ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def zip_members(path: Path) -> list[str]:
    """The files in a zip, less the hidden ones that desktops add."""
    with _reading(path), zipfile.ZipFile(path) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
    return sorted(name for name in names if not any(map(is_hidden, PurePosixPath(name).parts)))


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is one that desktops and tools add for themselves."""
    return name.startswith((".", "__MACOSX")) and name != ".."


def first_bytes(path: Path, count: int) -> bytes:
    """How a regular file starts. Anything else, such as a pipe, is left unread."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(count)


def is_zip(path: Path) -> bool:
    """Whether a regular file starts as a zip does."""
    return first_bytes(path, 4) in ZIP_SIGNATURES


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
            with zipfile.ZipFile(source) as archive, _open_member(archive, member) as packed:
                yield xopen(packed, "rb", threads=0) if member.endswith(COMPRESSED_SUFFIXES) else packed


def _open_member(archive: zipfile.ZipFile, member: str) -> IO[bytes]:
    try:
        return archive.open(member)
    except NotImplementedError as error:
        method = zipfile.compressor_names.get(archive.getinfo(member).compress_type)  # type: ignore[attr-defined]
        raise zipfile.BadZipFile(f"{error} ({method or 'unknown method'}). Unzip it first") from None
    except RuntimeError:
        raise zipfile.BadZipFile("it is encrypted. Unzip it first") from None


def text_codec(encoding: str) -> str:
    """Python's name for a text encoding."""
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InputError(f"{encoding} is not a known text encoding.", param="encoding") from None


def as_text(stream: Any, encoding: str, errors: str) -> IO[str]:
    """A stream of bytes as text, with any line end read as a newline and no byte-order mark."""
    codec = text_codec(encoding)
    return io.TextIOWrapper(stream, "utf-8-sig" if codec == "utf-8" else codec, errors)


@contextmanager
def open_text(
    source: Path | IO[bytes], encoding: str, errors: Errors = "strict", member: str | None = None
) -> Iterator[IO[str]]:
    """`open_bytes`, then `as_text`."""
    with (
        naming_bad_bytes(source, member, encoding),
        open_bytes(source, member) as stream,
        as_text(stream, encoding, errors) as file,
    ):
        yield file


@contextmanager
def naming_bad_bytes(source: Path | IO[bytes], member: str | None, encoding: str) -> Iterator[None]:
    """Restate a failure to decode a source, with its place."""
    try:
        yield
    except UnicodeError as error:
        place = ""
        if isinstance(source, Path) and source.is_file():  # a pipe cannot be read again
            place += f" on line {_first_bad_line(source, member, encoding):,}"
        if isinstance(error, UnicodeDecodeError):
            place += f", near {error.object[max(0, error.start - 20) : error.end + 20]!r}"
        raise not_in_encoding(describe(source, member), encoding, place) from None


def not_in_encoding(name: str, encoding: str, place: str) -> InputError:
    """The error for bytes that do not decode."""
    return InputError(
        f"{name} is not {encoding} text{place}. If it has another encoding (such as cp949, cp1252 or utf-16), name "
        f"that, as in {option('encoding', 'cp949')}. If only a few bytes are bad, pass {option('errors', 'replace')}.",
        param="encoding",
    )


def _first_bad_line(path: Path, member: str | None, encoding: str) -> int:
    line = 1
    with open_bytes(path, member) as stream:
        try:
            for text in codecs.iterdecode(iter(partial(stream.read, 1 << 20), b""), encoding):
                line += text.count("\n")
        except UnicodeDecodeError as error:
            line += error.object[: error.start].count(b"\n")
        except UnicodeError:  # UTF-16 with no byte-order mark
            pass
    return line


def bare_name(path: Path) -> str:
    """A file's name without the suffixes of its format and compression."""
    return (
        re.sub(r"(\.(txt|tok|vec|bin|npy|jsonl|[ct]sv))?(\.(gz|bz2|xz|zst|zip))?$", "", path.absolute().name)
        or path.name
    )


def describe(source: Path | IO[bytes], member: str | None = None) -> str:
    """How messages name a source."""
    name = str(source) if isinstance(source, Path) else "standard input"
    return name if member is None else f"{member} in {name}"
