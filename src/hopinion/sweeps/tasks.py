"""What a worker does. A task has a time limit, and hands back the samples that it did not get to.

So nobody has to know beforehand what a point costs, and results come in every few seconds whatever it is.
"""

import threading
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
from hopinion.runs.threads import Pace
from hopinion.sweeps.pieces import Piece, Schema
from hopinion.sweeps.study import Recipe
from hopinion.version import STREAM_VERSION, __version__

_MOST_KEPT = 8
_KEPT: dict[str, Any] = {}  # the contents of parcels that this process was sent, the last used last
_KEEPING = threading.Lock()


class Parcel(NamedTuple):
    """A large value, which workers keep. Most tasks only name it."""

    name: str
    content: Any = None


class Assignment(NamedTuple):
    """Consecutive samples to compute at one point."""

    key: str
    values: Mapping[str, Any]  # some may be in parcels
    seed: int
    samples: range


@dataclass(frozen=True)
class Task:
    """All that a worker needs. It reads and writes no file."""

    recipe: Recipe | Parcel
    assignments: list[Assignment]
    seconds: float  # after which it starts no more samples
    threads: int = 1
    pulse: np.ndarray = field(default_factory=new_pulse)  # reaches the worker only within this process
    versions: tuple[str, int] = (__version__, STREAM_VERSION)


class Delivery(NamedTuple):
    """The samples that were computed, from the first assignment on, and the time that they took."""

    pieces: list[Piece]
    seconds: float
    lacks_parcel: bool = False


def perform(task: Task) -> Delivery:
    """Work through the assignments in order until the time is up."""
    if task.versions != (__version__, STREAM_VERSION):
        raise InputError(f"a worker has hopinion {__version__}, but the sweep has {task.versions[0]}")
    began, pieces = time.perf_counter(), list[Piece]()
    pulse = task.pulse if task.pulse.flags.owndata else task.pulse.copy()  # it may have come read-only
    for key, packed, seed, samples in task.assignments:
        try:
            recipe, values = _opened(task.recipe), {name: _opened(value) for name, value in packed.items()}
        except KeyError:
            return Delivery(pieces, time.perf_counter() - began, lacks_parcel=True)
        job = recipe.job(values, seed)
        memory.require(job.working_bytes, f"one sample on the {job.engine} engine")
        out = allocate(job, len(samples))
        count = _run_until(job, samples, out, pulse, task.threads, began + task.seconds)
        if count < len(samples):
            out = {name: array[:count].copy() for name, array in out.items()}
        pieces.append(Piece(key, samples[:count], Schema.of(job), out))
        if pulse[STOP] or time.perf_counter() > began + task.seconds:
            break
    return Delivery(pieces, time.perf_counter() - began)


def _opened(value: Any) -> Any:
    if not isinstance(value, Parcel):
        return value
    with _KEEPING:
        if (content := _KEPT.pop(value.name, value.content)) is None:
            raise KeyError(value.name)
        _KEPT[value.name] = content
        if len(_KEPT) > _MOST_KEPT:
            del _KEPT[next(iter(_KEPT))]
    return content


def _run_until(
    job: Job, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, threads: int, deadline: float
) -> int:
    """Run at least one sample, and return the number that are done."""
    pace, now = Pace(), time.perf_counter()
    while True:
        rows = slice(pace.done, pace.done + pace.batch(len(samples) - pace.done))
        job.run(samples[rows], {name: array[rows] for name, array in out.items()}, pulse, threads)
        pulse[DONE] = 0
        before, now = now, time.perf_counter()
        pace.note(len(samples[rows]), now - before)
        if pace.done == len(samples) or now > deadline or pulse[STOP]:
            return pace.done
