"""The `wordvane` command. Only the module of the command that is run is imported, so that it starts at once."""

import sys
from importlib import import_module

import typer

# command: (its module, its summary)
COMMANDS = {
    "demo": ("serving", "Train a small model, once, and serve it."),
    "train": ("corpora", "Train word vectors on a corpus."),
    "serve": ("serving", "Serve models or vector files over HTTP."),
    "import": ("models", "Make a model of a word2vec, GloVe or fastText file."),
    "export": ("models", "Write a model in another tool's format."),
    "compress": ("models", "Make a smaller copy of a model, and measure the loss."),
    "index": ("models", "Rebuild a model's index for another recall."),
    "info": ("models", "Show a model's size, settings and index."),
    "evaluate": ("models", "Score a model on analogy and word-pair files."),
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


def _root(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    """Train word vectors, and serve them."""
    if version:
        from importlib import metadata

        typer.echo(metadata.version("wordvane"))
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    """Run a command. An expected failure is one line on standard error, and exit status 1."""
    arguments = sys.argv[1:] if arguments is None else arguments
    app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})(_root)
    for name, (module, summary) in COMMANDS.items():
        function = _root
        if arguments[:1] == [name]:
            function = getattr(import_module(f"wordvane.app.cli.{module}"), f"{name.replace('-', '_')}_command")
        app.command(name, short_help=summary, help=f"{summary}\n\n{function.__doc__ or ''}")(function)
    try:
        app(arguments, prog_name="wordvane")
    except Exception as error:
        from wordvane import WordvaneError

        if not isinstance(error, WordvaneError | OSError | MemoryError):
            raise
        reason = f"Out of memory. {error}" if isinstance(error, MemoryError) else error
        sys.exit(f"Error: {reason}")
