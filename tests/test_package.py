"""The distribution: what it installs, and that it lives beside a project's own `app` and `training`."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

import wordvane
from tests.helpers import ENVIRONMENT, ROOT, TINY, connected, python

PIP = [sys.executable, "-m", "pip", "--quiet"]
THEIR_APP = """
from fastapi import FastAPI

import training
import wordvane

app = FastAPI()
app.include_router(wordvane.app.create_router(["model"]), prefix="/words")


@app.get("/")
def home():
    return [training.OWNER, wordvane.__file__]
"""


def test_importing_it_is_light_and_every_name_is_there():
    heavy = {"numpy", "faiss", "pydantic", "numba", "fastapi", "typer"}
    assert python(f"import sys, wordvane; print({heavy} & set(sys.modules))") == "set()"
    assert all(callable(getattr(wordvane, name)) and name in dir(wordvane) for name in wordvane.__all__)
    assert wordvane.train is wordvane.training.train and not hasattr(wordvane, "nothing")
    assert wordvane.__version__ == version("wordvane")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in "app", "training", "wordvane", "tests", "benchmarks":
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    subprocess.run([*PIP, "wheel", "--no-deps", "--no-index", "--no-build-isolation", "."], cwd=source, check=True)
    return next(source.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """An environment with the wheel in it. It borrows the dependencies from this one, but not the clone."""
    prefix = tmp_path_factory.mktemp("environment")
    venv.create(prefix, symlinks=True)
    subprocess.run(
        [*PIP, "--python", prefix / "bin" / "python", "install", "--no-deps", "--no-index", wheel], check=True
    )
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return prefix / "bin"


def test_the_wheel_holds_one_whole_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    folders = {"wordvane": "", "app": "app/", "training": "training/"}
    expected = {
        f"wordvane/{place}{file.relative_to(ROOT / folder)}"
        for folder, place in folders.items()
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".typed", ".html", ".css", ".js", ".svg", ".json", ".txt")
        or file.name in ("LICENSE", "NOTICE")
    }
    assert names == expected


@pytest.mark.parametrize("regular_package", [True, False])
def test_it_trains_serves_and_embeds_in_a_project_with_the_same_names(installed, topics, tmp_path, regular_package):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "main.py").write_text(THEIR_APP)
    (tmp_path / "training.py").write_text("OWNER = 'theirs'")
    if regular_package:
        (tmp_path / "app" / "__init__.py").touch()
    word, log = topics.read_text().split()[0], tmp_path / "log"

    train = f"import training, wordvane; wordvane.train({str(topics)!r}, 'model', **{TINY})"
    subprocess.run([installed / "python", "-c", train], cwd=tmp_path, env=ENVIRONMENT, check=True)
    for program in [installed / "wordvane"], [installed / "python", "-m", "wordvane"]:
        with connected([*program, "serve", "model", "--port", 0, "--workers", 2], log, cwd=tmp_path) as client:
            assert client.get("/v1/vector", params={"word": word}).json()["known"]
            assert "Wordvane" in client.get("/").text
    with connected([installed / "python", "-m", "uvicorn", "app.main:app", "--port", 0], log, cwd=tmp_path) as client:
        owner, library = client.get("/").json()
        assert owner == "theirs" and Path(library).is_relative_to(installed.parent)
        assert len(client.get("/words/v1/neighbors", params={"word": word}).json()["neighbors"]) == 10
