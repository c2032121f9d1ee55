"""Worker processes: how one starts, and how the parent looks after several."""

import ctypes
import logging
import os
import signal
import sys

from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from wordvane.app.service.application import create_app
from wordvane.app.service.settings import ServerSettings
from wordvane.app.service.telemetry import configure_logging
from wordvane.errors import WordvaneError, validated
from wordvane.processes import stop_with_parent

log = logging.getLogger("wordvane")


def start_worker() -> FastAPI:
    """A worker's application. If it cannot be built, the exit status tells the parent not to try again."""
    configure_logging()
    stop_with_parent()
    if hasattr(signal, "SIGBUS"):
        ctypes.CDLL(None).signal(int(signal.SIGBUS), _explain_bus_error)
    try:
        return create_app(validated(ServerSettings))
    except Exception as error:
        log.exception("worker cannot start", extra={"facts": {"reason": repr(error)}})
        sys.exit(STARTUP_FAILURE)


@ctypes.CFUNCTYPE(None, ctypes.c_int)  # Python runs its own handlers only after the faulting read, which never ends
def _explain_bus_error(number: int) -> None:
    log.critical(
        "a model's file was cut short or overwritten in place while it was being served; "
        "to copy a model in, add its data folder under a new name and then move manifest.json into place"
    )
    os._exit(128 + number)


class Supervisor(Multiprocess):
    """uvicorn's parent process, which replaces a worker that dies and gives up on one that cannot start."""

    def run(self) -> None:
        super().run()
        if any(worker.exitcode == STARTUP_FAILURE for worker in self.processes):
            raise WordvaneError("A worker could not start, so the server has stopped. The log above says why.")

    def keep_subprocess_alive(self) -> None:
        workers = list(self.processes)
        super().keep_subprocess_alive()
        for worker in workers:
            if worker not in self.processes:
                log.error("worker died", extra={"facts": {"pid": worker.pid, "exit_status": worker.exitcode}})

    def terminate_all(self) -> None:
        for listener in self.sockets:
            listener.close()  # or new connections would queue on our copy, with no one to accept them
        super().terminate_all()
