"""The commands that take two models."""

from pathlib import Path
from typing import Annotated

import typer

import wordvane
from wordvane.app.cli.options import Output, Overwrite
from wordvane.app.cli.output import print_json, print_table, say
from wordvane.storage.folder import read_manifest
from wordvane.storage.manifest import PoolingRule

LOW_AGREEMENT = 0.7


def align_command(
    a: Annotated[Path, typer.Argument(help="The model to rotate.")],
    b: Annotated[Path, typer.Argument(help="The model whose space it is to share.")],
    output: Output,
    pooling: Annotated[PoolingRule | None, typer.Option(help="How texts are summed. [default: as in B]")] = None,
    overwrite: Overwrite = False,
) -> None:
    """The copy keeps A's words and similarities, and its vectors can be compared with those stored from B."""
    own_rule = read_manifest(a).description.pooling
    description = wordvane.align(a, b, output, pooling=pooling, overwrite=overwrite).manifest.description
    fit = description.source["aligned"]
    say(f"Saved {output}. {_agreement(fit['shared_words'], fit['agreement'])}")
    if description.pooling != own_rule and not pooling:
        say(f"Its pooling is {description.pooling}, as in {b}, so that their text vectors can be compared.")
    if fit["agreement"] < LOW_AGREEMENT:
        say(f"That is low. Vectors stored from {b} will match this model's only roughly, so compute them again.")


def compare_command(
    a: Annotated[Path, typer.Argument(help="A model folder.")],
    b: Annotated[Path, typer.Argument(help="Another. The two need not be aligned.")],
    k: Annotated[int, typer.Option("--k", "-k", help="How many words.")] = 20,
    neighbors: Annotated[int, typer.Option(help="How many neighbours on each side.")] = 5,
    word: Annotated[list[str] | None, typer.Option(help="Report this word instead. Repeat for more.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """A shift is about 0 for a word that moved no more than others as frequent, and up to about 1."""
    comparison = wordvane.compare(a, b, k, neighbors=neighbors, words=word or None)
    if json:
        return print_json(comparison)
    say(_agreement(comparison.shared_words, comparison.agreement))
    rows: list[tuple[str, str, str, str]] = [("word", "shift", "model", "neighbours")]
    for moved in comparison.words:
        rows.append((moved.word, f"{moved.shift:.2f}", "A", ", ".join(moved.neighbors_a)))
        rows.append(("", "", "B", ", ".join(moved.neighbors_b)))
    print_table(rows)


def _agreement(shared_words: int, agreement: float) -> str:
    return f"The models share {shared_words:,} words, whose mean cosine is {agreement:.2f} once aligned."
