"""Counting the CPUs of a container."""

import pytest

from tests.helpers import ROOT
from wordvane.cpu import available_cpus

RELEASED = sorted((ROOT / "tests" / "released").glob("*/*/answers.json"))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu.max": "max 100000"}, None),
    ],
)
def test_threads_follow_the_cpu_quota(tmp_path, files, expected):
    (tmp_path / "cpu").mkdir()
    unlimited = available_cpus(tmp_path)
    for name, content in files.items():
        (tmp_path / name).write_text(content + "\n")
    assert available_cpus(tmp_path) == (expected or unlimited)
