"""The PyTorch back end, on CPU tensors."""

import numpy as np
import pytest
import torch

from tests.helpers import TINY, topic_purity
from tests.training.objectives import glove_gradients, logistic_loss, predictive_step, softmax_loss
from tests.training.tasks import random_task
from wordvane import InputError, WordvaneError, training
from wordvane.arrays import unit
from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.torch import batched_engine
from wordvane.training.kernels.glove import BIAS

LINES = ["red fox ran far", "one", "red hen ran to the fox den"]


def make(kind, folder, **settings):
    task = random_task(kind, folder, LINES, window=3, **settings)
    return task, batched_engine(task)


@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext"])
@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["negative", "softmax"])
def test_batch_step_is_the_gradient(tmp_path, algorithm, architecture, loss):
    task, engine = make(
        Word2VecTask, tmp_path, algorithm=algorithm, architecture=architecture, loss=loss, negative=2, weight_decay=0.7
    )
    blocks, negatives, rate, first = engine.blocks(task.chunks(0, range(1))[0]), [0, 3, 3, 5], 3e-4, task.first_output
    (centres,), (around,), (band,) = (part.tolist() for part in blocks)
    windows = [[word for word, inside in zip(around, row, strict=True) if inside] for row in band]
    assert [bool(window) for window in windows] == [True] * 4 + [False] + [True] * 7 + [False] * 4

    def objective(target):
        if loss == "softmax":
            return softmax_loss(first, target)
        return logistic_loss([(first + target, 1), *((first + row, -2 / 4) for row in negatives if row != target)])

    pairs = [(centre, window) for centre, window in zip(centres, windows, strict=True) if window]
    if architecture == "cbow":
        examples = [(window, objective(centre)) for centre, window in pairs]
    else:
        examples = [([centre], objective(word)) for centre, window in pairs for word in window]
    inputs = [part.tolist() for part in np.split(task.input_rows, task.input_starts[1:-1])]
    before = task.weights.copy()
    expected, expected_loss = predictive_step(before, inputs, examples, rate)
    for centre, _ in pairs:
        decay = rate * 0.7 / task.corpus.counts[centre] ** 0.5
        expected[inputs[centre]] -= decay * before[inputs[centre]].mean(axis=0)
        expected[first + centre] -= decay * before[first + centre]
    totals = engine.update(blocks, None if loss == "softmax" else torch.tensor([negatives]), rate)
    np.testing.assert_allclose(task.weights - before, expected - before, rtol=0.01, atol=1e-6)
    assert totals.tolist() == pytest.approx([expected_loss, len(examples)], rel=1e-4)


def test_glove_batch_step_is_the_gradient(tmp_path):
    task, engine = make(GloveTask, tmp_path, algorithm="glove", learning_rate=0.01, weight_decay=0.3)
    before, context = task.weights.copy(), len(task.weights) // 2 + 2
    cost = engine.update(torch.tensor([1]), torch.tensor([2]), torch.tensor([1.5]), torch.tensor([0.02]))
    rows = [1, context]
    expected_cost, w, c, biases = glove_gradients(*before[rows, :7], before[rows, BIAS], 1.5, 0.02, 0.3)
    change = (task.weights - before)[rows]
    np.testing.assert_allclose(change[:, :7], -0.01 * np.array([w, c]), rtol=0.02, atol=1e-7)
    np.testing.assert_allclose(change[:, BIAS], -biases, rtol=0.02)
    assert cost.item() == pytest.approx(expected_cost, rel=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "fasttext"},
        {"algorithm": "word2vec", "architecture": "cbow"},
        {"algorithm": "word2vec", "loss": "softmax"},
        {"algorithm": "word2vec", "loss": "softmax", "architecture": "cbow"},
        {"algorithm": "glove", "epochs": 15},
    ],
    ids=str,
)
def test_learns_topics(topics, tmp_path, settings):
    model = training.train(topics, tmp_path / "m", backend="torch", **TINY | {"epochs": 2} | settings)
    assert topic_purity(model) > 0.95


@pytest.mark.parametrize("algorithm", ["word2vec", "glove"])
def test_agrees_with_numba_on_real_text(speeches, tmp_path, algorithm):
    """Word similarities from the two back ends agree about as well as those of two Numba seeds."""

    def similarities(name, **settings):
        model = training.train(
            speeches, tmp_path / name, algorithm=algorithm, dim=12, epochs=4, window=5, quiet=True, **settings
        )
        vectors = unit(model.vectors(model.words()[100:900]))
        return (vectors @ vectors.T).ravel()

    first, second, batched = (similarities("a", seed=1), similarities("b", seed=2), similarities("c", backend="torch"))
    assert np.corrcoef(first, batched)[0, 1] > np.corrcoef(first, second)[0, 1] - 0.1


def test_is_reproducible(topics, tmp_path):
    runs = [
        training.train(topics, tmp_path / name, backend="torch", deterministic=True, **TINY | {"epochs": 1})
        for name in "ab"
    ]
    np.testing.assert_array_equal(runs[0].vectors(), runs[1].vectors())


def test_missing_device_is_named(topics, tmp_path):
    with pytest.raises(InputError, match=r"Cannot train on cuda:99: .*(without CUDA|last device|driver|No CUDA)"):
        training.train(topics, tmp_path / "m", device="cuda:99")


def test_missing_extra_says_what_to_install(topics, tmp_path, monkeypatch):
    monkeypatch.setattr("wordvane.extras.find_spec", lambda name: None)
    with pytest.raises(WordvaneError, match=r"pip install .*\[torch\]"):
        training.train(topics, tmp_path / "m", loss="softmax")


def test_embedding_layer_has_the_vectors(english):
    layer = english.to_torch()
    row = torch.tensor(english.word_info("france").rank - 1)
    np.testing.assert_array_equal(layer(row).numpy(), english.vector("france"))
