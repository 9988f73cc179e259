"""Sorting in compiled code, which cannot allocate."""

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import smaller
from hopinion.compiling.records import Record, aligned_zeros
from hopinion.compiling.views import Floats, Int32s


class Ranking(Record):
    """Values in rising order, and the place that each came from."""

    values: Floats
    places: Int32s
    spare_values: Floats
    spare_places: Int32s


def new_ranking(count: int) -> Ranking:
    places = np.arange(count, dtype=np.int32)
    return Ranking(
        aligned_zeros(count, dtype=float), places, aligned_zeros(count, dtype=float), places.copy()
    )


@inline
def _merge(ranking: Ranking, first: int, middle: int, last: int) -> None:
    values, spare_values = ranking.values, ranking.spare_values
    places, spare_places = ranking.places, ranking.spare_places
    for index in range(first, middle):
        spare_values[index], spare_places[index] = values[index], places[index]
    left, right = first, middle
    while left < middle and right < last:
        from_right, index = values[right] < spare_values[left], left + right - middle
        values[index] = smaller(values[right], spare_values[left])
        places[index] = spare_places[left] + from_right * (places[right] - spare_places[left])
        left, right = left + 1 - from_right, right + from_right
    for index in range(left, middle):
        values[index + last - middle] = spare_values[index]
        places[index + last - middle] = spare_places[index]


@kernel
def rank(ranking: Ranking, values: Floats) -> None:
    """A merge sort. It starts from the order of the last call, and takes linear time if that still holds."""
    count, width = len(values), 1
    for index in range(count):
        ranking.values[index] = values[ranking.places[index]]
    while width < count:
        for middle in range(width, count, 2 * width):
            if ranking.values[middle] < ranking.values[middle - 1]:
                _merge(ranking, middle - width, middle, smaller(middle + width, count))
        width *= 2
