"""The experiment behind capacity, basins and the phase diagram, as a model for `simulate` and `sweep`."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from hopinion.errors import InputError
from hopinion.hopfield.learning import MOST_NEURONS, Learning
from hopinion.hopfield.running import Order, Overlap
from hopinion.hopfield.trials import Trials
from hopinion.parameters import Count, Number, Probability, Temperature
from hopinion.runs.model import Job, Model, Plan

_USUAL_LOAD = 0.1


class Retrieval(Model):
    """Store fresh random patterns, damage one, and see whether the network gets it back.

    Sweep `load` for the capacity, `noise` for the basins of attraction, and `load` with `temperature` for the
    phase diagram.
    """

    kind: ClassVar[str] = "hopfield"
    default_steps: ClassVar[int] = 100

    neurons: Annotated[Count, Field(le=MOST_NEURONS)] = 1000
    """N, the number of neurons."""
    load: Annotated[Number, Field(gt=0, le=1e9)] | None = None
    """P/N, rounded to a whole number of patterns, and at least one. It is 0.1 unless patterns is given."""
    patterns: Annotated[Count, Field(le=10**9)] | None = None
    """P, in place of load."""
    noise: Probability = 0
    """The share of the cue's neurons that are flipped."""
    temperature: Temperature = 0
    """T; at 0 a neuron follows its field."""
    learning: Learning = "hebb"
    """hebb, storkey or pseudo-inverse."""
    order: Order = "random"
    """The order of updates: random, fixed or synchronous."""
    match: Overlap = 0.9
    """The last overlap from which the pattern counts as retrieved."""

    def model_post_init(self, _: Any) -> None:
        if self.load and self.patterns:
            raise InputError("give load or patterns, not both")

    @property
    def pattern_count(self) -> int:
        """P, however it was given."""
        return self.patterns or max(1, round((self.load or _USUAL_LOAD) * self.neurons))

    def prepare(self, plan: Plan) -> Job:
        plan.refuse(self.kind, "record_states", "changes", "observe")
        return Trials(self, plan)

    def theory(self, x: str, y: str) -> dict[str, tuple]:
        """What theory says of `y`, an outcome or a second parameter, against the parameter `x`.

        Each label has (xs, ys), (x, None) for a vertical line, or (None, y) for a horizontal one.
        """
        if self.learning != "hebb":
            return {}
        if x == "temperature" and y in ("load", "patterns"):
            return {label: line[::-1] for label, line in self.theory(y, x).items()}
        if x == "patterns":
            lines = self.theory("load", y).items()
            return {label: (loads * self.neurons, values) for label, (loads, values) in lines}
        if x == "load":
            return _phase_lines() if y == "temperature" else self._against_load(y)
        load = self.pattern_count / self.neurons
        return {"temperature": _against_temperature, "noise": self._against_noise}.get(x, lambda *_: {})(
            load, y
        )

    def _against_load(self, outcome: str) -> dict[str, tuple]:
        from hopinion import theory

        if outcome in ("stable", "one_step_error"):
            counts = np.unique(np.geomspace(1, self.neurons, 400).round())
            loads = counts / self.neurons
            error = theory.one_step_error(loads, self.neurons)
            if outcome == "stable":
                return {"theory, independent neurons": (loads, (1 - error) ** self.neurons)}
            return {"theory": (loads, error)}
        limit = theory.capacity(self.temperature)
        if outcome == "overlap" and limit:
            loads = limit * (1 - np.linspace(1, 0, 40) ** 2)
            return {"theory, N → ∞": (np.r_[loads, limit], np.r_[theory.overlap(loads, self.temperature), 0])}
        return {f"capacity {limit:.3f}, N → ∞": (limit, None)} if outcome in ("retrieved", "noise") else {}

    def _against_noise(self, load: float, outcome: str) -> dict[str, tuple]:
        from hopinion import theory

        if outcome == "overlap" and (level := theory.overlap(load, self.temperature)):
            return {"retrieval state, N → ∞": (None, level)}
        # A cue with half of its neurons flipped knows nothing of the pattern.
        return {"widest basin, load → 0": (0.5, None)} if outcome == "retrieved" else {}


def _against_temperature(load: float, outcome: str) -> dict[str, tuple]:
    from hopinion import theory

    if outcome == "persistence":
        return {"spin glass ends": (theory.spin_glass_temperature(load), None)}
    if outcome not in ("overlap", "retrieved") or np.isnan(limit := theory.retrieval_temperature(load)):
        return {}
    if outcome == "retrieved":
        return {"retrieval ends, N → ∞": (limit, None)}
    temperatures = (1 - 1e-6) * limit * (1 - np.linspace(1, 0, 30) ** 2)
    return {"theory, N → ∞": (np.r_[temperatures, limit], np.r_[theory.overlap(load, temperatures), 0])}


def _phase_lines() -> dict[str, tuple]:
    from hopinion import theory

    temperatures, loads = np.linspace(0, 1, 41), np.linspace(0, 1, 101) ** 2
    return {
        "retrieval ends": (theory.capacity(temperatures), temperatures),
        "patterns stop being lowest": (theory.ground_capacity(temperatures), temperatures),
        "spin glass ends": (loads, theory.spin_glass_temperature(loads)),
    }
