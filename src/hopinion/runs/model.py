"""All that `simulate`, `sweep` and the command know of a model."""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np
from pydantic import ConfigDict, Field, PlainValidator, field_validator

from hopinion.display import html_table
from hopinion.errors import InputError, unknown
from hopinion.grammar import expand_ranges, parse
from hopinion.parameters import Count, Parameters, Whole, same, whole

# The built-in models by kind. They are named, not imported, as models stand above this module.
MODELS = {
    "society": "hopinion.society.model:Society",
    "voter": "hopinion.classic.voter:Voter",
    "sznajd": "hopinion.classic.sznajd:Sznajd",
    "axelrod": "hopinion.classic.axelrod:Axelrod",
    "majority_vote": "hopinion.classic.majority_vote:MajorityVote",
    "multi_voter": "hopinion.classic.multi_voter:MultiVoter",
    "deffuant": "hopinion.classic.deffuant:Deffuant",
    "hegselmann_krause": "hopinion.classic.hegselmann_krause:HegselmannKrause",
    "custom": "hopinion.classic.custom.model:Custom",
    "beliefs": "hopinion.beliefs.model:Beliefs",
    "hopfield": "hopinion.hopfield.retrieval.model:Retrieval",
}

MOST_STEPS = 10**15

Step = Annotated[Whole, Field(ge=0, le=MOST_STEPS)]
Seed = Annotated[Whole, Field(ge=0, le=2**63 - 1)]

MOST_LISTED_STEPS = 10**6

_DOCUMENTED = ConfigDict(use_attribute_docstrings=True)  # the docstring under a field is its flag's help


def _steps(given: Any) -> tuple[int, ...] | None:
    """Ascending steps, from one, from several, or from text such as "0:100:10"."""
    if given is None:
        return None
    if isinstance(given, str | list):
        given = expand_ranges([given] if isinstance(given, str) else given)
    listed = list(islice(given, MOST_LISTED_STEPS + 2)) if np.iterable(given) else [given]
    if len(listed) > MOST_LISTED_STEPS + 1:
        raise ValueError(f"can name at most {MOST_LISTED_STEPS:,} steps")
    steps = sorted(set(map(whole, listed)))
    if steps and steps[0] < 0:
        raise ValueError("must be at least 0")
    return tuple(steps) or None


def _steps_or_last(given: Any) -> tuple[int, ...] | bool | None:
    return (given or None) if isinstance(given, bool) else _steps(given)


def _steps_or_spacing(given: Any) -> tuple[int, ...] | str | None:
    if not isinstance(given, str) or not given.strip().startswith("log"):
        return _steps(given)
    match = re.fullmatch(r"log(?:\(\s*(\d{1,7})\s*\))?", given.strip())
    if not match or not 2 <= int(match[1] or 50) <= MOST_LISTED_STEPS:
        raise ValueError("must be steps, or log(n) for 2 to 10^6 of them that are spaced logarithmically")
    return f"log({int(match[1] or 50)})"


def _logarithmic(count: int, last: int) -> np.ndarray:
    """So many steps from 1 to the last. Where rounding would repeat one, they follow each other."""
    if count >= last:
        return np.arange(min(last, 1), last + 1)
    steps = [1]
    for left in range(count - 1, 0, -1):
        steps.append(max(steps[-1] + 1, round(steps[-1] * (last / steps[-1]) ** (1 / left))))
    return np.array([*steps[:-1], last])


class Plan(Parameters):
    """How to run each sample of a model, and what to keep of it."""

    model_config = _DOCUMENTED
    kind: ClassVar[str] = "plan"

    steps: Step
    seed: Seed
    engine: str = "auto"
    record_every: Count | None = None
    """Record outcomes at step 0, every so many steps, and the last step."""
    record_at: Annotated[Any, PlainValidator(_steps_or_spacing)] = None
    """Record outcomes at these steps. 'log(50)' is 50 steps that are spaced logarithmically."""
    record: tuple[str, ...] | None = None
    """The outcomes to record, such as overlap,share."""
    record_states: Annotated[Any, PlainValidator(_steps)] = None
    """The steps at which to keep every neuron, such as 0,10 or 0:100:10."""
    record_ties: Annotated[Any, PlainValidator(_steps_or_last)] = None
    """The steps at which to keep the ties, as they may move; or true, for the last."""
    changes: dict[Step, dict[str, Any]] | None = None
    observe: dict[str, Callable[..., Any]] | None = None
    until: str | None = None
    """End a sample once this holds: consensus, or a comparison such as 'share[2] >= 0.5'."""
    average_from: Step | None = None
    """Average over all steps after this one."""
    average: tuple[str, ...] | None = None
    """The outcomes to average; by default, those that cost little."""

    @field_validator("record", "average", mode="before")
    @classmethod
    def _as_tuple(cls, value: Any) -> Any:
        return (value,) if np.isscalar(value) else value

    @field_validator("changes", mode="before")
    @classmethod
    def _steps_from_text(cls, changes: Any) -> Any:
        """The keys of flags and of TOML tables are text."""
        if not isinstance(changes, Mapping):
            return changes
        for step in changes:
            if isinstance(step, str) and not isinstance(parse(step), int | float):
                raise InputError(f"changes must be given by step, as in 500={{p=0.2}}, not by {step!r}")
        return {parse(step) if isinstance(step, str) else step: change for step, change in changes.items()}

    def _replace_inside(self, name: str, values: dict[str, Any], parts: dict[str, Any]) -> Any:
        """`changes.500.p` is the p that is set after step 500."""
        if name != "changes":
            return super()._replace_inside(name, values, parts)
        changes = dict(self._steps_from_text(values.get(name)) or {})
        for path, value in parts.items():
            step, _, parameter = path.partition(".")
            if not (step.isdecimal() and parameter):
                raise InputError(f"changes has no part {path!r}; name a step and a parameter: changes.500.p")
            changes[int(step)] = {**changes.get(int(step), {}), parameter: value}
        return changes

    def model_post_init(self, _: Any) -> None:
        for name in ("record_at", "record_states", "record_ties", "changes"):
            if isinstance(steps := getattr(self, name), tuple | dict) and max(steps, default=0) > self.steps:
                raise InputError(f"{name} names step {max(steps)}, but the run ends at step {self.steps}")
        if self.record_every and self.record_at:
            raise InputError("give record_every or record_at, not both")
        if self.record and not self.record_count:
            raise InputError("record needs record_every, the number of steps between records, or record_at")
        if self.average and self.average_from is None:
            raise InputError("average needs average_from, the step after which to begin")
        if self.average_from is not None and self.average_from >= self.steps:
            last = f"the run ends at step {self.steps}"
            raise InputError(f"average_from={self.average_from} leaves no step to average, as {last}")
        if self.average_from is not None and self.until:
            raise InputError("give until or average_from, not both: a sample that stops has no whole window")

    @property
    def record_count(self) -> int:
        """The number of `recorded_steps`."""
        return -(-self.steps // self.record_every) + 1 if self.record_every else len(self.recorded_steps)

    @property
    def recorded_steps(self) -> np.ndarray:
        """Those of `record_at`; or step 0, every `record_every`-th step, and the last."""
        if self.record_every:
            return np.minimum(np.arange(self.record_count) * self.record_every, self.steps)
        if isinstance(self.record_at, str):
            return _logarithmic(int(self.record_at[4:-1]), self.steps)
        return np.array(self.record_at or (), np.int64)

    def refuse_other_engines(self, kind: str, engine: str) -> None:
        """Raise if the plan names an engine that a model with only one does not have."""
        if self.engine not in ("auto", engine):
            raise InputError(f"the {kind} model has one engine, not {self.engine!r}; leave engine out")

    def refuse(self, kind: str, *options: str) -> None:
        """Raise if one of these options, which the model does not offer, is in use."""
        for option in options:
            if getattr(self, option) not in (None, (), {}):
                raise InputError(f"the {kind} model does not take {option}")


MEASURING = ("record_at", "record_ties", "until", "average_from")
TYPED_PLAN = [name for name in Plan.model_fields if name != "observe"]  # a function cannot be typed


@dataclass(frozen=True)
class Variable:
    """One outcome of one sample."""

    description: str
    dtype: Any = np.float64
    sizes: Mapping[str, int] | None = None  # its dimensions, in order
    # How `summarize` reports it: a rate of booleans, a mean, or a mean time that is NaN if never reached.
    summary: Literal["rate", "mean", "self-averaging", "time"] | None = None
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
    """A model and a plan, checked and ready to run. Making one is quick and allocates nothing large.

    A job may also have `run_portions(portions, out, pulse, threads)`, which runs each `Portion` as `run`
    would. A sweep then needs only one job for all points that differ in numbers that the model can tune.
    """

    engine: str
    variables: dict[str, Variable]  # those that nobody wants may be deleted before `run`
    working_bytes: int  # what one call of `run` allocates

    def coords(self) -> dict[str, Any]:
        """Labels along the variables' dimensions."""

    def run(self, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, threads: int = 1) -> None:
        """Write sample samples[i] into row i of each array in `out`, which holds one for each variable.

        A sample depends on the model, the plan and its number alone. Several threads may call this at once,
        and each call may use `threads` threads of its own. See `hopinion.pulse` for the pulse.
        """


class Model(Parameters):
    """Something that `simulate` and `sweep` can run."""

    model_config = _DOCUMENTED
    default_steps: ClassVar[int] = 1000
    measures: ClassVar[bool] = False  # whether its job knows the options of `MEASURING`

    @property
    def has_quenched_disorder(self) -> bool:
        """Whether samples differ in something that stays fixed while they run, such as a fresh network."""
        return False

    @property
    def anchored_on(self) -> tuple[str, ...]:
        """The parameters for which the model is adjusted to data, so that data cannot also determine them."""
        return ()

    def anchorings(self) -> dict[str, np.ndarray]:
        """That adjustment, under a digest of what it depends on. It is costly, so it is worked out once."""
        return {}

    def knowing(self, anchorings: Mapping[str, np.ndarray]) -> Self:
        """An equal model that uses these `anchorings` where they apply, as do its copies by `replace`."""
        return self

    @property
    def usual_steps(self) -> int:
        """The length of a run for which none is given."""
        return self.default_steps

    def report_ties(self, seed: int) -> dict[str, Any] | None:
        """The counts of people and ties, and of what was dropped in reading them, if it has a network."""
        return None

    def can_tune(self, name: str) -> bool:
        """Whether one job can serve all values of this number, such as "p" or "bias.2", apart from 0 and 1.

        All values between two valid ones must be valid, and the model must hold them as they are given,
        as a sweep sets them by `with_numbers`.
        """
        return False

    def __repr_args__(self) -> Any:
        """The leading parameters, which size the model, and the others where they are not the default."""
        for place, (name, value) in enumerate(super().__repr_args__()):
            if place < 4 or not same(getattr(self, name), type(self).model_fields[name].default):
                yield name, value

    def _repr_html_(self) -> str:
        return html_table(type(self).__name__, super().__repr_args__())

    @abstractmethod
    def prepare(self, plan: Plan) -> Job:
        """Choose an engine and lay out the outcomes, or raise an `InputError`."""


class Portion(NamedTuple):
    """Consecutive samples of a model under a plan, and the row of the outcomes into which the first goes."""

    model: Any
    plan: Plan
    samples: range
    row: int = 0


def model_class(kind: str) -> type[Model]:
    """The built-in model of this name."""
    if kind not in MODELS:
        raise unknown("model", kind, MODELS)
    module, name = MODELS[kind].split(":")
    return getattr(import_module(module), name)
