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


class BatchRunner:
    """The arrays and records for so many states and steps. It may run one batch after another."""

    def __init__(
        self, weights: Weights, cutoffs: np.ndarray, dynamics: Dynamics, count: int, most_steps: int
    ) -> None:
        self.weights, self.dynamics, order, neurons = weights, dynamics, dynamics.order, weights.neurons
        self.updater = weights.updater(count)
        self.updater.set(
            cutoffs=cutoffs, clamped=NONE_CLAMPED, noise_streams=np.empty((count, STREAM), np.uint64)
        )
        self.states = self.updater.states[:, :neurons]
        self.batch = batch = Batch(
            self.updater,
            _UNLISTED.get(order, orders.listed),
            temperatures=np.multiply(dynamics.temperatures, weights.divisor),
            cold_from=NEVER if dynamics.temperatures[-1] else len(dynamics.temperatures) - 1,
            last=most_steps,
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
        cold_steps = most_steps - batch.cold_from
        if cold_steps > 1 and (order == "synchronous" or (dynamics.listed and not weights.descends())):
            batch.visited = [VisitedStates.of(neurons, cold_steps)]

    def start(self, states: np.ndarray, seed: int, numbers: range, pulse: np.ndarray) -> None:
        """Put these states at step 0. With the seed, each one's number keys its random streams."""
        self.states[:], self.batch.pulse = states, pulse
        begin(self.batch, seed, numbers.start)

    def run(self, runs: Trajectories, together: int, pulse: np.ndarray) -> None:
        """Fill the trajectories. In a report of progress, `together` of them count as one."""
        batch, self.updater.clamped = self.batch, runs.clamped
        # The table of visited states holds bits, and would take an unknown neuron for −1.
        batch.share, batch.visited_from = 1 / together, max(batch.cold_from, runs.has_unknown)
        self.start(runs.states, runs.seed, runs.numbers, pulse)
        if runs.frames.size:
            batch.set(frames=runs.frames, stride=runs.stride)
            batch.first_frame, batch.first_wait = (0, runs.wait) if runs.wait else (1, runs.stride)
        elif not runs.clamped.size and lanes.suit(self.weights, self.dynamics, len(self.states)):
            lanes.run_warm_steps(batch, self.weights.couplings)
        self.weights.enter_tallies(self.updater, self.states)
        relax(batch)
        runs.states[:], runs.periods[:], runs.steps[:] = self.states, batch.periods, batch.steps
