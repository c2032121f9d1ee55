"""Queries, against gensim and exact search."""

import pickle
import random
import unicodedata

import numpy as np
import pytest

import wordvane
from tests.helpers import clustered
from wordvane import InputError, NoVectorError
from wordvane.arrays import unit
from wordvane.storage.manifest import Description
from wordvane.storage.store import save
from wordvane.text.rules import TextRules
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.vocabulary import Vocabulary


def same(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_answers_equal_gensims(english, reference, seed):
    a, b, c, d, e = random.Random(seed).sample(english.words(), 5)
    raw = reference[d] * 0.3
    same(english.neighbors(a), reference.most_similar(a))
    same(english.neighbors(a, 30, most_frequent=500), reference.most_similar(a, topn=30, restrict_vocab=500))
    same(english.analogy(a, b, c), reference.most_similar([b, c], [a]))
    same(english.search([(a, 2.0), raw], [(b, 0.5)]), reference.most_similar([(a, 2.0), raw, (b, -0.5)]))
    same(english.analogy(a, b, c, method="3cosmul"), reference.most_similar_cosmul([b, c], [a]))
    for ours, word in zip(english.batch_neighbors([a, b], 5), (a, b), strict=True):
        same(ours, reference.most_similar(word, topn=5))
    assert english.neighbors(a, 1, within=[b, c, d])[0].word == reference.most_similar_to_given(a, [b, c, d])
    assert english.similarity(a, b) == pytest.approx(reference.similarity(a, b), abs=1e-6)
    assert english.set_similarity([a, b], [c, d, e]) == pytest.approx(
        reference.n_similarity([a, b], [c, d, e]), abs=1e-6
    )
    assert english.odd_one_out([a, b, c, d]) == reference.doesnt_match([a, b, c, d])
    np.testing.assert_allclose(english.similarity_matrix([a], [b, c])[0], 1 - reference.distances(a, [b, c]), atol=1e-6)
    np.testing.assert_allclose(
        english.text_vector([a, b, b]).vector, reference.get_mean_vector([a, b, b], post_normalize=True), atol=1e-6
    )


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_filters_always_apply(english, method):
    everything = english.analogy("he", "his", "she", len(english), method=method)
    assert len(everything) == len(english) - 3
    allowed, banned, floor = (english.words()[::7], [found.word for found in everything[:40]], everything[900].score)
    found = english.analogy(
        "he",
        "his",
        "she",
        500,
        method=method,
        within=allowed,
        exclude=banned,
        most_frequent=3000,
        min_score=floor + 1e-6,
    )
    wanted = set(allowed) & set(english.words()[:3000]) - set(banned)
    assert found and [word for word, _ in found] == [word for word, _ in everything[:900] if word in wanted]
    assert english.neighbors("he", within=[]) == []


def test_lookup_tries_the_spelling_then_the_text_rules(english, plain, korean):
    assert english.lookup("FRANCE").word == "france"
    assert korean.lookup(unicodedata.normalize("NFD", "서울")).known
    assert (plain.lookup("Paris").word, plain.lookup("paris").word) == ("Paris", "paris")
    assert english.lookup("france!")[::2] == ("france!", None)


def test_unseen_words_work_in_every_query(english):
    entry = english.lookup("governmentt")
    assert not entry.known and 0.5 < entry.ngram_coverage < 1
    assert entry.ngram_coverage == np.mean([ngram.trained for ngram in english.ngrams("governmentt")])
    assert english.similarity("governmentt", "government") > 0.7
    assert english.odd_one_out(["governmentt", "government", "navy"]) == "navy"
    assert not english.analogy("he", "his", "governmentt").inputs[2].known


def test_a_word_with_no_vector_is_never_dropped(english, plain):
    for query in (
        lambda word: english.vectors(["he", word]),
        lambda word: english.set_similarity(["he", word], ["she"]),
        lambda word: english.odd_one_out(["he", "she", "it", word]),
        lambda word: english.batch_neighbors(["he", word]),
        lambda word: english.neighbors("he", within=["she", word]),
        english.text_vector,
    ):
        with pytest.raises(NoVectorError, match="გამარჯობა"):
            query("გამარჯობა")
    assert english.text_vector("He said: გამარჯობა")[1:] == (["he", "said"], ["გამარჯობა"])
    with pytest.raises(KeyError, match=r"no n-grams.*Did you mean: paris") as caught:
        plain.vector("pariss")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_zero_row_is_never_scored_or_offered(plain):
    assert not plain.vector("zero").any()
    for options in {}, {"method": "3cosmul"}, {"within": plain.words()}:
        found = plain.neighbors("w1", 1000, **options)
        assert len(found) == len(plain) - 2 and "zero" not in dict(found) and np.isfinite([s for _, s in found]).all()
    with pytest.raises(NoVectorError, match="all zeros"):
        plain.similarity("zero", "w1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "at least one"),
        ({"positive": ["w1"], "negative": ["w1"]}, "cancel out"),
        ({"positive": [[1.0, 2.0]]}, "needs 12 numbers"),
        ({"positive": [[float("nan")] * 12]}, "finite"),
        ({"positive": ["w1"], "k": 0}, "k must be"),
        ({"negative": ["w1"], "method": "3cosmul"}, "positive term"),
    ],
)
def test_impossible_searches_are_named(plain, arguments, message):
    with pytest.raises(InputError, match=message):
        plain.search(**arguments)


def test_vocabulary_pages_and_prefixes(english):
    words = english.words()
    assert english.word_info("The")[:2] == ("the", 1)
    assert [entry.word for entry in english.vocabulary(offset=5, limit=3)] == words[5:8]
    assert [entry.word for entry in english.vocabulary("Gov", 1, 4)] == [
        word for word in words if word.startswith("gov")
    ][1:5]
    counts = [entry.count for entry in english.vocabulary(limit=len(words))]
    assert (
        counts == sorted(counts, reverse=True) and sum(counts) == english.manifest.description.corpus["trained_tokens"]
    )


def test_approximate_index_meets_its_recall(tmp_path, monkeypatch):
    monkeypatch.setattr("wordvane.search.calibration.EXACT_VALUES", 1000)
    vectors = clustered(30_000, 45)
    vectors[7] = 0
    words = [f"w{row}" for row in range(len(vectors))]
    description = Description(algorithm="imported", text=TextRules())
    model = save(
        Embeddings.build(description, Vocabulary.of([w.encode() for w in words]), Matrix(vectors * 3)), tmp_path / "m"
    )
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
    same(model.neighbors(unit(vectors[9]), 3, exact=True)[:1], [("w9", 1)])

    def effort(model):
        return model.index.info.probes * model.index.info.candidates

    assert effort(wordvane.reindex(model.path, 0.8)) < effort(model)
    assert wordvane.reindex(model.path, 1).neighbors("w9").exact
