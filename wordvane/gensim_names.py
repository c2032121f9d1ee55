"""What gensim calls our queries and their options, so that a habit from it gets an error that gives our name."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from wordvane.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

SEARCH_KEYWORDS = {"topn": "k", "restrict_vocab": "most_frequent", "clip_end": "most_frequent"}
EVALUATION_KEYWORDS = {
    "restrict_vocab": "most_frequent",
    "case_insensitive": "case_sensitive, which is its opposite",
    "dummy4unknown": "unseen, which builds such words from n-grams",
}
ATTRIBUTES = {
    "wv": "the model itself",
    "vector_size": "model.dim",
    "index_to_key": "model.words()",
    "key_to_index": "model.row(word), or `word in model`",
    "get_index": "model.row(word)",
    "has_index_for": "`word in model`",
    "get_vector": "model[word]",
    "get_vecattr": "model.word_info(word)",
    "get_mean_vector": "model.text_vector(words).vector",
    "get_sentence_vector": "model.text_vector(words).vector",
    "most_similar": "model.neighbors(word, k), or model.search(positive, negative)",
    "most_similar_cosmul": "model.search(positive, negative, method='3cosmul')",
    "most_similar_to_given": "model.neighbors(word, 1, within=words)",
    "similar_by_word": "model.neighbors(word, k)",
    "similar_by_key": "model.neighbors(word, k)",
    "similar_by_vector": "model.neighbors(vector, k)",
    "n_similarity": "model.set_similarity(a, b)",
    "distance": "1 - model.similarity(a, b)",
    "distances": "1 - model.similarity_matrix(word, others)[0]",
    "doesnt_match": "model.odd_one_out(words)",
    "evaluate_word_analogies": "model.evaluate(file)",
    "evaluate_word_pairs": "model.evaluate(file)",
    "save": "the folder at model.path, which already holds the model",
    "save_word2vec_format": "wordvane.export_vectors(model, file, 'word2vec-text')",
}


class GensimKeywordError(InputError, TypeError):
    """An unexpected keyword, which Python reports as a TypeError, that is gensim's name for one of ours."""


def advice(theirs: str, ours: str) -> str:
    """The sentence that leads from gensim's name to ours."""
    return f"{theirs} is gensim's name. Use {ours}."


def translating(keywords: dict[str, str]) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make a function refuse these keywords of gensim's by naming ours. Its signature stays as it is."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def checked(*arguments: P.args, **given: P.kwargs) -> T:
            for name in given:
                if name in keywords:
                    raise GensimKeywordError(advice(name, keywords[name]), param=name)
            return function(*arguments, **given)

        return checked

    return decorate
