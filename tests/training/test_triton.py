"""The fused GPU kernels. Without a GPU, Triton's interpreter runs them on CPU tensors."""

import os
import signal

import numpy as np
import pytest
import torch

import wordvane
from tests.helpers import TINY, topic_purity
from tests.training.objectives import glove_gradients, logistic_loss, predictive_step
from tests.training.tasks import random_task
from tests.training.test_run import interrupt_after
from wordvane.training.algorithms.cooccurrence import PAIR
from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.torch.cuda import on_device, open_device
from wordvane.training.kernels.glove import BIAS, BIAS_SQUARES, VECTOR_SQUARES

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
os.environ["TRITON_INTERPRET"] = str(int(DEVICE == "cpu"))  # read when a kernel is defined
fused_engine = pytest.importorskip("wordvane.training.backends.triton").fused_engine
needs_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")

LINES = ["red fox ran far", "one", "red hen ran to the fox den and the hen ran far from the den"]


def make(kind, folder, lines=LINES, **settings):
    task = random_task(kind, folder, lines, device=DEVICE, **settings)
    return task, fused_engine(task)


@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext"])
@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("window", [3, 20])
def test_block_step_is_the_gradient(tmp_path, algorithm, architecture, window):
    """Blocks are stepped in turn, so the match is to first order in the rate."""
    settings = {
        "algorithm": algorithm,
        "architecture": architecture,
        "window": window,
        "negative": 2,
        "weight_decay": 5,
    }
    task, engine = make(Word2VecTask, tmp_path, LINES * 4, **settings)
    text, rate, first, size = engine.text(task.chunks(0, range(task.steps))), 1e-4, task.first_output, engine.block
    words, lines, radii = (part.tolist() for part in text)
    assert sorted(word for word, radius in zip(words, radii, strict=True) if radius) == sorted(
        np.repeat(np.arange(len(task.corpus.words)), task.corpus.counts)
    )
    negatives = np.random.default_rng(1).integers(len(task.corpus.words), size=(len(words) // size + 1, size))

    examples = []
    for at, centre in enumerate(words):
        near = [words[p] for p in range(len(words)) if 0 < abs(p - at) <= radii[at] and lines[p] == lines[at]]
        noise = [(first + word, -2 * times / size) for word, times in enumerate(np.bincount(negatives[at // size]))]
        if architecture == "skipgram":
            examples += [([centre], logistic_loss([(first + word, 1), *noise])) for word in near]
        elif near:
            examples.append((near, logistic_loss([(first + centre, 1), *noise])))
    inputs = [part.tolist() for part in np.split(task.input_rows, task.input_starts[1:-1])]
    before = task.weights.copy()
    expected, expected_loss = predictive_step(before, inputs, examples, rate)

    for at, centre in enumerate(words):
        if radii[at] and lines.count(lines[at]) > 1:
            decay = rate * 5 / task.corpus.counts[centre] ** 0.5
            expected[inputs[centre]] -= decay * before[inputs[centre]].mean(axis=0)
            expected[first + centre] -= decay * before[first + centre]

    loss = engine.update(text, engine.tensor(negatives.astype(np.int32)), engine.tensor(np.full(9, rate, np.float32)))
    engine.pull()
    assert np.linalg.norm(task.weights - expected) < 0.02 * np.linalg.norm(expected - before)
    assert loss == pytest.approx((expected_loss, len(examples)), rel=0.01)
    assert not task.weights[:, 7:].any()


def test_glove_step_is_stanfords_adagrad_on_the_gradient(tmp_path):
    task, engine = make(GloveTask, tmp_path, algorithm="glove", learning_rate=0.01, weight_decay=0.3)
    before, rows = task.weights.copy(), [1, len(task.weights) // 2 + 2]
    cost = engine.update(engine.tensor(np.array([(1, 2, 1.5, 0.6)], PAIR).view(np.int32).reshape(1, 4)))
    engine.pull()
    expected_cost, w, c, biases = glove_gradients(*before[rows, :7], before[rows, BIAS], 1.5, 0.6, 0.3)
    change = np.zeros_like(before)
    change[rows, :7], change[rows, BIAS], change[rows, BIAS_SQUARES] = [-0.01 * w, -0.01 * c], -biases, biases**2
    change[rows, VECTOR_SQUARES] = np.mean(change[rows, :7] ** 2, axis=1)
    np.testing.assert_allclose(task.weights, before + change, atol=1e-6)
    assert cost.item() == pytest.approx(expected_cost, rel=1e-4)


def test_an_old_driver_is_named(monkeypatch):
    def init():
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 11040).\nAt frame 0")

    monkeypatch.setattr("torch.backends.cuda.is_built", lambda: True)
    monkeypatch.setattr("torch.cuda.init", init)
    with pytest.raises(wordvane.InputError, match=r"Cannot train on cuda: The NVIDIA driver .*11040\)\.$"):
        open_device(wordvane.Settings(device="cuda"))


def test_a_full_device_is_named(tmp_path):
    task, _ = make(Word2VecTask, tmp_path)
    with pytest.raises(wordvane.WordvaneError, match=r"ran out of memory.*lower dim"), on_device(task):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")


@needs_gpu
@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "fasttext"},
        {"algorithm": "fasttext", "architecture": "cbow"},
        {"algorithm": "word2vec", "window": 40, "negative": 20},
        {"algorithm": "word2vec", "dim": 300},
        {"algorithm": "word2vec", "dim": 600, "epochs": 1},
        {"algorithm": "word2vec", "loss": "softmax", "epochs": 1},
        {"algorithm": "glove", "epochs": 15},
    ],
    ids=str,
)
def test_a_gpu_learns_topics(topics, tmp_path, settings):
    assert topic_purity(wordvane.train(topics, tmp_path / "m", device="cuda", **TINY | settings)) > 0.95


@needs_gpu
@pytest.mark.parametrize("algorithm", ["fasttext", "glove"])
def test_a_deterministic_gpu_run_repeats_and_says_that_it_is_slow(topics, tmp_path, capsys, algorithm):
    settings = TINY | {"algorithm": algorithm, "device": "cuda", "deterministic": True, "epochs": 1}
    first, second = (wordvane.train(topics, tmp_path / name, **settings).vectors() for name in "ab")
    assert first.tobytes() == second.tobytes() and "far slower" in capsys.readouterr().err


@needs_gpu
def test_a_gpu_run_resumes(topics, tmp_path, monkeypatch):
    interrupt_after(monkeypatch, 1, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(wordvane.Interrupted):
        wordvane.train(topics, tmp_path / "m", device="cuda", checkpoint_every=0, **TINY)
    assert topic_purity(wordvane.train(topics, tmp_path / "m", device="cuda", resume=True, **TINY)) > 0.95
