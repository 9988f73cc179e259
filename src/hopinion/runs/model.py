"""All that `simulate`, `sweep` and the command know of a model."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, Any, ClassVar, Literal, Protocol

import numpy as np
from pydantic import Field, field_validator

from hopinion.display import html_table
from hopinion.errors import InputError, unknown
from hopinion.parameters import Count, Parameters, Whole, same

# The built-in models by kind. They are named, not imported, as models stand above this module.
MODELS = {
    "society": "hopinion.society.model:Society",
    "voter": "hopinion.classic.models:Voter",
    "sznajd": "hopinion.classic.models:Sznajd",
    "axelrod": "hopinion.classic.models:Axelrod",
    "hopfield": "hopinion.hopfield.experiment:Retrieval",
}

Step = Annotated[Whole, Field(ge=0, le=10**15)]
Seed = Annotated[Whole, Field(ge=0, le=2**63 - 1)]


class Plan(Parameters):
    """How to run each sample of a model, and what to keep of it."""

    kind: ClassVar[str] = "plan"

    steps: Step
    seed: Seed
    engine: str = "auto"
    record_every: Count | None = None
    record: tuple[str, ...] | None = None
    record_states: tuple[Step, ...] | None = None
    changes: dict[Step, dict[str, Any]] | None = None
    observe: dict[str, Callable[..., Any]] | None = None

    @field_validator("record", "record_states", mode="before")
    @classmethod
    def _as_tuple(cls, value: Any) -> Any:
        return (value,) if np.isscalar(value) else value

    @field_validator("changes", mode="before")
    @classmethod
    def _steps_from_text(cls, changes: Any) -> Any:
        """The keys of flags and of TOML tables are text."""
        if not isinstance(changes, Mapping):
            return changes
        return {float(step) if isinstance(step, str) else step: change for step, change in changes.items()}

    @field_validator("record_states")
    @classmethod
    def _ascending(cls, steps: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return tuple(sorted(set(steps))) if steps else None

    def model_post_init(self, _: Any) -> None:
        for name in ("record_states", "changes"):
            if (last := max(getattr(self, name) or (), default=0)) > self.steps:
                raise InputError(f"{name} names step {last}, but the run ends at step {self.steps}")
        if self.record and not self.record_every:
            raise InputError("record needs record_every, the number of steps between records")

    @property
    def record_count(self) -> int:
        """The number of `recorded_steps`."""
        return -(-self.steps // self.record_every) + 1 if self.record_every else 0

    @property
    def recorded_steps(self) -> np.ndarray:
        """Step 0, every `record_every`-th step, and the last."""
        return np.minimum(np.arange(self.record_count) * (self.record_every or 1), self.steps)

    def refuse(self, kind: str, *options: str) -> None:
        """Raise if one of these options, which the model does not offer, is in use."""
        for option in options:
            if getattr(self, option):
                raise InputError(f"the {kind} model does not take {option}")


@dataclass(frozen=True)
class Variable:
    """One outcome of one sample."""

    description: str
    dtype: Any = np.float64
    sizes: Mapping[str, int] | None = None  # its dimensions, in order
    # How `summarize` reports it: a rate of booleans, a mean, or a mean time that is NaN if never reached.
    summary: Literal["rate", "mean", "time"] | None = None
    bounds: tuple[float, float] | None = None  # the least and the most that it can be, where that is known

    @property
    def dims(self) -> tuple[str, ...]:
        return tuple(self.sizes or ())

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple((self.sizes or {}).values())

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize


class Job(Protocol):
    """A model and a plan, checked and ready to run. Making one is quick and allocates nothing large."""

    engine: str
    variables: dict[str, Variable]  # those that nobody wants may be deleted before `run`
    working_bytes: int  # what one call of `run` allocates

    def coords(self) -> dict[str, Any]:
        """Labels along the variables' dimensions."""

    def run(self, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, threads: int = 1) -> None:
        """Write sample samples[i] into row i of each array in `out`, which holds one for each variable.

        A sample depends on the model, the plan and its number alone. Several threads may call this at once,
        and each call may use `threads` threads of its own. See `kernels.pulse` for the pulse.
        """


class Model(Parameters):
    """Something that `simulate` and `sweep` can run."""

    default_steps: ClassVar[int] = 1000

    def report_ties(self, seed: int) -> dict[str, Any] | None:
        """The counts of people and ties, and of what was dropped in reading them, if it has a network."""
        return None

    def __repr_args__(self) -> Any:
        """The leading parameters, which size the model, and the others where they are not the default."""
        for place, (name, value) in enumerate(super().__repr_args__()):
            if place < 4 or not same(getattr(self, name), type(self).model_fields[name].default):
                yield name, value

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str:
        return html_table(type(self).__name__, super().__repr_args__())

    @abstractmethod
    def prepare(self, plan: Plan) -> Job:
        """Choose an engine and lay out the outcomes, or raise an `InputError`."""


def model_class(kind: str) -> type[Model]:
    """The built-in model of this name."""
    if kind not in MODELS:
        raise unknown("model", kind, MODELS)
    module, name = MODELS[kind].split(":")
    return getattr(import_module(module), name)
