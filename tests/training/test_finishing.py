"""Finished training survives whatever happens next, and the trainer runs wherever it is installed."""

import os
import shutil
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest

import wordvane
from tests.helpers import ENVIRONMENT, ROOT, TINY, python, running, topic_purity, wait_for
from wordvane import store
from wordvane.search import subprocess_build
from wordvane.training.loop import Loop

REPEATABLE = TINY | {"deterministic": True, "threads": 1}


@pytest.mark.parametrize("updating", [False, True])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, MemoryError])
def test_a_run_stopped_while_indexing_resumes_without_training(topics, tmp_path, monkeypatch, how, updating):
    settings = REPEATABLE | {"update": wordvane.train(topics, tmp_path / "base", **TINY).path if updating else None}
    whole = wordvane.train(topics, tmp_path / "whole", **settings)

    def stop(*_):
        (tmp_path / "m" / "notes.txt").touch()
        if how is MemoryError:
            raise MemoryError
        signal.raise_signal(how)

    with monkeypatch.context() as patch, pytest.raises(MemoryError if how is MemoryError else wordvane.Interrupted):
        patch.setattr(store, "build_index", stop)
        wordvane.train(topics, tmp_path / "m", **settings)
    monkeypatch.delattr(Loop, "_train_round")
    resumed = wordvane.train(topics, tmp_path / "m", resume=True, **settings)
    assert resumed.vectors().tobytes() == whole.vectors().tobytes()
    assert resumed.manifest.description.losses == whole.manifest.description.losses


def test_a_file_that_appears_in_the_output_does_not_stop_a_run(topics, tmp_path):
    def corpus():
        (tmp_path / "m" / "notes.txt").touch()
        yield from topics.read_text().splitlines()

    assert topic_purity(wordvane.train(corpus(), tmp_path / "m", **TINY)) > 0.95


def test_a_restart_discards_the_checkpoint_at_once(tmp_path):
    def corpus():
        raise KeyboardInterrupt
        yield

    (tmp_path / "checkpoint.npz").touch()
    with pytest.raises(KeyboardInterrupt):
        wordvane.train(corpus(), tmp_path, restart=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_demos_trainer_checkpoints_and_ends_with_it(speeches, tmp_path, how):
    log = tmp_path / "log"
    with running(["wordvane", "demo", "--port", 0, "--folder", tmp_path, "--corpus", speeches], log) as demo:
        wait_for(lambda: "epoch 1/" in log.read_text(), 180)
        children = psutil.Process(demo.pid).children()
        demo.send_signal(how)
        assert demo.wait(60) != 0
        wait_for(lambda: not (tmp_path / "speeches" / ".writer.lock").exists())
    assert children and [path.name for path in (tmp_path / "speeches").iterdir()] == ["checkpoint.npz"]
    wait_for(lambda: "Stopped" in log.read_text())


def test_beside_pytorch_on_macos_the_index_is_built_elsewhere(plain, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "faiss_would_clash", lambda: True)
    monkeypatch.delattr(store, "build_index")
    model = wordvane.from_arrays(plain.words()[20:], plain.vectors()[20:], tmp_path / "m")
    assert model.index.info.factory == "Flat" and model.neighbors(np.array(model["w50"]), 1)[0].word == "w50"
    with pytest.raises(wordvane.WordvaneError, match="ended with status 1"):
        subprocess_build.build_index_in_subprocess(plain.embeddings, 7, None)


BESIDE_PYTORCH = """
import sys, wordvane, wordvane.search.subprocess_build as build
build.PLATFORMS_WITH_TWO_OPENMPS = (sys.platform,)
model = wordvane.train(sys.argv[1], sys.argv[2], backend="torch", dim=12, epochs=1, quiet=True)
print(model.index.info.factory, "torch" in sys.modules, "faiss" in sys.modules)
"""


def test_on_macos_the_trainer_never_loads_both_pytorch_and_faiss(topics, tmp_path):
    assert python(BESIDE_PYTORCH, topics, tmp_path / "m") == "Flat True False"


DRAW = """
import sys
sys.path.insert(0, sys.argv[1])
from wordvane.training.kernels.probe import draw
print(draw(), sum(draw.stats.cache_hits.values()))
"""
PROBE = """
from wordvane.training.kernels import kernel
from wordvane.training.kernels.random import chance

@kernel
def draw():
    return chance(1 << 62)
"""


@pytest.fixture
def kernels(tmp_path):
    """The kernels of another installation, with one more that inlines a function of another file."""
    shutil.copytree(ROOT / "wordvane", tmp_path / "wordvane", ignore=shutil.ignore_patterns("__pycache__", "app"))
    folder = tmp_path / "wordvane" / "training" / "kernels"
    (folder.parent / "__init__.py").write_text("")
    (folder / "probe.py").write_text(PROBE)
    return folder


def test_a_change_to_any_kernel_file_renews_the_cache(kernels, tmp_path):
    assert [python(DRAW, tmp_path) for _ in range(2)] == ["0.5 0", "0.5 1"]
    (kernels / "random.py").write_text((kernels / "random.py").read_text().replace("2.0**-31", "2.00**-32"))
    assert python(DRAW, tmp_path) == "0.25 0"


def test_a_cached_kernel_loads_without_the_compiler(kernels, tmp_path):
    script = DRAW + "print('numba.np.arraymath' in sys.modules)"
    assert [python(script, tmp_path).split()[-1] for _ in range(2)] == ["True", "False"]


def test_kernels_run_with_nowhere_to_cache_them(kernels, tmp_path):
    (kernels / "__pycache__").touch()  # even root cannot write inside a file
    homeless = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(Path(os.devnull, "home")))
    assert python(DRAW, tmp_path, env=ENVIRONMENT | homeless) == "0.5 0"
