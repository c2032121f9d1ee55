"""Counting the CPUs of a container."""

import faiss
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import wordvane
from tests.helpers import TINY, clustered
from wordvane.cpu import available_cpus
from wordvane.search import calibration


def v1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100000}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/pod/box", {"pod/cpu.max": "250000 100000", "pod/box/cpu.max": "max 100000"}, 3),
        ("0::/pod/box", {"pod/cpu.max": "800000 100000", "pod/box/cpu.max": "200000 100000"}, 2),
        ("0::/pod/box", {"other/cpu.max": "100000 100000"}, 64),
        ("3:cpuset:/\n2:cpu,cpuacct:/pod/box\n0::/", v1("cpu", -1) | v1("cpu/pod", 400000), 4),
        ("2:cpu,cpuacct:/docker/hidden", v1("cpu", 100000), 1),
    ],
)
def test_threads_follow_the_tightest_quota(tmp_path, monkeypatch, membership, files, expected):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert available_cpus(tmp_path, tmp_path / "membership") == expected
    assert available_cpus(tmp_path, tmp_path / "absent") == 64


def test_an_index_is_built_within_the_quota_or_the_threads_asked_for(tmp_path, monkeypatch):
    seen, words = [], [f"w{row}" for row in range(calibration.QUERIES + calibration.HELD_OUT + 100)]
    monkeypatch.setattr(calibration, "EXACT_VALUES", 1000)
    monkeypatch.setattr(calibration, "available_cpus", lambda: 2)
    monkeypatch.setattr(
        calibration, "_calibrated", lambda *_: seen.append({p["num_threads"] for p in threadpool_info()})
    )
    with threadpool_limits(4):
        wordvane.from_arrays(words, clustered(len(words), 4), tmp_path / "quota")
        wordvane.train([words], tmp_path / "asked", threads=1, **TINY)
        assert seen == [{2}, {1}] and faiss.omp_get_max_threads() == 4
