"""What a sweep will take, from timing a few samples."""

import time
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hopinion.runs.model import Job
from hopinion.runs.simulate import collect
from hopinion.sweeps.grid import Address
from hopinion.sweeps.sweep import Sweep
from hopinion.sweeps.table import result_bytes

_TIMED_POINTS = 24
_SECONDS_A_POINT = 0.15
_GOLDEN = (5**0.5 - 1) / 2


class Forecast(NamedTuple):
    """The answer of a dry run."""

    engines: dict[str, int]  # how many points each runs
    missing: int  # samples that are still to be computed
    result_bytes: int
    working_bytes: int  # for each thread
    timed: int  # the number of points that were timed
    seconds: float  # on one thread


def forecast(sweep: Sweep) -> Forecast:
    """Time samples at points all over the grid. Nothing is written."""
    study = sweep.study
    study.require_memory()
    missing: Counter[Address] = Counter()
    for address, samples in sweep.gather().missing(study.frame, sweep.settings.shard):
        missing[address] += len(samples)
    seconds, timed = 0.0, 0
    for group in _groups([address for address in study.grid if address in missing]):
        # Golden-ratio places within the groups fall in step with no axis of the grid.
        address = group[int((timed + 0.5) * _GOLDEN % 1 * len(group))]
        job = study.recipe.job(study.at(address), study.frame.points[address].seed)
        seconds += _seconds_a_sample(job, study.samples) * sum(missing[other] for other in group)
        timed += 1
    engines = Counter(point.engine for point in study.frame.points.values())
    size = result_bytes(len(study.grid), study.samples, study.frame.schema)
    return Forecast(dict(engines), missing.total(), size, study.working_bytes, timed, seconds)


def _groups(addresses: list[Address]) -> list[list[Address]]:
    """Stretches of neighbouring points, for each of which one will be timed."""
    edges = np.linspace(0, len(addresses), min(_TIMED_POINTS, len(addresses)) + 1).round().astype(int)
    return [addresses[first:stop] for first, stop in pairwise(edges)]


class _Enough(Exception):
    """Ends a sample whose pace is known."""


def _seconds_a_sample(job: Job, samples: int) -> float:
    spent, count = 0.0, 0
    seconds, whole = _time(job, range(1))  # this also compiles, or loads the kernels
    while whole and spent < _SECONDS_A_POINT and count < samples:
        size = max(1, min(4 * count, samples - count, int(count * _SECONDS_A_POINT / (spent or 1))))
        seconds, whole = _time(job, range(count, count + size))
        spent, count = spent + seconds, count + size
    return spent / count if count else seconds


def _time(job: Job, samples: range) -> tuple[float, bool]:
    """The seconds that samples take, and whether they ran to the end. Long ones are judged by their pace."""
    marks: list[tuple[float, float]] = []

    def watch(share: float) -> None:
        if 0 < share < 1 and (not marks or share > marks[-1][1]):
            marks.append((time.perf_counter(), share))
            if len(marks) > 2:
                raise _Enough

    began = time.perf_counter()
    with suppress(_Enough):
        collect(job, samples, 1, watch)
        return time.perf_counter() - began, True
    return (marks[-1][0] - marks[0][0]) / (marks[-1][1] - marks[0][1]), False
