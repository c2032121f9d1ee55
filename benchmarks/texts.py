"""Time text vectors on one core: in Python, beside gensim's tokenising and `get_mean_vector`, and over HTTP.

The texts are runs of 20 words of a raw text file. Each is embedded once, so no cache has seen it.
"""

import argparse
import json
import os
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.utils import simple_preprocess
from threadpoolctl import threadpool_limits

import wordvane
from benchmarks.measure import WORDVANE, hardware, print_header, print_row, timed
from benchmarks.service import SERVER_CORE, load, server

WORDS, BATCH, BATCHES = 20, 1000, 60


def read_texts(path: Path) -> list[str]:
    with path.open(encoding="utf-8") as lines:
        words = list(islice(chain.from_iterable(map(str.split, lines)), WORDS * BATCH * BATCHES))
    return [" ".join(words[at : at + WORDS]) for at in range(0, len(words), WORDS)]


def in_gensim(model: wordvane.Model) -> KeyedVectors:
    """The same vectors, with their n-grams if the model builds unseen words."""
    with TemporaryDirectory() as scratch:
        file, has_ngrams = Path(scratch, "vectors.bin"), model.unseen != "none"
        wordvane.export_vectors(model, file, "fasttext" if has_ngrams else "word2vec-binary")
        return load_facebook_vectors(file) if has_ngrams else KeyedVectors.load_word2vec_format(file, binary=True)


def rates(model: wordvane.Model, keyed: KeyedVectors, texts: list[str]) -> tuple[float, float, float]:
    """Texts a second: gensim's, ours in Python, and ours over HTTP in batches."""
    theirs = timed(lambda: [keyed.get_mean_vector(simple_preprocess(text) or ["the"]) for text in texts])[0]
    ours = timed(model.text_vectors, texts)[0]
    options = {"encoding_format": "base64", "unseen": model.unseen}
    bodies = (options | {"input": texts[at : at + BATCH]} for at in range(0, len(texts), BATCH))
    with server(WORDVANE, "serve", model.path) as (url, _):
        served = load(url, [f"/v1/embeddings\t{json.dumps(body)}" for body in bodies], 2, 3).rate * BATCH
    return len(texts) / theirs, len(texts) / ours, served


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("models", nargs="+", type=Path)
    options = parser.parse_args()
    texts = read_texts(options.text)
    print(f"{len(texts):,} texts; {hardware()}")
    os.sched_setaffinity(0, [SERVER_CORE])
    threadpool_limits(1)
    print_header(["Model", "Unseen words", "gensim, a second", "Wordvane", "Ratio", "Over HTTP"])
    for path in options.models:
        model = wordvane.load(path, verify=True)  # which reads it into memory, as gensim's load and a server do
        keyed, most = in_gensim(model), model.unseen
        for rule in [most, "ngrams"] if most == "spelling" else [most]:
            theirs, ours, served = rates(model.with_unseen(rule), keyed, texts)
            print_row([model.name, rule, f"{theirs:,.0f}", f"{ours:,.0f}", f"{ours / theirs:.1f}×", f"{served:,.0f}"])


if __name__ == "__main__":
    main()
