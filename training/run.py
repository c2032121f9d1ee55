"""One training run, from a corpus to a published model."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from wordvane.arrays import Arrays
from wordvane.cpu import available_cpus
from wordvane.errors import InputError, WordvaneError
from wordvane.model import Model
from wordvane.options import option
from wordvane.processes import on_stop_signal
from wordvane.storage.folder import CHECKPOINT, nearest_existing
from wordvane.storage.manifest import Description
from wordvane.storage.writer import Writer, writing
from wordvane.store import publish
from wordvane.training.algorithms.glove import GloveTask
from wordvane.training.algorithms.task import Task
from wordvane.training.algorithms.word2vec import Word2VecTask
from wordvane.training.backends.cluster import Cluster, join_cluster
from wordvane.training.backends.selection import check_backend, open_engine
from wordvane.training.checkpoint import Beginning, Checkpoint, Position, identify
from wordvane.training.corpus.encoding import Corpus, read_corpus
from wordvane.training.corpus.sources import CorpusSource, open_corpus
from wordvane.training.defaults import explain
from wordvane.training.diagnosis import diagnose
from wordvane.training.loop import Loop, interrupted
from wordvane.training.progress import Reporter
from wordvane.training.settings import Resolved, Settings
from wordvane.training.update import PreviousModel
from wordvane.vectors.embeddings import Embeddings
from wordvane.vectors.equipping import with_pooling_rule, with_unseen_rule
from wordvane.vectors.matrix import Matrix
from wordvane.vectors.vocabulary import Vocabulary


@dataclass(frozen=True)
class Destination:
    """The output folder, and what may be done with a model or a checkpoint that is already in it."""

    path: Path
    overwrite: bool
    resume: bool
    restart: bool

    @contextmanager
    def owned(self) -> Iterator[Writer]:
        """Own the folder, or refuse before any work is done."""
        with writing(self.path, self.overwrite, resuming=self.resume) as writer:
            self._check_checkpoint()
            yield writer

    def _check_checkpoint(self) -> None:
        resume, restart = option("resume", True), option("restart", True)
        unfinished = (self.path / CHECKPOINT).exists()
        if self.resume and self.restart:
            raise InputError(f"Pass {resume} or {restart}, not both.", param="resume")
        if self.resume and not unfinished:
            raise InputError(
                f"There is no checkpoint in {self.path} to resume from. Run again without {resume}.", param="resume"
            )
        if unfinished and not (self.resume or self.restart):
            raise InputError(
                f"{self.path} holds the checkpoint of an unfinished run. "
                f"Pass {resume} to go on, or {restart} to discard it.",
                param="resume",
            )

    @contextmanager
    def naming_a_full_disk(self) -> Iterator[None]:
        """Restate the error of a write that found no room."""
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise WordvaneError(
                f"The disk that holds {self.path} is full ({error.strerror}). "
                "Any earlier model or checkpoint is intact."
            ) from None


def train_model(
    source: CorpusSource,
    destination: Destination,
    given: dict[str, Any],
    update: Path | None,
    quiet: bool,
    distributed: bool = False,
) -> Model:
    """Check the request, and carry it out. If `distributed`, do so with any other ranks that `torchrun` started."""
    Settings.parse(**given)  # a mistake in these is reported before anything is opened
    with destination.naming_a_full_disk(), ExitStack() as ownership:
        with join_cluster(distributed) as cluster:
            writer = ownership.enter_context(destination.owned()) if cluster.leads else None
            run = _plan(destination, given, update, quiet, cluster)
            task, position = run.train(source)
            cluster.barrier()
        if writer is None:  # the other ranks would time out if they waited for a large index
            raise SystemExit(0)
        return run.publish(task, position, writer)


def _plan(destination: Destination, given: dict[str, Any], update: Path | None, quiet: bool, cluster: Cluster) -> "Run":
    base_model = None if update is None else PreviousModel(update)
    checkpoint = Checkpoint(destination.path)
    beginning = cluster.gather(checkpoint.beginning() if destination.resume and cluster.leads else None)[0]
    asked = base_model.settings(given) if base_model else given
    own_cpus = {"threads": max(1, available_cpus() // cluster.local_size)}
    chosen = Settings.parse(**own_cpus | asked | (beginning.settings if beginning else {}) | given)
    reporter = Reporter(quiet, silent=not cluster.leads)
    unused = chosen.unused if base_model else chosen.unused | {"fade"}
    _report_unused(sorted(unused & set(given)), reporter)
    check_backend(chosen, cluster)
    return Run(destination, chosen, set(asked), base_model, beginning, checkpoint, cluster, reporter)


def _report_unused(unused: list[str], reporter: Reporter) -> None:
    if "alpha" in unused:
        raise InputError(
            f"{option('alpha')} is only for GloVe's weighting. For gensim's alpha, use {option('learning_rate')}.",
            param="alpha",
        )
    if unused:
        reporter.say(f"This run does not use: {', '.join(map(option, unused))}.")


@dataclass(frozen=True)
class Run:
    """The stages of a run, and what they all need."""

    destination: Destination
    chosen: Settings  # before the corpus fills in the rest
    asked: set[str]  # the settings that the user or the base model gave
    base_model: PreviousModel | None
    beginning: Beginning | None  # of the run that this one resumes
    checkpoint: Checkpoint
    cluster: Cluster
    reporter: Reporter

    def train(self, source: CorpusSource) -> tuple[Task, Position]:
        """Read the corpus, and train to the end of the last epoch."""
        checkpoint = self.checkpoint
        if self.destination.restart and self.cluster.leads:
            checkpoint.path.unlink(missing_ok=True)
        corpus = self._read(source)
        settings = self.chosen.resolve(corpus.profile._replace(updating=self.base_model is not None))
        self._announce(corpus, settings)
        base = self.base_model.fingerprint if self.base_model else None
        checkpoint.identity = identify(corpus, settings, self.cluster.size, base)
        restoring = self.destination.resume and self.cluster.leads
        if restoring:
            checkpoint.check()
        task = self._make_task(corpus, settings)
        position = self._synchronize(task, checkpoint.restore(task) if restoring else Position())
        if restoring:
            where = f"in epoch {position.epoch + 1}" if position.epoch < settings.epochs else "after the last epoch"
            self.reporter.say(f"Resuming {where}, from {checkpoint.path}.")
        with open_engine(task, self.cluster, self.reporter) as engine:
            Loop(task, engine, position, checkpoint, self.cluster, self.reporter).run()
        return task, position

    def publish(self, task: Task, position: Position, writer: Writer) -> Model:
        """Write the model, and only then remove the checkpoint."""

        def stop() -> NoReturn:
            raise interrupted(self.checkpoint)

        with on_stop_signal(stop):
            embeddings, training = self._assemble(task, position)
            settings = task.settings
            model = publish(embeddings, writer, training=training, recall=settings.recall, threads=settings.threads)
        self.checkpoint.path.unlink(missing_ok=True)
        self.reporter.say(f"Saved {len(model):,} words × {model.dim} to {writer.path}.")
        for fault in embeddings.description.warnings:
            self.reporter.warn(fault)
        return model

    def _assemble(self, task: Task, position: Position) -> tuple[Embeddings, Arrays]:
        """The finished embeddings, and what only further training needs."""
        corpus, settings, base_model = task.corpus, task.settings, self.base_model
        vectors, ngrams, training = base_model.finish(task) if base_model else task.learned()
        description = Description(
            algorithm=settings.algorithm,
            text=corpus.rules,
            subwords=settings.subword_rules,
            settings=settings.recorded() | {"tokenizer": corpus.rules.tokenizer},
            choices=self._choices(corpus, settings),
            warnings=diagnose(task, position.losses, updating=base_model is not None),
            corpus=corpus.statistics(),
            losses=position.losses,
            source={"updated_from": base_model.name} if base_model else {},
        )
        counts = None if base_model and base_model.embeddings.counts is None else corpus.counts
        phrases = Vocabulary.of(corpus.phrases) if corpus.phrases else None
        embeddings = Embeddings.build(
            description, Vocabulary.of(corpus.words), Matrix(vectors), counts, ngrams, phrases
        )
        embeddings = base_model.pass_on_text_rules(embeddings) if base_model else embeddings
        return with_pooling_rule(with_unseen_rule(embeddings, settings.unseen), settings.pooling), training

    def _read(self, corpus: CorpusSource) -> Corpus:
        source, scratch = open_corpus(corpus, self.chosen), nearest_existing(self.destination.path)
        if self.base_model:
            embeddings = self.base_model.embeddings
            return read_corpus(source, self.chosen, scratch, embeddings.description.text, embeddings)
        rules = self.beginning.rules(source.tokenized) if self.beginning else None
        return read_corpus(source, self.chosen, scratch, rules)

    def _choices(self, corpus: Corpus, settings: Resolved) -> str:
        values = settings.recorded() | ({} if self.base_model else {"tokenizer": corpus.rules.tokenizer})
        return explain({name: value for name, value in values.items() if name not in self.asked})

    def _announce(self, corpus: Corpus, settings: Resolved) -> None:
        say = self.reporter.say
        phrases = f", {len(corpus.phrases):,} phrases" if corpus.phrases else ""
        say(f"Read {corpus.tokens_read:,} tokens: {len(corpus.words):,} words in the vocabulary{phrases}.")
        if choices := self._choices(corpus, settings):
            say(choices)
        name = "glove" if settings.algorithm == "glove" else f"{settings.algorithm} {settings.architecture}"
        where = f"{settings.threads} threads" if settings.device == "cpu" else settings.device
        say(f"Training {name}: {settings.dim} dimensions, {settings.epochs} epochs, {where}.")

    def _make_task(self, corpus: Corpus, settings: Resolved) -> Task:
        base_model = self.base_model
        task: Task
        if settings.algorithm == "glove":
            task = GloveTask(corpus, settings, self.cluster.size)
        else:
            ngrams = base_model.embeddings.ngrams if base_model else None
            task = Word2VecTask(corpus, settings, ngrams.buckets if ngrams else None)
        if base_model:
            base_model.start(task)
        return task

    def _synchronize(self, task: Task, position: Position) -> Position:
        """Check that the ranks are on the same job, and start them all from the first one's state."""
        job = self.checkpoint.identity | {
            "memory": task.settings.memory,
            "vector width of the CPU": task.weights.shape[1],
        }
        first, position = self.cluster.gather((job, position))[0]
        if different := [name for name in job if job[name] != first.get(name)]:
            raise InputError(f"Rank {self.cluster.rank} differs from rank 0 in its {', '.join(different)}.")
        self.cluster.broadcast(task.weights)
        return position
