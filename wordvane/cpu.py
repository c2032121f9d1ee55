"""How many threads this process may usefully run."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def available_cpus(cgroups: Path = CGROUPS, membership: Path = MEMBERSHIP) -> int:
    """The cores this process may run on, or the tightest CPU quota above it if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_quotas(cgroups, membership)])


def _quotas(cgroups: Path, membership: Path) -> Iterator[int]:
    try:
        lines = os.fsdecode(membership.read_bytes()).splitlines()
    except OSError:  # not Linux
        return
    for line in lines:
        _, controllers, group = line.split(":", 2)
        if not controllers:  # cgroup v2
            root, names = cgroups, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, names = cgroups / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = PurePosixPath(group.lstrip("/"))
        for folder in own, *own.parents:  # a container may see only its own group, as the root
            with suppress(OSError):
                quota, period = " ".join((root / folder / name).read_text() for name in names).split()
                if quota.isdigit():  # "max" and "-1" mean no quota
                    yield math.ceil(int(quota) / int(period))
