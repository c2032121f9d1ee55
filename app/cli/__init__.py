"""The `wordvane` command. Only the module of the command that is run is imported, so that it starts at once."""

import gc
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import wordvane
from wordvane.options import options_named_as

# command: (its module, its summary)
COMMANDS = {
    "demo": ("serving", "Train a small model, once, and serve it."),
    "train": ("corpora", "Train word vectors on a corpus."),
    "serve": ("serving", "Serve models or vector files over HTTP."),
    "import": ("models", "Make a model of a word2vec, GloVe or fastText file, or of another model."),
    "export": ("models", "Write a model in another tool's format."),
    "compress": ("models", "Make a smaller copy of a model, and measure the loss."),
    "index": ("models", "Rebuild a model's index for another recall."),
    "info": ("models", "Show a model's size, settings and index."),
    "evaluate": ("models", "Score a model on analogy and word-pair files."),
    "synonyms": ("synonyms", "Write a synonym file for Solr, Elasticsearch or OpenSearch."),
    "align": ("comparing", "Rotate a model into another's space."),
    "compare": ("comparing", "List the words whose meaning differs most between two models."),
    "vector": ("queries", "Print the vector of each word."),
    "text-vector": ("queries", "Print the vector of each text."),
    "similarity": ("queries", "Print the cosine of two words."),
    "set-similarity": ("queries", "Print the cosine of two sets of words."),
    "similarity-matrix": ("queries", "Print the cosine of every pair of words."),
    "odd-one-out": ("queries", "Print the word that fits the others least."),
    "neighbors": ("queries", "List the words nearest to each word."),
    "analogy": ("queries", "A is to B as C is to what?"),
    "search": ("queries", "Search by weighted positive and negative words or vectors."),
    "word": ("queries", "Print a word's rank and count."),
    "vocabulary": ("queries", "List the vocabulary, or the words with a prefix."),
    "ngrams": ("queries", "List a word's n-grams, and which were trained."),
    "cooccurrence": ("corpora", "Compare two words' co-occurrence probabilities in a corpus."),
}


class LazyGroup(TyperGroup):
    """Click's lazy group. Importing every command would load Numba and uvicorn, and double the time of a query."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, short_help=summary))  # enough to list it, and to suggest it

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, _load(name) if name else None, rest


def _load(name: str) -> Any:
    module, summary = COMMANDS[name]
    gc.disable()  # imports make many objects and next to no garbage, so collecting would only delay a query
    try:
        function = getattr(import_module(f"wordvane.app.cli.{module}"), f"{name.replace('-', '_')}_command")
    finally:
        gc.freeze()  # or the next collections, and the one at exit, would go through them all
        gc.enable()
    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    single.command(name, help=f"{summary}\n\n{function.__doc__ or ''}")(function)
    return typer.main.get_command(single)


app = typer.Typer(
    cls=LazyGroup, add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def _root(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Train word vectors, and serve them."""
    if version:
        typer.echo(wordvane.__version__)
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    """Run a command. An expected failure is one line on standard error, and exit status 1."""
    try:
        with options_named_as("flags"):
            app(arguments, prog_name="wordvane")
    except MemoryError as error:
        sys.exit(f"Error: Out of memory. {error}")
    except Exception as error:
        if not isinstance(error, wordvane.WordvaneError | OSError):  # named only now, so that --help stays quick
            raise
        sys.exit(f"Error: {error}")
