"""Optional dependencies."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from wordvane.errors import WordvaneError


def require(module: str, extra: str, purpose: str) -> Any:
    """Import a module that only an extra installs, or say how to get it."""
    if find_spec(module) is None:
        raise WordvaneError(
            f"{purpose} needs the {module} package. Install Wordvane's `{extra}` extra: "
            f'run `pip install ".[{extra}]"` in its source folder.'
        )
    return import_module(module)
