"""What a worker does. A task has a time limit, and hands back the samples that it did not get to.

So nobody has to know beforehand what a point costs, and results come in every few seconds whatever it is.
"""

import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import with_numbers
from hopinion.pulse import DONE, IN_PYTHON, STOP, new_pulse
from hopinion.runs import memory
from hopinion.runs.model import Model, Plan, Portion
from hopinion.runs.simulate import allocate
from hopinion.runs.threads import Pace
from hopinion.sweeps.points import Template, split_values
from hopinion.version import STREAM_VERSION, __version__

_MOST_KEPT = 8
_KEPT: dict[str, Any] = {}  # the large values that this process was sent, the last used last
_KEEPING = threading.Lock()


class LargeValue(NamedTuple):
    """A value that workers keep. Most tasks only name it."""

    name: str
    content: Any = None


class Assignment(NamedTuple):
    """The samples from `first[i]` up to `stop[i]` at the i-th of some points of one group."""

    values: Mapping[str, Any]  # those of the first point; some may be a `LargeValue`
    numbers: Mapping[str, np.ndarray]  # those in which the points differ
    seeds: np.ndarray
    first: np.ndarray
    stop: np.ndarray


@dataclass(frozen=True)
class Task:
    """All that a worker needs. It reads and writes no file."""

    template: Template | LargeValue
    assignments: list[Assignment]
    seconds: float  # after which it starts no more samples
    threads: int = 1
    pulse: np.ndarray = field(default_factory=new_pulse)  # reaches the worker only within this process
    versions: tuple[str, int] = (__version__, STREAM_VERSION)


class TaskResult(NamedTuple):
    """The outcomes of each assignment that was begun, their number of samples, and the time they took."""

    outcomes: list[dict[str, np.ndarray]]
    samples: int
    seconds: float
    cpu_seconds: tuple[float, float] = (0, 0)  # of its own thread: in all, and in Python
    lacks_value: bool = False


def perform(task: Task) -> TaskResult:
    """Work through the assignments in order until the time is up."""
    if task.versions != (__version__, STREAM_VERSION):
        raise InputError(f"a worker has hopinion {__version__}, but the sweep has {task.versions[0]}")
    began, outcomes, count = time.perf_counter(), list[dict[str, np.ndarray]](), 0
    cpu = time.thread_time()
    pulse = task.pulse if task.pulse.flags.owndata else task.pulse.copy()  # it may have come read-only
    for assignment in task.assignments:
        try:
            template = _opened(task.template)
            values = {name: _opened(value) for name, value in assignment.values.items()}
        except KeyError:
            return TaskResult(outcomes, count, time.perf_counter() - began, lacks_value=True)
        model, plan = template.at(values, int(assignment.seeds[0]))
        job = template.job(model, plan)
        memory.require(job.working_bytes, f"one sample on the {job.engine} engine")
        out = allocate(job, size := int((assignment.stop - assignment.first).sum()))
        portions = _Portions(_points_of(assignment, model, plan), pulse, began + task.seconds)
        if hasattr(job, "run_portions"):
            job.run_portions(portions, out, pulse, task.threads)
        else:
            for portion in portions:
                job = job if portion.plan is plan else template.job(portion.model, plan := portion.plan)
                rows = slice(portion.row, portion.row + len(portion.samples))
                job.run(portion.samples, {name: out[name][rows] for name in out}, pulse, task.threads)
        pulse[DONE], count = 0, count + portions.done
        outcomes.append(
            {name: out[name][: portions.done].copy() for name in out} if portions.done < size else out
        )
        if portions.must_end():
            break
    return TaskResult(
        outcomes, count, time.perf_counter() - began, (time.thread_time() - cpu, pulse[IN_PYTHON])
    )


def _opened(value: Any) -> Any:
    if not isinstance(value, LargeValue):
        return value
    with _KEEPING:
        if (content := _KEPT.pop(value.name, value.content)) is None:
            raise KeyError(value.name)
        _KEPT[value.name] = content
        if len(_KEPT) > _MOST_KEPT:
            del _KEPT[next(iter(_KEPT))]
    return content


def _points_of(assignment: Assignment, model: Model, plan: Plan) -> Iterator[tuple[Model, Plan, range]]:
    """The model, the plan and the samples of each point, from the checked model and plan of the first."""
    samples = map(range, assignment.first.tolist(), assignment.stop.tolist())
    yield model, plan, next(samples)
    of_model, of_plan = split_values(assignment.numbers)
    of_model = {name: _as_held(column, model, name) for name, column in of_model.items()}
    of_plan = {name: column.tolist() for name, column in (of_plan | {"seed": assignment.seeds}).items()}
    for place, own in enumerate(samples, 1):
        yield (
            with_numbers(model, {name: column[place] for name, column in of_model.items()}),
            with_numbers(plan, {name: column[place] for name, column in of_plan.items()}),
            own,
        )


def _as_held(numbers: np.ndarray, model: Model, name: str) -> list:
    """The numbers as integers or floats, whichever the model made of the first."""
    whole = isinstance(getattr(model, name), int) if "." not in name else numbers[0] == round(numbers[0])
    return numbers.astype(int if whole else float).tolist()


class _Portions:
    """The samples of some points, in quick portions, until the deadline. There is at least one."""

    def __init__(
        self, points: Iterator[tuple[Model, Plan, range]], pulse: np.ndarray, deadline: float
    ) -> None:
        self.points, self.pulse, self.deadline = points, pulse, deadline
        self.done = 0  # samples

    def must_end(self) -> bool:
        return time.perf_counter() > self.deadline or bool(self.pulse[STOP])

    def __iter__(self) -> Iterator[Portion]:
        for model, plan, samples in self.points:
            for part in _paced(samples) if len(samples) > 1 else (samples,):
                yield Portion(model, plan, part, self.done)
                self.done += len(part)
                if self.must_end():
                    return


def _paced(samples: range) -> Iterator[range]:
    """Parts that grow as long as they are quick."""
    pace = Pace()
    while left := len(samples) - pace.done:
        began, part = time.perf_counter(), samples[pace.done : pace.done + pace.batch(left)]
        yield part
        pace.note(len(part), time.perf_counter() - began)
