"""Finding collocations, with Mikolov's score as gensim computes it, and joining them in the corpus."""

from collections.abc import Iterator

import numpy as np

from wordvane.arrays import Array, Ints, locate
from wordvane.text.rules import PHRASE_JOINER
from wordvane.training.corpus.scratch import Scratch
from wordvane.training.corpus.tokens import Tokens
from wordvane.training.kernels.interning import LINE_END

BYTES_PER_PAIR = 32  # a key, and the copies that sorting and counting make


def _pair_keys(first: Ints, second: Ints) -> Ints:
    return first.astype(np.int64) << 32 | second


def _count_pairs(tokens: Tokens, memory: int) -> Iterator[tuple[Ints, Ints]]:
    """Distinct adjacent pairs and their counts, in as many passes as the memory requires."""
    passes = int(tokens.counts.sum()) * BYTES_PER_PAIR // memory + 1
    for part in range(passes):
        found: list[Ints] = [np.empty(0, np.int64)]
        last: Ints = np.array([LINE_END], np.int32)
        for block in tokens.blocks():
            first, last = np.concatenate([last, block[:-1]]), block[-1:]
            wanted = (first >= 0) & (block >= 0)
            if passes > 1:
                wanted &= (first ^ block) % passes == part
            found.append(_pair_keys(first[wanted], block[wanted]))
        keys = np.concatenate(found)
        found.clear()
        keys.sort()
        starts = np.flatnonzero(np.concatenate([[len(keys) > 0], keys[1:] != keys[:-1]]))
        yield keys[starts], np.diff(starts, append=len(keys))


def find_phrases(tokens: Tokens, min_count: int, threshold: float, memory: int) -> list[bytes]:
    """The pairs, as b"new\\tyork", whose (count - min_count) · terms / (count(a) · count(b)) is above the threshold.

    `terms` is the number of distinct words and pairs.
    """
    terms, frequent = len(tokens.strings), []
    for keys, counts in _count_pairs(tokens, memory):
        terms += len(keys)
        frequent.append(np.stack([keys[counts > min_count], counts[counts > min_count]]))
    keys, counts = np.concatenate(frequent, axis=1)
    first, second = keys >> 32, keys & 0xFFFFFFFF
    chosen = (counts - min_count) / tokens.counts[first] / tokens.counts[second] * terms > threshold
    halves = zip(tokens.strings.strings(first[chosen]), tokens.strings.strings(second[chosen]), strict=True)
    return sorted(a + b"\t" + b for a, b in halves)


def join_phrases(tokens: Tokens, phrases: list[bytes]) -> Tokens:
    """The corpus with these pairs joined from left to right, as `wordvane.text.join_phrases` joins a query."""
    strings = tokens.strings
    lines = b"".join(phrase + b"\n" for phrase in phrases)
    first, second, _ = strings.add(lines).reshape(-1, 3).T
    joined = strings.add(lines.replace(b"\t", PHRASE_JOINER.encode()))[::2]
    order = np.argsort(_pair_keys(first, second))
    keys, joined = _pair_keys(first, second)[order], joined[order]
    # A bitmap of hashed keys spares nearly every pair of the corpus the binary search.
    possible = np.zeros(1 << 22, bool)
    possible[_hash(first, second)] = True

    stream, counts = Scratch(tokens.stream.folder, np.int32), np.zeros(len(strings) + 1, np.int64)
    waiting: Ints = np.empty(0, np.int32)
    for block in tokens.blocks():
        ids = np.concatenate([waiting, block])
        places = np.flatnonzero(possible[_hash(ids[:-1], ids[1:])])
        which, found = locate(keys, _pair_keys(ids[places], ids[places + 1]))
        places, which = places[found], which[found]
        run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
        taken = (places - run_starts) % 2 == 0  # of overlapping pairs, every other one
        ids[places[taken]] = joined[which[taken]]
        kept = np.ones(len(ids), bool)
        kept[places[taken] + 1] = False
        # A free last token may pair with the next block's first. The corpus ends in a line end.
        waiting = ids[-1:] if kept[-1] and ids[-1] != LINE_END else ids[:0]
        ids = ids[kept][: np.count_nonzero(kept) - len(waiting)]
        counts += np.bincount(ids + 1, minlength=len(counts))
        stream.append(ids)
    return Tokens(strings, counts[1:], stream, np.arange(len(strings) + 1), np.arange(len(strings), dtype=np.int32))


def _hash(first: Ints, second: Ints) -> Array:
    return (first * np.int32(0x2545F491) + second) & ((1 << 22) - 1)
