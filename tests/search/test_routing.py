"""Each query reads as many lists as it needs."""

import numpy as np
import pytest

import wordvane
from wordvane.arrays import unit
from wordvane.search.routing import Router

TOPICS, DIM, WORDS = 150, 64, 30_000


@pytest.fixture(scope="module")
def topics():
    return unit(np.random.default_rng(0).normal(size=(TOPICS, DIM)).astype(np.float32))


@pytest.fixture(scope="module")
def model(topics, tmp_path_factory):
    """As in a trained model, frequent words belong to no one topic, and rare ones share a direction."""
    generator = np.random.default_rng(1)
    rarity = np.log(np.arange(1, WORDS + 1))[:, None] / np.log(WORDS)
    vectors = rarity**3 * topics[generator.integers(TOPICS, size=WORDS)] + generator.normal(0, 0.05, (WORDS, DIM))
    vectors[:, 0] += 0.5 * rarity[:, 0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wordvane.search.calibration.EXACT_VALUES", 1000)
        return wordvane.from_arrays([f"w{row}" for row in range(WORDS)], vectors, tmp_path_factory.mktemp("m") / "m")


@pytest.mark.parametrize("damping", [0, 0.7])
def test_lists_rank_by_the_cosine_of_their_damped_means(topics, damping):
    means, targets = topics * 0.8 + 0.1, topics[:20]
    common = unit(means.mean(axis=0))
    cosines = targets @ unit(means - damping * np.outer(means @ common, common)).T
    ranked = Router(means, damping).route(targets).ranked
    np.testing.assert_allclose(np.take_along_axis(cosines, ranked, axis=1), -np.sort(-cosines), atol=1e-5)


def test_a_query_between_topics_reads_more_lists_than_one_in_a_topic(topics):
    routes = Router(topics, 0).route(np.array([topics[3], unit(topics[:8].sum(axis=0))]))
    within, between = routes.first(4 * routes.spreads / routes.spreads[0])
    assert within[0] == 3 and (within >= 0).sum() == 4
    assert (between >= 0).sum() >= 8


def test_a_query_that_is_equally_far_from_every_list_reads_them_all():
    routes = Router(np.eye(4, 5, dtype=np.float32), 0.7).route(np.eye(5, dtype=np.float32)[4:])
    assert sorted(routes.first(routes.spreads)[0]) == [0, 1, 2, 3]


@pytest.mark.parametrize("terms", [1, 3, 8])
def test_frequent_words_and_their_sums_get_the_same_recall_as_rare_words(model, terms):
    generator, recalls = np.random.default_rng(2), []
    for _ in range(400):
        words = [f"w{int(WORDS**power) - 1}" for power in generator.random(terms)]
        found, exact = model.search(words), model.search(words, exact=True)
        assert not found.exact
        recalls.append(len(dict(found).keys() & dict(exact)) / 10)
    assert np.mean(recalls) >= 0.985


def test_an_answer_does_not_depend_on_what_else_was_asked(model):
    words = [f"w{int(1.1**power)}" for power in range(20, 100)]
    assert model.batch_neighbors(words) == [model.neighbors(word) for word in words]
