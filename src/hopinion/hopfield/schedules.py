"""The temperatures of an annealing."""

import math
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.inputs import as_numbers
from hopinion.hopfield.memory import Memory
from hopinion.hopfield.scales import Scales, of_hebb, probed
from hopinion.parameters import Count, Parameters
from hopinion.runs import memory

_FEW_PATTERNS = 1000
_CAPACITY = 0.1  # the load from which on even a little heat loses memories, in a finite network


class _Length(Parameters):
    steps: Count


def as_schedule(values: Any) -> np.ndarray:
    """A user's temperatures, one for each step."""
    schedule = as_numbers(values, "schedule")
    if schedule.ndim != 1 or not schedule.size or schedule.min() < 0:
        raise InputError("schedule must be a list of temperatures, one for each step, and none below 0")
    return schedule


def default_schedule(net: Memory, steps: int, keep_cue: bool) -> np.ndarray:
    """Temperatures in the network's own scale. The last few are 0, so that the run ends in a minimum."""
    steps = _Length(steps=steps).steps
    memory.require(32 * steps, "the schedule", "run fewer steps")
    warm = steps - min(steps // 2, 10 + steps // 100)
    few = net.rule and net.rule.name == "hebb" and len(net.rows) <= _FEW_PATTERNS
    schedule, scales = np.zeros(steps), of_hebb(net.rows, net.pairwise) if few else probed(net.pairwise)
    if keep_cue:
        schedule[:warm] = _gentle(net, scales) * np.minimum(1, np.linspace(4, 0, warm, endpoint=False))
    else:
        # A short, hot head melts the cue. Little is decided there, and most neurons flip. A steep
        # tail lets parts of the network with much weaker weights freeze in their turn.
        head, tail = warm // 50, warm // 8
        middle = np.linspace(0.6, 0.1, warm - head - tail)
        shares = np.r_[np.geomspace(2, 0.6, head), middle, np.geomspace(0.1, 0.001, tail)]
        schedule[:warm] = _melting(net, scales) * shares
    return schedule


def _melting(net: Memory, scales: Scales) -> float:
    """About where order sets in: 1 + √load for Hebb's rule, J for a spin glass, 1 for a magnet of 1/N."""
    disorder = math.hypot(scales.spread, math.sqrt(np.mean(np.square(net.thresholds))))
    return max(scales.top - scales.spread, disorder)


def _gentle(net: Memory, scales: Scales) -> float:
    """Above the 0.46 at which mixtures melt, and well below where memories do; both fall with the load."""
    if len(net.rows):
        some = bits.unpack(net.rows[:8], net.neurons)
        signal = -2 * float(net.weights.energies(some).mean()) / net.neurons
    else:
        signal = scales.top - 2 * scales.spread  # as if the weights were Hebb's
    signal = max(signal, scales.spread)
    return max(0.75 * (signal - scales.spread / math.sqrt(_CAPACITY)), 0.02 * signal)
