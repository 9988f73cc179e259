"""What a worker does. A task has a time limit, and hands back the samples that it did not get to.

So nobody has to know beforehand what a point costs, and results come in every few seconds whatever it is.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.pulse import DONE, STOP, new_pulse
from hopinion.runs import memory
from hopinion.runs.model import Job
from hopinion.runs.simulate import allocate
from hopinion.sweeps.pieces import Layout, Piece
from hopinion.sweeps.study import Recipe
from hopinion.version import STREAM_VERSION, __version__

_BATCH_SECONDS = 0.1
_GROWTH = 16  # a few quick samples do not prove that all are quick


class Part(NamedTuple):
    """Consecutive samples to compute at one point."""

    key: str
    values: Mapping[str, Any]
    seed: int
    samples: range


@dataclass(frozen=True)
class Task:
    """All that a worker needs. It reads and writes no file."""

    recipe: Recipe
    parts: list[Part]
    seconds: float  # after which it starts no more samples
    threads: int = 1
    pulse: np.ndarray = field(default_factory=new_pulse)  # reaches the worker only within this process
    versions: tuple[str, int] = (__version__, STREAM_VERSION)


class Report(NamedTuple):
    """The samples that were computed, from the start of the task's parts, and the time that they took."""

    pieces: list[Piece]
    seconds: float


def perform(task: Task) -> Report:
    """Work through the parts in order until the time is up. At least one sample is computed."""
    if task.versions != (__version__, STREAM_VERSION):
        raise InputError(f"a worker has hopinion {__version__}, but the sweep has {task.versions[0]}")
    began, pieces = time.perf_counter(), []
    pulse = task.pulse if task.pulse.flags.owndata else task.pulse.copy()  # it may have come read-only
    for part in task.parts:
        job = task.recipe.job(part.values, part.seed)
        memory.require(job.working_bytes, f"one sample on the {job.engine} engine")
        out = allocate(job, len(part.samples))
        count = _run_until(job, part.samples, out, pulse, task.threads, began + task.seconds)
        if count < len(part.samples):
            out = {name: array[:count].copy() for name, array in out.items()}
        pieces.append(Piece(part.key, part.samples[:count], Layout.of(job), out))
        if count < len(part.samples) or pulse[STOP] or time.perf_counter() > began + task.seconds:
            break
    return Report(pieces, time.perf_counter() - began)


def _run_until(
    job: Job, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, threads: int, deadline: float
) -> int:
    """Run ever larger batches, and return the number of samples that are done."""
    began, count, size = time.perf_counter(), 0, 1
    while True:
        rows = slice(count, count + size)
        job.run(samples[rows], {name: array[rows] for name, array in out.items()}, pulse, threads)
        pulse[DONE] = 0
        count, now = count + len(samples[rows]), time.perf_counter()
        if count == len(samples) or now > deadline or pulse[STOP]:
            return count
        size = max(1, int(count * min(_GROWTH, _BATCH_SECONDS / max(now - began, 1e-6))))
