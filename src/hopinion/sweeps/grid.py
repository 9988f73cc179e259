"""The points of a sweep: the label of each value, and the place of each point in the result."""

import itertools
import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.grammar import MOST_VALUES
from hopinion.parameters import Parameters
from hopinion.runs.provenance import encode
from hopinion.sweeps.identity import digest

MOST_POINTS = MOST_VALUES
_LONGEST_LABEL = 80
# Those of a full path. In a label they would be published, and make a point's seed depend on the machine.
_FOLDERS = re.compile(r"""(?<![^'"])(~?/|[A-Za-z]:[/\\])([^'"]*[/\\])?""")

Label = int | float | str
Address = tuple[Label, ...]  # a point's labels, in the alphabetical order of the parameters


class Named(NamedTuple):
    """A value with its label, or with None if it is to get one from `label_of`."""

    label: Label | None
    value: Any


def named(value: Any) -> Named:
    """The value, with the label that it came with, if any."""
    return value if isinstance(value, Named) else Named(None, plain(value))


@dataclass(frozen=True)
class Grid:
    """All combinations of the labels in `axes`, or only those that are `listed`."""

    axes: dict[str, tuple[Label, ...]]
    listed: tuple[Address, ...] | None = None

    def __post_init__(self) -> None:
        if len(self) > MOST_POINTS:
            raise InputError(f"the sweep has {math.prod(self.shape):,} points; the limit is {MOST_POINTS:,}")

    @property
    def dims(self) -> tuple[str, ...]:
        """The dimensions of the result, before "sample"."""
        return ("point",) if self.listed else tuple(self.axes)

    @property
    def shape(self) -> tuple[int, ...]:
        """The sizes of `dims`."""
        return (len(self.listed),) if self.listed else tuple(map(len, self.axes.values()))

    def __len__(self) -> int:
        return min(math.prod(self.shape), MOST_POINTS + 1)

    def __iter__(self) -> Iterator[Address]:
        if self.listed:
            return iter(self.listed)
        order = [list(self.axes).index(name) for name in sorted(self.axes)]
        return (tuple(labels[axis] for axis in order) for labels in itertools.product(*self.axes.values()))

    def __or__(self, other: "Grid") -> "Grid":
        axes = {name: united(labels, other.axes[name]) for name, labels in self.axes.items()}
        return Grid(axes, self.listed and other.listed and united(self.listed, other.listed))

    def labels(self, address: Address) -> dict[str, Label]:
        """A point's label for each parameter."""
        return dict(zip(sorted(self.axes), address, strict=True))

    def describe(self, address: Address) -> str:
        """A point, for a message."""
        labels = self.labels(address)
        return ", ".join(f"{name} = {labels[name]}" for name in self.axes)


def united(first: tuple, second: tuple) -> tuple:
    """The labels of both. Numbers are sorted, unless one of the two already holds them all."""
    both = dict.fromkeys(first) | dict.fromkeys(second)
    for whole in (first, second):
        if len(whole) == len(both):
            return whole
    return tuple(sorted(both) if all(isinstance(label, Real) for label in both) else both)


def plain(value: Any) -> Any:
    """A number in a built-in type, such that 1e4 is 10000; anything else as it is."""
    if isinstance(value, np.generic) or (getattr(value, "ndim", None) == 0 and hasattr(value, "item")):
        value = value.item()
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 else value


def label_of(given: Any, value: Any) -> Label:
    """What stands for a value that has no name: `given` as the user wrote it, `value` as the model has it."""
    if isinstance(given, int | float):
        return given
    if isinstance(given, str | os.PathLike):
        return _FOLDERS.sub("", os.fspath(given))
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    arrays: dict[str, np.ndarray] = {}
    data = encode(value, arrays)
    if isinstance(value, Parameters):
        return f"{value!r} {digest(data)[:6]}" if arrays else repr(value)
    if sum(array.size for array in arrays.values()) < _LONGEST_LABEL:
        text = json.dumps(_spelled(value), ensure_ascii=False, default=repr)
        if len(text) <= _LONGEST_LABEL:
            return text
    return f"{type(value).__name__} {digest(data)[:6]}"


def _spelled(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(sorted((str(key), _spelled(item)) for key, item in value.items()))
    if isinstance(value := plain(value), list | tuple | np.ndarray):
        return [_spelled(item) for item in value]
    return value


def choices(name: str, values: Any) -> list[Named]:
    """The values of one axis, each with its name if it has one."""
    if isinstance(values, Mapping):
        names = [plain(key) for key in values]
        if not all(isinstance(key, int | float | str) for key in names):
            raise InputError(f"the names of the values of {name} must be text or numbers")
        pairs = list(map(Named, names, map(plain, values.values())))
    elif isinstance(values, Iterable) and not _is_one_value(values):
        pairs = list(map(named, itertools.islice(values, MOST_POINTS + 1)))
    else:
        raise InputError(f"the values of {name} must be a list, or a mapping of names to values")
    if not pairs:
        raise InputError(f"{name} is swept over no values")
    return pairs


def _is_one_value(values: Any) -> bool:
    """Whether it is something that can be iterated, but is not meant as a list of values."""
    return (
        isinstance(values, str | bytes | Parameters)
        or hasattr(values, "is_multigraph")
        or getattr(values, "ndim", 1) == 0
    )


def swept_names(over: Any) -> list[str]:
    """The parameters that a grid or a list of points names."""
    points = [over] if isinstance(over, Mapping) else over
    if not isinstance(points, Sequence) or not all(isinstance(point, Mapping) for point in points):
        raise InputError('sweep over a grid such as {"p": [0.1, 0.2]}, or a list such as [{"p": 0.1}]')
    names = list(dict.fromkeys(name for point in points for name in point))
    if not names:
        raise InputError("there is nothing to sweep over: name a parameter and its values")
    if not all(isinstance(name, str) for name in names):
        raise InputError("the names of swept parameters must be text")
    return names
