"""From a text to the tokens of one model."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from wordvane.budget import cancellable
from wordvane.text.cutting import cut, join_longest
from wordvane.text.rules import join_phrases
from wordvane.vectors.embeddings import Embeddings, Key

Text = str | Iterable[Key]  # raw, or ready-made tokens
CHUNK = 1 << 14  # characters; a longer text is cut a chunk at a time, so that its tokens are never all in memory twice
MAX_REMEMBERED = 1 << 16
_CHUNKS = re.compile(rf".{{1,{CHUNK}}}[^ \n]{{0,{CHUNK}}}", re.DOTALL)


class Tokenizer(dict[str, Sequence[str]]):
    """Cuts the texts of one batch. It maps a piece between spaces to its tokens, and works each one out once."""

    def __init__(self, embeddings: Embeddings) -> None:
        self._embeddings = embeddings
        self._rules = embeddings.description.text
        self._joins = embeddings.phrases is not None or embeddings.phrase_starts is not None
        self["\n"] = ["\n"] if self._joins else []  # no phrase crosses a line end

    def __missing__(self, piece: str) -> Sequence[str]:
        tokens = self._cut(piece)
        if len(self) < MAX_REMEMBERED:
            self[piece] = tokens
        return tokens

    def tokens(self, text: Text) -> Iterator[str]:
        """A text's words, as the corpus or the imported vocabulary had them."""
        if not isinstance(text, str):
            return self._joined(map(self._embeddings.spelling, text))
        if len(text) <= CHUNK:
            tokens = self._unjoined(text)
        else:
            tokens = chain.from_iterable(self._unjoined(chunk[0]) for chunk in cancellable(_CHUNKS.finditer(text)))
        return (token for token in self._joined(tokens) if token != "\n") if self._joins else tokens

    def _unjoined(self, text: str) -> Iterator[str]:
        return chain.from_iterable(map(self.__getitem__, text.replace("\n", " \n ").split(" ")))

    def _cut(self, piece: str) -> list[str]:
        if not self._rules.by_vocabulary:
            return self._rules.scan(piece)
        return [self._stored(piece) or piece] if piece.isalpha() else cut(piece, self._stored)

    def _stored(self, word: str) -> str | None:
        """A word as it is stored. A capital may only be the start of a sentence."""
        embeddings = self._embeddings
        if word in embeddings.vocabulary:
            return word
        row = embeddings.find(word)
        if row is None and not self._rules.lowercase and word != word.lower():
            row = embeddings.find(word.lower())
        return None if row is None else embeddings.vocabulary[row]

    def _joined(self, tokens: Iterator[str]) -> Iterator[str]:
        pairs, starts = self._embeddings.phrases, self._embeddings.phrase_starts
        if pairs is not None:
            return join_phrases(tokens, lambda a, b: f"{a}\t{b}" in pairs)
        return tokens if starts is None else join_longest(tokens, self._rules.joiner, starts.__contains__, self._stored)
