"""Calling a function in a fresh interpreter. `multiprocessing` would run the caller's script there too."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from wordvane.errors import WordvaneError

T = TypeVar("T")


def call_in_subprocess(job: str, function: Callable[..., T], *arguments: Any) -> T:
    """The result of a function that can be imported and prints nothing. An error names the `job`."""
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((function, arguments)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        check=False,
    )
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise WordvaneError(f"The process that {job} ended with status {child.returncode}. {said}")
    return pickle.loads(child.stdout)


if __name__ == "__main__":
    function, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(function(*arguments), sys.stdout.buffer)
