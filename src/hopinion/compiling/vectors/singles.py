"""Vectors of float32, for a quick guess at many neurons. A caller decides exactly wherever doubt is left."""

import math
from typing import Any

import numpy as np

from hopinion.compiling.calls import inline
from hopinion.compiling.vectors.operations import clip, convert, filled, multiply_add, reinterpret, select

POWER_ERROR = 1e-4  # relative, of `power_of_two`

_SERIES = tuple(math.log(2) ** power / math.factorial(power) for power in range(5))
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in the lowest bits
_ALL = np.uint64(2**32 - 1)


@inline
def power_of_two(exponents: Any) -> Any:
    """2^x, with x held within ±40.

    The nearest integer goes into the float's exponent, and a Taylor series gives the power of the rest.
    """
    exponents = clip(exponents, 40.0)
    rounded = exponents + _ROUNDER
    rest = exponents - (rounded - _ROUNDER)
    series = multiply_add(multiply_add(rest, _SERIES[4], _SERIES[3]), rest, _SERIES[2])
    series = multiply_add(multiply_add(series, rest, _SERIES[1]), rest, _SERIES[0])
    return reinterpret(reinterpret(series, np.int32) + (reinterpret(rounded, np.int32) << 23), np.float32)


@inline
def singles(number: float) -> Any:
    """The same float32 in 32 lanes."""
    return filled(np.float32(number), 32)


@inline
def add_where(values: Any, bits: np.uint64, amount: float) -> Any:
    """Add an amount to the lanes whose bit is set."""
    return select(bits, values + amount, values)


@inline
def signs_and_doubts(values: Any, margin: Any) -> tuple[np.uint64, np.uint64]:
    """Which of 32 lanes are at least 0, and which lie less than the margin from it. NaN is in doubt."""
    sizes = reinterpret(reinterpret(values, np.int32) & 2**31 - 1, np.float32)
    return values >= 0.0, (sizes >= margin) ^ _ALL


@inline
def firings_and_doubts(values: Any, scale: float, uniforms: Any, margin: float) -> tuple:
    """For each x of 32: whether u ≤ 1 / (1 + 2^(scale · x)), and whether that may be wrong.

    The first 16 binary digits of u are a short of the chunk `uniforms`. The margin is twice the relative
    error that the power may have.
    """
    cell = multiply_add(power_of_two(values * scale), 2.0**-16, 2.0**-16)  # what a last digit of u is worth
    digits = convert(reinterpret(uniforms, np.uint16), np.float32)
    return signs_and_doubts(multiply_add(-0.5 - digits, cell, 1.0), multiply_add(cell, 0.51, margin))
