"""Other processes, Dask, kills and full disks: the result is the same to the last bit."""

import json
import multiprocessing
import os
import pickle
import random
import subprocess
import sys
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import toy
import xarray as xr
from toy import COMPUTED, Toy

import hopinion as hp
from hopinion.sweeps import tasks

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

GRID = {"p": [0.2, 0.5, 0.8], "people": [2, 3]}
same = xr.testing.assert_identical


@pytest.fixture(scope="module")
def children():
    context = multiprocessing.get_context("forkserver")
    heavy = ["h5netcdf", "h5py", "dask.array", "distributed", "pytest"]
    context.set_forkserver_preload(["hopinion.sweeps.sweep", "hopinion.society.model", *heavy])
    return context


def started(children, model, file_limit=None, **options):
    arguments = model, GRID, {"out": str(Path("a.nc").resolve())} | options, file_limit
    process = children.Process(target=toy.sweep_in_child, args=arguments, daemon=True)
    process.start()
    return process


def same_samples(result, **options):
    """Against an undisturbed sweep without pauses, which change no number."""
    fresh = hp.sweep(Toy(), GRID, seed=result.attrs["seed"], **options)
    xr.testing.assert_equal(result.drop_vars("key"), fresh.drop_vars("key"))


def test_threads_processes_and_shards_agree(children):
    def run(**options):
        over = {"p": [0.5, 0.9], "people": [2, 3]}
        return hp.sweep(
            hp.Society(neurons=1e6), over, steps=20, samples=50, seed=1, per_person=True, **options
        )

    one = run(workers=1)
    assert one.overlap.std("sample").min() > 0
    same(run(workers=2), one)
    with ProcessPoolExecutor(2, children) as pool:
        same(run(executor=pool), one)
        run(out="a.nc", shard="1/2", executor=pool)
        with pytest.raises(hp.InputError, match="top of a module"):
            run(executor=pool, observe={"own": lambda _: 1})
    run(out="a.nc", shard="2/2")
    same(run(out="a.nc"), one)


@pytest.mark.parametrize("swept", [False, True])
def test_large_values_are_sent_to_a_worker_once(children, swept, monkeypatch):
    class Weighed(ProcessPoolExecutor):
        def submit(self, function, task):
            sizes.append(len(pickle.dumps(task)))
            return super().submit(function, task)

    monkeypatch.setattr("hopinion.sweeps.schedule._TASK_BYTES", 50)
    sizes, large = [], np.ones(10**5)
    study = (Toy(), {"weights": {"a": large, "b": 2 * large}}) if swept else (Toy(weights=large), GRID)
    options = {"samples": 200 if swept else 60, "seed": 1}
    with Weighed(2, children) as pool:
        same(hp.sweep(*study, **options, executor=pool), hp.sweep(*study, **options))
    assert len(sizes) > 50 and sum(size > large.nbytes for size in sizes) < len(sizes) / 4


def test_a_worker_that_joins_late_is_sent_what_it_lacks():
    class Forgetful(Executor):
        def submit(self, function, task):
            tasks._KEPT.clear()
            (future := Future()).set_result(function(task))
            return future

    study = Toy(weights=np.ones(10**4)), GRID
    result = hp.sweep(*study, samples=20, seed=1, executor=Forgetful())
    assert len(COMPUTED) == 120
    same(result, hp.sweep(*study, samples=20, seed=1))


def test_a_sweep_without_a_seed_survives_twenty_kills(children):
    chance, slow, kept = random.Random(1), Toy(pause=0.004), [0]
    for turn in range(20):
        # The first kills come as it writes its file, and the others once it has written a checkpoint.
        written = "a.nc.checkpoints/*" + ".zip" * (turn > 3)
        before = set(Path().glob(written))
        process = started(children, slow, samples=400, workers=1)
        while set(Path().glob(written)) <= before and process.is_alive():
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.1))
        process.kill()
        process.join()
        assert process.exitcode == -9
        kept.append(int(hp.load("a.nc").done.sum()) if Path("a.nc").exists() else 0)
    assert kept == sorted(kept) and kept[-1] > 0
    result = hp.sweep(slow, GRID, samples=400, out="a.nc", workers=16)
    assert len(COMPUTED) == 2400 - kept[-1] and not Path("a.nc.checkpoints").exists()
    same_samples(result, samples=400)


def test_processes_that_start_together_agree_on_one_study(children):
    slow = Toy(pause=0.002)
    processes = [started(children, slow, samples=40, shard=shard) for shard in (None, None, "1/2", "2/2")]
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * 4
    same_samples(hp.load("a.nc"), samples=40)


@pytest.mark.parametrize("file_limit", [1500, 30_000])  # too little for a checkpoint; for the file
def test_a_full_disk_loses_nothing(children, file_limit):
    hp.sweep(Toy(), GRID, samples=100, out="a.nc", shard="1/2")
    process = started(children, Toy(), file_limit, samples=100)
    process.join()
    assert process.exitcode == 3
    kept = int(hp.load("a.nc").done.sum())
    assert kept == 600 if file_limit > 1500 else 300 <= kept < 600
    same_samples(hp.sweep(Toy(), GRID, samples=100, out="a.nc"), samples=100)


@pytest.fixture
def cluster(tmp_path):
    """The address of a `dask scheduler` on loopback, and two `dask worker` processes in an empty folder."""
    distributed = pytest.importorskip("distributed")
    (folder := tmp_path / "cluster").mkdir()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *local, "--scheduler-file", "scheduler.json"]
        return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    try:
        processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(scheduler_file=str(folder / "scheduler.json"), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_outlives_a_killed_worker(cluster, cli, monkeypatch):
    def kill_one(share):
        if 0.3 < share < 1 and workers[0].poll() is None:
            workers[0].kill()

    monkeypatch.setattr("hopinion.sweeps.schedule._TASK_BYTES", 300)
    address, workers = cluster
    model = Toy(pause=0.003, weights=np.ones(10**4))
    result = hp.sweep(model, GRID, samples=80, seed=1, executor=address, progress=kill_one)
    assert workers[0].wait(5) == -9 and not COMPUTED
    same(result, hp.sweep(model, GRID, samples=80, seed=1, workers=8))
    flags = ["--neurons=1e6", "--people=2,3", "--steps=20", "--seed=1", "--per-person"]
    assert cli("sweep", *flags, "--scheduler", address, "--out=dask.nc")[0] == 0
    assert cli("sweep", *flags, "--out=threads.nc")[0] == 0
    same(hp.load("dask.nc"), hp.load("threads.nc"))
