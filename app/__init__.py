"""What people run: the command line, the HTTP service and the explorer page."""

from typing import TYPE_CHECKING

__all__ = ["create_router"]

if TYPE_CHECKING:
    from wordvane.app.service.router import create_router
else:  # FastAPI is imported on first use, as it would nearly double the time of a command's one query

    def __getattr__(name: str) -> object:
        if name != "create_router":
            raise AttributeError(f"module 'wordvane.app' has no attribute '{name}'")
        from wordvane.app.service.router import create_router

        return create_router

    def __dir__() -> list[str]:
        return __all__
