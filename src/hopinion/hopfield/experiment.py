"""The experiment behind capacity, basins and the phase diagram, as a model for `simulate` and `sweep`."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, StrictBool

from hopinion.errors import InputError
from hopinion.hopfield.inputs import MOST_NEURONS
from hopinion.hopfield.learning import make_rule, rule_class
from hopinion.hopfield.learning.covariance import Activity
from hopinion.hopfield.learning.dense import Beta, Degree
from hopinion.hopfield.learning.rule import Rule
from hopinion.hopfield.running import Order, Overlap
from hopinion.hopfield.trials import Trial, Trials
from hopinion.parameters import Count, Number, Probability, Temperature
from hopinion.runs.model import Job, Model, Plan

_USUAL_LOAD = 0.1


class Retrieval(Model):
    """Store fresh random patterns, damage one, and see whether the network gets it back.

    Sweep `load` for the capacity, `noise` for the basins of attraction, and `load` with `temperature` for the
    phase diagram.
    """

    kind: ClassVar[str] = "hopfield"
    measures: ClassVar[bool] = True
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
    learning: Any = "hebb"
    """hebb, storkey, pseudo-inverse, covariance, sequence, mpf or dense; in Python also a function."""
    order: Order = "random"
    """The order of updates: random, fixed, synchronous or replacement."""
    match: Overlap = 0.9
    """The last overlap from which the pattern counts as retrieved."""
    self_coupling: StrictBool | None = None
    """Keep the diagonal of the weights. By default only a sequence does."""
    symmetric: StrictBool | None = None
    """False lets a function of your own give asymmetric weights."""
    activity: Activity | None = None
    """The chance that a neuron of a pattern is +1. It is ½ by default."""
    thresholds: Number | None = None
    """θ of every neuron. It is 0 by default, and ½ − activity with the covariance rule."""
    degree: Degree | None = None
    """n of a dense memory with F(x) = xⁿ, in place of Hebb's weights. It is 3 if learning is dense."""
    beta: Beta | None = None
    """β of a dense memory with F(x) = exp(βx), in place of Hebb's weights."""

    def model_post_init(self, _: Any) -> None:
        if self.load and self.patterns:
            raise InputError("give load or patterns, not both")
        if self.rule().shift and self.order != "synchronous":
            raise InputError(f"a sequence is replayed only in synchronous order, but order is {self.order}")
        if self.thresholds and self.rule().name == "dense":
            raise InputError("a dense memory has no thresholds")

    def rule(self) -> Rule:
        """The learning rule, with its options."""
        # Hebb's network is the dense memory of degree 2.
        dense = (self.degree or self.beta) and rule_class(self.learning).name == "hebb"
        learning = "dense" if dense else self.learning
        options = {name: getattr(self, name) for name in ("self_coupling", "symmetric", "degree", "beta")}
        own = {"engine": "packed", "activity": self.activity or 0.5}
        options |= {name: value for name, value in own.items() if name in rule_class(learning).model_fields}
        return make_rule(learning, **options)

    @property
    def pattern_count(self) -> int:
        """P, however it was given."""
        return self.patterns or max(1, round((self.load or _USUAL_LOAD) * self.neurons))

    def prepare(self, plan: Plan) -> Job:
        plan.refuse(self.kind, "record_states", "record_ties", "changes", "observe")
        sizes = self.neurons, self.pattern_count, self.activity, round(self.noise * self.neurons)
        return Trials(
            Trial(self.rule(), *sizes, self.thresholds, self.temperature, self.order, self.match), plan
        )

    def theory(self, x: str, y: str) -> dict[str, tuple]:
        """What theory says of `y`, an outcome or a second parameter, against the parameter `x`.

        Each label has (xs, ys), (x, None) for a vertical line, or (None, y) for a horizontal one.
        """
        if x == "temperature" and y in ("load", "patterns"):
            return {label: line[::-1] for label, line in self.theory(y, x).items()}
        if x == "patterns":
            lines = self.theory("load", y).items()
            return {label: (loads * self.neurons, values) for label, (loads, values) in lines}
        rule = self.rule()
        if self.thresholds is not None or (self.activity and rule.name != "covariance"):
            return {}
        if rule.name != "hebb":
            return self._other_rule_against_load(rule, y) if x == "load" else {}
        if self.self_coupling and (x != "load" or y not in ("stable", "one_step_error")):
            return {}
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
            error = theory.one_step_error(loads, self.neurons, bool(self.self_coupling))
            if outcome == "stable":
                return {"theory, independent neurons": (loads, (1 - error) ** self.neurons)}
            return {"theory": (loads, error)}
        limit = theory.capacity(self.temperature)
        if outcome == "overlap" and limit:
            loads = limit * (1 - np.linspace(1, 0, 40) ** 2)
            return {"theory, N → ∞": (np.r_[loads, limit], np.r_[theory.overlap(loads, self.temperature), 0])}
        return {f"capacity {limit:.3f}, N → ∞": (limit, None)} if outcome in ("retrieved", "noise") else {}

    def _other_rule_against_load(self, rule: Rule, outcome: str) -> dict[str, tuple]:
        from hopinion import theory

        if outcome == "stable" and self.neurons > 1 and (limit := rule.stable_load(self.neurons)):
            return {f"theory, about {limit:.3g}": (limit, None)}
        if not rule.shift or self.temperature or outcome not in ("overlap", "retrieved"):
            return {}
        limit = theory.sequence_capacity()
        if outcome == "retrieved":
            return {f"capacity {limit:.3f}, N → ∞": (limit, None)}
        loads = limit * (1 - np.linspace(1, 0, 40) ** 2)
        return {"theory, N → ∞": (np.r_[loads, limit], np.r_[theory.sequence_overlap(loads), 0])}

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
