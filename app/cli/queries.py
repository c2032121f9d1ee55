"""The commands that ask a model something. Each prints what the HTTP route of the same name returns."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer

from wordvane.app.api import search, similarity, vectors, vocabulary
from wordvane.app.api.common import Encoded, Lookups
from wordvane.app.api.endpoint import Endpoint
from wordvane.app.api.endpoint import Json as Reply
from wordvane.app.cli.options import Json, ModelPath, options_from
from wordvane.app.cli.output import cell, print_json, print_table, say
from wordvane.errors import InputError, validated
from wordvane.model import load
from wordvane.options import options_named_as

Words = Annotated[list[str], typer.Argument(metavar="WORD")]


def _ask(
    endpoint: Endpoint[Any],
    show: Callable[[Reply], None],
    path: Path,
    json: bool,
    options: dict[str, Any],
    **arguments: Any,
) -> None:
    with options_named_as("keywords"):  # an argument has no flag to be named by
        validated(endpoint.request, **arguments)
    request = validated(endpoint.request, **arguments, **options)
    reply = endpoint.answer(load(path), request)
    results = reply.get("results", [reply])
    if json:
        print_json(reply)
    if "unknown" in reply and not json:
        say(f"Left out, as the model does not have them: {', '.join(map(cell, reply['unknown']))}.")
    for result in results:
        if "error" in result:
            say(f"Error: {result['error']['message']}")
        elif not json:
            for word in result.get("inputs", result.get("rows", [result])):
                if "ngram_coverage" in word:
                    say(_unseen_remark(word))
            show(result)
    if any("error" in result for result in results):
        raise typer.Exit(1)


def _unseen_remark(word: Reply) -> str:
    remark = f"'{cell(word['word'])}' is not in the vocabulary, so its vector is built from its n-grams"
    spellings = ", ".join(f"{cell(meant['word'])} ({meant['probability']:.0%})" for meant in word["spellings"])
    return f"{remark} and its likely spellings: {spellings}." if spellings else f"{remark}."


def _show_vector(reply: Reply) -> None:
    vector = reply["vector"]
    values = [vector] if isinstance(vector, str) else list(map(str, vector))
    typer.echo(" ".join([cell(reply["word"]), *values] if "word" in reply else values))


def _show_similarity(reply: Reply) -> None:
    typer.echo(cell(reply["similarity"]))


def _show_neighbors(reply: Reply) -> None:
    print_table(neighbor.values() for neighbor in reply["neighbors"])


def _show_batch(reply: Reply) -> None:
    print_table((reply["word"], *neighbor.values()) for neighbor in reply["neighbors"])


@options_from(Encoded)
def vector_command(model: ModelPath, words: Words, json: Json = False, **values: Any) -> None:
    if len(words) == 1:
        _ask(vectors.vector, _show_vector, model, json, values, word=words[0])
    else:
        _ask(vectors.vectors, _show_vector, model, json, values, words=words)


@options_from(Encoded)
def text_vector_command(model: ModelPath, texts: list[str], json: Json = False, **values: Any) -> None:
    _ask(vectors.text_vectors, _show_vector, model, json, values, texts=texts)


@options_from(Lookups)
def similarity_command(model: ModelPath, a: str, b: str, json: Json = False, **values: Any) -> None:
    _ask(similarity.similarity, _show_similarity, model, json, values, a=a, b=b)


@options_from(Lookups)
def set_similarity_command(
    model: ModelPath,
    a: Annotated[list[str], typer.Option("-a", help="A word of the first set. Repeat for more.")],
    b: Annotated[list[str], typer.Option("-b", help="A word of the second set. Repeat for more.")],
    json: Json = False,
    **values: Any,
) -> None:
    _ask(similarity.set_similarity, _show_similarity, model, json, values, a=a, b=b)


@options_from(similarity.MatrixRequest)
def similarity_matrix_command(model: ModelPath, words: Words, json: Json = False, **values: Any) -> None:
    def show(reply: Reply) -> None:
        rows = [(row["word"], *scores) for row, scores in zip(reply["rows"], reply["matrix"].tolist(), strict=True)]
        print_table([("", *(column["word"] for column in reply["columns"])), *rows])

    _ask(similarity.similarity_matrix, show, model, json, values, words=words)


@options_from(Lookups)
def odd_one_out_command(model: ModelPath, words: Words, json: Json = False, **values: Any) -> None:
    _ask(similarity.odd_one_out, lambda reply: typer.echo(cell(reply["word"])), model, json, values, words=words)


@options_from(search.SearchOptions)
def neighbors_command(model: ModelPath, words: Words, json: Json = False, **values: Any) -> None:
    if len(words) == 1:
        _ask(search.neighbors, _show_neighbors, model, json, values, word=words[0])
    else:
        _ask(search.batch_neighbors, _show_batch, model, json, values, words=words)


@options_from(search.SearchOptions)
def analogy_command(model: ModelPath, a: str, b: str, c: str, json: Json = False, **values: Any) -> None:
    _ask(search.analogy, _show_neighbors, model, json, values, a=a, b=b, c=c)


@options_from(search.SearchOptions)
def search_command(
    model: ModelPath,
    positive: Annotated[list[str] | None, typer.Option("--positive", "-p", help="A term to be like.")] = None,
    negative: Annotated[list[str] | None, typer.Option("--negative", "-n", help="A term to be unlike.")] = None,
    json: Json = False,
    **values: Any,
) -> None:
    """A term is a word, or JSON: a vector [0.1, ...], or a weighted one such as {"word": "king", "weight": 2}."""
    terms = {"positive": list(map(_term, positive or [])), "negative": list(map(_term, negative or []))}
    _ask(search.search, _show_neighbors, model, json, terms | values)


def _term(text: str) -> Any:
    if not (text.startswith('{"') or (text.startswith("[") and "," in text)):
        return text
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(f"The term {text:.40} is not valid JSON: {error.msg}.") from None


def word_command(model: ModelPath, word: str, json: Json = False) -> None:
    _ask(vocabulary.word, lambda reply: print_table(reply.items()), model, json, {}, word=word)


@options_from(vocabulary.VocabularyRequest)
def vocabulary_command(model: ModelPath, json: Json = False, **values: Any) -> None:
    """The columns are word, rank and count."""
    _ask(
        vocabulary.vocabulary, lambda reply: print_table(word.values() for word in reply["words"]), model, json, values
    )


def ngrams_command(model: ModelPath, word: str, json: Json = False) -> None:
    def show(reply: Reply) -> None:
        labels = {True: "trained", False: "not trained", None: None}
        print_table((ngram["ngram"], labels[ngram["trained"]]) for ngram in reply["ngrams"])

    _ask(vocabulary.ngrams, show, model, json, {}, word=word)
