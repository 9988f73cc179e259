"""What compiled code asks of weights.

An engine is a named tuple with a *row* of numbers for each neuron; in a stack of networks, their rows follow
each other. A neuron's *sum* is Σ_j w[i,j] S[j], in the engine's own units. Each state has a *tally*, a vector
that is linear in the state, from which any one sum is quickly had and which a flip quickly updates.

Each function here stands for the engine's method of the same name, and is the default where it has none.
"""

from functools import wraps
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from hopinion.kernels.compile import INLINE, Function

PIECE = 1024  # neurons whose sums are taken together


class Scratch(NamedTuple):
    """Room for one thread to take the sums of a whole state."""

    sums: np.ndarray  # (PIECE,) of the type that `summed` returns
    tables: np.ndarray  # (any, 256) int32 zeros
    bits: np.ndarray  # a state as a row of bits


def _method(default: Function) -> Function:
    """Which method is meant is settled at compile time."""

    @wraps(default)  # Numba reads the parameters from here
    def choose(engine: Any, *arguments: Any) -> Any:
        return getattr(engine.instance_class, default.__name__, default)

    overload(default, jit_options=INLINE, strict=False)(choose)
    return default


@_method
def summed(engine: Any, tally: np.ndarray, row: Any, neuron: Any, value: int, warm: bool) -> Any:
    """The sum of a neuron that has this value. Unless `warm`, only its side of the threshold counts."""
    return tally[neuron]


@_method
def flip(engine: Any, tally: np.ndarray, row: Any, value: int) -> None:
    """Enter that a neuron has turned to this value."""
    raise NotImplementedError


@_method
def foresee(engine: Any, row: Any) -> None:
    """Start to fetch what `summed` will read, which in random order is far away."""


@_method
def sum_piece(
    engine: Any, tally: np.ndarray, piece: np.ndarray, top: int, first: int, warm: bool, room: Scratch
) -> None:
    """The sums of a piece of the state that starts at neuron `first`, in the network from row `top` on.

    A pass over all pieces starts at neuron 0.
    """
    for place in range(len(piece)):
        neuron = np.uint64(first + place)
        room.sums[place] = summed(engine, tally, np.uint64(top) + neuron, neuron, piece[place], warm)


@_method
def adopt(engine: Any, tally: np.ndarray, old: np.ndarray, new: np.ndarray, top: int, room: Scratch) -> None:
    """Enter that a new state, padded with zeros to whole words, replaces the old one, which is not padded."""
    for neuron in range(len(old)):
        if new[neuron] != old[neuron]:
            flip(engine, tally, np.uint64(top + neuron), new[neuron])
