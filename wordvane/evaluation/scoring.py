"""Scoring a test set of either kind."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import get_args

from wordvane.errors import InputError, check_at_least, check_choice
from wordvane.evaluation.analogies import AnalogyReport, score_analogies
from wordvane.evaluation.lexicon import Lexicon
from wordvane.evaluation.pairs import PairReport, score_pairs
from wordvane.evaluation.testsets import Pairs, read_test_set
from wordvane.options import option
from wordvane.textfiles.opening import Errors
from wordvane.vectors.embeddings import Embeddings

DEFAULT_MOST_FREQUENT = 300_000


def score_file(
    embeddings: Embeddings,
    path: Path,
    most_frequent: int,
    unseen: bool,
    case_sensitive: bool,
    encoding: str,
    errors: Errors = "strict",
    columns: str | Sequence[str | int] | None = None,
) -> AnalogyReport | PairReport:
    """Read a file of analogies or word pairs, and score it. `Model.evaluate` describes the options."""
    check_at_least(1, "most_frequent", most_frequent)
    check_choice(get_args(Errors), "errors", errors)
    test_set = read_test_set(path, encoding, errors, columns.split(",") if isinstance(columns, str) else columns)
    items: list[Sequence[str]] = [
        *(test_set.words if isinstance(test_set, Pairs) else chain(*test_set.sections.values()))
    ]
    if not items:
        raise InputError(f"{path} holds no analogies or pairs.")
    lexicon = Lexicon(embeddings, set(chain.from_iterable(items)), most_frequent, unseen, case_sensitive)
    report: AnalogyReport | PairReport
    if isinstance(test_set, Pairs):
        report = score_pairs(path.name, test_set, lexicon)
    else:
        report = score_analogies(path.name, test_set, lexicon)
    if not report.answered:
        raise InputError(
            f"Nothing in {path} can be scored: each of its {len(items):,} {report.kind} has a word that is not among "
            f"the model's {lexicon.size:,} commonest. The first was read as {list(items[0])!r:.200}. "
            f"If those are the wrong cells, pass {option('columns')}."
        )
    return report
