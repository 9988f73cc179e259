"""The forms in which a parameter may be given for each person."""

import reprlib
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import frozen, real
from hopinion.spins import as_spins
from hopinion.ties.columns import Column, as_column
from hopinion.ties.network import Ties
from hopinion.ties.values import head_count, signed_opinions, stacked

RANGES = {
    "p": (0, 1),
    "temperature": (0, np.inf),
    "tolerance": (0, 1),
    "bias": (-np.inf, np.inf),
    "pressure": (-1e100, 1e100),
}


def numbers(value: Any, name: str) -> Any:
    """A number, an array of numbers, a mapping from labels to either, or a column."""
    if column := as_column(value):
        return column
    if hasattr(value, "items"):  # a pandas Series too
        return {label: of_person(item, name, label) for label, item in value.items()}
    return _in_range(value, name)


def each(model: Any, ties: Ties, name: str, default: float | None = None) -> np.ndarray:
    """Each person's value of a parameter."""
    return spread(getattr(model, name), ties, name, default)


def spread(value: Any, ties: Ties, name: str, default: float | None = None) -> np.ndarray:
    """What `numbers` gave, as one number for each person."""
    if isinstance(value, Column):
        values = value.values(ties, name)
        if name in RANGES and values.ndim == 1:
            for place in (values.argmin(), values.argmax()):
                of_person(values[place].item(), name, ties.labels[int(place)])
    else:
        values = np.full(ties.people, value) if np.isscalar(value) else ties.per_person(value, name, default)
    if values.ndim != 1:
        raise InputError(f"{name} must be one value, or one for each person")
    return values


def of_person(value: Any, name: str, label: Any) -> Any:
    try:
        return _in_range(value, name)
    except ValueError as error:
        raise InputError(f"{name} of person {label!r} {error}, not {reprlib.repr(value)}") from None


def _in_range(value: Any, name: str) -> Any:
    low, high = RANGES[name]
    checked: Any
    if not np.iterable(value) or isinstance(value, str):
        least = most = checked = real(value)
    elif (array := stacked(value, name)).dtype.kind in "iuf" and array.size and np.isfinite(array).all():
        least, most, checked = array.min(), array.max(), frozen(array.astype(float))
    else:
        raise ValueError("must hold finite numbers")
    if least < low or most > high:
        raise ValueError(f"must be from {low} to {high}" if high < np.inf else f"must be at least {low}")
    return checked


def count_or_labels(value: Any) -> int | tuple:
    if isinstance(value, str):
        return (value,)
    if np.isscalar(value):
        return head_count(value)
    labels = [label.item() if isinstance(label, np.generic) else label for label in value]
    return tuple(sorted(set(labels), key=repr))


def start(value: Any) -> Any:
    if column := as_column(value, opinions=True):
        return column
    if isinstance(value, str):
        if value != "random":
            raise ValueError("must be 'random', signed opinions, or full states")
        return value
    if hasattr(value, "items") or np.ndim(value) < 2:
        return signed_opinions(value)
    if np.ndim(value) == 2 and np.size(value):
        return frozen(as_spins(value, "start states"))
    raise InputError(f"start states must have shape (people, neurons), not {np.shape(value)}")
