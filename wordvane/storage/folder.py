"""The model folder: its layout, and reading it. The manifest names one subfolder of immutable data files."""

import mmap
import os
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np
import orjson
from xxhash import xxh3_64_hexdigest

from wordvane.arrays import Array, section
from wordvane.errors import InputError, ModelError, validated
from wordvane.options import option, options_named_as
from wordvane.storage.manifest import FORMAT_VERSION, TRAINING, Manifest

MANIFEST = "manifest.json"
CHECKPOINT = "checkpoint.npz"
LOCK = ".writer.lock"
GENERATION = re.compile(r"data-[0-9a-f]{16}")
DRAFT = re.compile(r"\.(manifest\.json|checkpoint\.npz)\.[0-9a-f]+")
INDEX = "index"  # the one array stored as FAISS's own bytes, not as .npy
ALWAYS_VERIFIED_BYTES = 64 << 20  # files up to this size cost so little to checksum that every load does

_SYSTEM_FILES = re.compile(r"\.DS_Store|\._.+|Thumbs\.db|desktop\.ini|lost\+found")
_POOLING_ARRAYS = ("weights", "centre", "whitening", "colouring", "axes")
_SPELLING_ARRAYS = (
    *("index.text", "index.starts", "index.slots", "index.entries"),
    *("shapes.runs", "shapes.strengths", "slip_weights", "novelty_weights"),
)
_FLAT_MAGIC = b"IxFI"  # how FAISS begins an exact index
_DATA_FILE = re.compile(r"\w[\w.]{,100}", re.ASCII)


def check_destination(path: Path, overwrite: bool, resuming: bool = False) -> None:
    """Refuse a path where publishing would destroy something, or cannot work."""
    check_replaceable(path, overwrite)
    ours = (path / MANIFEST).exists() or (resuming and (path / CHECKPOINT).exists())
    if path.exists() and not ours and not (path.is_dir() and all(map(_is_leftover, path.iterdir()))):
        raise ModelError(f"{path} exists and is not a model folder. Choose a new or empty folder.")
    nearest = nearest_existing(path)
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ModelError(f"Cannot write {path}: {nearest} is not a writable folder.")


def check_replaceable(path: Path, overwrite: bool) -> None:
    """Refuse to replace a manifest, unless that was asked for and it is one that we can read."""
    if (path / MANIFEST).exists():
        try:
            read_manifest(path)
        except ModelError as error:
            raise ModelError(f"{error} It is left untouched: choose another output path.") from None
        if not overwrite:
            raise ModelError(f"{path} already holds a model. Pass {option('overwrite', True)} to replace it.")


def _is_ours(entry: Path) -> bool:
    name = entry.name
    return name in (MANIFEST, CHECKPOINT, LOCK) or bool(GENERATION.fullmatch(name) or DRAFT.fullmatch(name))


def _is_leftover(entry: Path) -> bool:
    """Whether a stopped writer or the operating system left this, so that the folder is not someone else's."""
    return _is_ours(entry) or bool(_SYSTEM_FILES.fullmatch(entry.name))


def is_parent_folder(path: Path) -> bool:
    """Whether this is a folder to keep models in: not a model itself, whether whole or still being written."""
    return path.is_dir() and not any(map(_is_ours, path.iterdir()))


def nearest_existing(path: Path) -> Path:
    """The path itself if it exists, or else its closest ancestor that does."""
    return next(place for place in (path, *path.absolute().parents) if place.exists())


def file_name(array_name: str) -> str:
    """The name of the file that holds an array."""
    return f"{array_name}.faiss" if array_name == INDEX else f"{array_name}.npy"


def read_manifest(path: Path) -> Manifest:
    """Read and check a folder's manifest."""
    if not (path / MANIFEST).is_file():
        if path.is_file():
            raise ModelError(f"{path} is a file, not a model folder. Convert it with `wordvane import`.")
        raise ModelError(f"There is no model at {path}" + (f": it has no {MANIFEST}." if path.exists() else "."))
    try:
        content = orjson.loads((path / MANIFEST).read_bytes())
    except ValueError as error:
        raise _damaged(path, f"{MANIFEST} is not JSON ({error})") from None
    if not isinstance(content, dict) or content.get("format") != "wordvane":
        raise ModelError(f"{path} is not a model folder: its {MANIFEST} is not Wordvane's.")
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ModelError(
            f"The model at {path} has format version {version}, newer than this Wordvane's {FORMAT_VERSION}. "
            "Upgrade Wordvane to open it."
        )
    try:
        with options_named_as("keywords"):  # a manifest's fields are not flags
            manifest = validated(Manifest.model_validate, content)
    except InputError as error:
        raise _damaged(path, f"{MANIFEST} is invalid ({error})") from None
    if not all(map(_DATA_FILE.fullmatch, manifest.files)):
        raise _damaged(path, f"{MANIFEST} lists a file outside its data folder")
    return manifest


def open_folder(path: Path, *, verify: bool = False, training: bool = False) -> tuple[Manifest, dict[str, Array]]:
    """Map a model's arrays. Sizes are always checked; `verify` checksums the large files too."""
    manifest = read_manifest(path)
    while True:
        try:
            return manifest, _checked(path, manifest, _map_files(path, manifest, verify, training))
        except FileNotFoundError as error:
            latest = read_manifest(path)
            if latest.generation == manifest.generation:
                raise _damaged(path, f"{Path(error.filename).name} is missing") from None
            manifest = latest  # a new generation was published while we were opening the old one


def _map_files(path: Path, manifest: Manifest, verify: bool, training: bool) -> dict[str, Array]:
    arrays = {}
    for name, expected in manifest.files.items():
        file = path / manifest.generation / name
        if name.startswith(TRAINING) and not (training and file.exists()):
            continue
        with file.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            if size != expected.size or not size:
                raise _damaged(path, f"{name} has {size:,} bytes where {expected.size:,} were written")
            data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            if (verify or size <= ALWAYS_VERIFIED_BYTES) and xxh3_64_hexdigest(data) != expected.xxh3:
                raise _damaged(path, f"{name} does not match its checksum")
            try:
                arrays[file.stem] = _view(stream, data) if file.suffix == ".npy" else np.frombuffer(data, np.uint8)
            except (ValueError, TypeError) as error:
                raise _damaged(path, f"{name} is not an array ({error})") from None
    return arrays


def _checked(path: Path, manifest: Manifest, arrays: dict[str, Array]) -> dict[str, Array]:
    """No checksum covers the manifest itself, so hold it against the files."""
    if missing := sorted(_needed(manifest, arrays) - set(arrays)):
        raise _damaged(path, f"{MANIFEST} does not list {file_name(missing[0])}")
    if (shape := arrays["vectors.values"].shape) != (manifest.words, manifest.dim):
        raise _damaged(path, f"its vectors have the shape {shape}, not {manifest.words, manifest.dim}")
    if not _index_fits(manifest, arrays.get(INDEX)):
        raise _damaged(path, f"{MANIFEST} does not describe its index")
    text, subwords = manifest.description.text, manifest.description.subwords
    if text.dictionary is None and text.for_new_model(text.tokenizer).dictionary:
        raise _damaged(path, f"{MANIFEST} names no dictionary for the {text.tokenizer} tokenizer")
    if manifest.description.unseen != "none" and not subwords:
        raise _damaged(path, f"{MANIFEST} describes no n-grams to build unseen words from")
    if subwords and not int(arrays["ngrams.buckets"][-1:].sum()) < subwords.buckets < 2**31:
        raise _damaged(path, f"its n-grams were not hashed into {subwords.buckets:,} buckets")
    return arrays


def _needed(manifest: Manifest, arrays: dict[str, Array]) -> set[str]:
    description = manifest.description
    lists = ["words", *(name for name in ("phrases", "phrase_starts") if section(name, arrays))]
    lists += ["spelling.shapes.affixes"] if description.unseen == "spelling" else []
    matrices = ["vectors", "ngrams.rows"] if description.subwords else ["vectors"]
    parts = ["values"] if manifest.precision == "float32" else ["values", "scales"]
    needed = {"norms"} | {f"{name}.{part}" for name in lists for part in ("text", "starts", "slots", "rows")}
    needed |= {f"{name}.{part}" for name in matrices for part in parts}
    needed |= {"ngrams.buckets"} if description.subwords else set()
    needed |= {f"spelling.{part}" for part in _SPELLING_ARRAYS if description.unseen == "spelling"}
    needed |= {f"pooling.{part}" for part in _POOLING_ARRAYS if description.pooling == "weighted"}
    return needed | ({INDEX} if manifest.index.factory else set())


def _index_fits(manifest: Manifest, data: Array | None) -> bool:
    index = manifest.index
    if data is None or data[:4].tobytes() == _FLAT_MAGIC:
        return index.exact
    return not index.exact and 0 < index.probes <= manifest.words and 0 < index.candidates <= manifest.words


def _view(stream: BinaryIO, data: mmap.mmap) -> Array:
    np.lib.format.read_magic(stream)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(data, dtype, offset=stream.tell()).reshape(shape, order="F" if fortran_order else "C")


def _damaged(path: Path, reason: str) -> ModelError:
    return ModelError(f"The model at {path} is damaged: {reason}.")
