"""The states from which a network runs, with their clamped and unknown neurons."""

import math
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.continuous import ContinuousNetwork
from hopinion.hopfield.dynamics.trajectories import NONE_CLAMPED
from hopinion.hopfield.inputs import STATE_BYTES, Arrangement, arrangement_of, as_array, as_states
from hopinion.hopfield.names import by_names
from hopinion.kernels.streams import START, generator
from hopinion.runs import memory

AnyNetwork = BinaryNetwork | ContinuousNetwork


class Cues(NamedTuple):
    states: np.ndarray  # (count, N), in which unknown neurons are 0
    arrangement: Arrangement
    clamped: np.ndarray = NONE_CLAMPED  # (count or 1, N or 0) bool
    has_unknown: bool = False


def read_cues(net: AnyNetwork, values: Any, clamp: Any = None, unknown: Any = None) -> Cues:
    """From what a user gave. Whatever a cue holds for an unknown neuron is ignored, even 0 or NaN."""
    if unknown is None:
        states, arrangement = net.as_states(values, "a cue")
        return Cues(states, arrangement, _mask(clamp, "clamp", net, arrangement))
    values = as_array(by_names(values, net.names, "a cue"), "a cue", 2 * STATE_BYTES)
    hidden = _mask(unknown, "unknown", net, arrangement_of(values.shape, net.shape, "a cue"))
    filled = np.where(hidden, True, values.reshape(-1, net.neurons))
    cues = read_cues(net, filled.reshape(values.shape), clamp)
    if cues.clamped.size and (cues.clamped & hidden).any():
        raise InputError("a neuron cannot be both clamped and unknown; clamp is True for the known ones")
    np.copyto(cues.states, 0, where=hidden)
    return cues._replace(has_unknown=True)


def given_or_random(
    net: BinaryNetwork, values: Any, seed: int, restarts: int | None = None, **masks: Any
) -> Cues:
    """The given cues, or else fair bits. With restarts, it is a batch of so many, from at most one cue."""
    batch = (restarts,) if restarts else ()
    memory.require(8 * math.prod(batch) * net.neurons, "starting so many runs")
    if values is None:
        for name, mask in masks.items():
            if mask is not None:
                raise InputError(f"{name} marks neurons of a cue, so it needs a state to start from")
        return read_cues(net, generator(seed, 0, START).integers(0, 2, (*batch, *net.shape), bool))
    cues = read_cues(net, values, **masks)
    if not restarts:
        return cues
    if cues.arrangement.batch:
        raise InputError("restarts takes one cue or none; each cue of a batch is a run of its own")
    arrangement = cues.arrangement._replace(batch=batch)
    return cues._replace(states=cues.states.repeat(restarts, 0), arrangement=arrangement)


def _mask(values: Any, name: str, net: AnyNetwork, cues: Arrangement) -> np.ndarray:
    if values is None:
        return NONE_CLAMPED
    masks, arrangement = as_states(by_names(values, net.names, name), net.shape, name)
    if arrangement.batch not in ((), cues.batch):
        raise InputError(f"{name} has {len(masks)} masks for {math.prod(cues.batch)} cues")
    return masks > 0
