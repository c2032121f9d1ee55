"""Word2Vec's examples: windows, stays, negatives and Huffman paths."""

import heapq
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordvane.training.algorithms.task import keep_probabilities
from wordvane.training.algorithms.word2vec import alias_table
from wordvane.training.backends.numba.huffman import huffman_paths
from wordvane.training.kernels.sampling import (
    MIN_GAP,
    POOL,
    Noise,
    Targets,
    Text,
    draw_negatives,
    draw_windows,
    plan_stays,
)
from wordvane.training.kernels.simd import SCORES


def draw(ids, keep, window, seed, first=0):
    """The words that `draw_windows` keeps, and their windows."""
    text = Text.empty(len(ids), window, 0)
    count = draw_windows(ids, first, len(ids), keep, seed, np.empty_like(ids), text)
    return text.words[:count], text.windows[:count]


@given(st.lists(st.integers(-1, 5), max_size=60), st.integers(1, 6), st.integers(0, 2**40), st.integers(0, 9))
def test_windows_stay_within_their_line_and_the_margin_has_none(ids, window, seed, first):
    ids = np.array(ids, np.int32)
    words, windows = draw(ids, np.ones(1, np.float32), window, seed, first)
    assert words.tolist() == ids[ids >= 0].tolist()
    lines, margin = np.cumsum(ids < 0)[ids >= 0], np.count_nonzero(ids[:first] >= 0)
    assert not np.diff(windows[:margin]).any()
    for position, (start, stop) in enumerate(windows[margin:].tolist(), margin):
        assert max(0, position - window) <= start <= position < stop <= min(len(words), position + window + 1)
        assert set(lines[start:stop]) == {lines[position]}
        assert stop - start > 1 or np.count_nonzero(lines == lines[position]) == 1


def test_subsampling_and_radii_follow_word2vec():
    counts = np.array([90_000, 10_000])
    keep = keep_probabilities(counts, 0.05)
    np.testing.assert_allclose(keep, [(0.05 / 0.9) ** 0.5 + 0.05 / 0.9, 1], rtol=1e-6)
    words, windows = draw(np.repeat(np.int32([0, 1]), counts), keep, 4, 7)
    np.testing.assert_allclose(np.bincount(words) / counts, keep, atol=0.01)
    radii = (windows[:, 1] - np.arange(len(words)) - 1)[:30_000]
    np.testing.assert_allclose(np.bincount(radii) / len(radii), [0, 0.25, 0.25, 0.25, 0.25], atol=0.01)
    assert (radii[::2] == radii[1::2]).all()


@given(st.lists(st.floats(1e-3, 1e3), min_size=1, max_size=40))
def test_alias_table_has_the_weights_distribution(weights):
    alias = alias_table(np.array(weights))
    chances = alias["share"] + np.bincount(alias["other"], 1 - alias["share"], len(weights))
    np.testing.assert_allclose(chances / len(weights), np.array(weights) / sum(weights), atol=1e-6)


@pytest.mark.parametrize("centres", [1, 2])
@pytest.mark.parametrize(("negative", "reuse"), [(1, 1), (5, 4), (13, 2)])
def test_negatives_follow_the_table_and_never_oppose_the_word(centres, negative, reuse):
    weights, words = np.array([8.0, 4, 2, 1, 1]), np.random.default_rng(0).integers(0, 5, 100_002, np.int32)
    targets = Targets.for_negatives(len(words), centres, negative)
    noise = Noise.of(alias_table(weights), np.arange(100, 105, dtype=np.int32), reuse)
    draw_negatives(words, noise, 3, np.empty(negative * POOL, np.int32), targets)
    own = words.reshape(-1, centres)
    rows = targets.rows.reshape(len(own), -1) - 100
    drawn = rows[:, centres : centres + negative]
    np.testing.assert_array_equal(rows[:, :centres], own)
    np.testing.assert_allclose(np.bincount(drawn.ravel()) / drawn.size, weights / weights.sum(), atol=0.01)
    for centre in range(centres):
        expected = np.zeros(rows.shape)
        expected[:, centre], expected[:, centres : centres + negative] = 1, -1.0 * (drawn != own[:, [centre]])
        signs = targets.signs[:, centre * SCORES :][:, targets.lanes]
        np.testing.assert_array_equal(signs.reshape(rows.shape), expected)


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=50))
def test_huffman_paths_are_an_optimal_code(counts):
    counts = np.array(sorted(counts, reverse=True))
    _, starts, rows, signs, _, lanes = huffman_paths(counts, 0)
    scores = np.random.default_rng(0).normal(size=len(counts))
    paths = [(rows[a:b].ravel(), signs[a:b, lanes].ravel()) for a, b in pairwise(starts)]
    chances = [np.prod(1 / (1 + np.exp(-(sign * scores[nodes])[sign != 0]))) for nodes, sign in paths]
    assert sum(chances) == pytest.approx(1)
    heap, optimum = sorted(counts.tolist()), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        optimum += joined
        heapq.heappush(heap, joined)
    assert sum(count * np.count_nonzero(sign) for count, (_, sign) in zip(counts, paths, strict=True)) == optimum


@given(st.lists(st.integers(0, 40), max_size=80), st.integers(1, 30), st.integers(0, 2**30))
def test_a_stay_links_uses_of_one_word_and_ends_in_time(words, stay, stale):
    text = Text.empty(len(words), 2, stay)
    text.words[:] = words
    plan_stays(text, np.random.default_rng(stale).integers(0, 100, 16, np.int32))
    for start in set(text.since.tolist()):
        uses = np.flatnonzero(text.since == start)
        assert uses[0] == start and uses[-1] - start <= stay and (np.diff(uses) >= MIN_GAP).all()
        assert set(text.words[uses]) == {words[start]}
        assert text.stays[uses].tolist() == [True] * (len(uses) - 1) + [False]
