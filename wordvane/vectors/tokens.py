"""From a text to the tokens of one model."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from wordvane.budget import cancellable, spend
from wordvane.errors import NoVectorError
from wordvane.text.cutting import cut, join_longest
from wordvane.text.rules import join_phrases
from wordvane.vectors.costs import building_seconds
from wordvane.vectors.embeddings import Embeddings, Key

Text = str | Iterable[Key]  # raw, or ready-made tokens
CHUNK = 1 << 14  # characters; a longer text is cut a chunk at a time, which bounds its memory
LIKELY_SLIP = 0.8
ORDINARY_CHARACTERS = 12  # ordinary Korean has less than one new word to respell in so many
MAX_REMEMBERED = 1 << 17
_CHUNKS = re.compile(rf".{{1,{CHUNK}}}[^ \n]{{0,{CHUNK}}}", re.DOTALL)


class Tokenizer(dict[str, tuple[str, ...]]):
    """Cuts the texts of one batch. It maps a piece between spaces to its tokens, and works each one out once."""

    def __init__(self, embeddings: Embeddings, param: str = "texts") -> None:
        self._embeddings = embeddings
        self._param = param
        self._rules = embeddings.description.text
        self._phrase_starts: set[str] = set()  # among the tokens so far
        self._mends = self._rules.tokenizer == "korean" and embeddings.description.unseen == "spelling"
        self._free_mends = 0.0
        self["\n"] = ("\n",)  # no phrase crosses a line end

    def __missing__(self, piece: str) -> tuple[str, ...]:
        tokens: tuple[str, ...]
        if self._mends:
            tokens = tuple(token for word in self._rules.split(piece) for token in self._stems_or_slip(word))
        elif not self._rules.by_vocabulary:
            tokens = tuple(self._rules.scan(piece))
        elif piece.isalpha():
            tokens = (piece if piece.islower() else self._stored(piece) or piece,)
        else:
            tokens = tuple(cut(piece, self._stored))
        if (starts := self._embeddings.phrase_starts) is not None:
            self._phrase_starts.update(filter(starts.__contains__, tokens))
        if len(self) < MAX_REMEMBERED:
            self[piece] = tokens
        return tokens

    def tokens(self, text: Text) -> Iterator[str]:
        """A text's words, as the corpus or the imported vocabulary had them."""
        tokens: Iterator[str]
        if not isinstance(text, str):
            tokens = map(self._embeddings.spelling, text)
        elif len(text) <= CHUNK:
            tokens = iter(self._scan(text))
        else:
            tokens = chain.from_iterable(self._scan(chunk[0]) for chunk in cancellable(_CHUNKS.finditer(text)))
        if (pairs := self._embeddings.phrases) is not None:
            tokens = join_phrases(tokens, lambda a, b: f"{a}\t{b}" in pairs)
        return filter("\n".__ne__, tokens) if isinstance(text, str) and "\n" in text else tokens

    def _scan(self, text: str) -> list[str]:
        rules = self._rules
        if not (rules.by_vocabulary or rules.dictionary):  # then cutting a piece is as quick as remembering it
            return rules.split(text)
        self._free_mends += len(text) / ORDINARY_CHARACTERS
        text = text.lower() if rules.lowercase else text
        tokens = list(chain.from_iterable(map(self.__getitem__, text.replace("\n", " \n ").split(" "))))
        if (starts := self._embeddings.phrase_starts) is None or self._phrase_starts.isdisjoint(tokens):
            return tokens
        return join_longest(tokens, rules.joiner, self._phrase_starts, starts.__contains__, self._stored)

    def _stems_or_slip(self, word: str) -> list[str]:
        """A Korean word's stems. MeCab breaks a slip into bits (강아쥐: 강, 쥐), so a likely one is left whole."""
        stems, embeddings = self._rules.analyze(word), self._embeddings
        sound = all(stem in embeddings.vocabulary for stem in stems) and (len(stems) < 2 or min(map(len, stems)) > 1)
        if sound or len(word) < 3 or stems == [word]:
            return stems
        self._free_mends -= 1
        if self._free_mends < 0:
            spend(building_seconds(embeddings, [word]), self._param, "respelling so many words")
        with suppress(NoVectorError):
            if (spellings := embeddings.lookup(word).spellings) and spellings[0].probability > LIKELY_SLIP:
                return [word]
        return stems

    def _stored(self, word: str) -> str | None:
        """A word as it is stored. A capital may only be the start of a sentence."""
        embeddings = self._embeddings
        for form in (word,) if word.islower() else (word, word.lower()):
            if embeddings.vocabulary.find(form) is not None:
                return form
            if (not form.isascii() or "'" in form) and (row := embeddings.find(form)) is not None:
                return embeddings.vocabulary[row]
        return None
