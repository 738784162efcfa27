"""The limits of containers and batch jobs, in copies of the files that Linux provides."""

import os

import pytest

from threshnet.runtime import control_groups, parallel
from threshnet.runtime.memory import available_memory


@pytest.fixture
def container(tmp_path, monkeypatch):
    def set_up(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        parallel._cpu_limits.cache_clear()

    monkeypatch.setattr(control_groups, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(control_groups, "_MOUNT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    yield set_up
    parallel._cpu_limits.cache_clear()


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100000}


@pytest.mark.parametrize(
    ("membership", "files", "threads"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "12800000 100000"}, 64),
        ("0::/pod/app", {"pod/cpu.max": "200000 50000", "pod/app/cpu.max": "max 100000"}, 4),
        ("5:cpuset:/\n4:cpu,cpuacct:/job\n0::/", version_1("cpu/job", 600000), 6),
        ("4:cpu,cpuacct:/docker/1f3a", version_1("cpu", 300000), 3),
        ("4:cpu:/", version_1("cpu", -1), 64),
    ],
)
def test_the_default_thread_count_obeys_a_cpu_quota(container, membership, files, threads):
    container(membership, files)
    assert parallel.thread_count(None) == threads
    assert parallel.thread_count(100) == 100


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job", {"job/memory.max": 5000, "job/memory.stat": "file 9\nanon 1000"}),
        (
            "3:memory:/job",
            {"memory/memory.limit_in_bytes": 5000, "memory/memory.stat": "total_rss 1000"},
        ),
    ],
)
def test_available_memory_obeys_a_limit(container, membership, files):
    container(membership, files)
    assert available_memory() == 4000
