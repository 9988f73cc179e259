"""One value for each person."""

from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import frozen, whole


def head_count(value: Any) -> int:
    """A number of people, which may be 0."""
    if whole(value) < 0:
        raise ValueError("must be at least 0")
    return whole(value)


def signed_opinions(value: Any) -> int | dict[Any, int] | np.ndarray:
    """A signed opinion for all, or one for each person, by label or in turn order."""
    if hasattr(value, "items"):  # a pandas Series too
        return {label: one if type(one) is int else whole(one) for label, one in value.items()}
    if not np.iterable(value):
        return whole(value)
    try:
        return frozen(np.array([whole(opinion) for opinion in value], np.int64))
    except OverflowError:
        raise ValueError("must hold signed opinions") from None


def stacked(values: Any, name: str) -> np.ndarray:
    """The values as one array."""
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have the same shape for each person") from None
