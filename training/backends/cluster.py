"""The processes that train together: one alone, or the ranks that `torchrun` started."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from wordvane.arrays import Array
from wordvane.errors import WordvaneError
from wordvane.extras import require
from wordvane.options import option


class Cluster:
    """A cluster of one, for which every exchange is already done."""

    rank = 0
    size = 1
    local_size = 1  # the ranks on this machine

    @property
    def leads(self) -> bool:
        """Whether this is the rank that reports and writes."""
        return self.rank == 0

    def barrier(self) -> None:
        """Wait until every rank is here."""
        self.gather(None)

    def sum(self, values: Array) -> None:
        """Replace the values by their sum over the ranks."""

    def max(self, values: Array) -> None:
        """Replace the values by their maximum over the ranks."""

    def broadcast(self, values: Array) -> None:
        """Replace the values by the first rank's."""

    def gather(self, value: Any) -> list[Any]:
        """Every rank's value."""
        return [value]


class TorchCluster(Cluster):
    """Ranks that exchange arrays through torch.distributed's Gloo back end."""

    def __init__(self, torch: Any) -> None:
        self._tensor, self._world = torch.from_numpy, torch.distributed
        self.rank, self.size = self._world.get_rank(), self._world.get_world_size()
        self.local_size = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))

    def _exchange(self, collective: Any, *arguments: Any) -> None:
        try:
            collective(*arguments)
        except RuntimeError as error:
            raise WordvaneError(
                f"Rank {self.rank} lost contact with another rank, so training has stopped. "
                f"Run it again with {option('resume', True)} to go on from the last checkpoint."
            ) from error

    def sum(self, values: Array) -> None:
        self._exchange(self._world.all_reduce, self._tensor(values))

    def max(self, values: Array) -> None:
        self._exchange(self._world.all_reduce, self._tensor(values), self._world.ReduceOp.MAX)

    def broadcast(self, values: Array) -> None:
        self._exchange(self._world.broadcast, self._tensor(values), 0)

    def gather(self, value: Any) -> list[Any]:
        values = [None] * self.size
        self._exchange(self._world.all_gather_object, values, value)
        return values


@contextmanager
def join_cluster(wanted: bool) -> Iterator[Cluster]:
    """Join the other ranks, if that is wanted and `torchrun` started this process."""
    if not wanted or int(os.environ.get("WORLD_SIZE", "1")) == 1 or "MASTER_ADDR" not in os.environ:
        yield Cluster()
        return
    torch = require("torch", "torch", "Training under torchrun")
    ours = not torch.distributed.is_initialized()
    if ours:
        try:
            torch.distributed.init_process_group("gloo")
        except RuntimeError as error:
            raise WordvaneError(f"The ranks could not connect.{_loopback_advice()} PyTorch says: {error}") from error
    try:
        yield TorchCluster(torch)
    finally:
        if ours:
            torch.distributed.destroy_process_group()


def _loopback_advice() -> str:
    """Gloo tells the other ranks to call the address of this machine's name, which Debian sets to 127.0.1.1."""
    with suppress(OSError):
        address = socket.gethostbyname(socket.gethostname())
        if address.startswith("127.") and "GLOO_SOCKET_IFNAME" not in os.environ:
            return (
                f" This machine's name resolves to {address}, which other machines cannot reach: "
                "set GLOO_SOCKET_IFNAME to its network interface, such as eth0."
            )
    return ""
