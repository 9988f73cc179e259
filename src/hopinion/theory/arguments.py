"""The numbers and arrays that the functions of the theory take and give."""

import reprlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import real


def checked(value: Any, name: str, demand: str, test: Callable[[np.ndarray], Any]) -> np.ndarray:
    """A number or an array as floats, all of which pass the test."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"{name} must be a number, or an array whose rows have one length") from None
    if array.dtype == object:  # such as fractions, or the numbers of a table that also holds text
        with suppress(ValueError):
            array = np.vectorize(real, [float])(array)
    if array.dtype.kind not in "iuf" or not test(array).all():
        raise InputError(f"{name} must be {demand}, not {reprlib.repr(value)}")
    return array.astype(float)


def require_broadcast(**arrays: Any) -> None:
    """Raise unless each number of one array can be paired with one of each other."""
    try:
        np.broadcast_shapes(*map(np.shape, arrays.values()))
    except ValueError:
        raise InputError(f"{' and '.join(arrays)} must have shapes that broadcast together") from None


def plain(values: Any) -> Any:
    """A single number as a Python float, and an array as it is."""
    return values if np.ndim(values) else float(values)
