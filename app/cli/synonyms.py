"""The command that writes a search engine's synonym file."""

from pathlib import Path
from typing import Annotated, Any

import typer

import wordvane
from wordvane.app.cli.models import ERRORS_HELP
from wordvane.app.cli.options import Overwrite
from wordvane.app.cli.output import cell, say
from wordvane.errors import InputError
from wordvane.options import option
from wordvane.synonyms import SynonymFormat
from wordvane.synonyms.files import check_output
from wordvane.synonyms.wordlist import read_word_list
from wordvane.textfiles.opening import Errors

MAX_NAMED = 10
TABLE_SUFFIXES = (".csv", ".tsv")


def synonyms_command(
    model: Annotated[Path, typer.Argument(help="A model folder, or a .csv or .tsv table that you have reviewed.")],
    file: Annotated[Path, typer.Argument(help="The file to write.")],
    words: Annotated[Path | None, typer.Option(help="A file of the words to find synonyms for, one a line.")] = None,
    k: Annotated[
        int | None, typer.Option("--k", "-k", help="Each word must be among the other's k nearest. [default: 5]")
    ] = None,
    most_frequent: Annotated[
        int | None,
        typer.Option(help="So many of the commonest words take part. [default: those seen 20 times, up to 50,000]"),
    ] = None,
    min_score: Annotated[
        float | None, typer.Option(help="The least cosine of a pair. [default: chosen for the model]")
    ] = None,
    variants: Annotated[
        bool | None,
        typer.Option("--variants/--no-variants", help="Allow a word's spelling variants. [default: variants]"),
    ] = None,
    format: Annotated[
        SynonymFormat | None,
        typer.Option(help="csv and tsv have scores, for review. [default: by the file's name, or else solr]"),
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the word list or the reviewed table.")] = "utf-8",
    errors: Annotated[Errors, typer.Option(help=ERRORS_HELP)] = "strict",
    overwrite: Overwrite = False,
) -> None:
    """The synonyms are mutual neighbours. Opposites are neighbours too, so review them: a FILE that ends in .csv
    gets a table with scores. Delete its wrong rows, and give it in place of MODEL.
    """
    format = check_output(file, format, overwrite)
    options = {"words": words, "k": k, "most_frequent": most_frequent, "min_score": min_score, "variants": variants}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if model.is_file() and model.suffix.lower() in TABLE_SUFFIXES:
        if given:
            raise InputError(f"{model} is a table, so leave out {option(next(iter(given)))}, which needs a model.")
        reviewed = wordvane.read_synonyms(model, encoding=encoding, errors=errors)
        wordvane.write_synonyms(reviewed, file, format, overwrite=overwrite)
        return say(f"Wrote synonyms for {len(reviewed):,} words to {file}.")
    if words:
        given["words"] = read_word_list(words, encoding, errors)
    found = wordvane.find_synonyms(model, **given)
    if found.unknown:
        named = ", ".join(map(cell, found.unknown[:MAX_NAMED])) + (", …" if len(found.unknown) > MAX_NAMED else "")
        if len(found.unknown) == len(set(given["words"])):
            raise InputError(f"The model has none of the words in {words}: {named}.", param="words")
        say(f"The model does not have {len(found.unknown):,} of the words: {named}.")
    wordvane.write_synonyms(found, file, format, overwrite=overwrite)
    asked = f" of the {len(set(given['words'])):,}" if words else ""
    say(f"Wrote synonyms for {len(found):,}{asked} words to {file}, with a cosine of at least {found.min_score:g}.")
    if not found:
        say("For more, lower --min-score or raise -k.")
    elif format == "solr":
        say("Opposites are neighbours too. To review the pairs with their scores, write a file that ends in .csv.")
    else:
        say(f"Opposites are neighbours too. Delete the wrong rows, then run `wordvane synonyms {file} synonyms.txt`.")
