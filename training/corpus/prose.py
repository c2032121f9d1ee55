"""Files of plain text, and telling them from those whose markup would be trained on as words."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from typing import IO

from wordvane.errors import InputError
from wordvane.options import option
from wordvane.textfiles.columns import counts_up
from wordvane.textfiles.contents import opening_words

BLOCK_CHARACTERS = 1 << 20
JUDGED_CHARACTERS = 1 << 14
WORDS_PER_MARK = 20  # a text with more markup than one tag, entity or wiki link to so many words is not prose
MIN_NUMBERED_LINES = 5  # fewer may be a list in a note

_DOCUMENT_LINE = re.compile(r"^(<doc id=.*>|</doc>)$", re.MULTILINE)  # WikiExtractor's, round each article
_MARKUP_START = re.compile(r"\s*+<(\?xml|!doctype|html|mediawiki|sami|(?!s>)(\w++)[^<>]*+>.*?</\2>)", re.I | re.DOTALL)
# Plain corpora have <unk>, <s> and </s>, so an opening tag counts only with an attribute.
_MARK = re.compile(r"</(?!s>)\w++>|<\w++ [\w:-]++=|&(lt|gt|quot);|\[\[\w|\{\{\w")
_SUBTITLES = re.compile(r"\n(\d[\d:]++[.,]\d++( --> |,\d++:)\d|Dialogue: [^,]{1,10},\d:\d\d:|\{\d++\}\{\d++\})")
# A line of JSON, of Python's dictionaries, of fastText's labels, of an id and its text, or of CoNLL's word and tags.
_RECORD_LINE = re.compile(
    r"""\n(\[?\{["'][^\n"']*+["']:|__label__|[\w-]++ ?::"""
    r"""|\S++(\t[A-Z]{2,5}+|([ \t]\S++){0,3}[ \t](O|[BI]-\w++))$)""",
    re.MULTILINE,
)
_NUMBERED_TEXT = re.compile(r"\n *+(\d++)[.:)]?[ \t][^\n]*?[^\W\d_]{2}")  # a walk of numeric ids may start so too


def or_as_it_stands() -> str:
    """How a refusal of a file's content ends."""
    return f"or pass {option('plain_text', True)} to train on the file as it stands."


def read_prose(head: str, file: IO[str], name: str, as_it_stands: bool) -> Iterator[str]:
    """Blocks of a file whose start, `head`, has been read."""
    blocks: Iterator[str] = chain([head], iter(partial(file.read, BLOCK_CHARACTERS), ""), ["\n"])
    if as_it_stands:
        return blocks
    if _DOCUMENT_LINE.match(head.lstrip()):
        head = _DOCUMENT_LINE.sub("", head)
        blocks = (_DOCUMENT_LINE.sub("", block + file.readline(BLOCK_CHARACTERS)) for block in blocks)
    if kind := _other_kind(head[:JUDGED_CHARACTERS]):
        raise InputError(
            f"{name} holds {kind}, not plain text: it starts {opening_words(head)}. "
            f"Extract its text first, {or_as_it_stands()}"
        )
    return blocks


def _other_kind(sample: str) -> str | None:
    lines = "\n" + sample.strip()
    if _SUBTITLES.search(lines):
        return "subtitles"
    if 2 * len(_RECORD_LINE.findall(lines)) > lines.count("\n") - lines.count("\n\n"):
        return "records"
    numbers = _NUMBERED_TEXT.findall(lines)
    steps = sum(map(counts_up, pairwise(numbers)))
    if steps >= MIN_NUMBERED_LINES and steps > 0.8 * sum(map(bool, lines.split("\n"))):
        return "numbered lines"
    marks = len(_MARK.findall(sample)) if any(sign in sample for sign in "<&[{") else 0
    if _MARKUP_START.match(sample) or (marks > 2 and marks * WORDS_PER_MARK > len(sample.split())):
        return "markup (XML, HTML or wiki text)"
    return None
