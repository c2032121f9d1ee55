"""The Model's queries, against gensim."""

import inspect
import pickle
import random
import unicodedata

import numpy as np
import pytest

import wordvane
from tests.helpers import assert_same_neighbors
from wordvane import InputError, NoVectorError
from wordvane.app.api.search import SearchOptions


@pytest.mark.parametrize("seed", range(5))
def test_answers_equal_gensims(english, reference, seed):
    a, b, c, d, e = random.Random(seed).sample(english.words(), 5)
    raw = reference[d] * 0.3
    assert_same_neighbors(english.neighbors(a), reference.most_similar(a))
    assert_same_neighbors(
        english.neighbors(a, 30, most_frequent=500), reference.most_similar(a, topn=30, restrict_vocab=500)
    )
    assert_same_neighbors(english.analogy(a, b, c), reference.most_similar([b, c], [a]))
    assert_same_neighbors(
        english.search([(a, 2.0), raw], [(b, 0.5)]), reference.most_similar([(a, 2.0), raw, (b, -0.5)])
    )
    assert_same_neighbors(english.analogy(a, b, c, method="3cosmul"), reference.most_similar_cosmul([b, c], [a]))
    for ours, word in zip(english.batch_neighbors([a, b], 5), (a, b), strict=True):
        assert_same_neighbors(ours, reference.most_similar(word, topn=5))
    assert english.neighbors(a, 1, within=[b, c, d])[0].word == reference.most_similar_to_given(a, [b, c, d])
    assert english.similarity(a, b) == pytest.approx(reference.similarity(a, b), abs=1e-6)
    assert english.set_similarity([a, b], [c, d, e]) == pytest.approx(
        reference.n_similarity([a, b], [c, d, e]), abs=1e-6
    )
    assert english.odd_one_out([a, b, c, d]) == reference.doesnt_match([a, b, c, d])
    np.testing.assert_allclose(english.similarity_matrix([a], [b, c])[0], 1 - reference.distances(a, [b, c]), atol=1e-6)


def test_mean_pooling_is_gensims(english, reference, tmp_path):
    mean, words = wordvane.import_vectors(english.path, tmp_path / "m", pooling="mean"), ["the", "navy", "the"]
    expected = reference.get_mean_vector(words, post_normalize=True)
    np.testing.assert_allclose(mean.text_vector(words).vector, expected, atol=1e-6)


def test_lookup_tries_the_spelling_then_the_text_rules(english, plain, korean):
    assert english.lookup("FRANCE").word == "france"
    assert korean.lookup(unicodedata.normalize("NFD", "서울")).known
    assert (plain.lookup("Paris").word, plain.lookup("paris").word) == ("Paris", "paris")
    assert english.lookup("france!").word == "france!" and "france!" not in english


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


def test_a_model_is_indexed_and_iterated_by_word(english):
    assert list(english) == english.words() and len(list(english)) == len(english)
    np.testing.assert_array_equal(english["goverment"], english.vector("goverment"))
    np.testing.assert_array_equal(english[["he", "France"]], [english.vector("he"), english.vector("france")])
    with pytest.raises(KeyError, match="გამარჯობა"):
        english["გამარჯობა"]
    with pytest.raises(TypeError, match="must be a string"):
        english[0]


def test_a_words_row_is_gensims_index(english, reference):
    for word in "the", "france":
        assert english.row(word.upper()) == english.word_info(word).row == reference.key_to_index[word]
        np.testing.assert_array_equal(english.vectors()[english.row(word)], english[word])
    with pytest.raises(NoVectorError, match="not in the vocabulary"):
        english.row("governmentt")


@pytest.mark.parametrize("name", ["search", "neighbors", "batch_neighbors", "analogy"])
def test_each_search_has_every_option_of_the_http_api_as_a_typed_keyword(name):
    parameters = inspect.signature(getattr(wordvane.Model, name)).parameters
    assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values())
    for option, field in SearchOptions.model_fields.items():
        if option not in ("model", "unseen"):  # these two choose the model that is asked
            assert parameters[option].annotation is not inspect.Parameter.empty
            assert (parameters[option].default or None) == (field.get_default(call_default_factory=True) or None)
            assert f"{option}: " in wordvane.Model.search.__doc__


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda model: model.neighbors("w1", topn=3), InputError, "topn is gensim's name. Use k"),
        (lambda model: model.analogy("w1", "w2", "w3", restrict_vocab=3), TypeError, "Use most_frequent"),
        (lambda model: wordvane.evaluate(model, "file", case_insensitive=True), InputError, "Use case_sensitive"),
        (lambda model: model.most_similar("w1"), AttributeError, "Use model.neighbors"),
        (lambda model: model.key_to_index, AttributeError, "Use model.row"),
        (lambda model: model.neighbours, AttributeError, "no attribute 'neighbours'$"),
        (lambda model: model.neighbors("w1", kk=3), TypeError, "unexpected keyword argument 'kk'"),
    ],
)
def test_a_gensim_name_is_an_error_that_gives_ours(plain, call, error, message):
    with pytest.raises(error, match=message):
        call(plain)
