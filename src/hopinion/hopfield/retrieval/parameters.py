"""The parameters of a `Retrieval`."""

from typing import Annotated, Any

from pydantic import Field, StrictBool

from hopinion.errors import InputError
from hopinion.hopfield.dynamics.options import Order, Overlap
from hopinion.hopfield.inputs import MOST_NEURONS
from hopinion.hopfield.learning import make_rule, rule_class
from hopinion.hopfield.learning.base import LearningRule
from hopinion.hopfield.learning.covariance import Activity
from hopinion.hopfield.learning.dense import Beta, Degree
from hopinion.parameters import Count, Number, Probability, Temperature
from hopinion.runs.model import Model

_USUAL_LOAD = 0.1


class RetrievalParameters(Model):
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

    def rule(self) -> LearningRule:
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
