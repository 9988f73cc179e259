"""The temperatures of an annealing."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.cues import given_or_random
from hopinion.hopfield.dynamics.options import RunOptions
from hopinion.hopfield.inputs import as_numbers
from hopinion.hopfield.running import run
from hopinion.hopfield.weights.scales import PROBE_SEED, Scales, of_hebb, probed
from hopinion.parameters import Count, Parameters
from hopinion.runs import memory
from hopinion.spins import unpack_spins

USUAL_STEPS, RESTART_STEPS = 1000, 2000
_FEW_PATTERNS = 1000
_USUAL_RANGE = 0.6, 0.1
# The shares of a minimum's neurons that flip at the ends of a measured range. Under constraints most flips
# are undone at once, so that the outcome is decided at lower ones.
_SPARSE_FLIPPING, _CONSTRAINED_FLIPPING = (0.1, 0.001), (0.03, 0.0001)
_PROBE_STEPS, _PROBED_FIELDS = 30, 2**13
_CAPACITY = 0.1  # the load from which on even a little heat loses memories, in a finite network


class _Length(Parameters):
    steps: Count


def as_schedule(values: Any, steps: int | None, keep_cue: bool) -> np.ndarray:
    """A user's temperatures, one for each step. The other options must not contradict them."""
    if keep_cue:
        raise InputError("give a schedule of your own or keep_cue, not both")
    schedule = as_numbers(values, "schedule")
    if schedule.ndim != 1 or not schedule.size or schedule.min() < 0:
        raise InputError("schedule must be a list of temperatures, one for each step, and none below 0")
    if steps not in (None, len(schedule)):
        raise InputError(f"the schedule has {len(schedule)} temperatures, but steps is {steps}")
    return schedule


def annealed(net: BinaryNetwork, keep_cue: bool) -> BinaryNetwork:
    """The network that the default schedule runs."""
    return net if keep_cue else net.off_diagonal or net


def default_schedule(net: BinaryNetwork, steps: int, keep_cue: bool) -> np.ndarray:
    """Temperatures in the network's own scale. The last few are 0, so that the run ends in a minimum."""
    net.require_energy("the default schedule")
    net, steps = annealed(net, keep_cue), _Length(steps=steps).steps
    memory.require(32 * steps, "the schedule", "run fewer steps")
    schedule, warm = np.zeros(steps), steps - min(steps // 2, 10 + steps // 100)
    if keep_cue:
        schedule[:warm] = _gentle(net, _scales(net)) * np.minimum(1, np.linspace(4, 0, warm, endpoint=False))
    elif melting := _melting(net):
        # A short, hot head melts the cue. Little is decided there, and most neurons flip. A steep
        # tail lets parts of the network with much weaker weights freeze in their turn.
        head, tail, (hot, cold) = warm // 50, warm // 8, _freezing_range(net)
        middle = np.linspace(hot, cold, warm - head - tail)
        schedule[:warm] = (
            melting * np.r_[np.geomspace(2, hot, head), middle, np.geomspace(cold, cold / 100, tail)]
        )
    return schedule


def _remembered(function: Callable[[BinaryNetwork], Any]) -> Callable[[BinaryNetwork], Any]:
    """Work it out once for each network."""
    known: WeakKeyDictionary[BinaryNetwork, Any] = WeakKeyDictionary()
    return lambda net: known[net] if net in known else known.setdefault(net, function(net))


@_remembered
def _scales(net: BinaryNetwork) -> Scales:
    few = net.rule and net.rule.name == "hebb" and len(net.rows) <= _FEW_PATTERNS
    return of_hebb(net.rows, net.pairwise) if few else probed(net.pairwise)


def _melting(net: BinaryNetwork) -> float:
    """About where order sets in: 1 + √load for Hebb's rule, J for a spin glass, 1 for a magnet of 1/N."""
    spread, top = _scales(net)
    return max(top - spread, math.hypot(spread, math.sqrt(np.mean(np.square(net.thresholds)))))


@_remembered
def _freezing_range(net: BinaryNetwork) -> tuple[float, float]:
    """The temperatures between which the outcome is decided, as shares of the melting one.

    The usual ones fit where each neuron feels many comparable weights. In a sparse network, or one whose
    weights and thresholds cancel as the constraints of a QUBO do, they are measured in a few local minima.
    """
    if len(net.rows):
        return _USUAL_RANGE
    starts = given_or_random(net, None, PROBE_SEED, restarts=min(max(2**13 // net.neurons, 1), 16))
    minima = run(net, starts, RunOptions(steps=_PROBE_STEPS, order="fixed", seed=0)).states
    fields = np.abs(net.fields(minima)).ravel() / _melting(net)
    fields = np.sort(fields[fields > 0])[:: fields.size // _PROBED_FIELDS + 1]
    if not fields.size:
        return _USUAL_RANGE
    shares = np.geomspace(1e-12, 2, 570)

    def flipping(share: float) -> float:
        return np.mean(1 - np.tanh(fields / share)) / 2

    def where(chances: tuple[float, float]) -> tuple[float, float]:
        hot, cold = (bisect_left(shares, chance, hi=len(shares) - 1, key=flipping) for chance in chances)
        return shares[hot], shares[cold]

    if where(_SPARSE_FLIPPING)[0] < _USUAL_RANGE[0] / 2:
        return where(_CONSTRAINED_FLIPPING)
    couplings = net.weights.couplings
    sparse = couplings is not None and couplings.nnz < net.neurons**2 / 4
    return where(_SPARSE_FLIPPING) if sparse else _USUAL_RANGE


def _gentle(net: BinaryNetwork, scales: Scales) -> float:
    """Above the 0.46 at which mixtures melt, and well below where memories do; both fall with the load."""
    if len(net.rows):
        some = unpack_spins(net.rows[:8], net.neurons)
        signal = -2 * float(net.weights.energies(some).mean()) / net.neurons
    else:
        signal = scales.top - 2 * scales.spread  # as if the weights were Hebb's
    signal = max(signal, scales.spread)
    return max(0.75 * (signal - scales.spread / math.sqrt(_CAPACITY)), 0.02 * signal)
