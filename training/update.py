"""Training on from a base model, which moves each row as far as the new text's share of its evidence."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from wordvane.arrays import Array, Floats, lengths, spans
from wordvane.errors import InputError
from wordvane.formats.importing import read_vectors
from wordvane.options import option
from wordvane.store import open_whole
from wordvane.training.algorithms.task import Learned, Task
from wordvane.training.settings import Settings, Trait
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.equipping import cut_by_vocabulary, equip_import
from wordvane.vectors.pooling import word_weights

# For vectors that come with nothing else:
TYPICAL_LENGTH = 3.0  # they are trained at the length that the learning rate suits
ASSUMED_COUNT = 10  # each stands for so many occurrences
PLAIN_SETTINGS = {"algorithm": "word2vec", "weight_decay": 0.3}


class PreviousModel:
    """The base model of an update. It is only read."""

    def __init__(self, path: Path) -> None:
        if path.is_file():
            embeddings, training = read_vectors(path)
            embeddings = equip_import(embeddings, None, None)
        else:
            embeddings, training = open_whole(path)
        fitted = embeddings.ngrams and embeddings.ngrams.rules.fitted  # such n-grams are fitted anew afterwards
        self.embeddings = replace(embeddings, ngrams=None) if fitted else embeddings
        self.fingerprint = xxh3_64_hexdigest(self.embeddings.norms.data)  # tells a resumed run that it is the same
        self.training = dict(training)
        self.name = path.resolve().name
        hierarchical = self.embeddings.description.settings.get("loss") == "hierarchical"
        self.vectors_only = hierarchical or "outputs" not in training
        if self.vectors_only and self.embeddings.ngrams:
            cause = "used the hierarchical loss" if hierarchical else "was stored without its training arrays"
            raise InputError(
                f"{path} {cause}, so its n-grams cannot be trained further. Update the model as it was trained, "
                "or export its word vectors and update those.",
                param="update",
            )

    def settings(self, given: dict[str, Any]) -> dict[str, Any]:
        """The given settings, completed from the base model's."""
        description = self.embeddings.description
        base: dict[str, Any] = {"dim": self.embeddings.vectors.dim, "context_weight": 0}
        base |= PLAIN_SETTINGS if self.vectors_only else description.settings
        base |= {"items": description.text.items, "tokenizer": description.text.tokenizer}
        chosen = Settings.parse(**given)
        for name in Settings.having(Trait.FIXED):
            if name in given and name in base and getattr(chosen, name) != base[name]:
                raise InputError(
                    f"An update cannot change {option(name)} from {base[name]} to {given[name]}.", param=name
                )
        if chosen.loss == "hierarchical":
            raise InputError("An update cannot change to the hierarchical loss.", param="loss")
        if chosen.phrases:
            raise InputError("An update joins the base model's phrases, and no others.", param="phrases")
        del base["tokenizer"]  # the text rules come from the model, and may be of a kind that no setting names
        kept = {name: base[name] for name in Settings.having(Trait.FIXED | Trait.INHERITED) if name in base}
        return kept | {"unseen": description.unseen, "pooling": description.pooling} | given

    def start(self, task: Task) -> None:
        """Load the base weights into a new task."""
        embeddings = self.embeddings
        place = {word: row for row, word in enumerate(task.corpus.words)}
        self._rows = np.array([place[word] for word in embeddings.vocabulary.encoded()])
        training = self.training
        if self.vectors_only:
            inputs = embeddings.vectors[:] * np.float32(TYPICAL_LENGTH / _typical(embeddings.norms))
            training = {"inputs": inputs, "outputs": np.broadcast_to(np.float32(0), inputs.shape)}
        task.inherit(self._rows, training, embeddings.ngrams)
        self._origins = task.weights.copy()
        self._vectors_before = task.learned().vectors[self._rows]

    def finish(self, task: Task) -> Learned:
        """Blend the trained weights with the base's, and return the updated model's content."""
        own = task.corpus.own_counts
        evidence = own.astype(np.float64)
        evidence[self._rows] += (1 - task.settings.fade) * self._evidence()
        shares = (task.per_row(own) / np.maximum(task.per_row(evidence), 1e-30)).astype(np.float32)
        if self.vectors_only:
            shares[len(own) :] = 1  # the context vectors had no earlier values
        for span in spans(len(shares), 1 << 12):
            origins = self._origins[span]
            task.weights[span] = origins + shares[span, None] * (task.weights[span] - origins)

        vectors, ngrams, training = task.learned()
        # A stored vector gains only what training changed, so a word that the new text lacks keeps its own exactly.
        vectors[self._rows] -= self._vectors_before
        vectors[own == 0] = 0
        vectors *= np.float32(_typical(self.embeddings.norms) / _typical(lengths(self._vectors_before)))
        vectors[self._rows] += self.embeddings.vectors[:]
        if ngrams and self.embeddings.ngrams and self.embeddings.ngrams.fingerprints is None:
            ngrams = replace(ngrams, fingerprints=None)  # an imported model never recorded which n-grams it trained
        return Learned(vectors, ngrams, training | {"evidence": evidence.astype(np.float32)})

    def pass_on_text_rules(self, updated: Embeddings) -> Embeddings:
        """The base's fitted pooling and its old words' weights, so that stored text vectors stay comparable."""
        if updated.description.text.by_vocabulary:
            updated = cut_by_vocabulary(updated)
        if (pooling := self.embeddings.pooling) is None:
            return updated
        weights = word_weights(len(updated.vectors), updated.counts)
        weights[self._rows] = pooling.weights[:-1]
        return replace(updated, pooling=pooling.for_words(weights))

    def _evidence(self) -> Array | int:
        """For each base word, how many occurrences its vector stands for."""
        if "evidence" in self.training:
            return self.training["evidence"]
        return ASSUMED_COUNT if self.embeddings.counts is None else self.embeddings.counts


def _typical(norms: Floats) -> float:
    return float(np.median(norms[norms > 0])) if norms.any() else 1.0
