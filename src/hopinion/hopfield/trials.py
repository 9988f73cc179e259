"""The samples of a `Retrieval`. They run in stacks, and their frames give what is measured over time."""

from contextlib import suppress
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.running import Options
from hopinion.hopfield.stack import Stack, StoppedError, Trial
from hopinion.pulse import DONE
from hopinion.runs import outcomes
from hopinion.runs.conditions import Condition, read_condition
from hopinion.runs.model import Plan, Variable
from hopinion.runs.outcomes import SHARE, SIGNED, STOP_STEP
from hopinion.spins import pack_spins

_STACK_BYTES = 2**22  # so that a stack is still in the cache when it is run
_LONGEST_LEG = 4096  # steps whose frames are held at once
_SHORTEST_LEG = 8
_FRAME_WORDS = 2**22
_CUT_SHORT = -1  # in place of a period, for a run that is to go no further
_OVER_TIME = ("overlap", "retrieved")  # the outcomes that every state has


class Trials:
    """The job of a `Retrieval`."""

    def __init__(self, trial: Trial, plan: Plan) -> None:
        self.trial, self.plan, self.engine = trial, plan, trial.rule.form
        if plan.engine not in ("auto", self.engine):
            raise InputError(f"with {trial.rule.title} the engine is {self.engine!r}, not {plan.engine!r}")
        Options(steps=plan.steps, seed=plan.seed)
        final = _variables(trial, plan)
        over_time = {name: final[name] for name in _OVER_TIME}
        self.condition = read_condition(plan.until, over_time, dict) if plan.until else None
        more = outcomes.histories(plan, over_time, "overlap") | outcomes.averages(
            plan, over_time, ["overlap"]
        )
        self.variables = final | more | ({"stop_step": STOP_STEP} if plan.until else {})
        if plan.until:
            del self.variables["persistence"]  # a run that stops has no half way
        words = bits.words_for(trial.neurons)
        self._leg = min(_LONGEST_LEG, max(_SHORTEST_LEG, _FRAME_WORDS // words))
        # Frames fall on each step that is looked at, and on the one half way.
        looked_at = plan.recorded_steps if plan.record_at else [plan.record_every or 0]
        self._every = int(np.gcd.reduce([plan.steps // 2, *looked_at])) or 1
        if plan.until or plan.average_from is not None:
            self._every = 1
        frames = min(plan.steps, self._leg) // self._every + 1
        each = trial.rule.working_bytes(trial.patterns, trial.neurons) + 16 * 64 * words
        each += 8 * words * (trial.patterns + 3 * frames) + 40 * frames
        self._stack = max(1, _STACK_BYTES // each) if trial.rule.learns_stacks() else 1
        self.working_bytes = self._stack * each + 150 * trial.patterns

    def coords(self) -> dict[str, Any]:
        return {"step": self.plan.recorded_steps}

    def run(self, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, threads: int = 1) -> None:
        bits.reuse_temporaries()
        with suppress(StoppedError):
            for first in range(0, len(samples), self._stack):
                part = slice(first, first + self._stack)
                stack = Stack(self.trial, self.plan.seed, samples[part], pulse)
                found = self._follow(stack)
                for name, array in out.items():
                    array[part] = found[name]
                pulse[DONE] = first + len(stack.starts)

    def _follow(self, stack: Stack) -> dict[str, np.ndarray]:
        """Run the stack to its end, one leg after another."""
        runs, plan, neurons, every = stack.runs, self.plan, self.trial.neurons, self._every
        log, first = _Log(stack, plan, self.condition), 0
        while True:
            # A cold run stops by itself, and a cycle is noticed only within a leg.
            hopeful = self.condition and self.trial.temperature
            last = min(first + (min(self._leg, first + _SHORTEST_LEG) if hopeful else self._leg), plan.steps)
            steps = np.arange(first + -first % every, last + 1, every)
            frames = np.empty((len(runs.states), len(steps), bits.words_for(neurons)), np.uint64)
            runs.advance(last, frames, -first % every * neurons, every * neurons, stack.pulse)
            stack.pause()
            log.enter(frames, steps, first)
            if (first := last) == plan.steps or runs.periods.all():
                return log.outcomes()


class _Log:
    """What is kept of the frames of a stack."""

    def __init__(self, stack: Stack, plan: Plan, condition: Condition | None) -> None:
        self.stack, self.plan, self.condition, count = stack, plan, condition, len(stack.starts)
        self.recorded, self.middle = plan.recorded_steps, stack.starts
        names = (plan.record or ("overlap",)) if plan.record_count else ()
        self.histories = {name: np.zeros((count, plan.record_count)) for name in names}
        self.sums = {name: np.zeros(count) for name in _OVER_TIME}
        self.stops, self.stopped = np.full(count, np.nan), np.empty_like(stack.starts)

    def enter(self, frames: np.ndarray, steps: np.ndarray, first: int) -> None:
        """Take the frames of a leg that began at step `first`."""
        plan, runs = self.plan, self.stack.runs
        if plan.steps // 2 in steps:
            self.middle = frames[:, np.searchsorted(steps, plan.steps // 2)].copy()
        if not (self.histories or self.condition or plan.average_from is not None):
            return
        values, made = self.stack.measure(frames, steps), steps <= runs.steps[:, None]
        taken = np.isin(steps, self.recorded)
        for name, history in self.histories.items():
            history[:, np.searchsorted(self.recorded, steps[taken])] = values[name][:, taken]
        if plan.average_from is not None:
            for name, total in self.sums.items():
                total += values[name].sum(1, where=made & (steps > max(first, plan.average_from)))
        if self.condition:
            name, _, low, high, outside = self.condition
            holds = made & (((low <= values[name]) & (values[name] <= high)) != outside)
            ending = np.flatnonzero(holds.any(1) & np.isnan(self.stops))
            place = holds[ending].argmax(1)
            self.stops[ending], self.stopped[ending] = steps[place], frames[ending, place]
            runs.periods[ending[runs.periods[ending] == 0]] = _CUT_SHORT

    def outcomes(self) -> dict[str, np.ndarray]:
        """The last state stands for all later ones, unless the condition stopped it."""
        stack, plan, runs, neurons = self.stack, self.plan, self.stack.runs, self.stack.trial.neurons
        ran_on = np.isnan(self.stops)
        ends = np.where(ran_on, runs.steps, self.stops).astype(np.int64)
        last = np.where(ran_on[:, None], pack_spins(runs.states), self.stopped)
        found = {name: values[:, 0] for name, values in stack.measure(last[:, None], ends[:, None]).items()}
        changed = np.where(ends > plan.steps // 2, bits.counts(last ^ self.middle), 0)
        found |= {
            "stable": stack.unstable == 0,
            "one_step_error": stack.unstable / neurons,
            "persistence": (neurons - 2 * changed) / neurons,
            "settled_step": np.where((runs.periods > 0) & (runs.steps == ends), ends, np.nan),
            "stop_step": self.stops,
        }
        for name, history in self.histories.items():
            history = np.where(self.recorded < ends[:, None], history, found[name][:, None])
            found[f"{name}_history"] = np.where(self.recorded > self.stops[:, None], np.nan, history)
        if plan.average_from is not None:
            for name, total in self.sums.items():
                rest = plan.steps - np.maximum(ends, plan.average_from)
                found[f"{name}_mean"] = (total + rest * found[name]) / (plan.steps - plan.average_from)
        return found


def _variables(trial: Trial, plan: Plan) -> dict[str, Variable]:
    unbounded = trial.rule.name == "covariance"  # a pattern's overlap with itself is then only about 1
    return {
        "retrieved": Variable(f"the last overlap is at least {trial.match:g}", bool, summary="rate"),
        "stable": Variable("the pattern is exactly a fixed point at T = 0", bool, summary="rate"),
        "overlap": Variable(
            "overlap of the last state with the pattern", summary="mean", bounds=None if unbounded else SIGNED
        ),
        "one_step_error": Variable(
            "share of the pattern's neurons that an update flips", summary="self-averaging", bounds=SHARE
        ),
        "persistence": Variable(
            "overlap of the last state with the one half way", summary="mean", bounds=SIGNED
        ),
        "settled_step": Variable(
            "steps until a fixed point or a cycle", summary="time", bounds=(0, plan.steps)
        ),
    }
