"""The examples in the README, the Python reference and the guides run, and give the answers that they describe."""

import pickle
import re
import subprocess

import pytest

from tests.helpers import ENVIRONMENT, ROOT


@pytest.fixture
def follow(english, tmp_path, monkeypatch, capsys):
    """Run a page's examples in order, beside the demo model. Gives what each printed, and the Python names."""
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "demo").symlink_to(english.path)
    monkeypatch.chdir(tmp_path)

    def follow(page):
        outputs, names = [], {}
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        for language, code in re.findall(r"```(bash|python)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(code, names)
                outputs.append(capsys.readouterr().out)
            else:
                result = subprocess.run(["bash", "-ec", code], env=ENVIRONMENT, capture_output=True, encoding="utf-8")
                assert result.returncode == 0, result.stderr
                outputs.append(result.stdout)
        return outputs, names

    return follow


def test_readme(follow):
    (output,), _ = follow("../README.md")
    neighbors, answer = output.splitlines()
    assert re.search("'(britain|germany|prussia)'", neighbors) and answer == "spanish"


def test_python_reference(follow):
    (basics, search, spelling), _ = follow("python.md")
    assert "\ntax\n" in basics and "\nsailors 0." in basics
    assert search.startswith("['her', ") and spelling == "government\n"


def test_synonyms(follow):
    (rules, table, reviewed, variants, in_python), _ = follow("synonyms.md")
    assert re.search("soldiers => soldiers, .*sailors", rules) and "soldiers => soldiers, sailors" in reviewed
    assert "increase,decrease,0." in table and "decrease" not in reviewed
    assert ["taxes" in line for line in variants.splitlines()] == [True, False]
    assert in_python.split()[1] == "sailors"


def test_comparing(follow):
    (_, table, _, _, cosines), names = follow("comparing.md")
    assert len(table.splitlines()) == 11 and names["moved"].shift > 0.1
    before, after = map(float, cosines.split()[1::2])
    assert before < 0.6 < 0.8 < after


def test_recipes(follow):
    (query, items, accuracy), names = follow("recipes.md")
    assert query.startswith('("soldiers" OR "sailors"^0.') and ') AND ("pensions"' in query
    assert len(re.findall(r"'tea-[0-24-9]'", items)) == 3
    assert float(accuracy.split()[1]) > 0.85
    classifier = pickle.loads(pickle.dumps(names["classifier"]))
    assert classifier.predict(["the treaty with the Cherokee tribes", "jobs for our kids"]).tolist() == [True, False]
