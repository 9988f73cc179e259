"""The points to compute, in groups that differ only in numbers.

Checking a model and preparing its job can take a hundred times as long as a small sample. So a group has one
job, which takes each point's numbers as they come; see `Model.can_tune`.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.pulse import STOP
from hopinion.runs import memory
from hopinion.runs.model import Job, Model, Plan, Variable
from hopinion.runs.progress import reporting
from hopinion.runs.simulate import result_bytes
from hopinion.runs.threads import spread
from hopinion.sweeps.designs import OF_PLAN
from hopinion.sweeps.grid import Grid, codes_of, distinct_rows
from hopinion.sweeps.labels import Label
from hopinion.sweeps.pieces import Schema

_LABEL_BYTES = 200  # for a recorded step, while schemas are made and joined


def split_values(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values that belong to the model, and those that belong to the plan."""
    of_plan = {name: value for name, value in values.items() if name.partition(".")[0] in OF_PLAN}
    return {name: value for name, value in values.items() if name not in of_plan}, of_plan


class Template(NamedTuple):
    """What all points share. With a point's values and seed, it is all that a worker needs."""

    model: Model
    plan: Plan
    per_person: bool = False
    outcomes: tuple[str, ...] | None = None  # the only ones to keep
    own_steps: bool = False  # whether each point is as long as its model makes it

    def at(self, values: Mapping[str, Any], seed: int) -> tuple[Model, Plan]:
        """The model and the plan of one point."""
        of_model, of_plan = split_values(values)
        model = self.model.replace(**of_model)
        if self.own_steps:
            of_plan["steps"] = model.usual_steps
        return model, self.plan.replace(seed=seed, **of_plan)

    def job(self, model: Model, plan: Plan) -> Job:
        """The job of one point, without the outcomes that are not kept."""
        job = model.prepare(plan)
        if self.outcomes is not None:
            job.variables = {name: kept for name, kept in job.variables.items() if name in self.outcomes}
        elif not self.per_person:
            own = [*(plan.observe or ()), *(f"{name}_mean" for name in plan.average or ())]
            job.variables = {
                name: kept for name, kept in job.variables.items() if name in own or not _is_personal(kept)
            }
        return job


def _is_personal(variable: Variable) -> bool:
    """Whether it is a final outcome for each person. Recordings are there because they were asked for."""
    return variable.dims[:1] == ("person",) and "neuron" not in variable.dims


class Points:
    """Checked points, none of which can turn out invalid in the night.

    `values` has the value behind each label, unless the label is a number that stands for itself. Anchorings
    are found on so many `threads`.
    """

    def __init__(
        self,
        template: Template,
        grid: Grid,
        values: Mapping[str, Mapping[Label, Any]],
        seeds: np.ndarray,
        threads: int = 1,
    ) -> None:
        self.template, self.grid, self.values, self.seeds = template, grid, values, seeds
        self.working_bytes, self.largest = 0, 0  # of one sample, and the row that needs them
        self.anchorings: dict[str, np.ndarray] = {}  # of all points
        self._anchored_on: set[str] = set()  # each value of these needs an anchoring, and so a job
        self.tuned = [name for name in grid.labels if self._can_tune(name)]
        self._anchor_on_threads(threads)
        while not self._form_groups() or self._anchored_on.intersection(self.tuned):
            others = [name for name in self.tuned if name not in self._anchored_on]
            self.tuned = others if others != self.tuned else []
        self.template = template._replace(model=template.model.knowing(self.anchorings))

    def at(self, row: int) -> dict[str, Any]:
        """The values of a point."""
        return {name: self.values[name].get(label, label) for name, label in self.grid.at(row).items()}

    def model_and_plan(self, row: int) -> tuple[Model, Plan]:
        """The model and the plan of a point."""
        return self.template.at(self.at(row), int(self.seeds[row]))

    def _can_tune(self, name: str) -> bool:
        if self.values[name] or self.grid.labels[name].dtype.kind not in "if":
            return False
        changed = name.split(".", 2)[-1] if name.startswith("changes.") else name
        with at_point(self.grid, 0):
            return self.model_and_plan(0)[0].can_tune(changed)

    def _anchor_on_threads(self, threads: int) -> None:
        """Find the anchorings side by side. Otherwise the check of each point would find them in turn."""
        with at_point(self.grid, 0):
            names = self.model_and_plan(0)[0].anchored_on
        if not (columns := [own for name, own in self.grid.columns.items() if name.split(".")[0] in names]):
            return
        rows = np.unique(distinct_rows(columns, len(self.grid)), return_index=True)[1].tolist()

        def anchor(places: range, pulse: np.ndarray) -> None:
            for place in takewhile(lambda _: not pulse[STOP], places):
                with at_point(self.grid, rows[place]):
                    model, plan = self.model_and_plan(rows[place])
                    model.prepare(plan)  # for its checks
                    self.anchorings.update(model.anchorings())

        self._check(0)  # a mistake in the plan shows at once
        with reporting(True, "Anchoring") as report:
            spread(anchor, len(rows), memory.workers_that_fit(threads, 2 * self.working_bytes, 0), report)
        self.template = self.template._replace(model=self.template.model.knowing(self.anchorings))

    def _form_groups(self) -> bool:
        """Set each point's group, and each group's first row, engine and schema.

        It checks the first point of each group. Among points that differ only in tuned numbers, it also
        checks the least and the largest of each sort, and of the sum of a start's shares. It gives False if
        one of these needs another job.
        """
        columns, count = self.grid.columns, len(self.grid)
        untuned = distinct_rows((columns[name] for name in columns if name not in self.tuned), count)
        sorts = {name: _sort_of(columns[name]) for name in self.tuned}
        numbers = distinct_rows([untuned, *sorts.values()], count)
        firsts = np.unique(numbers, return_index=True)[1]
        self.firsts, self.groups = codes_of(firsts[numbers])
        known: dict[tuple[str, Schema], tuple[str, Schema]] = {}  # so that equal ones are kept once
        self.layouts = [known.setdefault(one, one) for one in map(self._check, self.firsts.tolist())]
        extremes = {row for name in sorts for row in _extremes(columns[name], 4 * untuned + sorts[name])}
        if shares := [columns[name] for name in self.tuned if name.startswith("start.")]:
            extremes.update(_extremes(np.sum(shares, 0), self.groups))
        others = sorted(extremes.difference(self.firsts.tolist()))
        return all(self._check(row) == self.layouts[self.groups[row]] for row in others)

    def _check(self, row: int) -> tuple[str, Schema]:
        with at_point(self.grid, row):
            model, plan = self.model_and_plan(row)
            job = self.template.job(model, plan)
            size = result_bytes(job, 1) + _LABEL_BYTES * plan.record_count  # before its schema is made
            memory.require(size, "the result of one sample", "ask for fewer recordings")
        self.anchorings |= model.anchorings()
        self._anchored_on.update(model.anchored_on)
        if job.working_bytes > self.working_bytes:
            self.working_bytes, self.largest = job.working_bytes, row
        return job.engine, Schema.of(job)


@contextmanager
def at_point(grid: Grid, row: int) -> Iterator[None]:
    """Say at which point the input was bad."""
    try:
        yield
    except InputError as error:
        raise InputError(f"at {grid.describe(row)}: {error}") from None


def _sort_of(numbers: np.ndarray) -> np.ndarray:
    """For each number its sort: zero, one, another whole number, or a fraction.

    0 and 1 often switch a part of a model off or on, and some parameters take only whole numbers.
    """
    return np.select([numbers == 0, numbers == 1, numbers == np.rint(numbers)], [0, 1, 2], 3)


def _extremes(numbers: np.ndarray, sets: np.ndarray) -> list[int]:
    """For each set of rows, one with its least number, and one with its largest."""
    order = np.lexsort((numbers, sets))
    edges = np.diff(sets[order], prepend=-1, append=-1) != 0
    return order[edges[:-1] | edges[1:]].tolist()
