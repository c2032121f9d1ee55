"""Running the reference trainers, each in its own process, from text to a saved model."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measure import Usage, run

# Each peer's own defaults (Stanford's are its demo.sh's), under Wordvane's names.
_PREDICTIVE = {
    "dim": 100,
    "window": 5,
    "epochs": 5,
    "negative": 5,
    "min_count": 5,
    "architecture": "skipgram",
    "context_weight": 0,
    "weight_decay": 0,
}
DEFAULTS: dict[str, dict[str, Any]] = {
    "word2vec": _PREDICTIVE | {"sample": 1e-3, "learning_rate": 0.025, "negative_power": 0.75},
    "fasttext": _PREDICTIVE
    | {"sample": 1e-4, "learning_rate": 0.05, "negative_power": 0.5, "subwords": "chars", "min_n": 3, "max_n": 6},
    "glove": {
        "dim": 100,
        "window": 15,
        "epochs": 15,
        "min_count": 5,
        "x_max": 10,
        "learning_rate": 0.05,
        "sample": 0,
        "weight_decay": 0,
    },
}
NAMES = {"word2vec": "gensim", "fasttext": "fastText", "glove": "Stanford GloVe"}
FASTTEXT_QUALITY_THREADS = 12  # with fewer than 10, fastText leaves part of its matrix uninitialised

_GENSIM = """
import sys
from gensim.models import Word2Vec
Word2Vec(corpus_file=sys.argv[1], **{options}).wv.save_word2vec_format(sys.argv[2], binary=True)
"""


@dataclass(frozen=True)
class Peers:
    """Where the programs are."""

    fasttext: str
    glove: Path | None

    def train(self, corpus: Path, folder: Path, settings: dict[str, Any], quality: bool) -> tuple[Usage, Path]:
        """Train at these settings. Returns the cost, and a vector file that is fit to score if `quality`."""
        if settings["algorithm"] == "word2vec":
            return _gensim(corpus, folder, settings), folder / "gensim.bin"
        if settings["algorithm"] == "glove":
            return self._stanford(corpus, folder, settings), folder / "glove.txt"
        usage = self._fasttext(corpus, folder, settings)
        if quality and settings["threads"] < 10:
            self._fasttext(corpus, folder, settings | {"threads": FASTTEXT_QUALITY_THREADS})
        return usage, folder / "fasttext.bin"

    def _fasttext(self, corpus: Path, folder: Path, s: dict[str, Any]) -> Usage:
        options = {
            "input": corpus,
            "output": folder / "fasttext",
            "loss": "hs" if s.get("loss") == "hierarchical" else "ns",
            **{
                "dim": s["dim"],
                "ws": s["window"],
                "epoch": s["epochs"],
                "neg": s["negative"],
                "minCount": s["min_count"],
            },
            **{
                "t": s["sample"],
                "lr": s["learning_rate"],
                "thread": s["threads"],
                "seed": s.get("seed", 0),
                "verbose": 0,
            },
        }
        return run(
            self.fasttext, s["architecture"], *(part for name, value in options.items() for part in (f"-{name}", value))
        )

    def _stanford(self, corpus: Path, folder: Path, s: dict[str, Any]) -> Usage:
        assert self.glove
        text, programs = shlex.quote(str(corpus.resolve())), shlex.quote(str(self.glove.resolve()))
        steps = [
            f"cd {shlex.quote(str(folder))}",
            f"{programs}/vocab_count -min-count {s['min_count']} < {text} > vocab",
            f"{programs}/cooccur -memory 4.0 -vocab-file vocab -window-size {s['window']} < {text} > counts",
            f"{programs}/shuffle -memory 4.0 < counts > shuffled",
            f"{programs}/glove -save-file glove -threads {s['threads']} -input-file shuffled -vocab-file vocab"
            f" -binary 0 -x-max {s['x_max']} -iter {s['epochs']} -vector-size {s['dim']} -eta {s['learning_rate']}",
        ]
        return run("sh", "-c", " && ".join(steps))


def _gensim(corpus: Path, folder: Path, s: dict[str, Any]) -> Usage:
    hierarchical = s.get("loss") == "hierarchical"
    options = {name: s[name] for name in ("window", "epochs", "min_count", "sample")}
    options |= {
        "vector_size": s["dim"],
        "sg": s["architecture"] == "skipgram",
        "alpha": s["learning_rate"],
        "workers": s["threads"],
        "seed": s.get("seed", 1),
    }
    options |= {"hs": hierarchical, "negative": 0 if hierarchical else s["negative"]}
    return run(sys.executable, "-c", _GENSIM.format(options=options), corpus, folder / "gensim.bin")
