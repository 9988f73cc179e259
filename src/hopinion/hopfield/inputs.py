"""Patterns, states, weights and thresholds as users give them."""

import math
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.learning import MOST_NEURONS
from hopinion.runs import memory
from hopinion.spins import as_spins


class Layout(NamedTuple):
    """How states were arranged, so that answers can be arranged alike."""

    batch: tuple[int, ...]  # empty for a single state
    image: tuple[int, ...]

    def each(self, values: np.ndarray) -> Any:
        """From one row for each state. A single state's number comes as a plain Python value."""
        arranged = values.reshape((*self.batch, *values.shape[1:]))
        return arranged if arranged.ndim else arranged.item()

    def images(self, values: np.ndarray) -> np.ndarray:
        """From one row for each state, whose last axis is the neurons."""
        return values.reshape((*self.batch, *values.shape[1:-1], *self.image))


def layout_of(given: tuple[int, ...], shape: tuple[int, ...], name: str) -> Layout:
    """Split an array's shape into a batch and one state of a network with patterns of this shape."""
    neurons = math.prod(shape)
    if given[-len(shape) :] == shape:
        return Layout(given[: -len(shape)], shape)
    for split in reversed(range(len(given))):
        image = given[split:]
        sides, expected = ([side for side in sizes if side > 1] for sizes in (image, shape))
        # Images of equal size but other sides, such as a transposed one, would be scrambled.
        if math.prod(image) == neurons and (sides == expected or min(len(sides), len(expected)) < 2):
            return Layout(given[:split], image)
    wanted = f"{neurons:,} neurons" + (f" in the shape {shape}" if len(shape) > 1 else "")
    raise InputError(f"{name} must have {wanted}, not the shape {given}")


def as_states(values: Any, shape: tuple[int, ...], name: str) -> tuple[np.ndarray, Layout]:
    """One state or many as a fresh (count, N) int8 array."""
    spins = as_spins(values, name)
    layout = layout_of(spins.shape, shape, name)
    return spins.reshape(-1, math.prod(shape)), layout


def as_patterns(values: Any, shape: tuple[int, ...] | None = None) -> tuple[np.ndarray, tuple[int, ...]]:
    """Patterns as rows of bits, and the shape of one. Without a known shape, the first axis counts them."""
    array = _as_array(values, "patterns")
    if not array.ndim or not array.size:
        as_spins(array, "patterns")
        raise InputError("patterns must hold at least one pattern of at least one neuron")
    if shape:
        layout_of(array.shape, shape, "patterns")
    shape = shape or array.shape[1:] or array.shape
    neurons = math.prod(shape)
    if neurons > MOST_NEURONS:
        raise InputError(f"a network has at most {MOST_NEURONS:,} neurons, not {neurons:,}")
    array = array.reshape(-1, neurons)
    rows = np.empty((len(array), bits.words_for(neurons)), np.uint64)
    lowest = set()
    for block in bits.blocks(*array.shape):
        rows[block] = bits.pack(as_spins(array[block], "patterns"))
        lowest.add(int(array[block].min()))
    as_spins(list(lowest), "patterns")  # one block must not be 0/1 where another is ±1
    return rows, shape


def as_numbers(values: Any, name: str) -> np.ndarray:
    """Finite real numbers as a fresh float64 array."""
    array = _as_array(values, name)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers, not values of type {array.dtype.name}")
    numbers = np.array(array, float, order="C")
    if numbers.size and not -1e100 < numbers.min() <= numbers.max() < 1e100:
        raise InputError(f"{name} must be finite numbers, below 1e100 in size")
    return numbers


def as_weights(values: Any) -> tuple[np.ndarray, float]:
    """A symmetric float64 matrix, and the relative precision in which it was given."""
    memory.require(32 * math.prod(getattr(values, "shape", ())), "the weight matrix")
    array = _as_array(values.toarray() if hasattr(values, "toarray") else values, "weights")
    weights = as_numbers(array, "weights")
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1] or not weights.size:
        raise InputError(
            f"weights must be a square matrix, not of shape {weights.shape}; for patterns use Hopfield.store"
        )
    precision = float(np.finfo(np.float32 if array.dtype == np.float32 else float).eps)
    if not np.array_equal(weights, weights.T):
        gaps = np.abs(weights - weights.T)
        i, j = np.unravel_index(gaps.argmax(), gaps.shape)
        if gaps[i, j] > max(16 * precision, 1e-10) * np.abs(weights).max():
            found = f"w[{i},{j}] is {weights[i, j]} and w[{j},{i}] is {weights[j, i]}"
            raise InputError(f"weights must be symmetric, but {found}")
        weights = (weights + weights.T) / 2
    return weights, precision


def as_thresholds(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    """One threshold for each neuron, or a single one for all."""
    thresholds = as_numbers(0 if values is None else values, "thresholds")
    if thresholds.ndim and math.prod(layout_of(thresholds.shape, shape, "thresholds").batch) != 1:
        raise InputError(
            f"thresholds must be one number or one for each neuron, not of shape {thresholds.shape}"
        )
    return thresholds.reshape(-1)


def _as_array(values: Any, name: str) -> np.ndarray:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must all have the same shape") from None
