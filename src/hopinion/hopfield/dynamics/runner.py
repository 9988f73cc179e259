"""Set up the compiled loop for a batch of states, on one thread."""

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.dynamics import lanes, orders
from hopinion.hopfield.dynamics.batch import Batch, begin, relax
from hopinion.hopfield.dynamics.cycles import VisitedStates
from hopinion.hopfield.dynamics.trajectories import NEVER, NONE_CLAMPED, Dynamics, Trajectories
from hopinion.hopfield.weights.base import Weights
from hopinion.hopfield.weights.updater import PIECE
from hopinion.kernels.streams import STREAM

_UNLISTED = {
    "random": orders.shuffled,
    "replacement": orders.with_replacement,
    "synchronous": orders.synchronous,
}


def new_batch(weights: Weights, cutoffs: np.ndarray, dynamics: Dynamics, count: int) -> Batch:
    """The arrays and records for so many states. It may be started again and again."""
    order, neurons, updater = dynamics.order, weights.neurons, weights.updater(count)
    updater.set(cutoffs=cutoffs, clamped=NONE_CLAMPED, noise_streams=np.empty((count, STREAM), np.uint64))
    batch = Batch(
        updater,
        _UNLISTED.get(order, orders.listed),
        temperatures=np.multiply(dynamics.temperatures, weights.divisor),
        cold_from=NEVER if dynamics.temperatures[-1] else len(dynamics.temperatures) - 1,
        last=dynamics.most_steps,
        periods=np.empty(count, np.int64),
        steps=np.empty(count, np.int64),
    )
    if order in ("synchronous", "replacement"):
        batch.set(new=bits.padded_zeros(1, neurons, np.int8)[0], sums=np.empty(PIECE))
    if dynamics.listed:
        batch.turns = np.array([np.arange(neurons) if order == "fixed" else order], np.int32)
    elif order != "synchronous":
        batch.turns = np.empty((count, neurons), np.int32)
        batch.streams = np.empty((count, STREAM), np.uint64)
    cold_steps = dynamics.most_steps - batch.cold_from
    if cold_steps > 1 and (order == "synchronous" or (dynamics.listed and not weights.descends())):
        batch.visited = [VisitedStates.of(neurons, cold_steps)]
    return batch


def start(batch: Batch, states: np.ndarray, seed: int, first_number: int, pulse: np.ndarray) -> None:
    """Put these states at step 0. With the seed, each one's number keys its random streams."""
    batch.updater.states[:, : states.shape[1]], batch.pulse = states, pulse
    begin(batch, seed, first_number)


def run(batch: Batch, weights: Weights, runs: Trajectories, pulse: np.ndarray) -> None:
    """Fill the trajectories."""
    updater = batch.updater
    states, updater.clamped = updater.states[:, : weights.neurons], runs.clamped
    # The table of visited states holds bits, and would take an unknown neuron for −1.
    batch.visited_from, batch.share = max(batch.cold_from, runs.has_unknown), 1 / runs.together
    start(batch, runs.states, runs.seed, runs.numbers.start, pulse)
    if runs.frames.size:
        batch.frames, batch.stride = runs.frames, runs.stride
        batch.first_frame, batch.first_wait = (0, runs.wait) if runs.wait else (1, runs.stride)
    elif not runs.clamped.size and lanes.suit(weights, runs.dynamics, len(states)):
        lanes.run_warm_steps(batch, weights.couplings)
    weights.enter_tallies(updater, states)
    relax(batch)
    runs.states[:], runs.periods[:], runs.steps[:] = states, batch.periods, batch.steps
