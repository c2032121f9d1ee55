"""The two web pages, the explorer and the API reference. They load nothing from any other host."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

FOLDER = Path(__file__).parent.parent / "explorer"
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "cache-control": "no-cache",  # so that a browser never mixes one release's scripts with another's
}


class PageFiles(StaticFiles):
    """Static files, each sent with `HEADERS`."""

    def file_response(self, *arguments: Any, **keywords: Any) -> Response:
        response = super().file_response(*arguments, **keywords)
        response.headers.update(HEADERS)
        return response


def add_pages(app: FastAPI) -> None:
    """Serve the explorer at /, the API reference at /docs, and the files that they load under /explorer."""
    files = PageFiles(directory=FOLDER)

    @app.get("/", include_in_schema=False)
    async def explorer(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    @app.get("/docs", include_in_schema=False)
    async def reference(request: Request) -> Response:
        return await files.get_response("reference.html", request.scope)

    app.mount("/explorer", files)
