"""The job of a `Retrieval`. Its samples are learnt in stacks, and stepped by the shared runner."""

import copy
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.dynamics.batch import Batch
from hopinion.hopfield.dynamics.options import RunOptions
from hopinion.hopfield.retrieval import state
from hopinion.hopfield.retrieval.stack import StoppedError, learn_stack
from hopinion.runs.model import Plan, Portion
from hopinion.runs.stepping import OutcomeView, SteppedJob, Stepper

_STACK_BYTES = 2**22  # so that a stack is still in the cache when it is run
_NO_BATCH = Batch()
_OVER_TIME = ("overlap", "retrieved")  # the outcomes that every state has


class RetrievalJob(SteppedJob):
    samples: range  # those of the portion at hand

    def __init__(self, model: Any, plan: Plan) -> None:
        self.rule = rule = model.rule()  # no number that a sweep tunes is an option of it
        super().__init__(model, plan)
        self.engine = rule.form
        if plan.engine not in ("auto", self.engine):
            raise InputError(f"with {rule.title} the engine is {self.engine!r}, not {plan.engine!r}")
        RunOptions(steps=plan.steps, seed=plan.seed)
        known = state.OUTCOMES.of([self])
        if plan.record or plan.average or plan.until:  # this refuses the other outcomes for them
            self.lay_out({name: known[name] for name in _OVER_TIME}, usual="overlap", varies=False)
        self.lay_out(known, usual="overlap", varies=False)
        self.working_bytes = self.stack_size * self._bytes_each + 150 * model.pattern_count

    def adopt(self, model: Any, plan: Plan) -> None:
        super().adopt(model, plan)
        rule, neurons, patterns = self.rule, model.neurons, model.pattern_count
        bytes_of_bits = 8 * bits.words_for(neurons) * (patterns + 128)
        self._bytes_each = rule.working_bytes(patterns, neurons) + bytes_of_bits
        self.stack_size = max(1, _STACK_BYTES // self._bytes_each) if rule.learns_stacks() else 1

    def labels(self, dim: str) -> None:
        return None

    def stepper(self, threads: int) -> Stepper:
        return RetrievalStepper(self)

    def run_portions(
        self, portions: Iterable[Portion], out: dict[str, np.ndarray], pulse: np.ndarray, threads: int = 1
    ) -> None:
        bits.reuse_temporaries()
        own = copy.copy(self)  # other threads run other samples

        def noted(portion: Portion) -> Portion:
            own.samples = portion.samples
            return portion

        with suppress(StoppedError):
            SteppedJob.run_portions(own, map(noted, portions), out, pulse)


class RetrievalStepper(Stepper):
    def __init__(self, job: RetrievalJob) -> None:
        self.job, self.outcomes, model, rule = job, job.known, job.model, job.rule
        rows = np.empty((2, bits.words_for(model.neurons)), np.uint64)
        self.process = state.RetrievalState(
            begin=state.begin,
            enter=state.enter,
            take_step=state.take_step,
            tabulate=state.tabulate,
            shift=rule.shift,
            centre=rule.centre(rows, model.neurons) or 0,
            biased=bool(model.activity or rule.name == "covariance"),
            half_way=job.plan.steps // 2,
            bits=rows[0],
            half_way_bits=rows[1],
        )

    def tune(self, model: Any, sample: int, changes: Collection[str] = ()) -> None:
        self.process.set(match=model.match, end_sample=0)  # the stack, if any, is that of another point

    def view(self) -> OutcomeView:
        return OutcomeView(self)

    @contextmanager
    def working(self, steps: int) -> Iterator[None]:
        self.process.learn = self._learn
        try:
            yield
        finally:
            self.process = None  # its hook refers back to this, which would keep the stack until collected

    def _learn(self) -> None:
        job, process = self.job, self.process
        samples = range(process.sample, job.samples.stop)[: job.stack_size]
        process.batch = _NO_BATCH  # so that two stacks are never held at once
        learn_stack(process, job.model, job.rule, job.plan, samples)
