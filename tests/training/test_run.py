"""Whole training runs: what they learn, what they refuse, and how they stop and go on."""

import errno
import inspect
import random
import re
import signal

import numpy as np
import pytest
from gensim.models import Word2Vec

import wordvane
from tests.helpers import TINY, command, running, topic_lines, topic_purity, wait_for, write_lines
from wordvane import InputError, ModelError, WordvaneError, training
from wordvane.arrays import unit
from wordvane.store import open_whole
from wordvane.text.rules import TextRules
from wordvane.training import checkpoint, defaults

ALGORITHMS = ["word2vec", "fasttext", "glove"]


@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext"])
@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
def test_predictive_models_learn_topics(topics, tmp_path, algorithm, architecture, loss):
    model = training.train(topics, tmp_path / "m", algorithm=algorithm, architecture=architecture, loss=loss, **TINY)
    losses = model.manifest.description.losses
    assert topic_purity(model) > 0.95
    assert len(losses) == TINY["epochs"] and losses[-1] < losses[0]


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "glove", "epochs": 15},
        {"window": 1, "negative": 1},
        {"window": 40, "negative": 20},
        {"threads": 1},
        {"threads": 7},
        {"threads": 64},
        {"threads": 7, "loss": "hierarchical"},
    ],
    ids=str,
)
def test_other_settings_learn_topics(topics, tmp_path, settings):
    assert topic_purity(training.train(topics, tmp_path / "m", **TINY | settings)) > 0.95


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_reported_loss_is_the_objective_at_the_weights(topics, tmp_path, architecture):
    """A run that starts from trained weights and hardly moves them must report their expected loss."""
    settings = TINY | {"algorithm": "word2vec", "architecture": architecture, "window": 1, "negative_power": 0.5}
    base = training.train(topics, tmp_path / "base", negative=3, **settings)
    still = training.train(topics, tmp_path / "still", update=base.path, learning_rate=1e-9, **settings)

    weights = open_whole(base.path)[1]
    hidden, targets = [], []
    for line in topics.read_text().splitlines():
        rows = [base.row(word) for word in line.split()]
        for at, target in enumerate(rows):
            context = weights["inputs"][rows[max(0, at - 1) : at] + rows[at + 1 : at + 2]]
            context = [context.mean(axis=0)] if architecture == "cbow" else list(context)
            hidden += context
            targets += [target] * len(context)
    scores, own = np.array(hidden) @ weights["outputs"].T, (np.arange(len(targets)), targets)
    noise = np.sqrt(base.embeddings.counts)
    losses = 3 * noise / noise.sum() * np.logaddexp(0, scores)
    losses[own] = np.logaddexp(0, -scores[own])
    expected = losses.sum(axis=1).mean()
    assert expected < 0.7 * 4 * np.log(2)  # far from an untrained model's
    assert np.mean(still.manifest.description.losses) == pytest.approx(expected, rel=0.01)


def test_every_setting_is_a_typed_keyword():
    parameters = inspect.signature(wordvane.train).parameters
    own = {"corpus", "output", "overwrite", "resume", "restart", "update", "quiet", "distributed"}
    assert set(parameters) - own == set(wordvane.Settings.model_fields)
    for name, field in wordvane.Settings.model_fields.items():
        assert parameters[name].annotation == (int | str if name == "memory" else field.annotation) | None


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"vector_size": 50}, "Use dim"),
        ({"workers": 2}, "Use threads"),
        ({"alpha": 0.025}, "use learning_rate"),
        ({"min_count": 10**6}, "so min_count leaves"),
        ({"min_n": 5, "max_n": 3}, "min_n=5 cannot be above max_n=3"),
    ],
)
def test_python_errors_name_our_keywords(topics, tmp_path, keywords, message):
    with pytest.raises(InputError, match=message):
        wordvane.train(topics, tmp_path / "m", **keywords)


def test_agrees_with_gensim_on_real_text(speeches, tmp_path):
    lines = [TextRules().scan(line) for line in speeches.read_text(encoding="utf-8").splitlines()[:9000]]
    theirs = Word2Vec(lines, vector_size=12, sg=1, workers=2, epochs=3).wv
    settings = {"sample": 1e-3, "learning_rate": 0.025, "negative_power": 0.75, "context_weight": 0, "negative": 5}
    settings["weight_decay"] = 0
    ours = training.train(
        lines, tmp_path / "m", algorithm="word2vec", dim=12, epochs=3, window=5, quiet=True, **settings
    )
    assert set(ours.words()) == set(theirs.index_to_key)
    a, b = (unit(vectors) for vectors in (ours.vectors(ours.words()[:800]), theirs[ours.words()[:800]]))
    assert np.corrcoef((a @ a.T).ravel(), (b @ b.T).ravel())[0, 1] > 0.85


def test_demo_corpus_gives_sensible_answers(english):
    assert {"britain", "germany", "spain"} & {found.word for found in english.neighbors("france")}
    assert "her" in [found.word for found in english.analogy("he", "his", "she", 3)]
    assert "government" in [found.word for found in english.neighbors("governmentt", 3)]


def test_hangul_gets_jamo_and_says_so(tmp_path, korean, capsys):
    assert korean.manifest.description.subwords.kind == korean.manifest.description.settings["subwords"] == "jamo"
    assert korean.neighbors("강아쥐")[0].word.startswith(("강아지", "고양이", "토끼", "호랑이"))
    training.train(["고양이 강아지"], tmp_path / "m", min_count=1, dim=12)
    assert re.search("subwords='jamo'.*\nTraining", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dim", 0], "dim"),
        (["--min-n", 5, "--max-n", 3], "--min-n 5"),
        (["--algorithm", "bert"], "fasttext"),
        (["--min-count", 10**6], "--min-count"),
        (["--learning-rate", 500, "--dim", 12, "--sample", 0], "diverged"),
        (["--learning-rate", 500, "--dim", 12, "--algorithm", "glove"], "diverged"),
        (["missing.txt"], "missing.txt does not exist"),
    ],
)
def test_failures_are_one_line_and_leave_nothing(topics, tmp_path, arguments, message):
    result = command("train", topics, *arguments, "-o", tmp_path / "m", "--quiet")
    assert result.returncode == 1 and message in result.stderr and result.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_output_is_checked_before_the_corpus_is_read(english, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for path, overwrite, message in ((english.path, False, "overwrite=True"), (tmp_path, True, "not a model folder")):
        with pytest.raises(ModelError, match=message):
            training.train("missing.txt", path, overwrite=overwrite)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def interrupt_after(monkeypatch, saves, how):
    real, calls = checkpoint.Checkpoint.save, []

    def save(*arguments):
        real(*arguments)
        calls.append(1)
        if len(calls) == saves:
            how()

    monkeypatch.setattr(checkpoint.Checkpoint, "save", save)
    monkeypatch.setattr("wordvane.training.loop.CHECKPOINT_COST_SHARE", float("inf"))


def test_a_deterministic_run_is_the_same_from_eight_threads_on(topics, tmp_path):
    settings = TINY | {"deterministic": True, "epochs": 4}
    eight, many = (training.train(topics, tmp_path / str(n), **settings | {"threads": n}) for n in (8, 33))
    assert eight.vectors().tobytes() == many.vectors().tobytes() and topic_purity(many) > 0.95


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("threads", [1, 3, 7])
def test_deterministic_runs_are_identical_resumed_or_not(topics, tmp_path, monkeypatch, algorithm, threads):
    settings = TINY | {
        "algorithm": algorithm,
        "deterministic": True,
        "threads": threads,
        "epochs": 15 if algorithm == "glove" else 4,
    }
    whole = training.train(topics, tmp_path / "whole", **settings)
    assert topic_purity(whole) > 0.95
    interrupt_after(monkeypatch, 2, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(training.Interrupted):
        training.train(topics, tmp_path / "cut", checkpoint_every=0, **settings)
    resumed = training.train(topics, tmp_path / "cut", resume=True, **settings)
    assert resumed.vectors().tobytes() == whole.vectors().tobytes()
    assert resumed.manifest.description.losses == pytest.approx(whole.manifest.description.losses)
    assert not (tmp_path / "cut" / "checkpoint.npz").exists()
    assert (
        training.train(topics, tmp_path / "other", seed=2, **settings).vectors().tobytes() != whole.vectors().tobytes()
    )


def test_a_resumed_run_keeps_the_defaults_and_rules_that_it_began_with(topics, tmp_path, monkeypatch):
    settings = {"dim": 12, "deterministic": True, "threads": 1, "quiet": True}
    whole = training.train(topics, tmp_path / "whole", epochs=4, **settings)
    interrupt_after(monkeypatch, 2, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(training.Interrupted):
        training.train(topics, tmp_path / "cut", checkpoint_every=0, epochs=4, **settings)
    monkeypatch.setitem(defaults._COMMON, "window", 2)
    monkeypatch.setattr(TextRules, "for_new_model", lambda *_: TextRules(tokenizer="whitespace"))
    resumed = training.train(topics, tmp_path / "cut", resume=True, **settings)
    assert resumed.vectors().tobytes() == whole.vectors().tobytes()
    assert resumed.manifest.description.text == whole.manifest.description.text


def test_glove_gives_the_same_bits_on_any_number_of_threads(topics, tmp_path):
    one, many = (training.train(topics, tmp_path / str(n), algorithm="glove", threads=n, **TINY) for n in (1, 9))
    assert one.vectors().tobytes() == many.vectors().tobytes()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_process_resumes_and_refuses_changes(topics, tmp_path, how):
    output, settings = tmp_path / "m", TINY | {"epochs": 150}
    flags = ["--dim", 12, "--epochs", 150, "--sample", 0, "--min-count", 1, "--checkpoint-every", 0]
    with running(["wordvane", "train", topics, "-o", output, *flags], tmp_path / "log") as process:
        wait_for((output / "checkpoint.npz").exists)
        process.send_signal(how)
        assert process.wait(60) != 0
    assert ("--resume" in (tmp_path / "log").read_text()) == (how == signal.SIGTERM)
    other = write_lines(tmp_path / "other.txt", topic_lines(random.Random(1)))
    for corpus, changes, message in [
        (topics, {}, "resume=True to go on"),
        (topics, {"resume": True, "window": 2}, r": window was \d+, and is now 2"),
        (other, {"resume": True}, "corpus has changed"),
    ]:
        with pytest.raises(InputError, match=message):
            training.train(corpus, output, **settings | changes)
    model = training.train(topics, output, resume=True, **settings)
    assert topic_purity(model) > 0.95 and len(model.manifest.description.losses) == 150
    assert sorted(path.name[:5] for path in output.iterdir()) == ["data-", "manif"]


def test_a_full_disk_leaves_the_last_good_state(topics, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = training.train(topics, tmp_path / "m", **TINY).vectors().copy()
    interrupt_after(monkeypatch, 1, lambda: monkeypatch.setattr("os.fsync", full))
    with pytest.raises(WordvaneError, match="is full"):
        training.train(topics, tmp_path / "m", overwrite=True, checkpoint_every=0, **TINY)
    monkeypatch.undo()
    np.testing.assert_array_equal(wordvane.load(tmp_path / "m", verify=True).vectors(), before)
    assert topic_purity(training.train(topics, tmp_path / "m", overwrite=True, resume=True, **TINY)) > 0.95
