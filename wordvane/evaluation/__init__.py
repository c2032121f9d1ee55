"""Scoring a model on analogies and word pairs."""

from wordvane.evaluation.analogies import AnalogyReport
from wordvane.evaluation.pairs import PairReport
from wordvane.evaluation.scoring import DEFAULT_MOST_FREQUENT, score_file

__all__ = ["DEFAULT_MOST_FREQUENT", "AnalogyReport", "PairReport", "score_file"]
