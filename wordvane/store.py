"""Writing models."""

from pathlib import Path

from wordvane.arrays import Arrays, PathLike, prefixed, section
from wordvane.model import Model, load
from wordvane.search.calibration import DEFAULT_RECALL, build_index
from wordvane.storage.folder import INDEX, open_folder, publish
from wordvane.storage.manifest import TRAINING
from wordvane.vectors.embeddings import Embeddings


def save(
    embeddings: Embeddings,
    path: PathLike,
    *,
    training: Arrays | None = None,
    overwrite: bool = False,
    recall: float = DEFAULT_RECALL,
) -> Model:
    """Index the embeddings and publish them. `training` holds what only further training needs."""
    index = build_index(embeddings, recall)
    arrays = embeddings.arrays() | prefixed(TRAINING, training or {})
    if index.data is not None:
        arrays[INDEX] = index.data
    publish(
        Path(path),
        arrays,
        overwrite,
        words=len(embeddings.vectors),
        dim=embeddings.vectors.dim,
        precision=embeddings.vectors.values.dtype.name,
        description=embeddings.description,
        index=index.info,
    )
    return load(path)


def open_whole(path: PathLike) -> tuple[Embeddings, Arrays]:
    """A model's embeddings and its training arrays, with every checksum verified."""
    manifest, arrays = open_folder(Path(path), verify=True, training=True)
    return Embeddings.from_arrays(manifest.description, arrays), section(TRAINING, arrays)


def reindex(path: PathLike, recall: float = DEFAULT_RECALL) -> Model:
    """Rebuild a model's index for another recall@10. A target of 1 makes every search exact."""
    embeddings, training = open_whole(path)
    return save(embeddings, path, training=training, overwrite=True, recall=recall)
