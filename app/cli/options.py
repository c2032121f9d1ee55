"""Options that many commands share, and options made from the fields of a settings class."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

Command = Callable[..., None]

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what an earlier run wrote there.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, as the HTTP API would.")]


def options_from(schema: type[BaseModel], *only: str) -> Callable[[Command], Command]:
    """Give a command an option for each described field. Its `**values` get those that the user gave, unparsed."""
    fields = {
        name: field
        for name, field in schema.model_fields.items()
        if field.description and name != "model" and (not only or name in only)
    }

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> None:
            command(**{name: value for name, value in values.items() if name not in fields or value not in (None, [])})

        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        parameters = [*own, *(_option(name, field) for name, field in fields.items())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    flag = "--" + name.replace("_", "-")
    kinds = get_args(field.annotation) if type(None) in get_args(field.annotation) else (field.annotation,)
    default = (
        f" [default: {field.default}]"
        if isinstance(field.default, str | int | float) and field.default is not False
        else ""
    )
    text = f"{field.description}{default}"
    kind: Any = str
    if kinds[0] is bool:
        kind, option = bool, typer.Option(f"{flag}/--no-{flag[2:]}" if field.default is not False else flag, help=text)
    elif get_origin(kinds[0]) is list:
        kind, option = list[str], typer.Option(flag, help=f"{text} Repeat for more.")
    else:
        choices = "|".join(get_args(kinds[0])) if get_origin(kinds[0]) is Literal else None
        metavar = choices or ("N" if kinds[0] in (int, float) else "TEXT")
        flags = [flag, f"-{name}"] if len(name) == 1 else [flag]
        option = typer.Option(*flags, help=text, metavar=metavar)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )
