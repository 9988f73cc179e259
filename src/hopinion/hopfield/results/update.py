"""One update of one neuron, for checking work done by hand."""

from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.dynamics.options import RunOptions
from hopinion.hopfield.inputs import for_users
from hopinion.hopfield.names import positions
from hopinion.kernels.firing import firing_chance
from hopinion.kernels.streams import NOISE, generator

_CERTAIN = 300


class Update(NamedTuple):
    """What happened when one neuron was updated."""

    state: np.ndarray  # the state afterwards
    field: float  # the neuron's field, its threshold taken off
    chance: float  # the probability that it had of becoming +1
    flipped: bool
    energy_change: float  # NaN if the weights are asymmetric


def update(net: BinaryNetwork, state: np.ndarray, neuron: Any, options: RunOptions) -> Update:
    """Apply the firing rule to one neuron of one state, which has the shape that the user gave it."""
    (neuron,) = positions([neuron], net.names)
    try:
        sides = state.shape if np.ndim(neuron) else (state.size,)
        place = np.ravel_multi_index(tuple(np.atleast_1d(neuron)), sides)
    except (TypeError, ValueError):
        raise InputError(f"neuron must be an index from 0 to {state.size - 1}, not {neuron!r}") from None
    before = state.reshape(1, -1)
    field = float(net.fields(before)[0, place])
    far = abs(field) > _CERTAIN * options.temperature  # where the exponential would overflow
    chance = firing_chance(field, 0 if far else options.temperature)
    if options.tie == "keep" and field == options.temperature == 0:
        chance = float(before[0, place] > 0)
    after = before.copy()
    after[0, place] = 1 if generator(options.seed, int(place), NOISE).random() < chance else -1
    flipped = bool(after[0, place] != before[0, place])
    # The two fields differ by the self-coupling, which is no part of the change.
    change = float(before[0, place] * (field + net.fields(after)[0, place])) + 0.0 if flipped else 0.0
    return Update(
        for_users(after).reshape(state.shape), field, chance, flipped, change if net.energy_name else np.nan
    )
