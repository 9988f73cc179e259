"""Frozen, validated sets of parameters, and the kinds of number that they hold."""

import math
import reprlib
from collections.abc import Mapping
from numbers import Integral, Real
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Self,
    TypeAlias,
    TypeVar,
    dataclass_transform,
)

import numpy as np
import pydantic

from hopinion.errors import InputError, unknown

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(pydantic.BaseModel)


def real(value: Any) -> float:
    """A finite number. Text and booleans are refused rather than converted."""
    if isinstance(value, (np.ndarray, np.floating)) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, (float, int, Real)):  # the quick tests first
        raise ValueError("must be a number")
    if not -1e308 < value < 1e308:  # type: ignore[operator]
        raise ValueError("must be a finite number")
    return float(value) + 0.0  # adding zero turns -0.0 into 0.0


def whole(value: Any) -> int:
    """An integer, which may be written 1e4 but is never rounded."""
    number = real(value)
    if number != math.floor(number):
        raise ValueError("must be a whole number")
    return int(value if isinstance(value, (int, Integral)) else number)


Number = Annotated[float, pydantic.BeforeValidator(real)]
if TYPE_CHECKING:
    Whole: TypeAlias = int | Any  # it holds an int, but an editor must accept 1e4
else:
    Whole = Annotated[int, pydantic.BeforeValidator(whole)]
Count = Annotated[Whole, pydantic.Field(ge=1)]
Probability = Annotated[Number, pydantic.Field(ge=0, le=1)]
Temperature = Annotated[Number, pydantic.Field(ge=0)]


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only copy, so that the caller's later edits cannot reach a model."""
    copy = np.array(array, order="C")
    copy.flags.writeable = False
    return copy


def stacked(values: Any, name: str) -> np.ndarray:
    """The values of several people as one array."""
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have the same shape for each person") from None


def _without_pydantic(names: Any) -> list[str]:
    """What tab completion and `help` offer. Pydantic's own methods work, but are not ours to document."""
    hidden = {*dir(pydantic.BaseModel)} - {*dir(object)}
    return [name for name in names if name not in hidden]


class _ParametersType(ModelMetaclass):
    # A signature and a docstring are made only when somebody looks at them.

    @property
    def __signature__(cls) -> Any:
        from hopinion.signatures import signature_of

        return signature_of(cls)

    @__signature__.setter
    def __signature__(cls, _: Any) -> None:
        """Pydantic's own shows each validator."""

    @property
    def __doc__(cls) -> str | None:
        from hopinion.signatures import docstring_of

        return docstring_of(cls)

    @__doc__.setter
    def __doc__(cls, text: str | None) -> None:
        vars(type)["__doc__"].__set__(cls, text)

    def __dir__(cls) -> list[str]:  # IPython completes an object from its class too
        return _without_pydantic(super().__dir__())


@dataclass_transform(kw_only_default=True)
class Parameters(pydantic.BaseModel, metaclass=_ParametersType):
    """Keyword-only, immutable parameters. A bad one raises an `InputError` that names it.

    A validator raises ValueError with the rest of a sentence that starts with the field's name, or InputError
    with a whole sentence.
    """

    model_config = pydantic.ConfigDict(
        frozen=True,
        extra="forbid",
        arbitrary_types_allowed=True,
        defer_build=True,
    )

    kind: ClassVar[str]  # the name in files and on the command line

    def __init__(self, /, *unnamed: Any, **values: Any) -> None:
        if unnamed:
            example = f"{next(iter(type(self).model_fields), 'name')}={reprlib.repr(unnamed[0])}"
            raise InputError(f"{type(self).__name__} takes its parameters by name, as in {example}")
        for name, value in values.items():
            if type(value) is np.bool_:
                values[name] = bool(value)
        try:
            super().__init__(**values)
        except pydantic.ValidationError as error:
            raise self._explain(error.errors()[0]) from None

    def replace(self, **changes: Any) -> Self:
        """A copy with some parameters changed. A dotted name such as "ties.degree" reaches inside one."""
        values = {name: getattr(self, name) for name in self.model_fields_set}
        return type(self)(**values | self._whole_values(values, changes))

    def _whole_values(self, values: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """The changes to these values, with whole parameters in place of their parts."""
        changed: dict[str, Any] = {}
        inner: dict[str, dict[str, Any]] = {}
        for path, value in changes.items():
            name, dot, part = path.partition(".")
            if dot:
                inner.setdefault(name, {})[part] = value
            else:
                changed[name] = value
        for name, parts in inner.items():
            changed[name] = self._replace_inside(name, values | changed, parts)
        return changed

    def _replace_inside(self, name: str, values: dict[str, Any], parts: dict[str, Any]) -> Any:
        if name not in self.__pydantic_fields__:
            raise unknown("parameter", name, type(self).model_fields)
        outer = values.get(name, getattr(self, name))
        if isinstance(outer, Parameters):
            return outer.replace(**parts)
        if isinstance(outer, Mapping):
            keys = {str(key): key for key in outer}  # a dotted name is text, even where the key is a number
            return {**outer, **{keys.get(key, key): value for key, value in parts.items()}}
        raise InputError(f"{name} = {reprlib.repr(outer)} has no part named {next(iter(parts))!r}")

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> InputError:
        name = ".".join(map(str, problem["loc"]))
        cause = problem.get("ctx", {}).get("error")
        if problem["type"] == "extra_forbidden":
            return unknown("parameter", name, cls.model_fields)
        if problem["type"] == "missing":
            return InputError(f"{name} is required")
        if isinstance(cause, InputError) or (cause and not name):
            return InputError(str(cause))
        demand = str(cause or problem["msg"]).replace("Input should", "must")
        demand = demand.replace("greater than or equal to", "at least")
        demand = demand.replace("less than or equal to", "at most")
        given = " ".join(reprlib.repr(problem["input"]).split())
        return InputError(f"{name} {demand}, not {given}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in type(self).model_fields:
            raise InputError(f"{name} cannot be set; replace({name}=...) gives a changed copy")
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return _without_pydantic(super().__dir__())

    def __eq__(self, other: object) -> bool:
        fields = type(self).model_fields
        return type(self) is type(other) and all(same(getattr(self, f), getattr(other, f)) for f in fields)

    def __hash__(self) -> int:
        values = map(vars(self).get, self.__pydantic_fields__)  # far quicker than `model_fields`
        return hash((type(self), *[value for value in values if isinstance(value, (str, int, float))]))

    def __str__(self) -> str:
        return repr(self)

    def __repr_args__(self) -> Any:
        for name in type(self).model_fields:
            value = getattr(self, name)
            if value is not None:
                yield name, _Brief(value) if isinstance(value, np.ndarray) and value.size > 12 else value


Some = TypeVar("Some", bound=Parameters)


def same(one: Any, other: Any) -> bool:
    """Whether two values of a parameter are equal, arrays included."""
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.array_equal(one, other)
    return bool(one == other)


class _Brief:
    """Stands for a large array in a repr."""

    def __init__(self, array: np.ndarray) -> None:
        self.shape = array.shape

    def __repr__(self) -> str:
        return f"<array of shape {self.shape}>"


def with_numbers(parameters: Some, numbers: Mapping[str, Any]) -> Some:
    """What `replace` gives for numbers that are known to be valid, without the time that checks take."""
    copy, values = object.__new__(type(parameters)), vars(parameters)
    changed = parameters._whole_values(values, numbers)
    # pydantic's model_copy does the same, and takes three times as long.
    object.__setattr__(copy, "__dict__", values | changed)
    object.__setattr__(copy, "__pydantic_fields_set__", parameters.__pydantic_fields_set__)
    object.__setattr__(copy, "__pydantic_private__", parameters.__pydantic_private__)
    object.__setattr__(copy, "__pydantic_extra__", None)
    return copy
