"""The one job of all stepped models: changes, records, observers, averages and stopping."""

import math
import time
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from hopinion.compiling.records import Bound, aligned_zeros
from hopinion.errors import unknown
from hopinion.pulse import IN_PYTHON
from hopinion.runs import loop, outcomes
from hopinion.runs.conditions import read_condition
from hopinion.runs.loop import NEVER, Measurement, Process, RunSchedule
from hopinion.runs.model import Plan, Portion, Variable
from hopinion.runs.outcomes import MOMENTS, STOP_STEP, Outcome

# Seconds between two runs of the loop. What takes longer, such as drawing a network, is mostly compiled too.
_MOST_IN_PYTHON = 2e-4


class Stepper(ABC):
    """Holds one sample at a time of a model, on one thread."""

    process: Any  # a `Process`
    outcomes: Mapping[str, Outcome]
    _reading: tuple[Any, RunSchedule] | None = None  # some `outcomes`, and how to measure them all

    @abstractmethod
    def tune(self, model: Any, sample: int, changes: Collection[str] = ()) -> None:
        """Give the process these parameters: for the start of a sample, or after the named changes."""

    @abstractmethod
    def view(self) -> Any:
        """What an observer is given."""

    def working(self, steps: int) -> AbstractContextManager:
        """Holds while kernels run, for about so many steps."""
        return nullcontext()

    def change(self, model: Any, changes: Collection[str]) -> None:
        """Go on under other parameters."""
        if not changes:  # `tune` would take it for the start of a sample
            return
        process = self.process
        process.leave(process)
        self.tune(model, process.sample, changes)
        process.changed = True
        process.enter(process)

    def measurement(self, measure: Any, *arrays: np.ndarray) -> Measurement:
        """One that is made on this process. An outcome that was written for another record is refused."""
        return Measurement(Bound(measure, type(self.process)), *arrays)

    def measure(self, name: str) -> np.ndarray:
        """An outcome of the present state."""
        variable = self.outcomes[name].variable
        values = np.zeros(variable.shape)
        self.process.tabulate(self.process)
        self.outcomes[name].measure(self.process, values.reshape(-1))
        return values.astype(variable.dtype, copy=False)

    def measure_all(self) -> dict[str, Any]:
        """Every outcome of the present state, as a plain number or an array."""
        if self._reading is None or self._reading[0] is not self.outcomes:
            finals = [
                self.measurement(outcome.measure, np.zeros(math.prod(outcome.variable.shape)))
                for outcome in self.outcomes.values()
            ]
            self._reading = self.outcomes, RunSchedule(finals=finals)
        schedule, measured = self._reading[1], {}
        loop.measure_finals(self.process, schedule)
        for (name, outcome), final in zip(self.outcomes.items(), schedule.finals, strict=True):
            variable, values = outcome.variable, final.values
            if variable.sizes:
                measured[name] = values.astype(variable.dtype).reshape(variable.shape)
            else:
                measured[name] = values.astype(variable.dtype).item()
        return measured


def read_only(array: np.ndarray) -> np.ndarray:
    """A copy that is handed out, which must refuse a write, as that would not reach the sample."""
    array.flags.writeable = False
    return array


class OutcomeView:
    """A stepper's present state, as an observer sees it. Each outcome is an attribute."""

    _lock: AbstractContextManager = nullcontext()  # held while the state is read

    def __init__(self, stepper: Any) -> None:
        self._stepper = stepper

    @property
    def outcomes(self) -> dict[str, Any]:
        """All that `simulate` would report if the run ended here."""
        with self._lock:
            return self._stepper.measure_all()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # as a copy asks, before it has a stepper
            raise AttributeError(name)
        if name not in self._stepper.outcomes:
            raise AttributeError(unknown("outcome", name, self._stepper.outcomes))
        with self._lock:
            return read_only(self._stepper.measure(name))[()]


class Snapshot(NamedTuple):
    """Arrays that Python takes from a stepper: at some steps, which are their first axis, or at the end."""

    variables: dict[str, Variable]
    take: Callable[[Any], Mapping[str, np.ndarray]]
    steps: tuple[int, ...] = ()


class SteppedJob(ABC):
    """See `runs.model.Job`. A model's own job calls `lay_out` once it knows its outcomes."""

    engine: str
    working_bytes: int

    def __init__(self, model: Any, plan: Plan) -> None:
        self.adopt(model, plan)

    def adopt(self, model: Any, plan: Plan) -> None:
        """Take a model and a plan. Later ones differ from the first only in the seed and tuned numbers."""
        self.model, self.plan = model, plan
        self.phases = {}  # the model that is in force after a step
        for step, change in sorted((plan.changes or {}).items()):
            self.phases[step] = model = model.changed(change)

    @abstractmethod
    def stepper(self, threads: int) -> Stepper:
        """Allocate the state of one sample."""

    @abstractmethod
    def labels(self, dim: str) -> Any:
        """Those along one of the model's own axes, or None."""

    def lay_out(
        self,
        known: Mapping[str, Outcome],
        *,
        usual: str,
        varies: bool,
        snapshots: Collection[Snapshot] = (),
    ) -> None:
        """Name the variables. `usual` is recorded by default. If it `varies`, each sample is tuned."""
        plan, self.known, self.varies, self.snapshots = self.plan, known, varies, snapshots
        self.observers = plan.observe or {}
        final = {name: outcome.variable for name, outcome in known.items()}
        self.variables = self.final = final = final | outcomes.observers(plan, known)
        self.condition = read_condition(plan.until, final, self.coords) if plan.until else None
        cheap = [name for name, outcome in known.items() if outcome.cheap and name not in self.observers]
        self.averages = outcomes.averages(plan, final, cheap)
        more = outcomes.histories(plan, final, usual) | self.averages
        if plan.until:
            more["stop_step"] = STOP_STEP
        if plan.average_from is not None and "magnetization" in known:
            for name in more.keys() & MOMENTS.keys():
                raise outcomes.name_taken(name.removesuffix("_mean"))
            more |= outcomes.moments(math.sqrt(math.prod(known["magnetization"].variable.shape)))
        for snapshot in snapshots:
            more |= snapshot.variables
        axes = {dim for variable in more.values() for dim in variable.dims}
        for name in (more.keys() | axes) & self.observers.keys():
            raise outcomes.name_taken(name)
        self.variables = final | more

    def coords(self) -> dict[str, Any]:
        used = {dim for variable in self.variables.values() for dim in variable.dims}
        labels = {dim: self.plan.recorded_steps if dim == "step" else self.labels(dim) for dim in used}
        return {dim: labels[dim] for dim in sorted(used) if labels[dim] is not None}

    def run(self, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, threads: int = 1) -> None:
        self.run_portions([Portion(self.model, self.plan, samples)], out, pulse, threads)

    def run_portions(
        self, portions: Iterable[Portion], out: dict[str, np.ndarray], pulse: np.ndarray, threads: int = 1
    ) -> None:
        """Run each on one stepper. The job adopts their models, so no other thread may use it meanwhile."""
        stepper, rows = self.stepper(threads), len(next(iter(out.values()), ()))
        stepper.process.set(pulse=pulse, halts_at_consensus=self._stops_at_consensus)
        sample_range = _SampleRange(self, stepper, rows, out)
        try:
            with stepper.working(self.plan.steps * rows):
                for portion in portions:
                    sample_range.run(portion)
            sample_range.finish()
            if not self.observers:  # which may wait for something, and then every thread helps
                pulse[IN_PYTHON] += sample_range.in_python
        finally:
            # Its hooks refer back to it, which would keep the state until it is collected.
            del sample_range.schedule

    @property
    def _stops_at_consensus(self) -> bool:
        asked = self.condition
        if not asked or asked.name != "consensus":
            return False
        without, with_one = ((asked.low <= value <= asked.high) != asked.outside for value in (0, 1))
        return with_one and not without


def _seconds_since(began: float) -> float:
    return min(max(time.thread_time() - began, 0), _MOST_IN_PYTHON)


class _SampleRange:
    """The schedule of a range of samples, and what Python does when the loop comes back to it."""

    def __init__(self, job: SteppedJob, stepper: Stepper, rows: int, out: dict[str, np.ndarray]) -> None:
        self.job, self.stepper, self.out, plan = job, stepper, out, job.plan
        self.process: Process = stepper.process
        self.in_python, self._left_loop = 0.0, math.inf  # CPU seconds so far; and when the loop last returned
        self.snapshots = [each for each in job.snapshots if each.variables.keys() & out.keys()]
        for array in out.values():
            if plan.until and array.dtype.kind == "f":  # a sample that stops leaves its later records so
                array[...] = np.nan
        histories = [name for name in job.final if f"{name}_history" in out]
        averaged = [name for name in job.final if f"{name}_mean" in job.averages.keys() & out.keys()]
        longest = max(math.prod(variable.shape) for variable in job.final.values())
        self.values = aligned_zeros(longest, dtype=float)  # each is read before the next is measured
        pauses = sorted({*job.phases, *(step for each in self.snapshots for step in each.steps)})
        self.schedule = RunSchedule(
            steps=plan.steps,
            may_skip=job.observers.keys().isdisjoint([*averaged, job.condition and job.condition.name]),
            pauses=np.array([*pauses, NEVER]),
            pause=self._timed(self._pause),
            after_sample=[self._timed(self._close)] if self.snapshots else [],
            finals=[self._measurement(name, out[name]) for name in job.final if name in out],
            records=np.append(plan.recorded_steps if histories else [], NEVER).astype(np.int64),
            histories=[self._measurement(name, out[f"{name}_history"]) for name in histories],
            average_from=NEVER if plan.average_from is None else plan.average_from,
            averages=[self._measurement(name, out[f"{name}_mean"]) for name in averaged],
        )
        self.tunes_each_sample = bool(job.varies or job.phases)
        if self.tunes_each_sample:
            self.schedule.before_sample = [self._timed(self._tune)]
        self.tuned: Plan | None = None  # the plan of the last portion
        if asked := job.condition:
            self.schedule.set(place=asked.place, low=asked.low, high=asked.high, outside=asked.outside)
            self.schedule.conditions = [self._measurement(asked.name)]
            self.schedule.stop_times = out.get("stop_step", np.empty(rows))
        self.moments = np.zeros((rows, len(MOMENTS)))
        if plan.average_from is not None and "magnetization" in job.known:
            outcome = job.known["magnetization"]
            values = aligned_zeros(math.prod(outcome.variable.shape), dtype=float)
            self.schedule.magnetizations = [stepper.measurement(outcome.measure, values, self.moments)]

    def run(self, portion: Portion) -> None:
        """Run some samples into their rows."""
        model, plan, samples, row = portion
        job, schedule = self.job, self.schedule
        if plan is not job.plan:
            job.adopt(model, plan)
        if plan is not self.tuned:
            self.tuned, self.process.seed = plan, plan.seed
            if not self.tunes_each_sample:
                self.stepper.tune(job.model, samples.start)
        schedule.first_sample, schedule.samples, schedule.first_row = samples.start, len(samples), row
        self.in_python += _seconds_since(self._left_loop)
        loop.run(self.process, schedule)
        self._left_loop = time.thread_time()

    def _timed(self, hook: Callable[[], None]) -> Callable[[], None]:
        """The hook, with its time counted. Only some calls are timed, as that takes a microsecond."""
        turns, seconds = cycle(range(8)), 0.0

        def timed() -> None:
            nonlocal seconds
            if next(turns):
                hook()
            else:
                began = time.thread_time()
                hook()
                seconds = _seconds_since(began)
            self.in_python += seconds

        return timed

    def _tune(self) -> None:
        schedule = self.schedule
        self.stepper.tune(self.job.model, schedule.first_sample + schedule.row - schedule.first_row)

    def _measurement(self, name: str, target: np.ndarray | None = None) -> Measurement:
        values = self.values[: math.prod(self.job.final[name].shape)]

        def observe() -> None:
            values[0] = outcomes.observed(name, self.job.observers[name](self.stepper.view()))

        measure = observe if name in self.job.observers else self.job.known[name].measure
        measurement = self.stepper.measurement(measure, values)
        if target is not None and target.dtype == float:
            measurement.floats = target.reshape(-1, len(values))
        elif target is not None:
            measurement.set(wholes=target.reshape(-1, len(values)).view(np.uint8), width=target.itemsize)
        return measurement

    def _pause(self) -> None:
        step = self.process.step
        self._take_snapshots(step)
        if step in self.job.phases:
            self.stepper.change(self.job.phases[step], (self.job.plan.changes or {})[step])

    def _close(self) -> None:
        self._take_snapshots(self.process.step)
        for snapshot in self.snapshots:
            if not snapshot.steps:
                self._store(snapshot)

    def _take_snapshots(self, step: int) -> None:
        for snapshot in self.snapshots:
            place = bisect_left(snapshot.steps, step)
            if place < len(snapshot.steps) and snapshot.steps[place] == step:
                self._store(snapshot, place)

    def _store(self, snapshot: Snapshot, *place: int) -> None:
        for name, array in snapshot.take(self.stepper).items():
            if name in self.out:
                self.out[name][self.schedule.row, *place] = array

    def finish(self) -> None:
        """Turn the sums into means."""
        plan, out = self.job.plan, self.out
        if plan.average_from is None:
            return
        window = plan.steps - plan.average_from
        for name in self.job.averages.keys() & out.keys():
            out[name] /= window
        total, early, half = self.moments[:, 0], self.moments[:, 3], window // 2
        drift = (total - early) / (window - half) - (early / half if half else np.nan)
        for name, values in zip(MOMENTS, [*self.moments.T[:3] / window, drift], strict=True):
            if name in out and "magnetization" in self.job.known:
                out[name][:] = values
