"""The models that the scorecard scores. Each is trained once, and kept."""

import json
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import wordvane
from benchmarks.measure import WORDVANE, flags, run, timed
from benchmarks.peers import DEFAULTS, FASTTEXT_QUALITY_THREADS, NAMES, Peers
from wordvane.cpu import available_cpus
from wordvane.text.rules import TextRules

PEER_RULES = TextRules()  # the peers only split at spaces, so they get lower-case words
WHOLE_PROCESS_BYTES = 20e6  # on a corpus this large, our time includes starting the process, as the peers' does


class Trained(NamedTuple):
    """A model, who trained it, and how long that took."""

    trainer: str
    model: wordvane.Model
    seconds: float

    def prepared(self, text: str) -> str | list[str]:
        """A text as this model takes it."""
        return text if self.trainer == "Wordvane" else PEER_RULES.scan(text)


@dataclass(frozen=True)
class Bench:
    """Where the data and the models are, and what to run."""

    data: Path
    folder: Path
    peers: Peers | None
    algorithms: list[str]
    corpora: list[Path]
    seeds: range

    def rows(self, name: str) -> list[list[str]]:
        """A table of DATA/tasks."""
        lines = (self.data / "tasks" / f"{name}.tsv").read_text(encoding="utf-8").rstrip("\n").split("\n")
        return [line.split("\t") for line in lines]

    def corpus(self, name: str, lines: Iterable[str]) -> Path:
        """A corpus file with these lines."""
        path = self.folder / "corpora" / f"{name}.txt"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    def column(self, name: str, column: int = 0) -> Path:
        """A column of a table, as a corpus."""
        return self.corpus(name, (row[column] for row in self.rows(name)))

    def ours(self, corpus: Path, **settings: Any) -> Trained:
        """Wordvane's model, with no flags but these."""
        settings = {name: value for name, value in settings.items() if (name, value) not in _NO_FLAGS}
        words = (f"{name}={getattr(value, 'name', value)}" for name, value in sorted(settings.items()))
        path = self.folder / "ours" / "-".join([corpus.name, *words])
        if not _timing(path).exists():
            if corpus.stat().st_size > WHOLE_PROCESS_BYTES:
                seconds = run(WORDVANE, "train", corpus, "-o", path, "--overwrite", "--restart", *flags(settings))[0]
            else:
                seconds = timed(wordvane.train, corpus, path, overwrite=True, quiet=True, **settings)[0]
            _timing(path).write_text(json.dumps(seconds))
        return _kept("Wordvane", path)

    def imported(self, trained: Trained, bare: bool = False, **rules: Any) -> Trained:
        """A model under other rules. If `bare`, it goes through a file of only words and vectors."""
        source, path = trained.model.path, self.folder / "imported"
        if bare:
            source = self.folder / "bare.bin"
            wordvane.export_vectors(trained.model, source, "word2vec-binary", overwrite=True)
        return trained._replace(model=wordvane.import_vectors(source, path, overwrite=True, **rules))

    def peer(self, corpus: Path, algorithm: str, seed: int = 1) -> Trained | None:
        """The model of an algorithm's reference trainer at its own defaults, if that is at hand."""
        if not self.peers or (algorithm == "glove" and not self.peers.glove):
            return None
        path = self.folder / "peers" / f"{corpus.name}-{algorithm}-{seed}"
        if not _timing(path).exists():
            threads = max(available_cpus(), FASTTEXT_QUALITY_THREADS if algorithm == "fasttext" else 1)
            settings = DEFAULTS[algorithm] | {"algorithm": algorithm, "threads": threads, "seed": seed}
            with corpus.open(encoding="utf-8") as lines:
                words = self.corpus(f"{corpus.name}-words", (" ".join(PEER_RULES.scan(line.strip())) for line in lines))
            with tempfile.TemporaryDirectory() as scratch:
                usage, file = self.peers.train(words, Path(scratch), settings, quality=False)
                wordvane.import_vectors(file, path, overwrite=True, recall=1, pooling="mean")  # as the peers pool
            _timing(path).write_text(json.dumps(usage.seconds))
        return _kept(NAMES[algorithm], path)

    def both(self, corpus: Path, algorithm: str, seed: int = 1) -> list[Trained]:
        """The peer's model, if there is one, and ours."""
        peer = self.peer(corpus, algorithm, seed)
        return [*([peer] if peer else []), self.ours(corpus, algorithm=algorithm, seed=seed)]


_NO_FLAGS = [("algorithm", "fasttext"), ("seed", 1)]


def _timing(model: Path) -> Path:
    return model.with_name(f"{model.name}.seconds")


def _kept(trainer: str, path: Path) -> Trained:
    return Trained(trainer, wordvane.load(path), json.loads(_timing(path).read_text()))
