"""Parameters that may have a value for each person."""

import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PlainValidator

from hopinion.errors import InputError
from hopinion.parameters import frozen, real, stacked, whole
from hopinion.ties.columns import Column, as_column
from hopinion.ties.network import Ties


@dataclass(frozen=True)
class PerPerson:
    """Marks a parameter that is one number, or one for each person: `Annotated[Any, PerPerson(0, 1)]`."""

    low: float = -np.inf
    high: float = np.inf

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        validator = PlainValidator(lambda value, info: self.read(value, info.field_name))
        return validator.__get_pydantic_core_schema__(source, handler)

    def read(self, value: Any, name: str) -> Any:
        """A number, an array of numbers, a mapping from labels to either, or a column."""
        if column := as_column(value):
            return column
        if hasattr(value, "items"):  # a pandas Series too
            return {label: self._of_person(item, name, label) for label, item in value.items()}
        return self._in_range(value, name)

    def spread(self, value: Any, ties: Ties, name: str, default: float | None = None) -> np.ndarray:
        """What `read` gave, as one number for each person. Whom a mapping leaves out gets the default."""
        if np.isscalar(value):
            return np.full(ties.people, value)
        if isinstance(value, Column):
            values = value.values(ties, name)
        else:
            values = ties.per_person(value, name, default)
        if values.ndim != 1:
            raise InputError(f"{name} must be one value, or one for each person")
        if isinstance(value, Column):  # its cells were not known when it was read
            for place in (values.argmin(), values.argmax()):
                self._of_person(values[place].item(), name, ties.labels[int(place)])
        return values

    def _of_person(self, value: Any, name: str, label: Any) -> Any:
        if type(value) is float and self.low < value < self.high:  # the quick test, as there may be millions
            return value
        try:
            return self._in_range(value, name)
        except ValueError as error:
            raise InputError(f"{name} of person {label!r} {error}, not {reprlib.repr(value)}") from None

    def _in_range(self, value: Any, name: str) -> Any:
        checked: Any
        if not np.iterable(value) or isinstance(value, str):
            least = most = checked = real(value)
        elif (array := stacked(value, name)).dtype.kind in "iuf" and array.size and np.isfinite(array).all():
            least, most, checked = array.min(), array.max(), frozen(array.astype(float))
        else:
            raise ValueError("must hold finite numbers")
        if least < self.low or most > self.high:
            allowed = f"from {self.low} to {self.high}" if self.high < np.inf else f"at least {self.low}"
            raise ValueError(f"must be {allowed}")
        return checked


def each(model: Any, ties: Ties, name: str, default: float | None = None) -> np.ndarray:
    """Each person's value of a parameter. Whom a mapping leaves out gets the default."""
    marks = [mark for mark in model.__pydantic_fields__[name].metadata if isinstance(mark, PerPerson)]
    return (marks[0] if marks else PerPerson()).spread(getattr(model, name), ties, name, default)


def head_count(value: Any) -> int:
    """A number of people, which may be 0."""
    if whole(value) < 0:
        raise ValueError("must be at least 0")
    return whole(value)
