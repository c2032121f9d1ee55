"""Whatever a manifest says, the model either answers or is refused by name."""

import json
import shutil
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest

import wordvane
from tests.helpers import ROOT
from wordvane.app.api.endpoint import Request, to_json
from wordvane.app.api.vocabulary import info

ABSENT = object()
VALUES = [ABSENT, None, True, False, 0, 1, -1, 2**31, 2**64, float("nan"), "", "Flat", "korean", "\ud800", [], {}]


def places(node, path=()):
    """The path to every value in a manifest."""
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def mutated(text, place, value):
    manifest = json.loads(text)
    parent = reduce(getitem, place[:-1], manifest)
    if value is ABSENT:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    return json.dumps(manifest)


def use(folder):
    model = wordvane.load(folder)
    word = model.words()[0]
    assert len(model.neighbors(word, 1)) == 1 and to_json(info.answer(model, Request()))
    model.text_vector(f"{word} {word}가x")


@pytest.mark.parametrize("kind", ["approximate", "word2vec", "int8", "jamo"])
def test_no_change_to_one_value_crashes_a_query(tmp_path, kind):
    folder = shutil.copytree(ROOT / "tests" / "released" / "v1" / kind, tmp_path / "m")
    use(folder)
    text, crashes = (folder / "manifest.json").read_text(), []
    for place in places(json.loads(text)):
        for value in VALUES:
            (folder / "manifest.json").write_text(mutated(text, place, value))
            try:
                with suppress(wordvane.WordvaneError):
                    use(folder)
            except Exception as error:
                crashes.append(f"{place} = {value!a}: {error!r:.80}")
    assert not crashes, "\n".join(crashes)


@pytest.mark.parametrize(
    "text", [b"[" * 1_000_000, b'{"a":' * 1_000_000, b"9" * 1_000_000, b"\xff\xfe\0", b"", b"[]"], ids=len
)
def test_what_is_no_manifest_is_refused(tmp_path, text):
    (tmp_path / "manifest.json").write_bytes(text)
    with pytest.raises(wordvane.ModelError, match=r"manifest\.json is not"):
        wordvane.load(tmp_path)
