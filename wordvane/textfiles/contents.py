"""Telling what a file holds from how it starts."""

import re

_UNPACK = "Unpack it first."
# How a file starts, what it then is, and the way forward.
_SIGNATURES = [
    (
        rb"version https://git-lfs\.",
        "a Git LFS pointer",
        "Fetch the file that it stands for with `git lfs pull`.",
    ),
    (
        rb"\x80[\x02-\x05]|c(copy_reg\n|gensim\.)",
        "a pickle, which could run any code",
        "If gensim saved it and you trust it, load it there, write it with save_word2vec_format or "
        "save_facebook_model, and import that.",
    ),
    (rb".{257}ustar(\x0000|  \x00)", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"PK\x03\x04", "a zip inside another archive or in a pipe", _UNPACK),
    (rb"%PDF-\d", "a PDF document", "Extract its text first."),
    (rb"\{\\rtf", "an RTF document", "Save it as plain text."),
    (rb"\xd0\xcf\x11\xe0", "an Office document", "Save it as plain text or CSV."),
    (rb"PAR1\x15", "a Parquet file", "Save its table as CSV."),
    (rb"\x89HDF", "an HDF5 file", "Export its content first."),
    (rb"SQLite format 3\x00", "an SQLite database", "Export its content first."),
]
_PATTERNS = [(re.compile(start, re.DOTALL), kind, advice) for start, kind, advice in _SIGNATURES]


def foreign_format(head: bytes) -> str | None:
    """If a file that starts so is of a kind that nothing here reads, what it is and the way forward."""
    return next((f"{kind}. {advice}" for pattern, kind, advice in _PATTERNS if pattern.match(head)), None)


def opening_words(head: str) -> str:
    """A file's first line, as messages quote it."""
    line = head.lstrip()[:80].partition("\n")[0].rstrip()
    return repr(line.encode(errors="replace").decode())
