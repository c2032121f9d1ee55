"""Tokenising a whole corpus at the speed of compiled code, with the one Python tokenizer.

Compiled code cuts the bytes at whitespace and numbers the pieces. The tokenizer then runs on each
distinct piece only, which is a few percent of the text.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wordvane.arrays import Ints, offsets, spans
from wordvane.text.rules import TextRules
from wordvane.text.wordwise import analyze_in_subprocess, cut_each
from wordvane.training.corpus.scratch import BLOCK, Scratch
from wordvane.training.corpus.sources import Source
from wordvane.training.corpus.strings import StringTable
from wordvane.training.kernels.interning import LINE_END, rewrite
from wordvane.vectors.vocabulary import Vocabulary

WHITESPACE = b" \t\r\v\f\n"
BETWEEN_TOKENS = b"\t\n"  # in a tokenised source
MAX_TOKEN_BYTES = 1000  # a longer one is no word, and its n-grams would swell the model
BLOCK_STRINGS = 1 << 16  # rewritten at a time
PROCESS_WORDS, MAX_PROCESS_WORDS = 1 << 15, 1 << 18  # for one process: worth its start, and small in memory
# Base64 would otherwise be cut at each + and /, into thousands of words.
_BLOB = re.compile(rf"(?<![\w+/])[\w+/]{{{MAX_TOKEN_BYTES + 1},}}", re.ASCII)
_IN_PLACE_OF_BLOB = "x" * (MAX_TOKEN_BYTES + 1)


@dataclass
class Tokens:
    """A tokenised corpus. Piece p of `stream` stands for the strings `expansions[starts[p]:starts[p + 1]]`."""

    strings: StringTable
    counts: Ints
    stream: Scratch
    starts: Ints
    expansions: Ints

    def overlong(self) -> NDArray[np.bool_]:
        """Which of the strings are too long to be words."""
        return self.strings.sizes > MAX_TOKEN_BYTES

    def blocks(self, renumbering: Ints | None = None) -> Iterator[Ints]:
        """The tokens' numbers and line ends. `renumbering` gives each string another number, or -1 to drop it."""
        starts, expansions = self.starts, self.expansions
        if renumbering is not None:
            expansions = renumbering[expansions]
            starts, expansions = offsets(expansions >= 0)[starts], expansions[expansions >= 0]
        room, previous = max(BLOCK, np.diff(starts).max(initial=0)), LINE_END
        for pieces in self.stream.blocks():
            at = 0
            while at < len(pieces):
                block = np.empty(room, np.int32)
                at, written = rewrite(pieces, at, starts, expansions, previous, block)
                if written:
                    previous = int(block[written - 1])
                    yield block[:written]


def read_pieces(source: Source, separators: bytes, scratch: Path) -> Tokens:
    """Read the source once, and number what stands between its separators."""
    pieces, stream = StringTable(separators), Scratch(scratch, np.int32)
    with ThreadPoolExecutor(1) as helper:  # numbers one block while the next is being read
        numbering: Future[slice] | None = None
        for block in map(pieces.cut, _whole_pieces(source.blocks, separators)):
            if numbering:
                numbering.result()
            numbering = helper.submit(lambda block: stream.append(pieces.number(block)), block)
        if numbering:
            numbering.result()
    return Tokens(pieces, pieces.counts, stream, np.arange(len(pieces) + 1), np.arange(len(pieces), dtype=np.int32))


def apply_rules(pieces: Tokens, rules: TextRules, threads: int) -> Tokens:
    """The tokens that the rules find in the pieces. A blob is one overlong token."""
    if rules.tokenizer in ("whitespace", "tokens"):
        return pieces
    if rules.drops_blobs and pieces.overlong().any():
        words = _rewritten(pieces, lambda lines: rules.split(_BLOB.sub(_IN_PLACE_OF_BLOB, lines)))
    else:
        words = _rewritten(pieces, rules.split)
    if not rules.dictionary:
        return words
    processes = min(threads, len(words.strings) // PROCESS_WORDS)
    if processes < 2 or not sys.executable or hasattr(sys, "frozen"):  # a bundled program has no Python to start
        return _rewritten(words, partial(cut_each, rules.analyze))
    blocks = processes * -(-len(words.strings) // (processes * MAX_PROCESS_WORDS))
    return _rewritten(words, partial(analyze_in_subprocess, rules), -(-len(words.strings) // blocks), processes)


def spelt_as_in(tokens: Tokens, vocabulary: Vocabulary) -> Tokens:
    """The same tokens, but a word that the vocabulary has only in another Unicode form takes that form."""

    def stored(word: str) -> list[str]:
        row = None if word in vocabulary else vocabulary.find_equivalent(word)
        return [word if row is None else vocabulary[row]]

    return _rewritten(tokens, partial(cut_each, stored))


def _rewritten(tokens: Tokens, cut: Callable[[str], list[str]], block: int = BLOCK_STRINGS, threads: int = 1) -> Tokens:
    """Replace each distinct string by its parts. `cut` takes strings a line each, and keeps the line ends."""
    strings = StringTable(b"\t")

    def cut_block(span: slice) -> bytes:
        return "\t".join(cut(tokens.strings.lines(span).decode())).encode()

    with ThreadPoolExecutor(threads) as pool:
        blocks = pool.map(cut_block, spans(len(tokens.strings), block))
        scanned = np.concatenate([np.empty(0, np.int32), *map(strings.add, blocks)])
    sizes = np.diff(np.flatnonzero(scanned == LINE_END), prepend=-1) - 1
    parts = scanned[scanned != LINE_END]
    counts = np.bincount(parts, np.repeat(tokens.counts, sizes), len(strings)).astype(np.int64)
    # A piece stood for some of the old strings, and now stands for all of their parts.
    runs, ends = sizes[tokens.expansions], offsets(sizes[tokens.expansions])
    places = np.arange(ends[-1]) + np.repeat(offsets(sizes)[tokens.expansions] - ends[:-1], runs)
    return Tokens(strings, counts, tokens.stream, ends[tokens.starts], parts[places])


def _whole_pieces(blocks: Iterable[bytes], separators: bytes) -> Iterator[bytes]:
    """Move the cuts between blocks to separators."""
    rest: list[bytes] = []
    for block in blocks:
        if cut := max(map(block.rfind, separators)) + 1:
            yield b"".join([*rest, memoryview(block)[:cut]])
            rest = []
        rest.append(block[cut:])
    yield b"".join([*rest, b"\n"])
