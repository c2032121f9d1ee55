"""How many threads this process may usefully run."""

import math
import os
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")
QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # cgroup v2, v1


def available_cpus(cgroup: Path = CGROUP) -> int:
    """The cores this process may run on, or its container's CPU quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in QUOTA_FILES:
        if (cgroup / names[0]).exists():
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if quota.isdigit():  # "max" and "-1" mean no quota
                return min(cores, math.ceil(int(quota) / int(period)))
    return cores
