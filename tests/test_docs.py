"""The docs' commands run, their links lead somewhere, and the Python reference is complete."""

import re
import socket
import subprocess

import pytest

import wordvane
from tests.helpers import ENVIRONMENT, ROOT, connected

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    return re.findall(r"```bash\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_tutorial_runs(tmp_path):
    assert commands("tutorial.md") == commands("tutorial.ko.md")
    with socket.create_server(("127.0.0.1", 0)) as free:
        script = "".join(commands("tutorial.md")).replace("8000", str(free.getsockname()[1]))
    script = f"trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n{script}"
    result = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=ENVIRONMENT, capture_output=True, encoding="utf-8", timeout=400
    )
    assert result.returncode == 0, result.stderr
    for expected in "P(k|army)", "\nher ", "\ngovernment ", "\n강아지 ", '"known":false', '[{"word":"강아지","score"':
        assert expected in result.stdout


def test_the_embedding_example_runs(english, tmp_path):
    page = (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8")
    (tmp_path / "main.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "news").symlink_to(english.path)
    with connected(["uvicorn", "main:app", "--port", 0], tmp_path / "log", cwd=tmp_path) as client:
        refused, answered = (
            client.get("/words/v1/neighbors?word=france", headers={"x-team": team}) for team in ("other", "search")
        )
    assert refused.status_code == 403 and answered.json()["neighbors"][0]["word"] == english.neighbors("france")[0].word


def test_the_python_reference_has_every_public_name():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    methods = [name for name in vars(wordvane.Model) if not name.startswith("_")]
    names = [*wordvane.__all__, *(f"app.{name}" for name in wordvane.app.__all__), *methods]
    assert [name for name in names if not re.search(rf"`{name}[`(]", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
