"""Writing models."""

from pathlib import Path

from wordvane.arrays import Arrays, PathLike, prefixed, section
from wordvane.model import Model, load
from wordvane.search.calibration import DEFAULT_RECALL, build_index
from wordvane.search.subprocess_build import build_index_in_subprocess, faiss_would_clash
from wordvane.storage.folder import INDEX, open_folder, read_manifest
from wordvane.storage.manifest import TRAINING
from wordvane.storage.writer import Writer, writing
from wordvane.vectors.embeddings import Embeddings


def publish(
    embeddings: Embeddings,
    writer: Writer,
    *,
    training: Arrays | None = None,
    recall: float = DEFAULT_RECALL,
    threads: int | None = None,
) -> Model:
    """Index the embeddings and publish them. `training` holds what only further training needs."""
    build = build_index_in_subprocess if faiss_would_clash() else build_index
    index = build(embeddings, recall, threads)
    arrays = embeddings.arrays() | prefixed(TRAINING, training or {})
    if index.data is not None:
        arrays[INDEX] = index.data
    writer.publish(
        arrays,
        words=len(embeddings.vectors),
        dim=embeddings.vectors.dim,
        precision=embeddings.vectors.precision,
        description=embeddings.description,
        index=index.info,
    )
    return load(writer.path)


def open_whole(path: PathLike) -> tuple[Embeddings, Arrays]:
    """A model's embeddings and its training arrays, with every checksum verified."""
    manifest, arrays = open_folder(Path(path), verify=True, training=True)
    return Embeddings.from_arrays(manifest.description, arrays), section(TRAINING, arrays)


def reindex(path: PathLike, recall: float = DEFAULT_RECALL) -> Model:
    """Rebuild a model's index for another recall@10. A target of 1 makes every search exact."""
    read_manifest(Path(path))  # a path with no model is reported as such, not as a bad output
    with writing(path, overwrite=True) as writer:
        embeddings, training = open_whole(path)
        return publish(embeddings, writer, training=training, recall=recall)
