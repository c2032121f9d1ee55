"""Evaluation, against gensim's."""

from pathlib import Path

import pytest
from gensim.test.utils import datapath

from tests.helpers import write_lines
from wordvane import InputError

PAIRS = [
    ("war", "peace", "3.5"),
    ("he", "she", "8"),
    ("tax", "navy", "0.5"),
    ("france", "spain", "7.25"),
    ("war", "zzzq", "1"),
]


def test_analogies_equal_gensims(english, reference):
    ours = english.evaluate(datapath("questions-words.txt"), most_frequent=6000)
    score, sections = reference.evaluate_word_analogies(datapath("questions-words.txt"), restrict_vocab=6000)
    assert ours.total == 19_544 and ours.answered > 1000 and ours.accuracy == pytest.approx(score, abs=1e-3)
    assert [(part.name, part.answered) for part in ours.sections] == [
        (part["section"], len(part["correct"]) + len(part["incorrect"])) for part in sections[:-1]
    ]


def test_3cosmul_equals_gensims(english, reference, tmp_path):
    lines = Path(datapath("questions-words.txt")).read_text().lower().splitlines()
    questions = [line.split() for line in lines if line[0] != ":" and all(word in english for word in line.split())][
        ::15
    ]
    right = [reference.most_similar_cosmul([b, c], [a], topn=1)[0][0] == d for a, b, c, d in questions]
    report = english.evaluate(write_lines(tmp_path / "q.txt", map(" ".join, questions)))
    assert report.accuracy_3cosmul == pytest.approx(sum(right) / len(right))


@pytest.mark.parametrize("name", ["wordsim353.tsv", "simlex999.txt"])
def test_pairs_equal_gensims(english, reference, name):
    ours = english.evaluate(datapath(name))
    pearson, spearman, unknown_percent = reference.evaluate_word_pairs(datapath(name))
    assert (ours.pearson, ours.spearman, ours.coverage) == pytest.approx(
        (pearson[0], spearman[0], 1 - unknown_percent / 100), abs=1e-4
    )
    assert english.evaluate(datapath(name), unseen=True).coverage > 0.99


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffword 1,word 2,score\r\n" + "\r\n".join(map(",".join, PAIRS)),
        "My ratings;;\n;;\n" + "\n".join(map(";".join, PAIRS)).replace(".", ",") + "\n;;\n",
        "\n\n".join(",".join(f'"{cell.upper()}"' for cell in row) for row in PAIRS),
        "id,Score,first,second,note\n" + "\n".join(f"{n},{score},{a},{b},ok" for n, (a, b, score) in enumerate(PAIRS)),
        "Ratings from the pilot\n" + "\n".join(map(", ".join, PAIRS)),
        "# comment\n" + "\n".join(map("  ".join, PAIRS)),
    ],
)
def test_spreadsheet_forms_score_as_the_clean_file(english, tmp_path, text):
    clean = english.evaluate(write_lines(tmp_path / "pairs", map("\t".join, PAIRS)))
    (tmp_path / "pairs").write_bytes(text.encode())
    assert english.evaluate(tmp_path / "pairs") == clean and (clean.answered, clean.total) == (4, 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b 1\nc d\ne f 2", "line 2"),
        (": s\na b c d\na b c", "line 3"),
        ("hello", "neither"),
        ("a,b,score\nc,d,\ne,f,1", "line 2"),
        ("a,b,n/a\nc,d,1\ne,f,1", "line 1"),
        ("a,b,1,2\nc,d,3,4", "2 columns of numbers"),
    ],
)
def test_odd_rows_are_named(english, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        english.evaluate(write_lines(tmp_path / "set.txt", [text]))
