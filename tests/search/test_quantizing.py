"""What makes the approximate index cheap: even codes, damped centroids, and probes apart from candidates."""

import faiss
import numpy as np
import pytest

import wordvane
from tests.helpers import clustered
from wordvane.search import calibration, quantizing


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.setattr(calibration, "EXACT_VALUES", 1000)
    words = [f"w{row}" for row in range(20_000)]
    return lambda vectors: wordvane.from_arrays(words, vectors, tmp_path / "m", overwrite=True).index


def test_every_code_scores_about_the_same_with_its_own_vector(build, monkeypatch):
    vectors = clustered(20_000, 64)

    def spread():
        index = build(vectors).faiss
        scores, rows = index.search(vectors[:500], 1, params=faiss.SearchParametersIVF(nprobe=index.nlist))
        return scores[rows[:, 0] == np.arange(500)].std()

    evened = spread()
    monkeypatch.setattr(quantizing, "CORRECTIONS", 0)
    assert evened < 0.7 * spread()


def test_damping_saves_probes_where_a_shared_direction_says_little(build, monkeypatch):
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(200, 96)).repeat(100, axis=0) + generator.normal(0, 0.7, (20_000, 96))
    vectors[:, 0] = generator.uniform(0, 12, 200).repeat(100) + generator.normal(0, 3, 20_000)
    damped = build(vectors).info
    monkeypatch.setattr(calibration, "DAMPINGS", [0])
    assert damped.probes < build(vectors).info.probes
    assert min(damped.recall.values()) >= 0.985


def test_rows_that_the_codes_confuse_get_more_candidates_and_not_more_probes(build):
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(50, 32)).repeat(400, axis=0) + generator.normal(0, 0.1, (20_000, 32))
    index = build(vectors)
    assert index.info.candidates > calibration.CANDIDATES[0] and index.info.probes < index.faiss.nlist / 4
    assert min(index.info.recall.values()) >= 0.985
