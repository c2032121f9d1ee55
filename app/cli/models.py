"""The commands that convert, describe and score models."""

from pathlib import Path
from typing import Annotated, Any

import typer

import wordvane
from wordvane.app.api import vocabulary
from wordvane.app.api.endpoint import Request
from wordvane.app.cli.options import Json, ModelPath, Output, Overwrite
from wordvane.app.cli.output import print_json, print_table, say, size
from wordvane.evaluation import DEFAULT_MOST_FREQUENT, AnalogyReport, PairReport
from wordvane.formats import Format, left_out
from wordvane.search.calibration import DEFAULT_RECALL
from wordvane.storage.manifest import PoolingRule, UnseenRule
from wordvane.textfiles.opening import Errors
from wordvane.vectors.matrix import Precision

ERRORS_HELP = "What to do with bytes that do not decode."
RECALL_HELP = "The recall@10 that a large model's index must reach; 1 for no index."


def import_command(
    file: Path,
    output: Output,
    member: Annotated[str | None, typer.Option(help="Which file of a zip.")] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the words.")] = "utf-8",
    errors: Annotated[Errors | None, typer.Option(help=ERRORS_HELP)] = None,
    words: Annotated[Path | None, typer.Option(help="The word list of a .npy or of a table of numbers alone.")] = None,
    word_column: Annotated[
        str | None, typer.Option(help="The name, or number from 1, of the column with the words.")
    ] = None,
    unseen: Annotated[
        UnseenRule | None,
        typer.Option(help="Build unseen words from n-grams, which are fitted if need be, and also from spellings."),
    ] = None,
    pooling: Annotated[
        PoolingRule | None, typer.Option(help="How texts are summed. [default: weighted, if frequencies are known]")
    ] = None,
    recall: Annotated[
        float | None, typer.Option(help=f"{RECALL_HELP} [default: {DEFAULT_RECALL}, or a model's own]")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """The format is recognised from the content. The file may be compressed, or in a zip.

    A model folder is copied with the given rules for unseen words and texts.
    """
    model = wordvane.import_vectors(
        file,
        output,
        member=member,
        encoding=encoding,
        errors=errors,
        words=words,
        word_column=word_column,
        unseen=unseen,
        pooling=pooling,
        overwrite=overwrite,
        recall=recall,
    )
    for note in model.manifest.description.notes():
        say(note)
    if "repaired_words" in model.manifest.description.source:
        say("If the file has another encoding than UTF-8, import it again with --encoding.")
    say(f"Saved {len(model):,} words × {model.dim} to {output}. {model.index.info.summary()}")


def export_command(
    model: ModelPath,
    file: Annotated[Path, typer.Argument(help="The file to write; for projector, a folder.")],
    format: Annotated[Format, typer.Option()],
    skip_unfit: Annotated[
        bool, typer.Option("--skip-unfit", help="Leave out words that the format cannot hold.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """A name that ends in .gz, .bz2, .xz or .zst is compressed."""
    loaded = wordvane.load(model)
    count = wordvane.export_vectors(loaded, file, format, overwrite=overwrite, skip_unfit=skip_unfit)
    say(f"Wrote {count:,} of {len(loaded):,} words to {file}.")
    if parts := left_out(loaded, format):
        say(f"The {format} format cannot carry: {', '.join(parts)}. Vocabulary words keep their vectors.")


def compress_command(
    model: ModelPath,
    output: Output,
    precision: Precision = "int8",
    max_words: Annotated[int | None, typer.Option(help="Keep only so many of the most frequent words.")] = None,
    max_ngrams: Annotated[int | None, typer.Option(help="Keep only so many of the most useful n-gram rows.")] = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    report = wordvane.compress(
        model, output, precision=precision, max_words=max_words, max_ngrams=max_ngrams, overwrite=overwrite
    )
    if json:
        return print_json(report)
    ratio = report.bytes_before / report.bytes_after
    print_table(
        [
            ("size to serve", f"{size(report.bytes_before)} → {size(report.bytes_after)} ({ratio:.1f}× smaller)"),
            ("kept", f"{report.words:,} words, {report.ngrams:,} n-gram rows"),
            ("cosine to the old vector", report.word_cosine),
            ("the same, for unseen words", report.unseen_cosine),
            ("top-10 neighbours kept", report.neighbor_overlap),
        ]
    )


def index_command(model: ModelPath, recall: Annotated[float, typer.Option(help=RECALL_HELP)] = DEFAULT_RECALL) -> None:
    say(wordvane.reindex(model, recall).index.info.summary())


def info_command(
    model: ModelPath,
    verify: Annotated[bool, typer.Option("--verify", help="Checksum every file, however large.")] = False,
    json: Json = False,
) -> None:
    loaded = wordvane.load(model, verify=verify)
    reply = vocabulary.info.answer(loaded, Request())
    if json:
        return print_json(reply)
    shown = {name: reply[name] for name in ("name", "algorithm", "words", "dim", "precision", "unseen", "pooling")}
    shown |= {"size to serve": size(reply["bytes"]), "index": loaded.index.info.summary()}
    shown |= {"final loss": reply["losses"][-1]} if reply["losses"] else {}
    shown |= {"chosen": reply["choices"]} if reply["choices"] else {}
    shown |= {"warning": " ".join(reply["warnings"])} if reply["warnings"] else {}
    details = reply["corpus"] | reply["settings"] | reply["source"]
    print_table(
        [
            *shown.items(),
            *((name, str(value)) for name, value in details.items() if name not in shown and value is not None),
        ]
    )


def evaluate_command(
    model: ModelPath,
    files: Annotated[list[Path], typer.Argument(metavar="FILE")],
    most_frequent: Annotated[
        int, typer.Option(help="Only so many of the commonest words take part.")
    ] = DEFAULT_MOST_FREQUENT,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="Also score other words, building them as unseen words.")
    ] = False,
    case_sensitive: Annotated[bool, typer.Option("--case-sensitive", help="Do not fold case.")] = False,
    encoding: Annotated[str, typer.Option(help="The files' encoding.")] = "utf-8",
    errors: Annotated[Errors, typer.Option(help=ERRORS_HELP)] = "strict",
    columns: Annotated[
        str | None,
        typer.Option(help="Names or numbers from 1 of two words and a score, or of an analogy's four words: 2,3,5."),
    ] = None,
    json: Json = False,
) -> None:
    """With no options, the numbers are gensim's."""
    loaded = wordvane.load(model)
    reports = [
        loaded.evaluate(
            file,
            most_frequent=most_frequent,
            unseen=unseen,
            case_sensitive=case_sensitive,
            encoding=encoding,
            errors=errors,
            columns=columns,
        )
        for file in files
    ]
    if json:
        return print_json({"results": reports})
    for report in reports:
        if isinstance(report, AnalogyReport):
            rows = [
                (part.name, part.accuracy, part.accuracy_3cosmul, _coverage(part))
                for part in (*report.sections, report)
            ]
            print_table([("analogies", "3CosAdd", "3CosMul", "coverage"), *rows, ("", "", "", "")])
    if pairs := [(r.name, r.spearman, r.pearson, _coverage(r)) for r in reports if isinstance(r, PairReport)]:
        print_table([("word pairs", "Spearman", "Pearson", "coverage"), *pairs])


def _coverage(report: Any) -> str:
    return f"{report.coverage:6.1%} ({report.answered:,} of {report.total:,})"
