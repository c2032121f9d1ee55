"""One writer at a time, and a whole model whatever becomes of it."""

import os
import re
from pathlib import Path

import pytest
from gensim.test.utils import datapath

import wordvane
from tests.helpers import TINY, command, publish, python
from wordvane import ModelError, store
from wordvane.storage.writer import writing


def test_a_second_writer_is_refused_by_name(plain, topics, tmp_path):
    folder = publish(tmp_path / "m").path
    refusal = rf"{re.escape(str(folder))} is being written by another writer \(process {os.getpid()} "
    with writing(folder, overwrite=True):
        for write in (
            lambda: publish(folder, 2),
            lambda: wordvane.reindex(folder),
            lambda: wordvane.compress(plain.path, folder, overwrite=True),
            lambda: wordvane.train("missing.txt", folder, overwrite=True),
        ):
            with pytest.raises(ModelError, match=refusal):
                write()
        result = command("import", datapath("test_glove.txt"), "-o", folder, "--overwrite")
        assert result.returncode == 1 and re.search(refusal, result.stderr)
        assert wordvane.load(folder)["a"][0] == 1
    assert publish(folder, 2)["a"][0] == 2 and len(list(folder.iterdir())) == 2


def test_the_folder_is_owned_before_any_work(topics, tmp_path, monkeypatch):
    folder, refused = tmp_path / "new" / "m", []

    def intrude():
        with pytest.raises(ModelError, match="another writer") as caught:
            publish(folder)
        refused.append(caught)

    def corpus():
        intrude()
        yield from topics.read_text().splitlines()

    wordvane.train(corpus(), folder, **TINY)
    open_whole = store.open_whole
    monkeypatch.setattr(store, "open_whole", lambda path: intrude() or open_whole(path))
    assert wordvane.reindex(folder).dim == TINY["dim"] and len(refused) == 2


STOP_AT_EVERY_STEP = """
import itertools, os, signal, sys
from pathlib import Path
import faiss, wordvane

folder, how = Path(sys.argv[1]), sys.argv[2]

def publish(value):
    wordvane.from_arrays(["a", "b"], [[value, 1], [1, 2]], folder, overwrite=True)

def stopping(call, calls, step):
    def stop_after(*arguments, **options):
        result = call(*arguments, **options)
        if next(calls) == step:
            os.kill(os.getpid(), signal.Signals[how])
        return result
    return stop_after

for step in itertools.count():
    publish(1)
    assert sorted(path.name[:5] for path in folder.iterdir()) == ["data-", "manif"], step
    if not os.fork():
        calls, status = itertools.count(), 1
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for name in "mkdir", "fsync", "replace", "unlink", "rmdir":
            setattr(os, name, stopping(getattr(os, name), calls, step))
        try:
            publish(2)
            status = 0
        finally:
            os._exit(status)
    finished = os.wait()[1] == 0
    print(int(wordvane.load(folder, verify=True)["a"][0]), end="")
    if finished or step > 100:
        break
"""


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_writer_stopped_at_any_step_leaves_a_whole_model_and_the_next_sweeps_up(tmp_path, how):
    assert re.fullmatch("1{10,50}2{10,50}", python(STOP_AT_EVERY_STEP, tmp_path / "m", how))


def test_nothing_is_relied_on_before_it_is_synced(tmp_path, monkeypatch):
    folder, steps = tmp_path / "m", []
    old = publish(folder).manifest.generation
    fsync, replace, unlink = os.fsync, os.replace, os.unlink
    monkeypatch.setattr(os, "fsync", lambda file: steps.append(os.fstat(file).st_ino) or fsync(file))
    monkeypatch.setattr(os, "replace", lambda *paths: steps.append("rename") or replace(*paths))
    monkeypatch.setattr(os, "unlink", lambda path: steps.append(Path(path).parent.name) or unlink(path))
    new = folder / publish(folder).manifest.generation
    renamed = steps.index("rename")
    needed = [*new.iterdir(), new, folder / "manifest.json"]
    assert {path.stat().st_ino for path in needed} <= set(steps[:renamed])
    assert folder.stat().st_ino in steps[steps.index(new.stat().st_ino) : renamed]
    assert folder.stat().st_ino in steps[renamed : steps.index(old)]


def test_a_folder_that_holds_only_the_systems_files_counts_as_empty(tmp_path):
    (tmp_path / ".DS_Store").touch()
    (tmp_path / "lost+found").mkdir()
    assert len(publish(tmp_path)) == 2 and (tmp_path / ".DS_Store").exists()


def test_a_model_that_is_copied_in_meanwhile_is_not_replaced_unasked(plain, tmp_path):
    other = publish(tmp_path / "other", 7)
    with pytest.raises(ModelError, match="already holds a model"), writing(tmp_path / "m", overwrite=False) as writer:
        for entry in other.path.iterdir():
            entry.rename(writer.path / entry.name)
        store.publish(plain.embeddings, writer)
    assert wordvane.load(tmp_path / "m", verify=True)["a"][0] == 7
