"""One sample, advanced by hand."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from hopinion.display import html_table
from hopinion.errors import InputError
from hopinion.pulse import ABANDON, PAUSE
from hopinion.runs.model import Plan
from hopinion.runs.simulate import Effort, make_plan
from hopinion.runs.threads import spread
from hopinion.society.engines.choice import check, choose
from hopinion.society.model import Society
from hopinion.society.sample import Sample
from hopinion.society.setting import setting_of


class Run(Sample):
    """One sample of a society, to be advanced, changed and inspected by hand.

    It is sample 0 of `simulate` with the same seed and engine, however the steps are divided.

    Args:
        society: The parameters at the start.
        seed: If left out, one is drawn, and kept as `seed`.
        engine: As in `simulate`. Up to 10^7 neurons, "auto" picks one that keeps `state` and `patterns`.
        workers: The threads that a large sample may use; by default, all allowed cores.

    >>> run = Run(Society(people=2, p=0.5), seed=1)
    >>> run.advance(100).change(p=0.97).advance(100).opinion
    """

    def __init__(
        self, society: Society, *, seed: int | None = None, engine: str = "auto", workers: int | None = None
    ) -> None:
        if not isinstance(society, Society):
            raise InputError(f"a Run takes a Society, not {type(society).__name__}")
        plan = make_plan(society, seed=seed, engine=engine)
        chosen = choose(plan.engine, [society], hands_on=True)
        super().__init__(society, chosen, plan.seed, Effort(workers=workers).threads)
        setting = setting_of(society, plan.seed, 0)
        _on_thread(lambda pulse: self._begin(society, setting, self._course, 0, pulse), ABANDON)

    def advance(self, steps: int = 1) -> Self:
        """Make so many steps. Ctrl-C ends them early, after a whole step."""
        until = self.step + Plan(steps=steps, seed=self.seed).steps
        _on_thread(lambda pulse: self._advance(until, pulse), PAUSE)
        return self

    def change(self, **parameters: Any) -> Self:
        """Change p, temperature, bias, rule, ties or zealots. States and patterns carry on."""
        society = self.society.changed(parameters)
        check(type(self._engine), [society])
        setting = setting_of(society, self.seed, 0)
        _on_thread(lambda pulse: self._change(society, setting, self.step, pulse), PAUSE)
        return self

    def __repr__(self) -> str:
        return f"<Run at step {self.step}, seed {self.seed}, {self.engine} engine, of {self.society!r}>"

    def _repr_html_(self) -> str:
        facts = {"society": self.society, "seed": self.seed, "engine": self.engine} | self.outcomes
        return html_table(f"Run at step {self.step}", facts.items())


def _on_thread(work: Callable[[np.ndarray], None], on_stop: int) -> None:
    spread(lambda _, pulse: work(pulse), 1, 1, on_stop=on_stop)
