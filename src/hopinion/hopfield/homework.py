"""Small things for checking work done by hand."""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.memory import Memory
from hopinion.hopfield.running import given_or_new
from hopinion.kernels.compile import kernel
from hopinion.kernels.firing import firing_chance
from hopinion.kernels.streams import NOISE, START, generator
from hopinion.parameters import Parameters, Probability, Temperature, Whole
from hopinion.runs.model import Seed
from hopinion.spins import as_spins

MOST_ENUMERATED = 20


class _Damage(Parameters):
    share: Probability | None
    flips: Annotated[Whole, Field(ge=0)] | None
    seed: Seed


def damage(
    pattern: Any, share: float | None = None, *, flips: int | None = None, seed: int | None = None
) -> np.ndarray:
    """A copy of one pattern, as ±1, in which neurons chosen at random are flipped.

    Args:
        pattern: ±1, 0/1 or booleans, of any shape.
        share: The share of the neurons to flip. It is rounded to a whole number of them.
        flips: Their number, in place of `share`.
        seed: Makes the choice repeatable.
    """
    asked = _Damage(share=share, flips=flips, seed=given_or_new(seed))
    spins = as_spins(pattern, "pattern")
    if (share is None) == (flips is None):
        raise InputError("give either the share of the neurons to flip, or their number as flips")
    count = round((asked.share or 0) * spins.size) if asked.flips is None else asked.flips
    if count > spins.size:
        raise InputError(f"flips must be at most the {spins.size} neurons of the pattern, not {count}")
    spins.reshape(-1)[generator(asked.seed, 0, START).choice(spins.size, count, replace=False)] *= -1
    return spins


class Update(NamedTuple):
    """What happened when one neuron was updated."""

    state: np.ndarray  # the state afterwards
    field: float  # the neuron's field, its threshold taken off
    chance: float  # the probability that it had of becoming +1
    flipped: bool
    energy_change: float


class _Update(Parameters):
    temperature: Temperature
    seed: Seed


def update(net: Memory, state: np.ndarray, neuron: Any, temperature: float, seed: int | None) -> Update:
    """Apply the firing rule to one neuron of one state, which has the shape that the user gave it."""
    asked = _Update(temperature=temperature, seed=given_or_new(seed))
    try:
        sides = state.shape if np.ndim(neuron) else (state.size,)
        place = np.ravel_multi_index(tuple(np.atleast_1d(neuron)), sides)
    except (TypeError, ValueError):
        raise InputError(f"neuron must be an index from 0 to {state.size - 1}, not {neuron!r}") from None
    before = state.reshape(1, -1)
    field = float(net.fields(before)[0, place])
    chance = _chance(field, asked.temperature)
    after = before.copy()
    after[0, place] = 1 if generator(asked.seed, int(place), NOISE).random() < chance else -1
    flipped = bool(after[0, place] != before[0, place])
    # The two fields differ by the self-coupling, which is no part of the change.
    change = float(before[0, place] * (field + net.fields(after)[0, place])) + 0.0 if flipped else 0.0
    return Update(after.reshape(state.shape), field, chance, flipped, change)


@kernel
def _chance(field: float, temperature: float) -> float:
    return firing_chance(field, temperature)


class Landscape(NamedTuple):
    """Every state of a small network. State k has neuron i at +1 if bit i of k is set."""

    states: np.ndarray  # (2^N, ...) ±1
    energy: np.ndarray
    stable: np.ndarray  # whether it is a fixed point
    attractor: np.ndarray  # the number of the state in which it ends; for a cycle, its lowest number
    basin: np.ndarray  # how many states have this one as their attractor


class _Enumeration(Parameters):
    order: Literal["fixed", "synchronous"]


def landscape(net: Memory, order: Literal["fixed", "synchronous"]) -> Landscape:
    """Follow every state to its end at T = 0."""
    synchronous, neurons = _Enumeration(order=order).order == "synchronous", net.neurons
    if neurons > MOST_ENUMERATED:
        raise InputError(f"all states can be listed for at most {MOST_ENUMERATED} neurons, not {neurons:,}")
    numbers = np.arange(2**neurons)
    states = bits.unpack(numbers.astype(np.uint64)[:, None], neurons)
    wanted = bits.pack(net.fields(states) >= 0)[:, 0].astype(np.int64)
    following = wanted if synchronous else numbers
    for neuron in range(0 if synchronous else neurons):
        following = following ^ ((following ^ wanted[following]) & (1 << neuron))
    # Each round doubles the steps taken, so that N rounds cover the longest path and the longest cycle.
    lowest = numbers
    for _ in range(neurons):
        lowest, following = np.minimum(lowest, lowest[following]), following[following]
    attractor = lowest[following]
    basin = np.bincount(attractor, minlength=len(numbers))
    return Landscape(
        states.reshape(-1, *net.shape), net.energies(states), wanted == numbers, attractor, basin
    )
