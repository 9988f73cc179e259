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
    if np.count_nonzero(array == 0) != downs:
        if np.count_nonzero(array == -1) == downs:
            return array.astype(np.int8, order="C")
        stray = array[~np.isin(array, (-1, 0, 1))]
        found = f"found {stray[0]}" if stray.size else "found both 0 and -1"
        raise InputError(f"{name} must be ±1, 0/1 or booleans: {found}")
    spins = np.array(up, np.int8, order="C")
    spins += spins
    spins -= 1
    return spins


def pack_spins(spins: np.ndarray, words: int = 0) -> np.ndarray:
    """From ±1 along the last axis to bits, set for +1, in at least so many words."""
    octets = np.packbits(spins > 0, axis=-1, bitorder="little")
    padded = np.zeros((*spins.shape[:-1], 8 * max(words, -(-spins.shape[-1] // 64))), np.uint8)
    padded[..., : octets.shape[-1]] = octets
    return padded.view(np.uint64)


def unpack_spins(words: np.ndarray, neurons: int) -> np.ndarray:
    """The reverse of `pack_spins`."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    spins = np.unpackbits(octets, axis=-1, count=neurons, bitorder="little").view(np.int8)
    spins += spins
    spins -= 1
    return spins
