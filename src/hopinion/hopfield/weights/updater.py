"""What compiled code asks of weights: to update the neurons of some states.

A neuron's *sum* is Σ_j w[i,j] S[j] times the weights' `divisor`. At T = 0 it fires if its sum reaches its
*cutoff*, which is θ in the same units. Each state has a *tally*: a vector that is linear in the state, from
which any one sum is quickly had, and which a flip quickly updates. It holds the sums themselves, or the
overlaps with the patterns. An updater has a *row* of numbers for each neuron; in a stack of networks, their
rows follow each other.

A form of weights derives a record from `Updater`, adds `tallies`, and gives `hooks` these inline functions:

    summed(updater, tally, row, neuron, value)   a neuron's sum; at T = 0 only its side of the cutoff counts
    flip(updater, tally, row, change)            enter that a neuron's value has changed by so much
    prefetch(updater, row)                       start to fetch what `summed` will read
"""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numba import from_dtype

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_words
from hopinion.compiling.records import Record
from hopinion.compiling.views import Bools2, Floats, Int32s, Spins, Spins2, View, Words, Words2
from hopinion.kernels.firing import fires
from hopinion.kernels.streams import STREAM, copy_stream, draw_word

PIECE = 1024  # neurons between two looks at the pulse
_PREFETCH_TURNS = 8


class Updater(Record):
    """Weights and some states, on one thread."""

    update_cold: Callable[[Any, Int32s], int]  # update these neurons one after another, and count the flips
    update_warm: Callable[[Any, Int32s], int]
    sum_piece: Callable[[Any, int, Floats], None]  # the sums from this neuron on; a pass starts at neuron 0
    replace_state: Callable[[Any, Spins], None]  # enter that this state is to replace the current one
    neurons: int
    network_rows: int  # from one state's network to the next one's; 0 if they share one
    states: Spins2  # padded with zeros to whole words; an unknown neuron is 0 too
    cutoffs: Floats  # the sum from which on a neuron fires: one for all, or one for each row
    clamped: Bools2  # (states or 1, N or 0)
    tie_margins: Floats  # with tie="keep", how far above each cutoff a field is still zero; else none
    noise_streams: Words2  # one for each state
    current: int  # the number of the state that the hooks work on
    temperature: float  # in the units of the sums


@inline
def own_tally(updater: Any, tally: Any, row: int, neuron: int, value: int) -> Any:
    """`summed` where the tally is the sums themselves."""
    return tally[neuron]


@inline
def _no_prefetch(updater: Any, row: int) -> None:
    pass


@inline
def _fires_by_sign(total: float, cutoff: float, temperature: float, stream: Words) -> bool:
    return total >= cutoff


@inline
def _fires_by_chance(total: float, cutoff: float, temperature: float, stream: Words) -> bool:
    return fires(total - cutoff, temperature, draw_word(stream))


@inline
def current(updater: Any) -> tuple[Spins, Any, int]:
    """The current state, its tally, and the first row of its network."""
    index = updater.current
    return updater.states[index], updater.tallies[index], index * updater.network_rows


@inline
def stays_silent(updater: Any, row: int, value: int, field: float) -> bool:
    """Whether a neuron at −1, whose sum is so far above its cutoff, keeps its value as that is a tie."""
    margins = updater.tie_margins
    if not len(margins) or updater.temperature > 0:
        return False
    return (value < 0) & (field <= margins[row if len(margins) > 1 else 0])


def hooks(record: type[Updater], summed: Any, flip: Any, prefetch: Any = _no_prefetch) -> dict[str, Any]:
    """The kernels of an updater of this class. Each is compiled when it is first used."""

    def updating(decide: Any, name: str) -> Any:
        def update(updater: Any, turns: Int32s) -> int:
            state, tally, first_row = current(updater)
            temperature, cutoffs, stream = updater.temperature, updater.cutoffs, local_words(STREAM)
            clamped, flips = updater.clamped[updater.current if len(updater.clamped) > 1 else 0], 0
            own_cutoff = -int(len(cutoffs) > 1)  # a mask, which turns every row into 0 if all share a cutoff
            keeps_ties = len(updater.tie_margins) > 0
            copy_stream(updater.noise_streams[updater.current], stream)
            for turn in range(len(turns)):
                if turn + _PREFETCH_TURNS < len(turns):
                    prefetch(updater, first_row + turns[turn + _PREFETCH_TURNS])
                neuron = turns[turn]
                row, value = first_row + neuron, state[neuron]
                total, cutoff = summed(updater, tally, row, neuron, value), cutoffs[row & own_cutoff]
                new = 2 * decide(total, cutoff, temperature, stream) - 1
                if new == value:
                    continue
                if len(clamped) and clamped[neuron]:
                    continue
                if keeps_ties and stays_silent(updater, row, value, total - cutoff):
                    continue
                state[neuron] = new
                flip(updater, tally, row, new - value)
                flips += 1
            copy_stream(stream, updater.noise_streams[updater.current])
            return flips

        update.__name__ = name
        return update

    def sum_piece(updater: Any, first: int, sums: Floats) -> None:
        state, tally, first_row = current(updater)
        for neuron in range(first, first + len(sums)):
            sums[neuron - first] = summed(updater, tally, first_row + neuron, neuron, state[neuron])

    def replace_state(updater: Any, new: Spins) -> None:
        state, tally, first_row = current(updater)
        for neuron in range(updater.neurons):
            if new[neuron] != state[neuron]:
                flip(updater, tally, first_row + neuron, new[neuron] - state[neuron])

    cold, warm = updating(_fires_by_sign, "update_cold"), updating(_fires_by_chance, "update_warm")
    made: list[Any] = [cold, warm, sum_piece, replace_state]
    for function in made:
        function.__annotations__["updater"] = record
        function.__module__, function.__qualname__ = record.__module__, function.__name__  # for the cache
    return {function.__name__: kernel(function) for function in made}


def with_arrays(parent: type[Updater], **arrays: tuple[Any, int]) -> type[Updater]:
    """A class of updaters that also has arrays of these dtypes and numbers of axes."""
    views = {name: View(from_dtype(np.dtype(dtype)), ndim) for name, (dtype, ndim) in arrays.items()}
    name = "_".join([parent.__name__, *(view.dtype.name for view in views.values())])
    annotations = {name: Annotated[np.ndarray, view] for name, view in views.items()}
    return type(name, (parent,), {"__annotations__": annotations, "__module__": parent.__module__})
