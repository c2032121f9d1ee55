"""Running the service under uvicorn."""

import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from wordvane.app.service.registry import Registry
from wordvane.app.service.settings import ServerSettings
from wordvane.app.service.telemetry import configure_logging
from wordvane.app.service.workers import Supervisor
from wordvane.errors import WordvaneError
from wordvane.formats import import_vectors
from wordvane.options import options_named_as
from wordvane.textfiles import bare_name

SPARE_FILES = 1024  # for models, logs and connections that are being dropped


def run_server(
    settings: ServerSettings, say: Callable[[str], None], greet: Callable[[str], None] | None = None
) -> None:
    """Serve until Ctrl-C or SIGTERM. Whatever can be wrong with the port or a model is found before workers start."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once it has drained
    with _bind(settings) as listener, tempfile.TemporaryDirectory(prefix="wordvane-") as scratch:
        models = [_as_folder(path, Path(scratch, str(number)), say) for number, path in enumerate(settings.models)]
        names = ", ".join(Registry(models).models) or "no model yet"
        settings.model_copy(update={"models": models}).export()
        if settings.workers > 1:
            os.environ |= {"PROMETHEUS_MULTIPROC_DIR": scratch, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        _allow_open_files(settings.max_connections + SPARE_FILES)
        listener.listen()
        say(f"Serving {names} at {url} (API docs: {url}/docs). {settings.key_notice}")
        if greet:
            greet(url)
        with options_named_as("keywords"):  # a reply names parameters, even if a command started the server
            _serve(settings, listener)


def _serve(settings: ServerSettings, listener: socket.socket) -> None:
    config = uvicorn.Config(
        "wordvane.app.service.workers:start_worker",
        factory=True,
        http="wordvane.app.service.connection:Connection",
        ws="none",
        workers=settings.workers,
        root_path=settings.root_path.rstrip("/"),
        log_config={"version": 1, "disable_existing_loggers": False},
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=settings.keep_alive_seconds,
        timeout_graceful_shutdown=settings.shutdown_seconds,
    )
    configure_logging()
    with suppress(KeyboardInterrupt):
        if settings.workers > 1:
            Supervisor(config, [listener]).run()
        else:
            uvicorn.Server(config).run([listener])


def _allow_open_files(count: int) -> None:
    """The usual soft limit of 1,024 would stop us from accepting a client in place of a silent one."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))


def _bind(settings: ServerSettings) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        address = f"{settings.host}:{settings.port}"
        raise WordvaneError(f"Cannot listen on {address}: {error.strerror}. See --host and --port.") from None
    return listener


def _as_folder(path: Path, scratch: Path, say: Callable[[str], None]) -> Path:
    if not path.is_file():
        return path
    say(f"Importing {path} for this run. `wordvane import` would do that once for all.")
    model = import_vectors(path, scratch / bare_name(path))
    for note in model.manifest.description.notes():
        say(note)
    return model.path
