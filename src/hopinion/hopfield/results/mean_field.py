"""The mean-field equations of a given network."""

from typing import Any, NamedTuple

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.dynamics.options import RunOptions
from hopinion.hopfield.inputs import arrangement_of, as_numbers, as_states
from hopinion.hopfield.names import by_names
from hopinion.runs import memory
from hopinion.spins import unpack_spins

_TOLERANCE = 1e-10


class MeanField(NamedTuple):
    """A solution of ⟨S[i]⟩ = tanh((Σ_j w[i,j] ⟨S[j]⟩ − θ[i]) / T)."""

    activity: np.ndarray  # ⟨S[i]⟩, in the shape of the start
    overlap: np.ndarray  # of the activity with each stored pattern
    converged: Any  # whether both sides agree to 1e-10


def solve(net: BinaryNetwork, given: Any, options: RunOptions) -> MeanField:
    """Iterate the equations from states or activities, with shorter strides wherever they overshoot."""
    options.require_heat("the mean field")
    start = as_numbers(by_names(given, net.names, "start"), "start")
    arrangement = arrangement_of(start.shape, net.shape, "start")
    if not (start % 1).any() or np.abs(start).max() > 1:
        start = as_states(start, net.shape, "start")[0].astype(float)
    start = start.reshape(-1, net.neurons)
    memory.require(56 * start.size + 16 * len(start) * len(net.rows), "the mean field")

    def residual(activity: np.ndarray) -> np.ndarray:
        return np.tanh((net.pairwise.times(activity) - net.thresholds) / options.temperature) - activity

    activity, stride = start, np.full((len(start), 1), 0.5)
    gap = residual(activity)
    for _ in range(options.steps):
        moving = np.abs(gap).max(1, keepdims=True) > _TOLERANCE
        if not moving.any():
            break
        activity = activity + moving * stride * gap
        gap, before = residual(activity), gap
        overshot = (gap * before).sum(1, keepdims=True) < 0
        stride = np.where(overshot, stride / 2, np.minimum(1.2 * stride, 1))
    products = np.empty((len(start), len(net.rows)))
    for block in bits.blocks(len(net.rows), net.neurons):
        products[:, block] = activity @ unpack_spins(net.rows[block], net.neurons).T
    overlap = net.overlaps_from(products, lambda: activity.sum(1))
    return MeanField(
        arrangement.images(activity),
        arrangement.each(overlap),
        arrangement.each(np.abs(gap).max(1) <= _TOLERANCE),
    )
