"""The compiled kernels, against autograd and plain Python."""

import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from tests.helpers import ENVIRONMENT, ROOT
from tests.training.objectives import glove_gradients, logistic_loss, predictive_step
from wordvane.arrays import offsets
from wordvane.training.algorithms.cooccurrence import PAIR, Tiles
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.cluster import Cluster
from wordvane.training.backends.numba.word2vec import LaneEngine, Word2VecEngine
from wordvane.training.corpus.encoding import read_corpus
from wordvane.training.corpus.scratch import Scratch
from wordvane.training.corpus.sources import open_corpus
from wordvane.training.kernels.glove import BIAS, BIAS_SQUARES, EXTRAS, VECTOR_SQUARES, Optimizer, train_tile
from wordvane.training.kernels.layout import aligned_zeros, as_rows, padded_width
from wordvane.training.kernels.merge import NO_SLOT, HotRows, copy_hot_rows, merge_hot_rows
from wordvane.training.kernels.ring import Inputs
from wordvane.training.kernels.sampling import (
    Targets,
    Text,
    plan_stays,
)
from wordvane.training.kernels.simd import SCORES
from wordvane.training.kernels.word2vec import Objective, Workspace, train_windows
from wordvane.training.settings import Settings

DIMS = [5, 16, 100]


def task_of(source, folder, **settings):
    chosen = Settings.parse(dim=16, **settings)
    corpus = read_corpus(open_corpus(source, chosen), chosen, folder)
    return Word2VecTask(corpus, chosen.resolve(corpus.profile))


def random_weights(rows, dim, extras=0):
    weights = aligned_zeros(rows, padded_width(dim + extras))
    weights[:, :dim] = np.random.default_rng(dim).normal(0, dim**-0.25, (rows, dim))
    return weights


def text_of(words, windows, window, stay=0):
    """A text in which the positions that `windows` lists are centres, and the rest only context."""
    text = Text.empty(len(words), window, stay)
    text.words[:] = words
    for position in range(len(words) + 1):
        text.windows[position] = windows.get(position, (position, position))
    if stay:
        plan_stays(text, np.zeros(16, np.int32))
    return text


def targets_of(text, rows, signs):
    """The same groups for every position. `signs` has each centre's sign for each row."""
    centres = len(signs)
    targets = Targets.for_negatives(1, centres, len(rows) - centres)._replace(keys=np.zeros_like(text.words))
    targets.rows[:] = rows[0]
    for place, row in enumerate(rows):
        group, lane = divmod(place, len(targets.lanes))
        targets.rows[group, lane], targets.signs[group, lane::SCORES] = row, [own[place] for own in signs]
    return targets


def train(weights, inputs, text, targets, objective, rate):
    """`train_windows`, with the rows from 20 on as a thread's own copies."""
    halves = as_rows(weights[:20]), as_rows(weights[20:])
    targets = targets._replace(rows=np.where(targets.rows < 20, targets.rows, targets.rows - len(weights)))
    rows = Inputs(offsets(np.array(list(map(len, inputs)))), np.concatenate(inputs, dtype=np.int32))
    return train_windows(halves, rows, text, targets, objective, rate, Workspace.of(text, targets, weights.shape[1]))


SUBWORDS = [[word, 5 + word, 10, 11 + word % 2][: 1 + word] for word in range(5)]


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("inputs", [[[word] for word in range(5)], SUBWORDS], ids=["words", "subwords"])
@pytest.mark.parametrize(
    ("centres", "windows"),
    [(1, {2: (0, 4)}), (1, {2: (0, 5)}), (2, {2: (0, 5), 3: (1, 6)}), (2, {2: (1, 3), 3: (3, 5)}), (2, {3: (2, 5)})],
    ids=["odd", "even", "two centres", "on two lines", "one of two"],
)
@pytest.mark.parametrize(("negatives", "rate", "tolerance"), [([22, 23, 23], 0.1, 1e-5), (range(22, 34), 1e-3, 5e-5)])
def test_window_step_is_the_gradient(dim, cbow, inputs, centres, windows, negatives, rate, tolerance):
    """Groups of targets are stepped in turn, so with several the match is to first order in the rate."""
    words, rows = [0, 1, 2, 3, 1, 4], [*range(20, 20 + centres), *negatives]
    signs = [[*np.eye(centres)[centre], *[-1] * len(negatives)] for centre in range(centres)]
    examples = []
    for centre, window in windows.items():
        contexts = [words[position] for position in range(*window) if position != centre]
        loss = logistic_loss(list(zip(rows, signs[centre % centres], strict=True)))
        examples += [(group, loss) for group in ([contexts] if cbow else [[word] for word in contexts])]
    weights = random_weights(34, dim)
    expected, expected_loss = predictive_step(weights, inputs, examples, rate)
    assert np.abs(expected - weights).max() > 10 * tolerance

    text, objective = text_of(words, windows, 2), Objective(cbow, np.zeros(5, np.float32))
    loss, count = train(weights, inputs, text, targets_of(text, rows, signs), objective, rate)
    np.testing.assert_allclose(weights, expected, atol=tolerance)
    assert (loss, count) == (pytest.approx(expected_loss, rel=5e-3), len(examples))
    assert not weights[:, dim:].any()


@pytest.mark.parametrize("cbow", [False, True])
def test_words_that_stay_in_the_ring_learn_as_if_they_had_left(cbow):
    """These words share no rows, and none comes twice in a window, so a stay changes nothing."""
    words, inputs = [0, 1, 2, 3, 4] * 7 + [0, 2, 4, 1, 3] * 3, [[word, 5 + word, 10 + word] for word in range(5)]
    windows = {at: (max(0, at - 1), min(len(words), at + 2)) for at in range(len(words))}
    before = random_weights(24, 16)
    results = [random_weights(24, 16) for _ in range(2)]
    for weights, stay in zip(results, (0, 12), strict=True):
        text = text_of(words, windows, 1, stay)
        targets = targets_of(text, [20, 21, 22], [[1, -1, -1]])
        train(weights, inputs, text, targets, Objective(cbow, np.zeros(5, np.float32)), 0.05)
    assert text.stays.sum() > 20 and np.abs(results[0] - before)[:15].max(axis=1).min() > 0.01
    np.testing.assert_allclose(*results, atol=1e-5)


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("mirrored", [False, True])
def test_glove_step_is_stanfords_adagrad_on_the_gradient(dim, mirrored):
    weights, rate, log_count, importance = random_weights(4, dim, EXTRAS), 0.05, 1.7, 0.6
    weights[:, BIAS:] = np.random.default_rng(1).uniform(1, 2, (4, EXTRAS))
    before, mask = weights.copy(), aligned_zeros(1, weights.shape[1])
    mask[:, :dim] = 1
    pairs = np.array([(0, 1, log_count, importance) if mirrored else (1, 0, log_count, importance)], PAIR)
    cost = train_tile(as_rows(weights), pairs, mirrored, Optimizer(as_rows(mask), dim, rate, 0.3))

    expected_cost, *gradients, bias_gradients = glove_gradients(
        before[1, :dim], before[2, :dim], before[1:3, BIAS], log_count, importance, 0.3
    )
    expected = before.astype(np.float64)
    for row, gradient, bias_gradient in zip(expected[1:3], gradients, bias_gradients, strict=True):
        row[:dim] -= rate * gradient / row[VECTOR_SQUARES] ** 0.5
        row[BIAS] -= bias_gradient / row[BIAS_SQUARES] ** 0.5
        row[VECTOR_SQUARES] += np.mean((rate * gradient) ** 2)
        row[BIAS_SQUARES] += bias_gradient**2
    np.testing.assert_allclose(weights, expected, atol=1e-5)
    assert cost == pytest.approx(expected_cost, rel=1e-4)


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("centres", [1, 2])
def test_weight_decay_shrinks_the_centres_rows_and_no_others(cbow, centres):
    weights, text = random_weights(24, 16), text_of([0, 1, 2], {1: (0, 3)}, 1)
    expected = weights.copy()
    expected[[1, 21]] *= 0.9
    targets = targets_of(text, [20, 21][-centres:], np.zeros((centres, centres)))
    train(weights, [[0], [1], [2]], text, targets, Objective(cbow, np.float32([3, 2, 3])), 0.05)
    np.testing.assert_allclose(weights, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [([1, 0], [0, 2], [1, 2]), ([1, 1], [2, 0], [2, 1]), ([3, 0], [2, 0], [3, 0]), ([-1, 0], [2, 0], [1, 0])],
    ids=["unrelated", "partly made already", "further", "opposed"],
)
def test_a_hot_row_gains_what_other_threads_have_not_done(ours, theirs, merged):
    weights = aligned_zeros(3, 16)
    weights[:] = 5
    hot = HotRows.of(np.array([2, 1]), 16)
    copy_hot_rows(as_rows(weights), hot)
    hot.copies["values"][:, :2] += ours
    weights[1, :2] += theirs
    merge_hot_rows(as_rows(weights), hot)
    assert (weights[:, :2] - 5).tolist() == [[0, 0], merged, ours]
    assert (hot.copies["values"][1] == weights[1]).all()


@pytest.mark.parametrize("pieces", [1, 3, 4])
def test_an_epochs_chunks_make_each_token_a_centre_once(topics, tmp_path, pieces):
    task = task_of(topics, tmp_path, algorithm="word2vec")
    chunks = task.chunks(2, range(task.steps), pieces)
    centres = np.concatenate([np.arange(start, stop)[first:last] for start, stop, first, last, *_ in chunks.tolist()])
    assert np.sort(centres).tolist() == list(range(len(task.corpus.ids)))


def test_lanes_give_what_whole_replicas_and_the_merge_rule_would(topics, tmp_path, monkeypatch):
    monkeypatch.setattr(Word2VecEngine, "_stay", LaneEngine._stay)
    for algorithm, loss in ("fasttext", "negative"), ("word2vec", "hierarchical"):
        task = task_of(topics, tmp_path, algorithm=algorithm, loss=loss, threads=4, deterministic=True)
        with ThreadPoolExecutor(4) as pool:
            lanes, plain = LaneEngine(task, pool, Cluster()), Word2VecEngine(task, pool, Cluster())
            plain.threads = 1
            plain.train(0, range(20, 40))  # so that the outputs are not zero
            base, changes = task.weights.copy(), []
            for lane in range(4):
                plain.train(0, range(lane, lanes.stride, 4))
                changes.append(task.weights - base)
                task.weights[:] = base
            lanes.train(0, range(lanes.stride))
        summed = np.sum(changes, axis=0, dtype=np.float64)
        scales = lanes.loans.overshoots * np.square(changes).sum(axis=(0, 2)) / ((summed**2).sum(axis=1) + 1e-30)
        assert (scales[summed.any(axis=1)] < 0.9).any() and (lanes.loans.slots == NO_SLOT).all()
        np.testing.assert_allclose(task.weights, base + summed * np.minimum(scales, 1)[:, None], atol=1e-5)


def test_kernels_are_right_on_a_narrower_target(tmp_path):
    """A generic CPU has 8-lane vectors, as AVX2 has, and runs anywhere."""
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    arguments = [sys.executable, "-m", "pytest", __file__, "-q", "-p", "no:cacheprovider", "-k", "gradient and 100"]
    result = subprocess.run(arguments, env=ENVIRONMENT | target, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("memory", [1 << 20, 1600])
@pytest.mark.parametrize(("classes", "layers"), [(1, 1), (7, 1), (3, 4)])
def test_cooccurrence_counts_equal_a_plain_loop(tmp_path, memory, classes, layers):
    ids = np.append(np.random.default_rng(0).integers(-1, 30, 900), -1).astype(np.int32)
    expected = Counter()
    for at, word in enumerate(ids.tolist()):
        for distance, context in enumerate(ids[at + 1 : at + 5].tolist(), start=1):
            if word < 0 or context < 0:
                break
            expected[word, context] += 1 / distance
            expected[context, word] += 1 / distance
    stored = Scratch(tmp_path, np.int32)
    stored.append(ids)
    settings = SimpleNamespace(window=4, x_max=2, alpha=0.75, memory=memory, seed=0)
    tiles = Tiles(stored, 30, classes, layers, 2, settings)
    pairs = np.concatenate([tiles.diagonal(number) for number in range(layers * classes)])
    counts = np.array([expected[pair] for pair in pairs[["word", "context"]].tolist()])
    assert sorted(pairs[["word", "context"]].tolist()) == sorted(expected)
    np.testing.assert_allclose(pairs["log_count"], np.log(counts), atol=1e-5)
    np.testing.assert_allclose(pairs["importance"], np.minimum(1, counts / 2) ** 0.75, rtol=1e-5)
