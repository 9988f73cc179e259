"""Quadratic unconstrained binary optimisation: the least xᵀ Q x over x in {0, 1}, with x = (S + 1)/2."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.inputs import as_numbers
from hopinion.hopfield.names import as_names, column_names
from hopinion.hopfield.weights.given import GivenWeights, as_square, without_diagonal
from hopinion.parameters import Number, Parameters


class _Offset(Parameters):
    offset: Number


def from_qubo(values: Any, offset: float) -> BinaryNetwork:
    """The network whose energy is xᵀ Q x + offset."""
    offset = _Offset(offset=offset).offset
    if hasattr(values, "to_qubo"):  # as dimod's models have
        values, own_offset = values.to_qubo()
        offset += float(own_offset)
    values, names = _from_pairs(values) if isinstance(values, Mapping) else (values, column_names(values))
    matrix, precision = as_square(values, "Q")
    linear, neurons = matrix.diagonal().copy(), matrix.shape[0]
    weights = without_diagonal(matrix + matrix.T) / -4
    sums = weights.sum(1)
    return BinaryNetwork(
        (neurons,),
        bits.no_rows(neurons),
        given=GivenWeights(weights, precision),
        given_thresholds=linear / 2 - sums,
        names=as_names(names, neurons),
        constant=float(linear.sum() - sums.sum()) / 2 + offset,
    )


def _from_pairs(terms: Mapping[Any, Any]) -> tuple[Any, list[Any]]:
    """A sparse matrix, and the labels in its order: sorted where they can be, else as they first occur."""
    from scipy import sparse

    if not terms or any(not isinstance(pair, tuple) or len(pair) != 2 for pair in terms):
        raise InputError("Q must be a matrix, or a dict from pairs of variables to numbers, as {(0, 1): 2.5}")
    labels = list(dict.fromkeys(label for pair in terms for label in pair))
    with suppress(TypeError):
        labels = sorted(labels)
    places = {label: place for place, label in enumerate(labels)}
    ends = np.fromiter((places[label] for pair in terms for label in pair), np.int64, 2 * len(terms))
    numbers = as_numbers(list(terms.values()), "the values of Q")
    if numbers.ndim != 1:
        raise InputError("each value of Q must be one number")
    return sparse.coo_array((numbers, (ends[::2], ends[1::2])), (len(labels),) * 2), labels
