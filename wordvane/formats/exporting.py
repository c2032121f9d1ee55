"""Writing a model in another tool's format."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np

from wordvane.arrays import Arrays, Floats, Ints, PathLike, section
from wordvane.errors import InputError, ModelError, check_choice
from wordvane.formats import binary, fasttext, text
from wordvane.formats.table import shown
from wordvane.formats.wordlists import PROJECTOR_VECTORS, PROJECTOR_WORDS
from wordvane.model import Model
from wordvane.options import option
from wordvane.storage.durable import replacing
from wordvane.storage.folder import open_folder, read_manifest
from wordvane.storage.manifest import TRAINING
from wordvane.store import open_whole
from wordvane.textfiles.opening import COMPRESSED_SUFFIXES
from wordvane.vectors.embeddings import Embeddings

Format = Literal["word2vec-text", "word2vec-binary", "glove", "fasttext", "projector"]

_SPACED = (re.compile(r"[ \n]|^$"), "a space or a line end")
_UNFIT = {
    "word2vec-text": _SPACED,
    "word2vec-binary": _SPACED,
    "glove": _SPACED,
    "fasttext": (re.compile(r"\0"), "a NUL character"),
    "projector": (re.compile(r"[\t\r\n]|^[\s\ufeff]*$"), "a tab, a line end or only spaces"),
}
_PROJECTOR_FILES = (PROJECTOR_VECTORS, PROJECTOR_WORDS, "projector_config.pbtxt")
_PROJECTOR_CONFIG = b'embeddings {\n  tensor_path: "vectors.tsv"\n  metadata_path: "metadata.tsv"\n}\n'


def export_vectors(
    model: Model | PathLike, file: PathLike, format: Format, *, overwrite: bool = False, skip_unfit: bool = False
) -> int:
    """Write a model's vectors, compressed if the name says so, and return how many. `projector` writes a folder.

    A word that the format cannot hold is an error, unless `skip_unfit` leaves it out.
    """
    check_choice(list(_UNFIT), "format", format)
    embeddings, training = (model.embeddings, training_arrays(model)) if isinstance(model, Model) else open_whole(model)
    rules = embeddings.description.subwords
    if format == "fasttext" and rules and rules.kind == "jamo":
        raise InputError(
            "fastText's format cannot hold jamo n-grams. Export the words alone as word2vec-text, "
            f"or train with {option('subwords', 'chars')}.",
            param="format",
        )
    rows, words = _fitting_words(embeddings, format, skip_unfit)
    blocks = ((words[span], embeddings.vectors[rows[span]]) for span in embeddings.vectors.spans(len(rows)))
    paths = [Path(file) / name for name in _PROJECTOR_FILES] if format == "projector" else [Path(file)]
    for path in paths:
        check_free(path, overwrite)
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    with creating(paths[0]) as stream:
        if format == "projector":
            _write_projector(stream, blocks, words, *paths[1:])
        elif format == "fasttext":
            fasttext.write(stream, embeddings, rows, words, training.get("outputs"))
        else:
            stream.write(b"" if format == "glove" else b"%d %d\n" % (len(words), embeddings.vectors.dim))
            (binary if format == "word2vec-binary" else text).write(stream, blocks)
    return len(words)


def training_arrays(model: Model) -> Arrays:
    """Verify an open model's files, and return its training arrays. Those are gone if its folder has moved on."""
    try:
        manifest = read_manifest(model.folder)
    except ModelError:
        return {}
    if manifest.generation != model.manifest.generation:
        return {}
    manifest, arrays = open_folder(model.folder, verify=True, training=True)
    return section(TRAINING, arrays) if manifest.generation == model.manifest.generation else {}


def left_out(model: Model, format: Format) -> list[str]:
    """What a model has that a format cannot carry."""
    description = model.manifest.description
    parts = {
        "its n-grams": description.subwords and format != "fasttext",
        "its spelling correction": description.unseen == "spelling",
        "its weighted pooling": description.pooling == "weighted",
        "its Korean or ICU tokenizer": description.text.dictionary,
    }
    return [part for part, present in parts.items() if present]


def check_free(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} already exists.", param="file")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Pass {option('overwrite', True)} to replace it.", param="file")


def _fitting_words(embeddings: Embeddings, format: Format, skip_unfit: bool) -> tuple[Ints, list[bytes]]:
    words = embeddings.vocabulary.encoded()
    pattern, what = _UNFIT[format]
    unfit = [row for row, word in enumerate(words) if pattern.search(word.decode())]
    if unfit and (not skip_unfit or len(unfit) == len(words)):
        raise InputError(
            f"The {format} format cannot hold a word with {what}, such as {shown(words[unfit[0]])}. "
            f"The model has {len(unfit):,}; pass {option('skip_unfit', True)} to leave them out.",
            param="format",
        )
    rows = np.delete(np.arange(len(words)), unfit)
    return rows, [words[row] for row in rows.tolist()]


@contextmanager
def creating(path: Path) -> Iterator[Any]:
    from xopen import xopen

    with replacing(path) as file:
        if path.suffix in COMPRESSED_SUFFIXES:
            with xopen(file, "wb", format=path.suffix[1:], threads=0) as stream:
                yield stream
        else:
            yield file


def _write_projector(
    stream: IO[bytes], blocks: Iterator[tuple[list[bytes], Floats]], words: list[bytes], metadata: Path, config: Path
) -> None:
    for _, vectors in blocks:
        stream.write(b"\n".join(text.formatted(vectors, b"\t")) + b"\n")
    for path, content in (metadata, b"\n".join(words) + b"\n"), (config, _PROJECTOR_CONFIG):
        with replacing(path) as file:
            file.write(content)
