"""How a process stops: on a signal, or with its parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_stop_signal(action: Callable[[], object]) -> Iterator[None]:
    """Call this on Ctrl-C or SIGTERM, in place of what they would do. Only the main thread can catch them."""
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda *_: action()) for number in signals}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def stop_with_parent() -> None:
    """In a child of `multiprocessing`, arrange for a SIGTERM once the parent is gone."""
    if parent := multiprocessing.parent_process():

        def wait() -> None:
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=wait, name="wordvane-parent", daemon=True).start()
