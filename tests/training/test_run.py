"""Whole training runs: what they learn, what they refuse, and how they stop and go on."""

import errno
import random
import re
import signal

import numpy as np
import pytest
from gensim.models import Word2Vec

import wordvane
from tests.helpers import TINY, command, running, topic_lines, topic_purity, topic_words, wait_for, write_lines
from wordvane import InputError, ModelError, WordvaneError, training
from wordvane.arrays import unit
from wordvane.text.rules import TextRules
from wordvane.training import checkpoint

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
    ],
    ids=str,
)
def test_other_settings_learn_topics(topics, tmp_path, settings):
    assert topic_purity(training.train(topics, tmp_path / "m", **TINY | settings)) > 0.95


def test_reported_loss_is_the_true_mean(topics, tmp_path):
    model = training.train(topics, tmp_path / "m", **TINY | {"learning_rate": 1e-9, "negative": 5, "epochs": 1})
    chance_of_a_clash = 1 / len(model)
    assert model.manifest.description.losses == [pytest.approx((6 - 5 * chance_of_a_clash) * np.log(2), rel=0.01)]


def test_agrees_with_gensim_on_real_text(speeches, tmp_path):
    lines = [TextRules().scan(line) for line in speeches.read_text(encoding="utf-8").splitlines()[:9000]]
    theirs = Word2Vec(lines, vector_size=12, sg=1, workers=2, epochs=3).wv
    settings = {"sample": 1e-3, "learning_rate": 0.025, "negative_power": 0.75, "context_weight": 0, "negative": 5}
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
    assert re.search("--subwords jamo.*\nTraining", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dim", 0], "dim"),
        (["--min-n", 5, "--max-n", 3], "min_n"),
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
    for path, overwrite, message in ((english.path, False, "--overwrite"), (tmp_path, True, "not a model folder")):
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


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("threads", [1, 3])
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
        (topics, {}, "--resume to go on"),
        (topics, {"resume": True, "window": 2}, r"--window was \d+, and is now 2"),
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


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "bin"])
def test_update_learns_new_words_and_keeps_the_old(topics, tmp_path, algorithm):
    settings = TINY | {"algorithm": algorithm.replace("bin", "fasttext"), "epochs": 15, "buckets": 50_000}
    old = training.train(topics, tmp_path / "old", **settings)
    start = old.path
    if algorithm == "bin":
        wordvane.export_vectors(old, start := tmp_path / "old.bin", "fasttext")
    first, newcomers = topic_words()[0], topic_words(1, seed=9)[0]
    lines = topic_lines(random.Random(2), 300, [[*first, "freshword"], newcomers])
    new = training.train(lines, tmp_path / "new", update=start, epochs=15, sample=0, quiet=True)

    assert set(new.words()) == {*old.words(), *newcomers, "freshword"}
    assert new.neighbors("freshword")[0].word in first
    assert topic_purity(new, [newcomers]) > 0.9
    assert topic_purity(new, [[*first, "freshword"], *topic_words()[1:]]) > 0.95
    assert (unit(new.vectors(old.words())) * unit(old.vectors())).sum(axis=1).min() > 0.9
    assert wordvane.load(old.path, verify=True).manifest == old.manifest
    with pytest.raises(InputError, match="cannot change dim"):
        training.train(lines, tmp_path / "other", update=start, dim=5)
