"""Models made of words and vectors in memory."""

import numpy as np
import pytest
import torch

import wordvane
from wordvane import InputError, ModelError

WORDS, VECTORS = ["king", "new york", "서울"], [[1, 0], [3, 4], [0, -2]]


@pytest.mark.parametrize(
    "vectors", [VECTORS, np.asfortranarray(VECTORS, np.float64), np.float16(VECTORS), torch.tensor(VECTORS)]
)
def test_any_matrix_becomes_a_stored_model(tmp_path, vectors):
    wordvane.from_arrays(np.array(WORDS), vectors, tmp_path / "m")
    model = wordvane.load(tmp_path / "m", verify=True)
    assert (list(model), model.vectors().tolist()) == (WORDS, VECTORS)
    assert model.neighbors("King", 1) == [("new york", pytest.approx(0.6))]
    with pytest.raises(ModelError, match="overwrite=True"):
        wordvane.from_arrays(WORDS, vectors, tmp_path / "m")


@pytest.mark.parametrize(
    ("words", "vectors", "message"),
    [
        ("abc", VECTORS, "list of strings in order, not str"),
        (set(WORDS), VECTORS, "in order, not set"),
        ([], [], "words is empty"),
        (["a", 2.5, "c"], VECTORS, r"words\[1\] is 2.5"),
        (["a", "", "c"], VECTORS, "nonempty"),
        (["a", "\ud800", "c"], VECTORS, "not valid Unicode"),
        (["a", "b", "a"], VECTORS, r"words\[0\] and words\[2\] are both 'a'"),
        (WORDS[:2], VECTORS, "2 words but 3 vectors"),
        (WORDS, [1, 2, 3], r"shape is \(3,\)"),
        (WORDS, [[], [], []], r"shape is \(3, 0\)"),
        (WORDS, [[1], [1, 2], [3]], "cannot be read as a matrix"),
        (WORDS, torch.ones(3, 2, requires_grad=True), "detach"),
        (WORDS, np.ones((3, 2), complex), "real numbers"),
        (WORDS, [[1], [np.nan], [1]], r"vectors\[1\], for 'new york'"),
        (WORDS, [[1], [1], [1e300]], r"vectors\[2\]"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(tmp_path, words, vectors, message):
    with pytest.raises(InputError, match=message):
        wordvane.from_arrays(words, vectors, tmp_path / "m")
    assert not (tmp_path / "m").exists()
