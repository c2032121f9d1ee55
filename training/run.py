"""One training run, from a corpus to a published model."""

import errno
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from wordvane.arrays import PathLike
from wordvane.errors import InputError, WordvaneError
from wordvane.extras import require
from wordvane.model import Model
from wordvane.storage.folder import CHECKPOINT, check_destination, nearest_existing
from wordvane.storage.manifest import Description
from wordvane.storage.store import save
from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.task import Engine, Task
from wordvane.training.algorithms.word2vec import PredictiveTask
from wordvane.training.backends.cluster import Cluster, join_cluster
from wordvane.training.backends.numba.engines import REACH, GloveEngine, PredictiveEngine
from wordvane.training.backends.numba.workers import Team
from wordvane.training.checkpoint import Checkpoint, Position, identify
from wordvane.training.corpus.encoding import Corpus, read_corpus
from wordvane.training.corpus.sources import CorpusSource
from wordvane.training.loop import run_epochs
from wordvane.training.progress import Reporter
from wordvane.training.settings import Resolved, Settings
from wordvane.training.update import Update
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.vocabulary import Vocabulary


def train(
    corpus: CorpusSource,
    output: PathLike,
    *,
    overwrite: bool = False,
    resume: bool = False,
    restart: bool = False,
    update: PathLike | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Model:
    """Train word vectors on a corpus, publish them at `output`, and return the model.

    `corpus` is a path or several (files, folders, globs, "-"), or any iterable of texts or of token lists;
    it is read once. `settings` are the fields of `Settings`. `resume` goes on from the checkpoint in
    `output`, and `restart` discards it. `update` names a model to start from.

    Under `torchrun`, only the first rank writes. The others raise `SystemExit(0)` once it has.
    """
    output = Path(output)
    given = {name: value for name, value in settings.items() if value is not None}
    earlier = None if update is None else Update(Path(update))
    chosen = Settings.parse(**(earlier.settings(given) if earlier else given))
    if update is not None and Path(update).resolve() == output.resolve():
        raise InputError("An update leaves the original untouched, so it needs another output path.", param="update")
    with join_cluster() as cluster:
        reporter = Reporter(quiet or cluster.rank > 0)
        if ignored := sorted(chosen.unused & set(given)):
            reporter.say(f"This algorithm and loss do not use: {', '.join(ignored)}.")
        _check_backend(chosen, cluster)
        if cluster.rank == 0:
            _check_output(output, overwrite, resume, restart)
        try:
            model = _run(corpus, output, chosen, earlier, cluster, reporter, overwrite, resume)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise WordvaneError(
                f"The disk that holds {output} is full ({error.strerror}). Any earlier model or checkpoint is intact."
            ) from None
        cluster.gather(None)
    if model is None:
        raise SystemExit(0)
    return model


def _check_backend(settings: Settings, cluster: Cluster) -> None:
    if settings.uses_torch:
        torch = require("torch", "torch", "Training with --loss softmax, --device cuda or --backend torch")
        if settings.device != "cpu" and int(settings.device.partition(":")[2] or 0) >= torch.cuda.device_count():
            raise InputError(f"PyTorch finds no device {settings.device} on this machine.", param="device")
        if cluster.size > 1:
            raise InputError("Under torchrun, ranks train on the numba backend only.", param="backend")


def _check_output(output: Path, overwrite: bool, resume: bool, restart: bool) -> None:
    check_destination(output, overwrite)
    if resume and restart:
        raise InputError("Pass --resume or --restart, not both.", param="resume")
    if resume and not (output / CHECKPOINT).exists():
        raise InputError(
            f"There is no checkpoint in {output} to resume from. Run again without --resume.", param="resume"
        )
    if not (resume or restart) and (output / CHECKPOINT).exists():
        raise InputError(
            f"{output} holds the checkpoint of an unfinished run. Pass --resume to go on, or --restart to discard it.",
            param="resume",
        )


def _run(
    source: CorpusSource,
    output: Path,
    chosen: Settings,
    earlier: Update | None,
    cluster: Cluster,
    reporter: Reporter,
    overwrite: bool,
    resume: bool,
) -> Model | None:
    corpus = read_corpus(source, chosen, nearest_existing(output), earlier.embeddings if earlier else None)
    settings = chosen.resolve(corpus.tokens, corpus.mostly_hangul)
    _announce(reporter, corpus, chosen, settings)
    checkpoint = Checkpoint(output, identify(corpus, settings, cluster.size, earlier.fingerprint if earlier else None))
    if resume and cluster.rank == 0:
        checkpoint.check()

    task = _make_task(corpus, settings, earlier, cluster)
    position = checkpoint.restore(task) if resume and cluster.rank == 0 else Position()
    position = _agree(cluster, task, checkpoint, position)
    if resume:
        reporter.say(f"Resuming in epoch {position.epoch + 1}, from {checkpoint.path}.")
    with ThreadPoolExecutor(settings.threads) as pool:
        run_epochs(task, _make_engine(task, pool, cluster), position, checkpoint, cluster, earlier, reporter)
    if cluster.rank > 0:
        return None
    model = _publish(task, position, earlier, output, overwrite)
    checkpoint.path.unlink(missing_ok=True)
    reporter.say(f"Saved {len(model):,} words × {model.dim} to {output}.")
    return model


def _announce(reporter: Reporter, corpus: Corpus, chosen: Settings, settings: Resolved) -> None:
    phrases = f", {len(corpus.phrases):,} phrases" if corpus.phrases else ""
    reporter.say(f"Read {corpus.tokens_read:,} tokens: {len(corpus.words):,} words in the vocabulary{phrases}.")
    if settings.algorithm == "fasttext" and chosen.subwords is None and corpus.mostly_hangul:
        reporter.say(
            f"The corpus is mostly Hangul, so it gets --subwords {settings.subwords}. Pass --subwords to choose."
        )
    name = "glove" if settings.algorithm == "glove" else f"{settings.algorithm} {settings.architecture}"
    where = f"{settings.threads} threads" if settings.device == "cpu" else settings.device
    reporter.say(f"Training {name}: {settings.dim} dimensions, {settings.epochs} epochs, {where}.")


def _make_task(corpus: Corpus, settings: Resolved, earlier: Update | None, cluster: Cluster) -> Task:
    ngrams = earlier.embeddings.ngrams if earlier else None
    task: Task
    if settings.algorithm == "glove":
        task = GloveTask(corpus, settings, cluster.size)
    else:
        task = PredictiveTask(corpus, settings, ngrams.buckets if ngrams else None)
    if earlier:
        earlier.start(task)
    return task


def _agree(cluster: Cluster, task: Task, checkpoint: Checkpoint, position: Position) -> Position:
    """Check that the ranks are on the same job, and start them all from the first one's state."""
    job = checkpoint.identity | {"memory": task.settings.memory, "vector width of the CPU": task.weights.shape[1]}
    first, position = cluster.gather((job, position))[0]
    if different := [name for name in job if job[name] != first.get(name)]:
        raise InputError(f"Rank {cluster.rank} differs from rank 0 in its {', '.join(different)}.")
    cluster.broadcast(task.weights)
    return position


def _make_engine(task: Task, pool: Executor, cluster: Cluster) -> Engine:
    settings = task.settings
    if settings.uses_torch:
        from wordvane.training.backends.torch import torch_engine

        return torch_engine(task)
    if isinstance(task, GloveTask):
        return GloveEngine(task, Team(task.weights, pool, settings.threads, cluster, isolated=False))
    assert isinstance(task, PredictiveTask)
    return PredictiveEngine(
        task, Team(task.weights, pool, settings.threads, cluster, settings.deterministic, REACH[settings.algorithm])
    )


def _publish(task: Task, position: Position, earlier: Update | None, output: Path, overwrite: bool) -> Model:
    corpus, settings = task.corpus, task.settings
    vectors, ngrams, training = task.learned()
    description = Description(
        algorithm=settings.algorithm,
        text=corpus.rules,
        subwords=settings.subword_rules,
        settings=settings.recorded() | {"tokenizer": corpus.rules.tokenizer},
        corpus=corpus.statistics(),
        losses=position.losses,
        source={"updated_from": earlier.name} if earlier else {},
    )
    phrases = Vocabulary.of(corpus.phrases) if corpus.phrases else None
    ngrams = earlier.with_earlier_ngrams(ngrams) if earlier else ngrams
    embeddings = Embeddings.build(
        description, Vocabulary.of(corpus.words), Matrix(vectors), corpus.counts, ngrams, phrases
    )
    return save(embeddings, output, training=training, overwrite=overwrite, recall=settings.recall)
