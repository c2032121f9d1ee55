"""The compiled kernels, against autograd and plain Python."""

import heapq
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import ENVIRONMENT, ROOT
from tests.training.objectives import glove_gradients, logistic_loss, predictive_step
from wordvane.arrays import offsets
from wordvane.training.algorithms.cooccurrence import PAIR, Tiles
from wordvane.training.algorithms.task import keep_probabilities
from wordvane.training.algorithms.word2vec import Word2VecTask, alias_table
from wordvane.training.backends.cluster import Cluster
from wordvane.training.backends.numba.huffman import huffman_paths
from wordvane.training.backends.numba.word2vec import LaneEngine, Word2VecEngine, empty_ring
from wordvane.training.corpus.encoding import read_corpus
from wordvane.training.corpus.scratch import Scratch
from wordvane.training.corpus.sources import open_corpus
from wordvane.training.kernels.glove import BIAS, BIAS_SQUARES, EXTRAS, VECTOR_SQUARES, Optimizer, train_tile
from wordvane.training.kernels.merge import NO_SLOT, HotRows, copy_hot_rows, merge_hot_rows
from wordvane.training.kernels.sampling import POOL, Noise, Targets, Text, draw_negatives, draw_windows
from wordvane.training.kernels.simd import GROUP, SCORES, aligned_zeros, as_rows, padded_width
from wordvane.training.kernels.word2vec import Inputs, Objective, train_windows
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


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("subwords", [False, True])
@pytest.mark.parametrize("stop", [4, 5], ids=["odd", "even"])
@pytest.mark.parametrize(("negatives", "rate", "tolerance"), [([21, 22, 22], 0.1, 1e-5), (range(21, 34), 1e-3, 5e-5)])
def test_window_step_is_the_gradient(dim, cbow, subwords, stop, negatives, rate, tolerance):
    """Groups of targets are stepped in turn, so with several the match is to first order in the rate."""
    inputs = [[word, *([5 + word, 10, 10 + word % 2] if subwords else [])][: 1 + word] for word in range(5)]
    words, centre, signed = (np.array([0, 1, 2, 3, 1], np.int32), 2, [(20, 1), *((row, -1) for row in negatives)])
    weights = random_weights(34, dim)
    contexts = [0, 1, 3, 1][: stop - 1]
    examples = [(group, logistic_loss(signed)) for group in ([contexts] if cbow else [[word] for word in contexts])]
    expected, expected_loss = predictive_step(weights, inputs, examples, rate)

    groups = -(-len(signed) // GROUP)
    targets, signs = np.full((groups, GROUP), 20, np.int32), np.zeros((groups, SCORES), np.float32)
    for place, (row, sign) in enumerate(signed):
        targets[divmod(place, GROUP)], signs[divmod(place, GROUP)] = row, sign
    before = weights.copy()
    rows = Inputs(offsets(np.array(list(map(len, inputs)))), np.concatenate(inputs, dtype=np.int32))
    text = Text(words, np.tile(np.array([0, stop], np.int32), (5, 1)), centre, centre + 1, 2)
    scored = Targets(np.zeros(5, np.int32), np.array([0, groups]), targets - 34, signs)  # as a thread's own rows
    halves = as_rows(weights[:20]), as_rows(weights[20:])
    loss, count = train_windows(
        halves, rows, text, scored, Objective(cbow, np.zeros(5, np.float32)), rate, empty_ring(2, weights.shape[1])
    )
    assert np.abs(expected - before).max() > 10 * tolerance
    np.testing.assert_allclose(weights, expected, atol=tolerance)
    assert (loss, count) == (pytest.approx(expected_loss, rel=5e-3), len(examples))
    assert not weights[:, dim:].any()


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
def test_weight_decay_shrinks_the_centres_rows_and_no_others(cbow):
    weights, signs = random_weights(6, 16), np.zeros((1, SCORES), np.float32)
    expected = weights * np.float32([1, 0.9, 1, 1, 0.9, 1])[:, None]
    inputs = Inputs(np.arange(4), np.arange(3, dtype=np.int32))
    text = Text(np.arange(3, dtype=np.int32), np.tile(np.int32([0, 3]), (3, 1)), 1, 2, 1)
    targets = Targets(np.zeros(3, np.int32), np.array([0, 1]), np.full((1, GROUP), 4, np.int32), signs)
    objective, halves = Objective(cbow, np.float32([3, 2, 3])), (as_rows(weights), as_rows(weights[:0]))
    train_windows(halves, inputs, text, targets, objective, 0.05, empty_ring(1, weights.shape[1]))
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


def test_lanes_give_what_whole_replicas_and_the_merge_rule_would(topics, tmp_path):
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


@given(st.lists(st.integers(-1, 5), max_size=60), st.integers(1, 6), st.integers(0, 2**40))
def test_windows_stay_within_their_line(ids, window, seed):
    ids = np.array(ids, np.int32)
    words, windows = np.empty(len(ids) + 1, np.int32), np.empty((len(ids) + 1, 2), np.int32)
    count, first, last = draw_windows(ids, 0, len(ids), np.ones(6, np.float32), window, seed, words, windows)
    assert (words[:count].tolist(), first, last) == (ids[ids >= 0].tolist(), 0, count)
    lines = np.cumsum(ids < 0)[ids >= 0]
    for position, (start, stop) in enumerate(windows[:count].tolist()):
        assert max(0, position - window) <= start <= position < stop <= min(count, position + window + 1)
        assert set(lines[start:stop]) == {lines[position]}
        assert stop - start > 1 or np.count_nonzero(lines == lines[position]) == 1


def test_subsampling_and_radii_follow_word2vec():
    counts = np.array([90_000, 10_000])
    keep = keep_probabilities(counts, 0.05)
    np.testing.assert_allclose(keep, [(0.05 / 0.9) ** 0.5 + 0.05 / 0.9, 1], rtol=1e-6)
    ids = np.repeat(np.int32([0, 1]), counts)
    words, windows = np.empty_like(ids), np.empty((len(ids), 2), np.int32)
    count, _, _ = draw_windows(ids, 0, len(ids), keep, 4, 7, words, windows)
    np.testing.assert_allclose(np.bincount(words[:count]) / counts, keep, atol=0.01)
    radii = (windows[:count, 1] - np.arange(count) - 1)[:-4]
    np.testing.assert_allclose(np.bincount(radii) / len(radii), [0, 0.25, 0.25, 0.25, 0.25], atol=0.01)


@given(st.lists(st.floats(1e-3, 1e3), min_size=1, max_size=40))
def test_alias_table_has_the_weights_distribution(weights):
    alias = alias_table(np.array(weights))
    chances = alias["share"] + np.bincount(alias["other"], 1 - alias["share"], len(weights))
    np.testing.assert_allclose(chances / len(weights), np.array(weights) / sum(weights), atol=1e-6)


@pytest.mark.parametrize(("negative", "reuse"), [(1, 1), (5, 8), (13, 2)])
def test_negatives_follow_the_table_and_never_oppose_the_word(negative, reuse):
    weights, words = np.array([8.0, 4, 2, 1, 1]), np.zeros(50_001, np.int32)
    groups = negative // GROUP + 1
    targets, signs = (
        np.zeros((len(words) * groups, GROUP), np.int32),
        np.zeros((len(words) * groups, SCORES), np.float32),
    )
    noise = Noise.of(alias_table(weights), np.arange(100, 105, dtype=np.int32), reuse)
    draw_negatives(words, noise, 3, np.empty((negative, POOL), np.int32), Targets(words, np.arange(1), targets, signs))
    targets, signs = targets.reshape(len(words), -1) - 100, signs[:, :GROUP].reshape(len(words), -1)
    assert (targets[:, 0] == 0).all() and (signs[:, 0] == 1).all() and not signs[:, negative + 1 :].any()
    drawn = targets[:, 1 : negative + 1]
    np.testing.assert_array_equal(signs[:, 1 : negative + 1], -1.0 * (drawn != 0))
    np.testing.assert_allclose(np.bincount(drawn.ravel()) / drawn.size, weights / weights.sum(), atol=0.01)


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=50))
def test_huffman_paths_are_an_optimal_code(counts):
    counts = np.array(sorted(counts, reverse=True))
    starts, targets, signs = huffman_paths(counts, 0)
    scores = np.random.default_rng(0).normal(size=len(counts))
    paths = [(targets[a:b].ravel(), signs[a:b, :GROUP].ravel()) for a, b in pairwise(starts)]
    chances = [np.prod(1 / (1 + np.exp(-(sign * scores[nodes])[sign != 0]))) for nodes, sign in paths]
    assert sum(chances) == pytest.approx(1)
    heap, optimum = sorted(counts.tolist()), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        optimum += joined
        heapq.heappush(heap, joined)
    assert sum(count * np.count_nonzero(sign) for count, (_, sign) in zip(counts, paths, strict=True)) == optimum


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
