"""The approximate index, against exact search."""

import numpy as np
import pytest

import wordvane
from tests.helpers import assert_same_neighbors, clustered, python
from wordvane.arrays import unit


def test_approximate_index_meets_its_recall(tmp_path, monkeypatch):
    monkeypatch.setattr("wordvane.search.calibration.EXACT_VALUES", 1000)
    vectors = clustered(30_000, 45)
    vectors[7] = 0
    words = [f"w{row}" for row in range(len(vectors))]
    model = wordvane.from_arrays(words, vectors * 3, tmp_path / "m")
    assert min(model.index.info.recall.values()) >= 0.985

    rows = np.random.default_rng(5).choice(np.arange(8, len(words)), 600, replace=False)
    cosines = vectors[rows] @ vectors.T
    cosines[np.arange(len(rows)), rows] = -2
    recalls = []
    for row, scores, found in zip(rows, cosines, model.batch_neighbors([words[row] for row in rows]), strict=True):
        answers = [int(word[1:]) for word, _ in found]
        assert not found.exact and len(answers) == 10 and row not in answers
        np.testing.assert_allclose([score for _, score in found], scores[answers], atol=1e-5)
        recalls.append(len(set(answers) & set(np.argsort(-scores)[:10])) / 10)
    assert np.mean(recalls) >= 0.99
    assert model.neighbors("w9", exact=True).exact
    assert [len(model.neighbors("w9", k)) for k in (150, 5000, 10**6)] == [150, 5000, len(words) - 2]
    assert_same_neighbors(model.neighbors(unit(vectors[9]), 3, exact=True)[:1], [("w9", 1)])

    def effort(model):
        return model.index.info.probes * model.index.info.candidates

    assert effort(wordvane.reindex(model.path, 0.8)) < effort(model)
    assert wordvane.reindex(model.path, 1).neighbors("w9").exact


FORK_AFTER_SEARCHING = """
import multiprocessing, sys
import faiss, wordvane
from threadpoolctl import threadpool_limits

model = wordvane.load(sys.argv[1])
threadpool_limits(4)
faiss.omp_set_num_threads(4)

def search(exact):
    return [[word for word, _ in found] for found in model.batch_neighbors(model.words()[:200], 3, exact=exact)]

expected = [search(False), search(True)]
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(search, [False, True]).get(30) == expected
print(model.neighbors("w0").exact, faiss.omp_get_max_threads())
"""


@pytest.mark.parametrize("exact", [True, False])
def test_a_forked_child_searches_after_its_parent_used_threads(tmp_path, monkeypatch, exact):
    if not exact:
        monkeypatch.setattr("wordvane.search.calibration.EXACT_VALUES", 1000)
    model = wordvane.from_arrays([f"w{row}" for row in range(10_000)], clustered(10_000, 32), tmp_path / "m")
    assert python(FORK_AFTER_SEARCHING, model.path) == f"{exact} 4"
