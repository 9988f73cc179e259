"""The public class of a custom model, and the checks of what a user gives it."""

import inspect
import pickle
import reprlib
from collections.abc import Mapping
from functools import cache
from types import FunctionType
from typing import Annotated, Any, ClassVar

import numpy as np
from numba import cloudpickle
from pydantic import PlainValidator

from hopinion.classic.base.model import Classic
from hopinion.classic.custom.job import CustomJob
from hopinion.classic.custom.kernels import UPDATE
from hopinion.classic.custom.state import LARGEST_WHOLE, OUTCOMES, CustomState, draw_start, has_consensus
from hopinion.compiling.user_functions import plain
from hopinion.errors import InputError, unknown
from hopinion.kernels.streams import START, generator
from hopinion.parameters import frozen, stacked
from hopinion.runs import memory
from hopinion.runs.model import Job, Plan
from hopinion.ties.columns import Column, as_column
from hopinion.ties.network import Ties

_LEADING = {UPDATE: ("state", "person", "around"), "start": ("generator", "k")}  # an outcome has the state
_TAKEN = {*_LEADING, "opinion", "consensus_step", "stop_step", "sample", "person", "column", "step"}
_TAKEN |= {"done", "seed", "point", "engine", "key", "state", "people", "ties", "steps"}
_DTYPES: dict[str, Any] = {"b": bool, "i": np.int64, "u": np.int64, "f": float}


def _numbers(value: Any, name: str) -> np.ndarray:
    """A read-only array of booleans, of 64-bit integers or of floats."""
    array = stacked(value, name)
    if array.dtype.kind not in _DTYPES or np.isnan(array).any():
        raise InputError(f"{name} must be a number or an array of numbers, not {reprlib.repr(value)}")
    if array.dtype.kind in "iu" and (abs(array.astype(float)) >= LARGEST_WHOLE).any():
        raise InputError(f"whole numbers in {name} must be smaller than 2^53")
    return frozen(array.astype(_DTYPES[array.dtype.kind], copy=False))


def _function(value: Any, name: str) -> FunctionType:
    if not isinstance(plain(value), FunctionType):
        raise InputError(
            f"{name} must be a Python function, made by def or lambda, not {reprlib.repr(value)}"
        )
    return plain(value)


def _start(value: Any) -> Any:
    if callable(value):
        return value
    if column := as_column(value):
        return column
    if isinstance(value, Mapping):
        return dict(zip(value, _numbers([*value.values()], "start"), strict=True))
    if hasattr(value, "iloc"):  # a Series or a DataFrame of pandas
        return dict(zip(value.index, _numbers(value, "start"), strict=True))
    return _unwrapped(_numbers(value, "start"))


def _unwrapped(array: np.ndarray) -> Any:
    return array if array.ndim else array.item()


def _by_name(value: Any, field: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping) or not all(
        isinstance(name, str) and name.isidentifier() for name in value
    ):
        raise InputError(f"{field} must be a dict with plain names, such as {{'name': ...}}")
    return value


def _parameters(value: Any) -> dict[str, Any]:
    given = _by_name(value, "parameters")
    return {name: _unwrapped(_numbers(given[name], f"parameters.{name}")) for name in given}


def _outcomes(value: Any) -> dict[str, FunctionType]:
    for name in _by_name(value, "outcomes"):
        if name in _TAKEN or name.endswith("_history") or name.removesuffix("_mean") in {*value} - {name}:
            raise InputError(
                f"an outcome cannot be named {name!r}, as a result uses that name; choose another"
            )
    return {name: _outcome(function, name) for name, function in value.items()}


@cache
def _wrapped(function: Any) -> Any:
    """A function such as np.mean or max, in a form that Numba can compile."""
    return lambda state: function(state)


def _outcome(function: Any, name: str) -> FunctionType:
    if callable(function) and str(getattr(function, "__module__", "")).split(".")[0] in ("numpy", "builtins"):
        return _wrapped(function)
    return _function(function, f"the outcome {name!r}")


def _not_stored(*_: Any, **parameters: Any) -> None:
    raise InputError("a custom model's functions are not stored with a result; pass them again")


class Custom(Classic):
    """A model of your own. Its update and outcomes are plain functions, which Numba compiles.

    >>> def copy(state, person, around):
    ...     other = around.draw(person)
    ...     if other >= 0:
    ...         state[person] = state[other]
    >>> model = hp.classic.Custom(update=copy, start=[0, 1] * 50, outcomes={"ones": lambda s: s.mean()})
    """

    kind = "custom"
    default_steps = 1000
    known_outcomes = OUTCOMES
    takes_hostile_ties = True
    colouring = "any"
    changeable = (*Classic.changeable, "parameters")
    stand_ins: ClassVar[dict[str, Any]] = {UPDATE: _not_stored, "start": _not_stored, "outcomes": {}}

    update: Annotated[Any, PlainValidator(lambda value: _function(value, UPDATE))]
    """A function update(state, person, around, ...) that changes `state` in place. `around.draw(person)` is a
    neighbour, or -1. `around.all(person)` is all neighbours and their weights. `around.random()` is uniform
    from 0 to 1."""
    start: Annotated[Any, PlainValidator(_start)]
    """A number or a row of numbers for each person, or a function start(generator, k, ...) for them."""
    parameters: Annotated[Any, PlainValidator(_parameters)] = {}  # noqa: RUF012, as pydantic copies it
    """Numbers or arrays by name. Each function is given those that it names."""
    outcomes: Annotated[Any, PlainValidator(_outcomes)] = {}  # noqa: RUF012
    """Functions outcome(state, ...) by name, each of which gives one number."""

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        if self.update is _not_stored:
            return
        functions = {UPDATE: self.update} | ({"start": self.start} if callable(self.start) else {})
        named = [
            name for role, each in (functions | self.outcomes).items() for name in self._bind(role, each)
        ]
        takes_all = any(inspect.getfullargspec(each).varkw for each in functions.values())
        for name in () if takes_all else self.parameters.keys() - named:
            if named:
                raise unknown("parameter of the functions", name, dict.fromkeys(named))
            raise InputError(f"parameters has {name!r}, but no function takes an argument of that name")
        if not callable(self.start) and ("people" in self.model_fields_set or np.ndim(self.start)):
            self._start_of(0, 0)

    def _bind(self, role: str, function: Any) -> dict[str, Any]:
        """The values of the arguments that a function has after its leading ones."""
        leading, title = _LEADING.get(role, ("state",)), role if role in _LEADING else f"the outcome {role!r}"
        arguments = list(inspect.signature(function).parameters.values())
        names = [each.name for each in arguments[: len(leading)] if each.kind is not each.KEYWORD_ONLY]
        if len(names) < len(leading) or {*names} & self.parameters.keys() - {*leading}:
            raise InputError(f"{title} must take ({', '.join(leading)}), and then any parameters")
        values: dict[str, Any] = {}
        for each in arguments[len(leading) :]:
            if each.kind is each.VAR_KEYWORD:
                values |= self.parameters
            elif each.kind is not each.VAR_POSITIONAL:
                values[each.name] = self.parameters.get(each.name, each.default)
                if values[each.name] is each.empty:
                    raise InputError(f"{title} takes {each.name!r}, but parameters gives it no value")
        return values

    def _arguments(self) -> dict[str, dict[str, np.ndarray]]:
        """The parameters of each function that is compiled."""
        return {
            role: {
                name: np.asarray(value)
                if name in self.parameters
                else _numbers(value, f"the default of {name}")
                for name, value in self._bind(role, function).items()
            }
            for role, function in ({UPDATE: self.update} | self.outcomes).items()
        }

    def _start_of(self, seed: int, sample: int) -> np.ndarray:
        """The state at which a sample starts, in turn order."""
        memory.require(self.people * self.bytes_per_person, f"the start of {self.people:,} people")
        start = self.start
        if callable(start):
            start = start(generator(seed, sample, START), self.people, **self._bind("start", start))
        elif isinstance(start, Column):
            start = start.values(self.sample_ties(), "start")
        elif np.isscalar(start):
            start = np.full(self.people, start)
        else:
            start = self.sample_ties().per_person(start, "start")
        array = _numbers(start, "start")
        if array.ndim not in (1, 2) or len(array) != self.people or not array.size:
            raise InputError(
                f"start must give a number or a row for each of the {self.people:,} people, "
                f"not an array of shape {array.shape}"
            )
        return array

    def _implied_people(self) -> int | None:
        return len(self.start) if isinstance(self.start, np.ndarray | dict) else None

    @property
    def varies(self) -> bool:
        """Whether each sample draws its own ties or start."""
        return self.ties.fresh or callable(self.start)

    @property
    def has_quenched_disorder(self) -> bool:
        """Whether each sample draws its own ties."""
        return self.ties.fresh

    def changed(self, changes: Mapping[str, Any]) -> Any:
        """The model after a change between two steps. Parameters that it does not name keep their values."""
        if isinstance(given := changes.get("parameters"), Mapping):
            changes = {**changes, "parameters": self.parameters | dict(given)}
        return super().changed(changes)

    @property
    def usual_record(self) -> str:  # type: ignore[override]
        """The outcome that `record_every` records unless it is told others."""
        return next(iter(self.outcomes), "opinion")

    @property
    def neighbours_drawn(self) -> int:  # type: ignore[override]
        """If the update calls `around.draw`, the first answer is drawn ahead, which is quicker."""
        return int("draw" in self.update.__code__.co_names)

    def new_state(self) -> CustomState:
        """The state of one sample, to which the job adds the user's array and update."""
        return CustomState(draw_start=draw_start, has_consensus=has_consensus)

    def setting(self, ties: Ties) -> dict[str, Any]:
        """The weights as they were given."""
        given: Any = (ties.offsets, ties.sources, ties.weights) if ties.weights is not None else ([], [], [])
        fields = zip(("offsets", "sources", "weights"), given, (np.int64, np.int32, float), strict=True)
        return {name: np.ascontiguousarray(array, dtype) for name, array, dtype in fields}

    def prepare(self, plan: Plan) -> Job:
        """Compile the functions, unless that has been done."""
        return CustomJob(self, plan)

    def __reduce__(self) -> tuple:
        """Functions travel to other processes with their code, so that lambdas and a notebook's arrive."""
        return _unpickled, (type(self), cloudpickle.dumps(self.__getstate__()))


def _unpickled(kind: type[Custom], data: bytes) -> Custom:
    model = kind.__new__(kind)
    model.__setstate__(pickle.loads(data))
    return model
