"""Recognising a vector file, and making a model of it."""

import codecs
import re
from io import BufferedReader
from pathlib import Path
from typing import Any

from wordvane.arrays import Array, PathLike
from wordvane.errors import InputError
from wordvane.formats import binary, fasttext, text
from wordvane.formats.table import Table, plain_embeddings
from wordvane.model import Model
from wordvane.options import option
from wordvane.search.calibration import DEFAULT_RECALL, check_recall
from wordvane.storage.folder import check_destination
from wordvane.storage.manifest import Description
from wordvane.store import save
from wordvane.text.rules import TextRules
from wordvane.textfiles import describe, is_zip, open_bytes, zip_members
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.vocabulary import Vocabulary

BUFFER_BYTES = 1 << 20
EXAMPLES = 5
_PICKLE = re.compile(rb"\x80[\x02-\x05]|c(copy_reg\n|gensim\.)")
_PAPERWORK = re.compile(r"(^|/)(readme|licen[sc]e|meta\.json)[^/]*$", re.IGNORECASE)


def import_vectors(
    file: PathLike,
    output: PathLike,
    *,
    member: str | None = None,
    overwrite: bool = False,
    recall: float = DEFAULT_RECALL,
) -> Model:
    """Make a model of a word2vec, GloVe or fastText file: plain, compressed, or the `member` of a zip.

    Repeated words and repaired spellings are recorded in `model.manifest.description.source`.
    """
    check_destination(Path(output), overwrite)
    check_recall(recall)
    embeddings, training = read_vectors(Path(file), member)
    return save(embeddings, output, training=training, overwrite=overwrite, recall=recall)


def read_vectors(path: Path, member: str | None = None) -> tuple[Embeddings, dict[str, Array]]:
    """A file's embeddings, and what it has for further training."""
    member = _choose_member(path, member)
    name = describe(path, member)
    with open_bytes(path, member) as stream:
        file = BufferedReader(stream, BUFFER_BYTES)
        if file.peek().startswith(codecs.BOM_UTF8):
            file.read(len(codecs.BOM_UTF8))
        head = file.peek()
        if fasttext.recognizes(head):
            kind, content = "fasttext", fasttext.read(file, name)
            return _assemble(content, {"file": member or path.name, "format": kind}), content.training
        _refuse_foreign(head, name)
        kind, table = (
            ("word2vec-binary", binary.read(file, name)) if binary.recognizes(head) else ("text", text.read(file, name))
        )
    if not len(table):
        raise InputError(f"{name} holds no vectors.")
    table.check_finite(table.vectors())
    return _assemble(table, {"file": member or path.name, "format": kind}), {}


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


def _refuse_foreign(head: bytes, name: str) -> None:
    if _PICKLE.match(head):
        raise InputError(
            f"{name} is a pickle, which could run any code, so it is not opened. If gensim saved it and you trust it, "
            "load it there, write it with save_word2vec_format or save_facebook_model, and import that."
        )
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{name} is UTF-16. Save it with the UTF-8 encoding.")


def _assemble(content: Table | fasttext.Content, source: dict[str, Any]) -> Embeddings:
    table = content if isinstance(content, Table) else content.table
    words, repaired = table.words()
    for label, found in ("repeated_words", table.repeated), ("repaired_words", repaired):
        if found:
            examples = [word.decode(errors="backslashreplace") for word in found[:EXAMPLES]]
            source[label] = {"count": len(found), "examples": examples}
    if isinstance(content, Table):
        return plain_embeddings(words, content.vectors(), source)
    description = Description(
        algorithm=content.settings["algorithm"],
        text=TextRules(tokenizer="whitespace", lowercase=False),
        subwords=content.ngrams.rules if content.ngrams else None,
        settings=content.settings,
        source=source,
    )
    return Embeddings.build(description, Vocabulary.of(words), Matrix(content.vectors), content.counts, content.ngrams)
