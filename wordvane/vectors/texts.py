"""From texts to vectors. Each distinct word is looked up once, and a sparse product sums the words of each text."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from wordvane.arrays import Floats, lengths
from wordvane.budget import cancellable
from wordvane.errors import InputError, NoVectorError, abridged
from wordvane.vectors.embeddings import Embeddings, Key
from wordvane.vectors.pooling import hashed_vectors
from wordvane.vectors.sparse import SparseRows
from wordvane.vectors.text_terms import TextTerms
from wordvane.vectors.tokens import Text, Tokenizer

PASS_TOKENS = 1 << 14  # are summed at a time


class TextVector(NamedTuple):
    """A text's vector, the words that made it, and the words that had none to give."""

    vector: Floats
    words: list[str]
    skipped: list[str]


class Pass(NamedTuple):
    """The tokens of some texts, one text after another."""

    first: int  # the first text's place in the batch
    starts: list[int]
    tokens: list[str]


class TextBatch:
    """The unit vectors of some texts. One with no usable word gets a hash of itself, which matches no other text.

    `used` and `skipped` count each text's words that have a vector, and that have none.
    """

    def __init__(self, embeddings: Embeddings, texts: Iterable[Text], param: str = "texts") -> None:
        dim, pooling = embeddings.vectors.dim, embeddings.pooling
        self._texts = [text if isinstance(text, str) else _listed(text, at, param) for at, text in enumerate(texts)]
        self._tokenizer, self._terms = Tokenizer(embeddings, param), TextTerms(embeddings, param)
        sums = np.zeros((len(self._texts), dim), np.float32)
        self.used, self.skipped = [0] * len(sums), [0] * len(sums)
        for part in cancellable(_passes(map(self._tokenizer.tokens, self._texts))):
            rows = SparseRows(
                np.array(part.starts), self._terms.find(part.tokens), np.ones(len(part.tokens), np.float32)
            )
            sums[part.first : part.first + len(part.starts) - 1] += rows.times(self._terms.take, dim)
            self._count(part)
        self._pooling = pooling
        self._listed: dict[str, str] = {}  # so that lists share one string for each word
        self.vectors = pooling.finished(sums) if pooling else sums
        norms = lengths(self.vectors)
        if np.count_nonzero(norms) < len(norms):
            empty = np.flatnonzero(norms == 0)
            self.vectors[empty], norms[empty] = hashed_vectors([*map(self._written, empty.tolist())], dim), 1
        self.vectors /= norms[:, None]

    def _count(self, part: Pass) -> None:
        missing = self._terms.missing
        for place, (start, stop) in enumerate(pairwise(part.starts), part.first):
            skipped = sum(map(missing.__contains__, part.tokens[start:stop])) if missing else 0
            self.used[place] += stop - start - skipped
            self.skipped[place] += skipped

    def listed(self, place: int) -> TextVector:
        """One text's vector with its words. If none of them has a vector, that is an error."""
        if not self.used[place]:
            raise NoVectorError(abridged(self._written(place)), "the text has no word with a vector")
        shared, missing = self._listed.setdefault, self._terms.missing
        tokens = [shared(token, token) for token in self._tokenizer.tokens(self._texts[place])]
        if not self.skipped[place]:
            return TextVector(self.vectors[place], tokens, [])
        words = [token for token in tokens if token not in missing]
        return TextVector(self.vectors[place], words, [token for token in tokens if token in missing])

    def contributions(self, words: list[str]) -> Floats:
        """How much each of a text's usable words counts in its vector. They add up to 1."""
        distinct, places = np.unique(self._terms.find(words), return_inverse=True)
        terms = self._terms.take(distinct)
        sizes = lengths(self._pooling.whitened(terms) if self._pooling else terms)[places]
        return sizes / sizes.sum()

    def _written(self, place: int) -> str:
        text = self._texts[place]
        return text if isinstance(text, str) else " ".join(map(str, text))


def _listed(tokens: Iterable[Key], place: int, param: str) -> list[Key]:
    if isinstance(tokens, bytes) or not isinstance(tokens, Iterable):  # such as the NaN of an empty cell
        raise InputError(f"{param}.{place} is {tokens!r:.60}, not a string or a list of tokens.", param=param)
    return list(tokens)


def _passes(texts: Iterable[Iterator[str]]) -> Iterator[Pass]:
    """A long text spans passes, and is cut at points that depend on it alone."""
    _, starts, tokens = current = Pass(0, [0], [])
    for place, text in enumerate(texts):
        unfinished = True
        while unfinished:
            tokens += islice(text, PASS_TOKENS)
            unfinished = len(tokens) - starts[-1] == PASS_TOKENS
            starts.append(len(tokens))
            if len(tokens) >= PASS_TOKENS:
                yield current
                _, starts, tokens = current = Pass(place if unfinished else place + 1, [0], [])
    if tokens:
        yield current
