"""The commands that read a corpus."""

from pathlib import Path
from typing import Annotated, Any

import typer

from wordvane import training
from wordvane.app.cli.options import Json, Output, Overwrite, options_from
from wordvane.app.cli.output import print_json, print_table, say
from wordvane.training.run import Destination, train_model

INTERRUPTED = 130


@options_from(training.Settings)
def train_command(
    corpus: Annotated[
        list[Path], typer.Argument(metavar="CORPUS", help="Files, folders, globs, or - for standard input.")
    ],
    output: Output,
    overwrite: Overwrite = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the output's checkpoint.")] = False,
    restart: Annotated[bool, typer.Option("--restart", help="Discard the output's checkpoint.")] = False,
    update: Annotated[
        Path | None, typer.Option(help="Start from this model or vector file. It may be the output, with --overwrite.")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only errors and warnings.")] = False,
    **settings: Any,
) -> None:
    """An option with no default is chosen for the algorithm and the corpus."""
    destination = Destination(output, overwrite, resume, restart)
    try:
        train_model(corpus, destination, settings, update, quiet, distributed=True)
    except training.Interrupted as stop:
        say(str(stop))
        raise typer.Exit(INTERRUPTED) from None


@options_from(
    training.Settings,
    "window",
    "min_count",
    "tokenizer",
    "phrases",
    "encoding",
    "errors",
    "text_field",
    "plain_text",
    "memory",
)
def cooccurrence_command(
    corpus: Path,
    first: str,
    second: str,
    probe: Annotated[list[str], typer.Option(help="The probe words: --probe solid gas water fashion.")],
    more_probes: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    json: Json = False,
    **settings: Any,
) -> None:
    """P(k|i) is the share of word i's context that is the probe k, by GloVe's own distance-weighted counts."""
    ratios = training.cooccurrence_ratios(corpus, first, second, [*probe, *(more_probes or [])], **settings)
    if json:
        return print_json({"first": first, "second": second, "probes": [ratio._asdict() for ratio in ratios]})
    rows = [
        (k, f"{a:.2e}", f"{b:.2e}", f"{ratio:.3g}" if ratio is not None else "∞" if a else None)
        for k, a, b, ratio in ratios
    ]
    print_table([("k", f"P(k|{first})", f"P(k|{second})", "ratio"), *rows])
