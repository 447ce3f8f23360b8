import os

import pytest

from spacy_depprobe.corpora.workers import default_jobs
from spacy_depprobe.system import resources

GB = 10**9
V2, V1 = "0::/jobs/ours", "4:memory:/docker/ours\n2:cpu,cpuacct:/docker/ours"


@pytest.fixture
def container(tmp_path, monkeypatch):
    """A machine of 64 cores and 500 GB, whose control groups have these files."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    memory = resources.psutil.virtual_memory()._replace(available=500 * GB)
    monkeypatch.setattr(resources.psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(resources, "_GROUPS", tmp_path)
    monkeypatch.setattr(resources, "_MEMBERSHIPS", tmp_path / "memberships")

    def write(memberships, files):
        for name, text in {"memberships": memberships, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


def v1_quota(microseconds):
    return {"cpu,cpuacct/cpu.cfs_quota_us": microseconds, "cpu,cpuacct/cpu.cfs_period_us": 100000}


@pytest.mark.parametrize(
    ("memberships", "files", "jobs"),
    [
        (V2, {"jobs/ours/cpu.max": "max 100000", "jobs/ours/memory.max": "max"}, 64),
        (V2, {"jobs/ours/cpu.max": "400000 100000"}, 4),
        (V2, {"jobs/ours/cpu.max": "400000 100000", "jobs/cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"memory.max": GB}, 1),
        (V1, v1_quota(-1), 64),
        (V1, v1_quota(300000), 3),
        (V1, {"memory/memory.limit_in_bytes": GB}, 1),
    ],
)
def test_jobs_keep_within_a_containers_limits(container, memberships, files, jobs):
    container(memberships, files)
    assert default_jobs() == jobs


def test_a_system_with_no_control_groups_has_all_its_cores(container):
    assert default_jobs() == 64
