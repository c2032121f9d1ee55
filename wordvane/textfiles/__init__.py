"""Users' files: opening them, telling what they hold, and reading tables."""

from wordvane.textfiles.opening import bare_name

__all__ = ["bare_name"]
