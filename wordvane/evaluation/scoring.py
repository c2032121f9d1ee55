"""Scoring a test set of either kind."""

from itertools import chain
from pathlib import Path

from wordvane.errors import check_at_least
from wordvane.evaluation.analogies import AnalogyReport, score_analogies
from wordvane.evaluation.lexicon import Lexicon
from wordvane.evaluation.pairs import PairReport, score_pairs
from wordvane.evaluation.testsets import Pairs, read_test_set
from wordvane.vectors.embeddings import Embeddings

DEFAULT_MOST_FREQUENT = 300_000


def score_file(
    embeddings: Embeddings, path: Path, most_frequent: int, unseen: bool, case_sensitive: bool, encoding: str
) -> AnalogyReport | PairReport:
    """Read a file of analogies or word pairs, and score it. `Model.evaluate` describes the options."""
    check_at_least(1, "most_frequent", most_frequent)
    test_set = read_test_set(path, encoding)
    items = test_set.words if isinstance(test_set, Pairs) else chain(*test_set.sections.values())
    lexicon = Lexicon(embeddings, set(chain.from_iterable(items)), most_frequent, unseen, case_sensitive)
    if isinstance(test_set, Pairs):
        return score_pairs(path.name, test_set, lexicon)
    return score_analogies(path.name, test_set, lexicon)
