"""Patterns, states and thresholds as users give them."""

import math
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.runs import memory
from hopinion.spins import as_spins, pack_spins

MOST_NEURONS = 250_000_000  # eight overlaps must add up within an int32
STATE_BYTES = 4  # for each neuron of a state, while it is read
PATTERN_BYTES = 1 / 4  # for each neuron of a stored pattern
LISTED_BYTES = 48  # for each neuron in a listed order


class Arrangement(NamedTuple):
    """How states were arranged, so that answers can be arranged alike."""

    batch: tuple[int, ...]  # empty for a single state
    image: tuple[int, ...]

    def each(self, values: np.ndarray) -> Any:
        """From one row for each state. A single state's number comes as a plain Python value."""
        arranged = values.reshape((*self.batch, *values.shape[1:]))
        return arranged if arranged.ndim else arranged.item()

    def images(self, values: np.ndarray) -> np.ndarray:
        """From one row for each state, whose last axis is the neurons. The result is `for_users`."""
        return for_users(values).reshape((*self.batch, *values.shape[1:-1], *self.image))


def for_users(neurons: np.ndarray) -> np.ndarray:
    """±1 as a fresh int32 array, as `state @ pattern` would overflow in int8. Real numbers as they are."""
    if neurons.dtype != np.int8:
        return neurons
    memory.require(4 * neurons.size, f"an array of {neurons.size:,} neurons")
    return neurons.astype(np.int32)


def arrangement_of(given: tuple[int, ...], shape: tuple[int, ...], name: str) -> Arrangement:
    """Split an array's shape into a batch and one state of a network with patterns of this shape."""
    neurons = math.prod(shape)
    if given[-len(shape) :] == shape:
        return Arrangement(given[: -len(shape)], shape)
    for split in reversed(range(len(given))):
        image = given[split:]
        sides, expected = ([side for side in sizes if side > 1] for sizes in (image, shape))
        # Images of equal size but other sides, such as a transposed one, would be scrambled.
        if math.prod(image) == neurons and (sides == expected or min(len(sides), len(expected)) < 2):
            return Arrangement(given[:split], image)
    wanted = f"{neurons:,} neurons" + (f" in the shape {shape}" if len(shape) > 1 else "")
    raise InputError(f"{name} must have {wanted}, not the shape {given}")


def as_states(values: Any, shape: tuple[int, ...], name: str) -> tuple[np.ndarray, Arrangement]:
    """One state or many as a fresh (count, N) int8 array."""
    spins = as_spins(as_array(values, name, STATE_BYTES), name)
    arrangement = arrangement_of(spins.shape, shape, name)
    return spins.reshape(-1, math.prod(shape)), arrangement


def pattern_shape(patterns: np.ndarray, known: tuple[int, ...] | None = None) -> tuple[int, ...]:
    """The shape of one pattern. Unless that is known, the first axis counts them."""
    if not patterns.ndim or not patterns.size:
        raise InputError("patterns must hold at least one pattern of at least one neuron")
    if known:
        arrangement_of(patterns.shape, known, "patterns")
    shape = known or patterns.shape[1:] or patterns.shape
    require_neurons(math.prod(shape))
    return shape


def as_patterns(values: Any, shape: tuple[int, ...] | None = None) -> tuple[np.ndarray, tuple[int, ...]]:
    """Patterns as rows of bits, and the shape of one."""
    array = as_array(values, "patterns", PATTERN_BYTES)
    if not array.ndim:
        as_spins(array, "patterns")
    shape = pattern_shape(array, shape)
    neurons = math.prod(shape)
    memory.require(STATE_BYTES * neurons, "reading a pattern")
    array = array.reshape(-1, neurons)
    rows = np.empty((len(array), bits.words_for(neurons)), np.uint64)
    lowest = set()
    for block in bits.blocks(*array.shape):
        rows[block] = pack_spins(as_spins(array[block], "patterns"))
        lowest.add(int(array[block].min()))
    as_spins(list(lowest), "patterns")  # one block must not be 0/1 where another is ±1
    return rows, shape


def as_numbers(values: Any, name: str, dtype: Any = np.float64) -> np.ndarray:
    """Finite real numbers as a fresh array, small enough that their products cannot overflow."""
    array, limit = as_array(values, name, np.dtype(dtype).itemsize), 1e9 if dtype == np.float32 else 1e100
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers, not values of type {array.dtype.name}")
    if array.size and not -limit < float(array.min()) <= float(array.max()) < limit:
        raise InputError(f"{name} must be finite numbers, below {limit:g} in size")
    return np.array(array, dtype, order="C")


def as_thresholds(values: Any, shape: tuple[int, ...]) -> np.ndarray | None:
    """One threshold for each neuron, or a single one for all, if any is given."""
    if values is None:
        return None
    thresholds = as_numbers(values, "thresholds")
    if thresholds.ndim and math.prod(arrangement_of(thresholds.shape, shape, "thresholds").batch) != 1:
        raise InputError(
            f"thresholds must be one number or one for each neuron, not of shape {thresholds.shape}"
        )
    return thresholds.reshape(-1)


def require_neurons(neurons: int) -> None:
    """Refuse a network beyond the limit."""
    if neurons > MOST_NEURONS:
        raise InputError(f"a network has at most {MOST_NEURONS:,} neurons, not {neurons:,}")


def as_array(values: Any, name: str, bytes_each: float = 0) -> np.ndarray:
    """The values, with no copy if they are an array. There must be so much memory for each of them.

    An array that is broadcast or mapped from a file can be far larger than the memory.
    """
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must all have the same shape") from None
    except MemoryError:
        raise InputError(f"reading {name} needs more memory than is available") from None
    memory.require(bytes_each * array.size, f"reading {name}")
    return array


def is_real(values: np.ndarray) -> bool:
    """Whether any is a number other than −1, 0 and 1."""
    if values.dtype.kind not in "iuf" or not values.ndim or not values.size:
        return False
    parts: Any = np.nditer(values, ["external_loop", "buffered"], buffersize=2**16)
    return any(((np.abs(part) != 1) & (part != 0)).any() for part in parts)
