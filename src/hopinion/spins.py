"""Neuron values as users give them."""

from typing import Any

import numpy as np

from hopinion.errors import InputError


def as_spins(values: Any, name: str) -> np.ndarray:
    """±1 as int8, from ±1, 0/1 or booleans of any dtype. Zero and False mean −1."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must all have the same shape") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be ±1, 0/1 or booleans, not values of type {array.dtype.name}")
    up = array == 1
    downs = array.size - np.count_nonzero(up)
    if np.count_nonzero(array == 0) != downs and np.count_nonzero(array == -1) != downs:
        stray = array[~np.isin(array, (-1, 0, 1))]
        found = f"found {stray[0]}" if stray.size else "found both 0 and -1"
        raise InputError(f"{name} must be ±1, 0/1 or booleans: {found}")
    spins = np.array(up, np.int8, order="C")
    spins += spins
    spins -= 1
    return spins
