"""Writing a copy of a model in another model's space."""

from dataclasses import replace

import numpy as np

from wordvane.arrays import Floats, PathLike
from wordvane.comparing.procrustes import SharedWords
from wordvane.errors import InputError
from wordvane.formats.exporting import training_arrays
from wordvane.model import Model, opened
from wordvane.search.calibration import recall_to_keep
from wordvane.storage.manifest import PoolingRule
from wordvane.storage.writer import writing
from wordvane.store import publish
from wordvane.vectors.embeddings import Embeddings, row_lengths
from wordvane.vectors.equipping import check_rules, with_pooling_rule
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.pooling import Pooling

ROTATED_TRAINING_ARRAYS = ("inputs", "outputs")  # the others hold biases and counts, which have no direction


def align(
    model: Model | PathLike,
    target: Model | PathLike,
    output: PathLike,
    *,
    pooling: PoolingRule | None = None,
    overwrite: bool = False,
) -> Model:
    """Rotate a model into the target's space by their shared words, and return the copy.

    The copy has the model's own words and similarities. Its vectors of words, unseen words and texts can be compared
    with the target's. `manifest.description.source["aligned"]` records how well the two agree.

    Args:
        model: The model to rotate, or its folder.
        target: The model whose space it is to share.
        output: The model folder to write.
        pooling: How the copy sums a text's words. By default as the target does, or their texts would match poorly.
        overwrite: Replace a model that is already there.
    """
    check_rules(None, pooling)
    with writing(output, overwrite) as writer:
        model, target = opened(model), opened(target)
        if model.dim != target.dim:
            raise InputError(
                f"{model.path} has {model.dim} dimensions and {target.path} has {target.dim}. "
                "A rotation cannot change that, so train both with the same number."
            )
        training = training_arrays(model)
        shared = SharedWords.of(model, target)
        rotation = shared.rotation()
        agreement = round(shared.agreement(shared.cosines(rotation)), 4)
        aligned = _rotated(
            with_pooling_rule(model.embeddings, pooling or target.manifest.description.pooling), rotation
        )
        how = {"aligned": {"to": target.name, "shared_words": len(shared), "agreement": agreement}}
        description = aligned.description.model_copy(update={"source": aligned.description.source | how})
        training = {
            name: array @ rotation if name in ROTATED_TRAINING_ARRAYS else array for name, array in training.items()
        }
        recall = recall_to_keep(model.index.info)
        return publish(replace(aligned, description=description), writer, training=training, recall=recall)


def _rotated(embeddings: Embeddings, rotation: Floats) -> Embeddings:
    vectors, ngrams, pooling = _rotated_rows(embeddings.vectors, rotation), embeddings.ngrams, embeddings.pooling
    return replace(
        embeddings,
        vectors=vectors,
        norms=row_lengths(vectors),  # rounding to int8 changes them
        ngrams=ngrams and replace(ngrams, rows=_rotated_rows(ngrams.rows, rotation)),
        pooling=pooling and _rotated_pooling(pooling, rotation),
    )


def _rotated_rows(matrix: Matrix, rotation: Floats) -> Matrix:
    """The same precision, a block at a time, so that a compressed model is never all in float32."""
    values = np.empty_like(matrix.values)
    scales = None if matrix.scales is None else np.empty_like(matrix.scales)
    for span in matrix.spans():
        block = Matrix(matrix[span] @ rotation).convert(matrix.precision, np.arange(span.stop - span.start))
        values[span] = block.values
        if scales is not None:
            scales[span] = block.scales
    return Matrix(values, scales)


def _rotated_pooling(pooling: Pooling, rotation: Floats) -> Pooling:
    """Colouring still undoes whitening, so a number's hashed vector is not rotated, and matches the target's."""
    return replace(
        pooling,
        centre=pooling.centre @ rotation,
        whitening=rotation.T @ pooling.whitening @ rotation,
        colouring=rotation.T @ pooling.colouring @ rotation,
        axes=rotation.T @ pooling.axes,
    )
