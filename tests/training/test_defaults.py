"""Runs with no flags on small corpora, and what a run says when its model is no good."""

import random
from itertools import pairwise

import numpy as np
import pytest
from gensim.test.utils import datapath

import wordvane
from tests.helpers import command, write_lines
from wordvane.arrays import unit
from wordvane.store import open_whole
from wordvane.text.rules import TextRules
from wordvane.training.defaults import Profile

MODELS = [
    {"algorithm": "fasttext"},
    {"algorithm": "fasttext", "architecture": "cbow"},
    {"algorithm": "word2vec"},
    {"algorithm": "word2vec", "architecture": "cbow"},
    {"algorithm": "glove"},
]
SEEDED = {"threads": 1, "quiet": True}


def opening(speeches, tokens):
    lines = speeches.read_text(encoding="utf-8").splitlines()[::-1]
    return lines[: np.searchsorted(np.cumsum([len(line.split()) for line in lines]), tokens) + 1]


def in_hangul(lines):
    """The same text with a made-up Korean noun for each word, and particles: real statistics in Hangul."""
    draw, nouns = random.Random(0), {}
    syllables = "강국군권금남민박북산석성신영왕원정종중천청평학행현홍"
    for line in lines:
        words = (nouns.setdefault(word, "".join(draw.choices(syllables, k=3))) for word in line.lower().split())
        yield " ".join(word + draw.choice(["", "을", "은", "에서"]) for word in words)


def mean_cosine(vectors):
    return np.square(unit(vectors).mean(axis=0)).sum()


@pytest.mark.parametrize("settings", MODELS, ids=lambda settings: "-".join(settings.values()))
@pytest.mark.parametrize("script", [list, in_hangul], ids=["english", "korean"])
def test_twenty_thousand_tokens_do_not_collapse(speeches, tmp_path, settings, script):
    model = wordvane.train(script(opening(speeches, 20_000)), tmp_path / "m", **settings, **SEEDED)
    description = model.manifest.description
    assert description.losses[-1] < 0.8 * description.losses[0]
    assert mean_cosine(model.vectors()) < 0.3 and not description.warnings
    if settings["algorithm"] != "fasttext":  # nor is a collapse hidden by the context vectors
        assert mean_cosine(open_whole(model.path)[1]["inputs"]) < 0.3


@pytest.mark.parametrize("spelling", ["product_{}", "{}/NNG"])
@pytest.mark.parametrize("threads", [1, 8])
def test_words_with_one_prefix_or_tag_do_not_diverge(speeches, tmp_path, spelling, threads):
    lines = [[spelling.format(word) for word in line.lower().split()] for line in opening(speeches, 30_000)]
    losses = wordvane.train(lines, tmp_path / "m", threads=threads, quiet=True).manifest.description.losses
    assert losses[-1] < 0.9 * losses[0]


def test_a_wide_window_at_a_high_rate_does_not_diverge(speeches, tmp_path):
    """It would if two centres shared their negatives."""
    settings = {"algorithm": "word2vec", "window": 20, "learning_rate": 0.1, "weight_decay": 0, "epochs": 3}
    model = wordvane.train(speeches, tmp_path / "m", negative=5, **settings, **SEEDED)
    assert model.evaluate(datapath("wordsim353.tsv")).spearman > 0.25


def test_the_demo_corpus_ranks_word_pairs_as_people_do(english):
    assert english.evaluate(datapath("wordsim353.tsv")).spearman > 0.4
    assert mean_cosine(english.vectors()) < 0.3 and not english.manifest.description.warnings


@pytest.mark.parametrize("threads", [8, 64])
def test_many_threads_learn_what_one_does_from_a_small_corpus(speeches, tmp_path, threads):
    def similarities(name, **settings):
        model = wordvane.train(
            opening(speeches, 100_000), tmp_path / name, algorithm="word2vec", quiet=True, **settings
        )
        return model.similarity_matrix(model.words()[:500]).ravel()

    one, many = similarities("one", threads=1), similarities("many", threads=threads)
    assert np.corrcoef(one, many)[0, 1] > 0.9


@pytest.mark.parametrize("settings", MODELS, ids=lambda settings: "-".join(settings.values()))
def test_no_default_has_a_cliff_between_sizes(settings):
    sizes = np.geomspace(1e3, 1e10, 170).astype(int).tolist()  # each a tenth more than the last
    profiles = (Profile(size, size // 50, int(20 * size**0.5), False, TextRules(), 5) for size in sizes)
    for smaller, larger in pairwise(wordvane.Settings(**settings).resolve(profile).recorded() for profile in profiles):
        assert larger["epochs"] <= smaller["epochs"]
        for name in "epochs", "sample", "learning_rate", "weight_decay", "context_weight", "window":
            assert larger[name] == pytest.approx(smaller[name], rel=0.25, abs=1 if name == "epochs" else 0), name


def test_a_toy_corpus_trains_on_its_lines_and_is_called_too_small(tmp_path):
    corpus = write_lines(tmp_path / "toy.txt", ["the cat sat down", "a dog ran off", "my bird flew away"])
    result = command("train", corpus, "-o", tmp_path / "m")
    model = wordvane.load(tmp_path / "m")
    assert "too small" in result.stderr and "too small" in model.manifest.description.warnings[0]
    assert len(model) == 12 and {found.word for found in model.neighbors("cat", 3)} == {"the", "sat", "down"}
    assert model.manifest.description.choices in result.stderr and "--epochs" in model.manifest.description.choices


@pytest.mark.parametrize("algorithm", ["fasttext", "glove"])
@pytest.mark.parametrize("repeats", [1, 9])
def test_one_word_a_line_fails_with_the_cause(english, tmp_path, algorithm, repeats):
    with pytest.raises(wordvane.InputError, match="one word a line"):
        wordvane.train([*english.words(), "new york"] * repeats, tmp_path / "m", algorithm=algorithm)
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"epochs": 2, "sample": 1e-4}, "collapsed"), ({"epochs": 3, "learning_rate": 1e-6}, "loss did not fall")],
)
def test_settings_that_spoil_a_model_save_it_and_say_so(speeches, tmp_path, capsys, settings, message):
    model = wordvane.train(opening(speeches, 50_000), tmp_path / "m", **settings, **SEEDED)
    assert message in capsys.readouterr().err and message in model.manifest.description.warnings[0]
