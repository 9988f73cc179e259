"""A range of a society's samples, with their changes, recordings and observers."""

from typing import Any

import numpy as np

from hopinion.pulse import STOP
from hopinion.runs import recording
from hopinion.runs.model import Plan, Variable
from hopinion.society import people
from hopinion.society.driver import BEGIN, Course
from hopinion.society.engines.choice import choose, working_bytes
from hopinion.society.model import Society
from hopinion.society.outcomes import close_ledger, open_ledger, outcomes_of
from hopinion.society.sample import Sample
from hopinion.society.setting import Setting, setting_of, varies

_RESERVED = ("pattern", "neuron", "state_step", "state", "stored_pattern")


class SocietyJob:
    """See `runs.model.Job`."""

    def __init__(self, society: Society, plan: Plan) -> None:
        self.society, self.plan, self.observers = society, plan, plan.observe or {}
        self.changes, latest = {}, society
        for step, change in sorted((plan.changes or {}).items()):
            self.changes[step] = latest = latest.changed(change)
        self.changes.pop(plan.steps, None)  # nothing follows it
        phases = [society, *self.changes.values()]
        self._engine = choose(
            plan.engine, phases, states=bool(plan.record_states), hands_on=bool(self.observers)
        )
        self.engine = self._engine.name
        self.working_bytes = working_bytes(self._engine, phases)
        if plan.record_states:
            self.working_bytes += 2 * society.people * society.neurons
        self.variables = self._lay_out()
        self._settings: dict[int, Setting] = {}

    def _lay_out(self) -> dict[str, Variable]:
        society, plan = self.society, self.plan
        variables = outcomes_of(society, self._engine.lacks)
        variables |= recording.observers(plan, (*variables, *_RESERVED))
        variables |= recording.histories(plan, variables, "overlap")
        if plan.record_states:
            person, neuron = {"person": society.people}, {"neuron": society.neurons}
            sizes = {"state_step": len(plan.record_states)} | person | neuron
            variables["state"] = Variable("every neuron of every person", np.int8, sizes)
            owner = person if np.ndim(society.patterns) == 3 else {}
            sizes = owner | {"pattern": society.pattern_count} | neuron
            variables["stored_pattern"] = Variable("the patterns", np.int8, sizes)
        return variables

    def coords(self) -> dict[str, Any]:
        used = {dim for variable in self.variables.values() for dim in variable.dims}
        labels = {
            "pattern": lambda: np.arange(1, self.society.pattern_count + 1),
            "person": lambda: people.ties_of(self.society, self.plan.seed).coordinate(),
            "step": lambda: self.plan.recorded_steps,
            "state_step": lambda: np.array(self.plan.record_states),
        }
        return {dim: make() for dim, make in labels.items() if dim in used}

    def run(self, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, threads: int = 1) -> None:
        society, plan = self.society, self.plan
        histories = {name.removesuffix("_history"): out[name] for name in out if name.endswith("_history")}
        final, history = open_ledger(society, out), open_ledger(society, histories)
        pace = plan.record_every or 0, plan.record_count if histories else 0
        course = Course(
            BEGIN, plan.seed, samples.start, 0, len(samples), 0, plan.steps, *pace, final, history
        )
        sample = Sample(society, self._engine, plan.seed, threads)
        if self.changes or self.observers or plan.record_states or varies(society):
            for row in range(len(samples)):
                if not pulse[STOP]:
                    self._escort(sample, course._replace(first_row=row, last_row=row + 1), out, pulse)
        else:  # the whole range needs no Python
            sample._begin(society, self._setting(society, -1, 0), course, plan.steps, pulse)
        close_ledger(final, out)
        close_ledger(history, histories)

    def _escort(self, sample: Sample, course: Course, out: dict[str, np.ndarray], pulse: np.ndarray) -> None:
        """Run one sample, and come back to Python at each step where something is to be read or changed."""
        plan, row, number = self.plan, course.first_row, course.origin + course.first_row
        pictures = {step: place for place, step in enumerate(plan.record_states or ())}
        watched = [name for name in self.observers if f"{name}_history" in out]
        records = {int(step): place for place, step in enumerate(plan.recorded_steps)} if watched else {}
        previous = None
        for step in sorted({*self.changes, *pictures, *records, plan.steps}):
            if previous is None:
                sample._begin(self.society, self._setting(self.society, -1, number), course, step, pulse)
            elif changed := self.changes.get(previous):
                sample._change(changed, self._setting(changed, previous, number), step, pulse)
            else:
                sample._advance(step, pulse)
            if pulse[STOP]:
                return
            if step in pictures and "state" in out:
                out["state"][row, pictures[step]] = sample.state
            for name in watched if step in records else ():
                out[f"{name}_history"][row, records[step]] = self._observe(name, sample)
            previous = step
        if "stored_pattern" in out:
            out["stored_pattern"][row] = sample.patterns
        for name in self.observers.keys() & out.keys():
            out[name][row] = self._observe(name, sample)

    def _observe(self, name: str, sample: Sample) -> float:
        return recording.observed(name, self.observers[name](sample))

    def _setting(self, society: Society, since: int, number: int) -> Setting:
        """The setting that holds after a step (−1 for the start). Samples share it where they can."""
        if varies(society):
            return setting_of(society, self.plan.seed, number)
        if since not in self._settings:
            self._settings[since] = setting_of(society, self.plan.seed, number)
        return self._settings[since]
