"""Recognising a vector file, and making a model of it."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import partial
from io import BufferedReader
from itertools import islice, tee
from pathlib import Path
from typing import Any, get_args

from wordvane.arrays import Array, Arrays, Floats, PathLike
from wordvane.errors import InputError, check_choice
from wordvane.formats import binary, delimited, fasttext, text, wordlists
from wordvane.formats.arrays import as_matrix
from wordvane.formats.table import MAX_DIM, Table, plain_embeddings, shown
from wordvane.model import Model
from wordvane.options import option
from wordvane.search.calibration import DEFAULT_RECALL, check_recall, recall_to_keep
from wordvane.storage.folder import MANIFEST, read_manifest
from wordvane.storage.manifest import Description, PoolingRule, UnseenRule
from wordvane.storage.writer import writing
from wordvane.store import open_whole, publish
from wordvane.text.rules import TextRules
from wordvane.textfiles.contents import foreign_format
from wordvane.textfiles.opening import (
    Errors,
    as_text,
    describe,
    is_zip,
    naming_bad_bytes,
    open_bytes,
    text_codec,
    zip_members,
)
from wordvane.textfiles.tables import SAMPLE_ROWS
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.equipping import check_rules, equip_import
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.vocabulary import Vocabulary

BUFFER_BYTES = 1 << 20
MAX_LINE = 32 * MAX_DIM  # room for every number at full precision
EXAMPLES = 5
_PAPERWORK = re.compile(r"(^|/)(readme|licen[sc]e|meta\.json)[^/]*$", re.IGNORECASE)


@dataclass(frozen=True)
class ReadOptions:
    """What a user may say of a file. `import_vectors` describes each."""

    member: str | None = None
    encoding: str = "utf-8"
    errors: Errors | None = None
    words: Path | None = None
    word_column: str | None = None


def import_vectors(
    file: PathLike,
    output: PathLike,
    *,
    member: str | None = None,
    encoding: str = "utf-8",
    errors: Errors | None = None,
    words: PathLike | None = None,
    word_column: str | int | None = None,
    unseen: UnseenRule | None = None,
    pooling: PoolingRule | None = None,
    overwrite: bool = False,
    recall: float | None = None,
) -> Model:
    r"""Make a model of a word2vec, GloVe or fastText file, a table of vectors or a `.npy`, and return it.

    Repeated words and repaired spellings are recorded in `model.manifest.description.source`.

    Args:
        file: The file, which may be compressed or a zip. Or a model folder, whose copy keeps the rules and recall
            that are not given; but one of format version 1, which had no choice of rules, gets those that suit it.
        output: The model folder to write.
        member: Which file of a zip.
        encoding: The encoding of the words.
        errors: Python's handler for bytes that do not decode. By default, those in a few UTF-8 words are spelt \xNN.
        words: A file with a word on each line, for vectors that come without them.
        word_column: The name, or number from 1, of the column with the words.
        unseen: What to do for a word that is not in the vocabulary: "spelling", "ngrams" or "none".
        pooling: How a text's words are summed: "weighted" or "mean".
        overwrite: Replace a model that is already there.
        recall: The recall@10 that a large model's index must reach; 1 for no index. For a file, 0.99 by default.
    """
    if recall is not None:
        check_recall(recall)
    check_rules(unseen, pooling)
    if errors is not None:
        check_choice(get_args(Errors), "errors", errors)
    options = ReadOptions(
        member,
        text_codec(encoding).removesuffix("-sig"),
        errors,
        None if words is None else Path(words),
        None if word_column is None else str(word_column),
    )
    with writing(output, overwrite) as writer:
        if (Path(file) / MANIFEST).exists():
            _refuse_read_options(file, options)
            manifest, (embeddings, training) = read_manifest(Path(file)), open_whole(file)
            recall = recall or recall_to_keep(manifest.index)
            if manifest.format_version > 1:
                unseen, pooling = unseen or manifest.description.unseen, pooling or manifest.description.pooling
        else:
            embeddings, training = read_vectors(Path(file), options, scratch=writer.path)
        embeddings = equip_import(embeddings, unseen, pooling)
        return publish(embeddings, writer, training=training, recall=recall or DEFAULT_RECALL)


def _refuse_read_options(model: PathLike, options: ReadOptions) -> None:
    for field in fields(options):
        if getattr(options, field.name) != field.default:
            raise InputError(f"{model} is a model, not a file, so leave out {option(field.name)}.", param=field.name)


def read_vectors(
    path: Path, options: ReadOptions | None = None, scratch: Path | None = None
) -> tuple[Embeddings, Arrays]:
    """A file's embeddings, and what it has for further training. That waits on disk, if there is a `scratch` folder."""
    options = options or ReadOptions()
    member = _choose_member(path, options.member)
    with naming_bad_bytes(path, member, options.encoding), open_bytes(path, member) as stream:
        file = _VectorFile(BufferedReader(stream, BUFFER_BYTES), path, member, options)
        return file.read_fasttext(scratch) if fasttext.recognizes(file.head) else (file.read(), {})


def _choose_member(path: Path, member: str | None) -> str | None:
    if not is_zip(path):
        if member is not None and path.exists():
            raise InputError(f"{path} is not a zip, so it has no member {member}.", param="member")
        return None
    members = zip_members(path)
    candidates = [name for name in members if not _PAPERWORK.search(name)]
    if member in members or (member is None and len(candidates) == 1):
        return member or candidates[0]
    raise InputError(
        f"Which file of {path}? Pass {option('member')} with one of: {', '.join(members)}.", param="member"
    )


def _recoded_lines(stream: BufferedReader, encoding: str, errors: str) -> Iterator[bytes]:
    with as_text(stream, encoding, errors) as file:
        yield from (line.encode(errors="surrogateescape") for line in iter(partial(file.readline, MAX_LINE), ""))


class _VectorFile:
    """An open file of a format that is not known yet."""

    def __init__(self, file: BufferedReader, path: Path, member: str | None, options: ReadOptions) -> None:
        if file.peek().startswith(codecs.BOM_UTF8):
            file.read(len(codecs.BOM_UTF8))
        self.file = file
        self.head = file.peek()
        self.name = describe(path, member)
        self.options = options
        self.words = options.words or wordlists.projector_words(path)
        self.source: dict[str, Any] = {"file": member or path.name}

    def read_fasttext(self, scratch: Path | None) -> tuple[Embeddings, dict[str, Array]]:
        self._refuse_table_options()
        content = fasttext.read(self.file, self.name, scratch)
        words = Vocabulary.of(self._words(content.table, "fasttext", self.options.encoding))
        description = Description(
            algorithm=content.settings["algorithm"],
            text=TextRules.for_new_model("whitespace"),
            subwords=content.ngrams.rules if content.ngrams else None,
            settings=content.settings,
            source=self.source,
        )
        embeddings = Embeddings.build(description, words, Matrix(content.vectors), content.counts, content.ngrams)
        return embeddings, content.training

    def read(self) -> Embeddings:
        if foreign := foreign_format(self.head):
            raise InputError(f"{self.name} is {foreign}")
        if wordlists.is_npy(self.head):
            if self.words is None:
                raise InputError(
                    f"{self.name} is a NumPy array. Pass its word list as {option('words')}.", param="words"
                )
            return self._with_word_list(as_matrix(wordlists.read_npy(self.file, self.name), self.name), "npy")
        if binary.recognizes(self.head):
            self._refuse_table_options()
            table = binary.read(self.file, self.name)
            return self._embeddings(table, table.vectors(), "word2vec-binary", self.options.encoding)
        return self._read_text()

    def _read_text(self) -> Embeddings:
        lines, ahead = tee(self._lines())
        sample = list(islice((line for line in ahead if not line.isspace()), SAMPLE_ROWS))
        del ahead  # or it would keep every line
        if not sample:
            raise InputError(f"{self.name} is empty, so it is not a word2vec, GloVe or fastText file.")
        decoded = (line.decode(errors="surrogateescape") for line in lines)
        column = self.options.word_column
        if self.words:
            return self._with_word_list(delimited.read_matrix(decoded, self.name), "table")
        if text.has_header(sample) and column in (None, "1"):
            table, kind = text.read(sample, lines, self.name), "text"
        elif column is None and text.is_plain(sample):
            table, kind = text.read(sample, lines, self.name), "table" if text.has_tabs(sample) else "text"
        else:
            table, kind = delimited.read(decoded, self.name, column), "table"
        if kind == "table":
            delimited.check_no_total(table)
        return self._embeddings(table, table.vectors(), kind, "utf-8")

    def _lines(self) -> Iterator[bytes]:
        """The lines in UTF-8. A file that already is in it, with newlines, needs no decoding."""
        encoding, errors = self.options.encoding, self.options.errors
        if encoding == "utf-8" and self.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(f"{self.name} is UTF-16. Pass {option('encoding', 'utf-16')}.", param="encoding")
        if encoding == "utf-8" and b"\n" in self.head.rstrip():
            lines = iter(partial(self.file.readline, MAX_LINE), b"")
        else:
            lines = _recoded_lines(
                self.file, encoding, "surrogateescape" if encoding == "utf-8" else errors or "strict"
            )
        for number, line in enumerate(lines, start=1):
            if len(line) >= MAX_LINE:
                raise InputError(
                    f"{self.name} is not a vector file: line {number} has over {MAX_LINE:,} bytes, "
                    f"and starts {shown(line)}."
                )
            yield line

    def _refuse_table_options(self) -> None:
        for name in "words", "word_column":
            if getattr(self.options, name) is not None:
                raise delimited.has_own_words(self.name, name)

    def _with_word_list(self, vectors: Floats, kind: str) -> Embeddings:
        assert self.words
        options, table = self.options, Table(self.name, vectors.shape[1])
        words = wordlists.read_words(
            self.words, len(vectors), options.word_column, options.encoding, options.errors or "strict"
        )
        for word in words:
            table.add(word)
        return self._embeddings(table, vectors[table.kept_rows()], kind, "utf-8")

    def _embeddings(self, table: Table, vectors: Floats, kind: str, encoding: str) -> Embeddings:
        if not len(table):
            raise InputError(f"{self.name} holds no vectors.")
        table.check_finite(vectors)
        return plain_embeddings(self._words(table, kind, encoding), vectors, self.source)

    def _words(self, table: Table, kind: str, encoding: str) -> list[bytes]:
        """A table's words in UTF-8. What had to be changed is recorded."""
        words, repaired = table.words(encoding, self.options.errors)
        self.source["format"] = kind
        for label, found in ("repeated_words", table.repeated), ("repaired_words", repaired):
            if found:
                codec = encoding if label == "repeated_words" else "utf-8"
                examples = [word.decode(codec, "backslashreplace") for word in found[:EXAMPLES]]
                self.source[label] = {"count": len(found), "examples": examples}
        return words
