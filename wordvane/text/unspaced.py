"""Chinese, Japanese, Thai and other scripts that have no spaces, cut into words by ICU's dictionaries."""

from functools import cache
from typing import Any

import regex

from wordvane.extras import require

_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"


def require_icu() -> None:
    """Name the extra that brings ICU, unless it is installed."""
    require("icu4py", "icu", "Splitting Chinese, Japanese or Thai into words")


@cache
def _tools() -> tuple[regex.Pattern[str], Any, Any]:
    require_icu()
    from icu4py.breakers import WordBreaker
    from icu4py.locale import Locale

    return regex.compile(f"[{_SCRIPTS}]"), WordBreaker, Locale("en")


def words(clause: str) -> list[str]:
    """The words in a run of letters. Any locale gives the same, as the script chooses the dictionary."""
    unspaced, breaker, locale = _tools()
    if not unspaced.search(clause):
        return [clause]
    return [word for word in breaker(clause, locale) if word[0].isalnum()]
