"""The commands that run a server."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from wordvane.app.cli.options import options_from
from wordvane.app.cli.output import say
from wordvane.app.demo import examples, prepare
from wordvane.app.service.server import run_server
from wordvane.app.service.settings import ServerSettings
from wordvane.errors import validated


@options_from(ServerSettings)
def serve_command(
    models: Annotated[
        list[Path] | None, typer.Argument(metavar="MODEL", help="Model folders, folders of them, or vector files.")
    ] = None,
    **values: Any,
) -> None:
    """Each option is also a variable: --max-k is WORDVANE_MAX_K. The models are WORDVANE_MODELS."""
    if models:
        values["models"] = models
    run_server(validated(ServerSettings, **values), say)


@options_from(ServerSettings)
def demo_command(
    folder: Annotated[Path, typer.Option(envvar="WORDVANE_FOLDER", help="Where the model is kept.")] = Path("models"),
    corpus: Annotated[Path | None, typer.Option(envvar="WORDVANE_CORPUS", help="Train on this instead.")] = None,
    **values: Any,
) -> None:
    """The corpus is the State of the Union addresses. If WORDVANE_MODELS is set, those are served instead."""
    settings = validated(ServerSettings, **values)
    if settings.models:
        return run_server(settings, say)
    settings = settings.model_copy(update={"models": [prepare(folder, corpus)]})
    run_server(settings, say, None if corpus else partial(_greet, keyed=bool(settings.api_key)))


def _greet(url: str, keyed: bool) -> None:
    say("\n".join(["", f"Open {url} in a browser, or try:", *(f"  {line}" for line in examples(url, keyed)), ""]))
