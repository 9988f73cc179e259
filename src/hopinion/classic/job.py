"""Run samples of a classic model: in batches, through its changes, with records on the way."""

from typing import Any

import numpy as np

from hopinion.classic import engine
from hopinion.classic.models import Axelrod, Classic, TwoSided, Voter
from hopinion.classic.outcomes import TIMES, States, variables
from hopinion.classic.rules import AXELROD, HELD, SZNAJD, UP, VOTER, Rule
from hopinion.errors import InputError, unknown
from hopinion.pulse import STOP
from hopinion.runs import recording
from hopinion.runs.model import Plan
from hopinion.ties.network import Ties
from hopinion.ties.zealots import place_zealots, zealots_vary

_BATCH_PEOPLE = 2**18  # the people in all samples of a batch, and in all copies that are measured at once
_PERSON_BYTES = 100  # to measure one person, beside the state


class ClassicJob:
    """A classic model and a plan, checked and ready to run."""

    engine = "compiled"

    def __init__(self, model: Classic, plan: Plan) -> None:
        if plan.engine not in ("auto", self.engine):
            raise InputError(f"the {model.kind} model has one engine, not {plan.engine!r}; leave engine out")
        self.model, self.plan, self.rule = model, plan, _rule_of(model)
        axelrod = self.rule.kind == AXELROD
        if plan.record_states:
            wanted = "culture" if axelrod else "opinion"
            raise InputError(f"the {model.kind} model has no neurons to keep; use record={wanted!r}")
        self.phases = [(0, model)]
        for step, changes in sorted((plan.changes or {}).items()):
            self.phases.append((step, self.phases[-1][1].changed(changes)))
        if len(self.phases) > 1 and self.phases[-1][0] == plan.steps:
            self.phases.pop()  # nothing follows it
        self.outcomes = variables(self.rule, model.people)
        self.outcomes |= recording.observers(plan, (*self.outcomes, *TIMES, "feature"))
        histories = recording.histories(plan, self.outcomes, "regions" if axelrod else "magnetization")
        self.variables = self.outcomes | TIMES | histories
        self.row_bytes = 8 * (model.people * self.rule.words if axelrod else -(-model.people // 8))
        self.rows = max(1, _BATCH_PEOPLE // (model.people * self.rule.features))
        each = 3 * self.row_bytes + model.people * (_PERSON_BYTES + 16 * self.rule.features)
        self.working_bytes = self.rows * each

    def coords(self) -> dict[str, Any]:
        return {
            "person": self.model.ties.build(self.model.people).coordinate(),
            "feature": np.arange(self.rule.features) + 1,
            "step": self.plan.recorded_steps,
        }

    def run(self, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, threads: int = 1) -> None:
        together = 1 if any(model.ties.fresh for _, model in self.phases) else self.rows
        for first in range(0, len(samples), together):
            part = slice(first, first + together)
            if not pulse[STOP]:
                _Run(
                    self, samples[part], {name: rows[part] for name, rows in out.items()}, pulse, first
                ).finish()


class _Run:
    """A batch of samples on its way."""

    def __init__(
        self, job: ClassicJob, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, done: int
    ) -> None:
        self.job, self.samples, self.out, self.pulse, self.done = job, samples, out, pulse, done
        count, people = len(samples), job.model.people
        self.batch = engine.Batch(
            states=np.zeros((count, job.row_bytes), np.uint8),
            streams=np.zeros((count, 4), np.uint64),
            changed_at=np.zeros(count),
            frozen=np.zeros(count, bool),
            scratch=np.zeros(people, np.uint8),
        )
        self.step = self.recorded = 0
        self.records = job.plan.recorded_steps
        self.ties = self._build(job.model)
        starts = job.model.starts(self.ties) if isinstance(job.model, TwoSided) else np.zeros(people, np.int8)
        engine.begin(job.rule, self.batch, starts, job.plan.seed, samples.start)

    def _build(self, model: Classic) -> Ties:
        return model.ties.build(model.people, self.job.plan.seed, self.samples.start)

    def finish(self) -> None:
        """Run to the last step, and write the outcomes."""
        phases, frozen_at = self.job.phases, np.full(len(self.samples), np.nan)
        for (start, model), end in zip(
            phases, [step for step, _ in phases[1:]] + [self.job.plan.steps], strict=True
        ):
            if model.ties is not self.job.model.ties or start:
                self.ties = self._build(model)
            if isinstance(model, TwoSided):
                self._hold(model)
            self.batch.frozen[:] = False
            self._run_until(end, _rule_of(model))
            at_rest = np.where(
                frozen_at >= self.batch.changed_at, frozen_at, np.maximum(self.batch.changed_at, start)
            )
            frozen_at = np.where(self.batch.frozen, at_rest, np.nan)
        if not self.pulse[STOP]:
            self._write(frozen_at)

    def _hold(self, model: TwoSided) -> None:
        """Put the zealots in place, and free everyone else."""
        spins = self.batch.states[:, : model.people]
        before = spins & UP
        samples = self.samples if zealots_vary(model) else self.samples[:1]
        held = np.array([place_zealots(model, self.ties, self.job.plan.seed, sample) for sample in samples])
        spins[:] = np.where(held, HELD | UP * (held > 0), before)
        self.batch.changed_at[(spins & UP != before).any(axis=1)] = self.step

    def _run_until(self, end: int, rule: Rule) -> None:
        due, at_once = (
            int(np.searchsorted(self.records, end, "right")),
            max(1, self.job.rows // len(self.samples)),
        )
        while self.recorded < due and not self.pulse[STOP]:
            part = slice(self.recorded, min(due, self.recorded + at_once))
            copies = self._advance(rule, self.records[part])
            states = States(rule, self.ties.neighbours, copies.reshape(-1, self.job.row_bytes))
            for name in self.job.outcomes:
                if (history := self.out.get(f"{name}_history")) is not None:
                    history[:, part] = self._measure(name, states).reshape(history[:, part].shape)
            self.recorded = part.stop
        self._advance(rule, np.array([end]))

    def _advance(self, rule: Rule, marks: np.ndarray) -> np.ndarray:
        copies = np.zeros((len(self.samples), len(marks), self.job.row_bytes), np.uint8)
        share = 1 / max(self.job.plan.steps, 1)
        done = self.done + share * self.step * len(self.samples)
        engine.advance(
            rule, self.batch, self.ties.neighbours, self.step, marks, copies, self.pulse, done, share
        )
        self.step = int(marks[-1])
        return copies

    def _write(self, frozen_at: np.ndarray) -> None:
        states = States(self.job.rule, self.ties.neighbours, self.batch.states)
        times = {
            "consensus_step": np.where(states.consensus, self.batch.changed_at, np.nan),
            "frozen_step": frozen_at,
        }
        for name, rows in self.out.items():
            if name in times:
                rows[:] = times[name]
            elif name in self.job.outcomes:
                rows[:] = self._measure(name, states)

    def _measure(self, name: str, states: States) -> np.ndarray:
        if observer := (self.job.plan.observe or {}).get(name):
            samples = (Sample(self.ties, states, row) for row in range(states.count))
            return np.array([recording.observed(name, observer(sample)) for sample in samples])
        return getattr(states, name)


class Sample:
    """What a function in `observe` is given: `ties`, and each outcome of the state by its name."""

    def __init__(self, ties: Ties, states: States, row: int) -> None:
        self.ties, self._states, self._row = ties, states, row

    def __getattr__(self, name: str) -> Any:
        if name not in self._states.names:
            raise AttributeError(unknown("outcome", name, self._states.names))
        return getattr(self._states, name)[self._row].copy()


def _rule_of(model: Classic) -> Rule:
    if isinstance(model, TwoSided):
        return Rule(VOTER, model.noise, model.up) if isinstance(model, Voter) else Rule(SZNAJD, up=model.up)
    assert isinstance(model, Axelrod)
    bits = max(1, (model.traits - 1).bit_length())
    tops = np.uint64(sum(1 << place - 1 for place in range(bits, 65, bits)))
    words = -(-model.features // (64 // bits))
    return Rule(AXELROD, features=model.features, traits=model.traits, bits=bits, words=words, tops=tops)
