"""Given weights as whole numbers, so that sums are exact however many flips have been entered."""

import math
from typing import Any

import numpy as np

from hopinion.hopfield import bits

_SMALLEST_IN_UNITS = np.arange(1.0, 101)  # what is tried
_SCREENED = 16  # values that rule out most divisors


def common_divisor(weights: np.ndarray, terms: int, precision: float) -> float | None:
    """A number that turns all weights into int16, and any sum of so many into an int32.

    Most typed or Hebbian weights have one. Each is known to this relative precision.
    """
    sizes = np.abs(weights).ravel()
    largest = float(sizes.max(initial=0))
    if largest < 1e-300:  # a divisor could overflow
        return None if largest else 1.0
    residue = 2.0**-48 * largest  # what adding up floats leaves of a zero
    smallest = float(sizes.min(where=sizes > residue, initial=largest))
    largest_in_units = np.rint(largest / smallest * _SMALLEST_IN_UNITS)
    divisors = largest_in_units[largest_in_units < min(2**15, 2**31 / terms)] / largest

    def whole(part: np.ndarray, divisor: Any) -> np.ndarray:
        multiples = part * divisor
        return np.abs(multiples - np.rint(multiples)) <= residue * divisor + 2 * precision * multiples

    some = sizes[np.flatnonzero(sizes[:1024])[:_SCREENED]]
    for divisor in divisors[whole(some, divisors[:, None]).all(1)]:
        if all(whole(sizes[block], divisor).all() for block in bits.blocks(len(sizes), 1)):
            return float(divisor)
    return None


def finest_divisor(largest_sum: float) -> float:
    """The power of two that makes the largest possible sum just fit the 53 bits of a float64."""
    return 2.0 ** min(51 - math.frexp(largest_sum)[1], 1000)


def rounding_of(moved: float) -> float:
    """How far a sum can be off, if making its terms whole moved them by this much in all."""
    return moved + 4 if moved else 0.0  # the weights were rounded once before they were given
