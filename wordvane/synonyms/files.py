"""Files of synonyms: Solr's rules, which Elasticsearch and OpenSearch read too, and a table with scores for review."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, get_args

from wordvane.arrays import PathLike
from wordvane.errors import InputError, check_choice
from wordvane.formats.exporting import check_free, creating
from wordvane.search.query import Neighbor
from wordvane.synonyms.terms import is_searchable
from wordvane.textfiles.columns import is_number, to_number
from wordvane.textfiles.opening import COMPRESSED_SUFFIXES, Errors, open_text
from wordvane.textfiles.tables import Shape, find_shape, read_rows

SynonymFormat = Literal["solr", "csv", "tsv"]
HEADER = ["word", "synonym", "score"]
NOTICE = "# These words are neighbours in a Wordvane model. Opposites are neighbours too, so review them.\n"
_SOLR_SYNTAX = re.compile(r"[\\,=#]")
# A spreadsheet would run or rewrite these cells, so they get an apostrophe. It leaves a short whole number alone.
_NOT_TEXT = re.compile(r"^(?=\s*[-=+@']|(?![1-9]\d{0,10}$)[\d.][-+\d.,:/%e ]*$|(?:true|false)$)", re.IGNORECASE)


def write_synonyms(
    synonyms: Mapping[str, Sequence[Neighbor]],
    file: PathLike,
    format: SynonymFormat | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Write what `find_synonyms` or `read_synonyms` returned. By default, only a .csv or .tsv name gets a table."""
    path = Path(file)
    format = check_output(path, format, overwrite)
    content = "".join(_solr_lines(synonyms)) if format == "solr" else _table(synonyms, "," if format == "csv" else "\t")
    path.parent.mkdir(parents=True, exist_ok=True)
    with creating(path) as stream:
        stream.write(content.encode("utf-8-sig" if format == "csv" else "utf-8"))  # Excel needs the byte-order mark


def check_output(path: Path, format: SynonymFormat | None, overwrite: bool) -> SynonymFormat:
    """Refuse a file that is in the way, and settle its format."""
    check_free(path, overwrite)
    if format is not None:
        check_choice(get_args(SynonymFormat), "format", format)
        return format
    suffix = (path.with_suffix("") if path.suffix in COMPRESSED_SUFFIXES else path).suffix.lower()
    return "csv" if suffix == ".csv" else "tsv" if suffix == ".tsv" else "solr"


def _solr_lines(synonyms: Mapping[str, Sequence[Neighbor]]) -> Iterator[str]:
    """A rule replaces its word, so the word is on the right too. A plain list would also link the synonyms together."""
    yield NOTICE
    for word, neighbors in synonyms.items():
        terms = [_escaped(term) for term in (word, *(synonym for synonym, _ in neighbors))]
        yield f"{terms[0]} => {', '.join(terms)}\n"


def _escaped(term: str) -> str:
    if not is_searchable(term):
        raise InputError(f"A search engine could refuse the whole file for the term {term!r}. Leave it out.")
    return _SOLR_SYNTAX.sub(r"\\\g<0>", term)


def _table(synonyms: Mapping[str, Sequence[Neighbor]], delimiter: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(HEADER)
    for word, neighbors in synonyms.items():
        for synonym, score in neighbors:
            writer.writerow([_NOT_TEXT.sub("'", word), _NOT_TEXT.sub("'", synonym), f"{score:.4f}"])
    return text.getvalue()


def read_synonyms(file: PathLike, *, encoding: str = "utf-8", errors: Errors = "strict") -> dict[str, list[Neighbor]]:
    """Read a table for review after someone has edited it. A row that they added without a score gets 1."""
    with open_text(Path(file), encoding, errors) as text:
        lines = list(text)
    shape = find_shape(lines) or Shape(",")
    rows = read_rows(lines, shape, str(file))
    headers = ([cell.strip().casefold() for cell in cells] for _, cells in rows)
    header = next((names for names in headers if {"word", "synonym"} <= set(names)), None)
    if header is None:
        raise InputError(f"{file} is not a table of synonyms: no row names the columns word and synonym.")
    synonyms: dict[str, list[Neighbor]] = {}
    for line, cells in rows:
        row = dict(zip(header, cells, strict=False))
        word, synonym, score = (row.get(name, "").strip().removeprefix("'") for name in HEADER)
        if bool(word) != bool(synonym) or (score and not is_number(score)):
            raise InputError(f"{file}, line {line}: a row needs a word and a synonym, and any score must be a number.")
        if word:
            synonyms.setdefault(word, []).append(Neighbor(synonym, to_number(score) if score else 1.0))
    return synonyms
