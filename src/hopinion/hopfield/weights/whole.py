"""Given weights as whole numbers, so that sums are exact however many flips have been entered."""

import math

import numpy as np

from hopinion.hopfield import bits

_SMALLEST_IN_UNITS = np.arange(1.0, 101)  # what is tried
_SCREENED = 2**12  # weights that are looked at first, as they rule out most divisors


def common_divisor(weights: np.ndarray, terms: int, precision: float) -> float | None:
    """A number that turns all weights into int16, and any sum of so many into an int32.

    Most typed or Hebbian weights have one. Each is known to this relative precision.
    """
    sizes = np.abs(weights).ravel()
    largest = float(sizes.max(initial=0))
    if largest < 1e-300:  # a divisor could overflow
        return None if largest else 1.0
    residue = 2.0**-48 * largest  # what adding up floats leaves of a zero
    # The divisor makes the smallest weight one of the first whole numbers, and the largest whole too.
    ideal = largest / sizes[sizes > residue].min() * _SMALLEST_IN_UNITS
    nearest, most = np.rint(ideal), min(2**15, 2**31 / terms)
    for largest_in_units in nearest[np.abs(nearest - ideal) < 2**17 * (precision + 2**-33)]:
        if largest_in_units >= most:
            break
        divisor, rest = float(largest_in_units / largest), sizes[_SCREENED:]
        parts = [sizes[:_SCREENED], *(rest[block] for block in bits.blocks(len(rest), 1))]
        if all(_whole(part * divisor, residue * divisor, precision) for part in parts):
            return divisor
    return None


def _whole(values: np.ndarray, residue: float, precision: float) -> bool:
    return bool((np.abs(values - np.rint(values)) <= residue + 2 * precision * values).all())


def finest_divisor(largest_sum: float) -> float:
    """The power of two that makes the largest possible sum just fit the 53 bits of a float64."""
    return 2.0 ** min(51 - math.frexp(largest_sum)[1], 1000)


def rounding_of(moved: float) -> float:
    """How far a sum can be off, if making its terms whole moved them by this much in all."""
    return moved + 4 if moved else 0.0  # the weights were rounded once before they were given
