"""Training on from an earlier model, without forgetting what it knew."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from wordvane.arrays import spans
from wordvane.errors import InputError
from wordvane.formats.importing import read_vectors
from wordvane.storage.store import open_whole
from wordvane.training.algorithms.task import Task
from wordvane.vectors.ngrams import NgramTable

# The weights only make sense under these, so they cannot change.
FIXED = ("algorithm", "dim", "subwords", "min_n", "max_n", "buckets")
# These are defaults, which the new run may override.
INHERITED = ("architecture", "window", "negative", "negative_power", "context_weight", "x_max", "alpha", "weight_decay")


class Update:
    """The model that `--update` names. It is only read."""

    def __init__(self, path: Path) -> None:
        self.embeddings, training = read_vectors(path) if path.is_file() else open_whole(path)
        self.fingerprint = xxh3_64_hexdigest(self.embeddings.norms.data)  # tells a resumed run that it is the same
        self.training = dict(training)
        self.name = path.resolve().name
        if "outputs" not in training:
            raise InputError(
                f"{path} has no context vectors to train on from. Only a model as it was trained, "
                "or an imported fastText .bin, can be updated.",
                param="update",
            )
        if self.embeddings.description.settings.get("loss") == "hierarchical":
            raise InputError(f"{path} used the hierarchical loss, whose tree cannot take new words.", param="update")

    def settings(self, given: dict[str, Any]) -> dict[str, Any]:
        """The given settings, completed from the earlier model's."""
        description = self.embeddings.description
        earlier = description.settings
        for name in FIXED:
            if name in earlier and given.get(name, earlier[name]) != earlier[name]:
                raise InputError(f"An update cannot change {name} from {earlier[name]} to {given[name]}.", param=name)
        if given.get("loss") == "hierarchical":
            raise InputError("An update cannot change to the hierarchical loss.", param="loss")
        if given.get("tokenizer", description.text.tokenizer) != description.text.tokenizer or given.get("phrases"):
            raise InputError("An update follows the earlier model's tokenizer and phrases.", param="tokenizer")
        return {name: earlier[name] for name in (*FIXED, *INHERITED) if name in earlier} | given

    def start(self, task: Task) -> None:
        """Load the earlier weights into a new task."""
        corpus = task.corpus
        place = {word: row for row, word in enumerate(corpus.words)}
        rows = np.array([place[word] for word in self.embeddings.vocabulary.encoded()])
        task.inherit(rows, self.training, self.embeddings.ngrams)
        evidence, new_evidence = task.per_row(corpus.counts), task.per_row(corpus.own_counts)
        self._moving = np.flatnonzero(new_evidence < evidence)
        self._shares = (new_evidence[self._moving] / evidence[self._moving]).astype(np.float32)[:, None]
        self._origins = task.weights[self._moving]

    def anchor(self, task: Task) -> None:
        """Let each row keep only the share of its move that the new text has of all the text it has seen.

        New words move freely and settle among the old ones, which a narrow corpus cannot drag away.
        """
        for span in spans(len(self._moving), 1 << 12):
            rows, origins = self._moving[span], self._origins[span]
            task.weights[rows] = origins + self._shares[span] * (task.weights[rows] - origins)

    def with_earlier_ngrams(self, ngrams: NgramTable | None) -> NgramTable | None:
        """An imported model trained buckets whose n-grams it never recorded, so neither can its update."""
        earlier = self.embeddings.ngrams
        return replace(ngrams, fingerprints=None) if ngrams and earlier and earlier.fingerprints is None else ngrams
