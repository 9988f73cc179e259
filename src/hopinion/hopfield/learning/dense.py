"""A dense memory keeps its patterns, and has no weights between pairs."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.learning.base import LearningRule, StopCheck
from hopinion.hopfield.weights.base import Weights
from hopinion.hopfield.weights.dense_memory import DenseMemoryWeights
from hopinion.parameters import Number, Whole

Degree = Annotated[Whole, Field(ge=2, le=500)]
Beta = Annotated[Number, Field(ge=1e-9, le=1e12)]

_USUAL_DEGREE = 3


class DenseRule(LearningRule):
    name: ClassVar[str] = "dense"
    title: ClassVar[str] = "a dense memory"
    form: ClassVar[str] = "dense"

    degree: Degree | None = None
    beta: Beta | None = None

    def model_post_init(self, _: Any) -> None:
        if self.degree and self.beta:
            raise InputError("give degree for a polynomial memory or beta for an exponential one, not both")

    @property
    def power(self) -> int:
        """The degree; 0 if the memory is exponential."""
        return 0 if self.beta else self.degree or _USUAL_DEGREE

    def learn(self, patterns: np.ndarray, neurons: int, check_stop: StopCheck) -> Weights:
        return DenseMemoryWeights(patterns, neurons, self.power, self.beta or 0.0)

    def stable_load(self, neurons: int) -> float | None:
        from hopinion import theory

        return theory.dense_capacity(neurons, self.power) / neurons if self.power else None

    def working_bytes(self, count: int, neurons: int) -> int:
        return 8 * neurons * (bits.words_for(count) + 8) + 24 * count
