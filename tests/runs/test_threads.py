import os
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopinion as hp
from hopinion.pulse import IN_PYTHON, new_pulse
from hopinion.runs import cgroups
from hopinion.runs.memory import workers_that_fit
from hopinion.runs.simulate import allocate, make_plan
from hopinion.runs.threads import Pace, allowed_cores, spread

V1 = "4:memory:/job\n3:cpu,cpuacct:/job/step\n0::/"
PERIOD = {"cpu/job/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "cores", "memory"),
    [
        ("0::/", {"cpu.max": "100000 100000", "memory.max": "5000"}, 1, [5000]),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 32, []),
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "800000 100000"}, 3, []),
        ("0::/a", {"a/memory.max": "max", "a/memory.high": "4000"}, 32, [4000]),
        ("0::/unseen", {"cpu.max": "20000 100000"}, 1, []),
        ("0::/", {"cpu.max": "6400000 100000"}, 32, []),
        (
            V1,
            PERIOD | {"cpu/job/cpu.cfs_quota_us": "400000", "memory/job/memory.limit_in_bytes": "7"},
            4,
            [7],
        ),
        (V1, PERIOD | {"cpu/job/cpu.cfs_quota_us": "-1"}, 32, []),
        (None, {}, 32, []),
    ],
)
def test_the_limits_of_a_container_count(membership, files, cores, memory, tmp_path, monkeypatch):
    for name, text in (files | ({"cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(cgroups, "_MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(cgroups, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32), raising=False)
    monkeypatch.setattr("hopinion.runs.threads.cpu_quotas", cgroups.cpu_quotas.__wrapped__)
    assert (allowed_cores(), cgroups.memory_limits()) == (cores, memory)


@given(st.integers(1, 10**5), st.integers(1, 8), st.floats(1e-7, 1e-3))
def test_batches_cover_the_work_in_few_calls_and_none_takes_long(total, workers, seconds_each):
    pace, sizes = Pace(0.1), []
    while size := pace.batch(total - pace.done, workers):
        pace.note(size, size * seconds_each)
        sizes.append(size)
    assert sum(sizes) == total and max(sizes) * seconds_each <= 0.1001
    assert len(sizes) < 1.1 * total * seconds_each / 0.1 + 12 * workers


def test_a_typo_in_workers_starts_no_more_threads_than_the_system_allows():
    assert workers_that_fit(10**12, 0, 0) <= max(256, os.cpu_count())


def test_work_that_spends_its_time_in_python_goes_on_with_one_thread(monkeypatch):
    def work(items, pulse):
        batches.append((threading.get_ident(), items))
        pulse[IN_PYTHON] = 1e3

    batches = []
    monkeypatch.setattr("hopinion.runs.threads._TRUSTED_SECONDS", 1e3)
    spread(work, 10**6, 4)
    assert sum(len(items) for _, items in batches) == 10**6
    assert len({thread for thread, items in batches if len(items) > 1}) == 1


def test_a_job_reports_the_time_that_its_changes_take_in_python():
    def reported(**options):
        job = voters.prepare(make_plan(voters, steps=2, **options))
        job.run(range(2000), allocate(job, 2000), pulse := new_pulse())
        return pulse[IN_PYTHON]

    voters, changes = hp.classic.Voter(people=5), {1: {"noise": 0.5}}
    assert reported(changes=changes) > 0
    assert reported() == reported(changes=changes, observe={"own": lambda _: 0}) == 0
