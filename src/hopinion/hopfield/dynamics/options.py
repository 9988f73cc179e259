"""The options that recall, annealing and sampling share."""

from collections.abc import Collection, Set
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field, field_validator

from hopinion.errors import InputError
from hopinion.hopfield.inputs import LISTED_BYTES, MOST_NEURONS
from hopinion.parameters import Count, Number, Parameters, Temperature, Whole
from hopinion.runs import memory
from hopinion.runs.model import Seed
from hopinion.runs.simulate import new_seed
from hopinion.runs.threads import check_progress

Order = Literal["random", "fixed", "synchronous", "replacement"]
Tie = Literal["+1", "keep"]
MOST_STEPS = 10**10
Steps = Annotated[Whole, Field(ge=0, le=MOST_STEPS)]
Overlap = Annotated[Number, Field(gt=0, le=1)]

_ORDERS = get_args(Order)


def _is_index(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


class RunOptions(Parameters):
    """See `AssociativeMemory.recall`, `Hopfield.anneal` and `Hopfield.sample`."""

    temperature: Temperature = 0
    steps: Steps
    order: Any = "random"
    seed: Seed
    record_every: Annotated[Number, Field(gt=0, le=MOST_STEPS)] | None = None
    burn_in: Steps = 0
    restarts: Count | None = None
    tie: Tie = "+1"
    match: Overlap = 0.9
    workers: Count | None = None
    progress: Any = None

    @field_validator("order")
    @classmethod
    def _named_or_listed(cls, order: Any) -> Any:
        if isinstance(order, str) and order in _ORDERS:
            return order
        listed = np.iterable(order) and isinstance(order, Collection) and not isinstance(order, Set | bytes)
        memory.require(LISTED_BYTES * len(order) if listed else 0, "this order")
        if not listed or not 0 < len(order) <= MOST_NEURONS or not all(map(_is_index, order)):
            raise ValueError(f"must be {', '.join(map(repr, _ORDERS))} or a list of neurons")
        return tuple(map(int, order))

    def model_post_init(self, _: Any) -> None:
        check_progress(self.progress)
        if self.order == "synchronous" and self.record_every and self.record_every % 1:
            raise InputError(f"record_every must be whole in synchronous order, not {self.record_every}")

    def require_neurons(self, neurons: int) -> None:
        if not isinstance(self.order, str) and not 0 <= min(self.order) <= max(self.order) < neurons:
            raise InputError(f"order must list neurons from 0 to {neurons - 1}")

    def require_heat(self, purpose: str) -> None:
        if not self.temperature:
            raise InputError(f"{purpose} needs a temperature above 0; at 0, use recall")


class SampleOptions(Parameters):
    """See `Hopfield.sample`."""

    samples: Count
    every: Count

    def model_post_init(self, _: Any) -> None:
        if (steps := self.samples * self.every) > MOST_STEPS:
            raise InputError(f"samples × every must be at most {MOST_STEPS:,} steps, not {steps:,}")


def given_or_new(seed: int | None) -> int:
    """The seed, or a fresh one if there is none."""
    return new_seed() if seed is None else seed
