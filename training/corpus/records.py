"""The text field of JSON, CSV, TSV and Parquet corpora."""

from collections.abc import Iterator
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import IO

from wordvane.errors import InputError
from wordvane.extras import require
from wordvane.options import option
from wordvane.textfiles.contents import opening_words
from wordvane.training.corpus import json_records, table_records
from wordvane.training.corpus.json_records import Record as Record
from wordvane.training.corpus.prose import or_as_it_stands

PARQUET_SIGNATURE = b"PAR1"


def read_records(head: str, file: IO[str], file_name: str, name: str, field: str | None) -> Iterator[Record] | None:
    """The texts of a file of records whose start, `head`, has been read. None if it holds no records."""
    if json_records.need_no_field(head) or (field and json_records.are_objects(head)):
        return json_records.read(head, file, name, field)
    if field and (layout := table_records.find_layout(head, name, field)):
        return table_records.read(chain(StringIO(head + file.readline()), file), name, layout)
    if json_records.are_objects(head) or table_records.is_table(head, file_name):
        missing = f" with no column '{field}'" if field else ", not plain text"
        raise InputError(
            f"{name} holds records{missing}: it starts {opening_words(head)}. "
            f"Give {option('text_field')} the name of the field or the number of the column, {or_as_it_stands()}",
            param="text_field",
        )
    return None


def read_parquet(path: Path, field: str | None) -> Iterator[Record]:
    """The texts or token lists in one column. Only a file with several columns needs it named."""
    arrow = require("pyarrow", "parquet", "Reading Parquet")
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            names = file.schema_arrow.names
            matches = [name for name in names if field is None or name.casefold() == field.casefold()]
            if len(matches) != 1:
                raise InputError(
                    f"{path} has the columns {', '.join(names)}. Give {option('text_field')} one of them.",
                    param="text_field",
                )
            for batch in file.iter_batches(1 << 12, columns=matches):
                yield from (value for value in batch[0].to_pylist() if value is not None)
    except arrow.ArrowException as error:
        raise InputError(f"Cannot read {path}: {error}") from None
