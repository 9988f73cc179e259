"""The label that stands for a swept value in a result."""

import itertools
import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import Parameters
from hopinion.runs.provenance import encode
from hopinion.sweeps.identity import canonical, digest, has_function

MOST_POINTS = 10**7
_LONGEST_LABEL = 80
# The folders of a full path. A label would publish them, and make a point's seed depend on the machine.
_FOLDERS = re.compile(r"""(?<![^'"])(~?/|[A-Za-z]:[/\\])([^'"]*[/\\])?""")

Label = int | float | str


class Named(NamedTuple):
    """A value with its label, or with None if it is to get one from `label_of`."""

    label: Label | None
    value: Any


def named(value: Any) -> Named:
    """The value, with the label that it came with, if any."""
    return value if isinstance(value, Named) else Named(None, plain(value))


def united(first: tuple, second: tuple) -> tuple:
    """The labels of both, each as often as either has it. Numbers are sorted, unless one holds them all."""
    both = Counter(first) | Counter(second)
    for whole in (first, second):
        if len(whole) == both.total():
            return whole
    are_numbers = all(isinstance(label, Real) for label in both)
    return tuple(sorted(both.elements()) if are_numbers else both.elements())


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
    if has_function(data):  # the repr of a partial would show its arguments
        return f"{type(value).__name__} {digest(canonical(value))[:6]}"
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


def require_size(shape: Iterable[int]) -> None:
    """Raise if a grid of this shape has too many points."""
    if (count := math.prod(shape)) > MOST_POINTS:
        raise InputError(f"the sweep has {count:,} points; the limit is {MOST_POINTS:,}")


def choices(name: str, values: Any) -> list[Named]:
    """The values of one axis, each with its name if it has one."""
    if isinstance(values, Mapping):
        names = [plain(key) for key in values]
        if not all(isinstance(key, int | float | str) for key in names):
            raise InputError(f"the names of the values of {name} must be text or numbers")
        pairs = list(map(Named, names, map(plain, values.values())))
    elif isinstance(values, Iterable) and not _is_one_value(values):
        require_size([length_hint(values)])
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
