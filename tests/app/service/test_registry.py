"""Which models are served, as folders change."""

import os
import shutil

import pytest

from tests.helpers import publish
from wordvane import InputError, ModelError
from wordvane.app.service.registry import Registry


def test_what_cannot_be_served_in_a_parent_folder_is_logged_once_and_harms_nothing(tmp_path, caplog):
    for name in "good", "damaged", ".arriving", "twin", os.fsdecode(b"caf\xe9"):
        publish(tmp_path / "models" / name)
    (tmp_path / "models" / "notes.txt").touch()
    (tmp_path / "models" / "empty").mkdir()
    next((tmp_path / "models" / "damaged").glob("data-*/norms.npy")).unlink()
    twin = publish(tmp_path / "twin")
    registry = Registry([tmp_path / "models", twin.path])
    registry.refresh()
    assert sorted(registry.models) == ["good", "twin"] and registry.get("twin").manifest == twin.manifest
    assert len(caplog.messages) == 3
    assert all(reason in caplog.text for reason in ("not UTF-8", "norms.npy is missing", "both be named 'twin'"))

    publish(tmp_path / "models" / "damaged")
    shutil.rmtree(tmp_path / "models" / "good")
    registry.refresh()
    assert sorted(registry.models) == ["damaged", "twin"]


def test_a_model_named_by_its_own_path_outlives_its_folder(tmp_path):
    registry = Registry([publish(tmp_path / "m").path])
    shutil.rmtree(tmp_path / "m")
    registry.refresh()
    assert registry.get(None)["a"][0] == 1


def test_a_parent_folder_requires_the_name_even_of_its_only_model(tmp_path):
    publish(tmp_path / "only")
    with pytest.raises(InputError, match="name one: only"):
        Registry([tmp_path]).get(None)


def test_a_relative_link_is_followed_anew_after_a_chdir(tmp_path, monkeypatch):
    link = tmp_path / "live"
    link.symlink_to(publish(tmp_path / "one", 1).path)
    monkeypatch.chdir(tmp_path)
    registry = Registry([link.relative_to(tmp_path)])
    monkeypatch.chdir("/")
    link.unlink()
    link.symlink_to(publish(tmp_path / "two", 2).path)
    registry.refresh()
    assert registry.get("live")["a"][0] == 2


def test_even_the_largest_files_are_verified_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr("wordvane.storage.folder.ALWAYS_VERIFIED_BYTES", 0)
    file = next(publish(tmp_path / "m").path.glob("data-*/vectors.values.npy"))
    file.write_bytes(file.read_bytes()[:-1] + b"\1")
    assert not Registry([tmp_path]).models
    with pytest.raises(ModelError, match="checksum"):
        Registry([tmp_path / "m"])


def test_a_reload_that_runs_out_of_memory_is_logged_and_tried_again(tmp_path, monkeypatch, caplog):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr("wordvane.app.service.registry.RETRY_SECONDS", 0)
    registry = Registry([publish(tmp_path / "m", 1).path])
    publish(tmp_path / "m", 2)
    with monkeypatch.context() as patch:
        patch.setattr("wordvane.app.service.registry.load", exhausted)
        registry.refresh()
    assert "MemoryError" in caplog.text and registry.get("m")["a"][0] == 1
    registry.refresh()
    assert registry.get("m")["a"][0] == 2
