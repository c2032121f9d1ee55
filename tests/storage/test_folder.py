"""The model folder: publishing, damage, and models from released versions."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath

import wordvane
from tests.helpers import ROOT
from wordvane import ModelError
from wordvane.store import open_whole

RELEASED = ROOT / "tests" / "released"


def each_released(name):
    files = sorted(RELEASED.glob(f"*/*/{name}"))
    return pytest.mark.parametrize("file", files, ids=["/".join(file.parts[-3:-1]) for file in files])


@pytest.fixture
def copy(korean, tmp_path):
    return Path(shutil.copytree(korean.path, tmp_path / "m"))


def data_file(folder, name="vectors.values.npy"):
    return next(folder.glob(f"data-*/{name}"))


def flip_last_byte(file):
    content = file.read_bytes()
    file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def edit_manifest(folder, **changes):
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: data_file(m).unlink(), "vectors.values.npy is missing"),
        (lambda m: data_file(m).write_bytes(b"short"), "has 5 bytes where"),
        (lambda m: flip_last_byte(data_file(m)), "checksum"),
        (lambda m: flip_last_byte(data_file(m, "index.faiss")), "checksum"),
        (lambda m: (m / "manifest.json").write_text("{"), "not JSON"),
        (lambda m: edit_manifest(m, format_version=99), "version 99.*Upgrade"),
        (lambda m: edit_manifest(m, generation="../x"), "invalid"),
        (lambda m: edit_manifest(m, files={}), "damaged"),
        (lambda m: edit_manifest(m, dim=3), "damaged"),
    ],
)
def test_damage_is_named(copy, damage, message):
    damage(copy)
    with pytest.raises(ModelError, match=message):
        wordvane.load(copy)


def test_serving_needs_no_training_arrays(copy, korean):
    for file in copy.glob("data-*/training.*"):
        file.unlink()
    assert wordvane.load(copy, verify=True).neighbors("서울") == korean.neighbors("서울")


def test_overwriting_keeps_open_models_and_foreign_files(copy, korean):
    opened, notes = wordvane.load(copy), [copy / "notes.txt", data_file(copy).with_name("mine.txt")]
    for file in notes:
        file.write_text("mine")
    wordvane.import_vectors(datapath("test_glove.txt"), copy, overwrite=True)
    assert opened.neighbors("서울") == korean.neighbors("서울")
    assert "서울" not in wordvane.load(copy)
    assert [file.read_text() for file in notes] == ["mine", "mine"] and len(list(notes[1].parent.iterdir())) == 1


@each_released("answers.json")
def test_released_models_open_whole_with_the_same_answers(file):
    model, expected = wordvane.load(file.parent, verify=True), json.loads(file.read_bytes())
    for word, vector in expected["vectors"].items():
        np.testing.assert_allclose(model.vector(word), vector, atol=1e-6)
    for word, neighbors in expected["neighbors"].items():
        assert dict(model.neighbors(word, 3)) == pytest.approx(neighbors, abs=1e-5)
    for word, spellings in expected.get("spellings", {}).items():
        assert dict(model.lookup(word).spellings) == pytest.approx(spellings, abs=2e-4)
    for text, vector in expected["text_vectors"].items():
        np.testing.assert_allclose(model.text_vectors([text])[0], vector, atol=1e-5)
    assert model.text_vector(expected["text"]).words == expected["tokens"]
    assert sorted(open_whole(file.parent)[1]) == expected["training"]


@each_released("run.json")
def test_released_checkpoints_resume(tmp_path, file):
    folder = shutil.copytree(file.parent, tmp_path / "m", ignore=shutil.ignore_patterns(file.name))
    run = json.loads(file.read_bytes())
    model = wordvane.train(run["corpus"], folder, resume=True, quiet=True, **run["settings"])
    assert model.manifest.description.losses == pytest.approx(run["losses"], rel=0.02)
    assert {"unseen": model.unseen, "pooling": model.manifest.description.pooling} == run["rules"]
