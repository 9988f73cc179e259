"""A batch of states on their way, on one thread."""

from typing import Any, NamedTuple

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.dynamics import lanes, orders
from hopinion.hopfield.dynamics.batch import Batch, begin, relax
from hopinion.hopfield.dynamics.cycles import Trail
from hopinion.hopfield.weights.base import Weights
from hopinion.hopfield.weights.engine import PIECE
from hopinion.kernels.streams import STREAM
from hopinion.spins import pack_spins

NEVER = 2**62
NONE_CLAMPED = np.zeros((1, 0), bool)

_UNLISTED = {
    "random": orders.shuffled,
    "replacement": orders.with_replacement,
    "synchronous": orders.synchronous,
}


class Drive(NamedTuple):
    """What moves the states."""

    order: Any  # a name, or the neurons in their turns
    temperatures: tuple[float] | np.ndarray  # by step; the last stands for all later ones, and is no repeat
    together: int = 1  # the states that count as one in a report of progress

    @property
    def listed(self) -> bool:
        """Whether every step has the same turns, one after another."""
        return self.order not in _UNLISTED

    def turns(self, neurons: int) -> int:
        """The updates in a step."""
        return neurons if isinstance(self.order, str) else len(self.order)

    def lanes_for(self, weights: Weights, count: int) -> int:
        """How many of so many states start side by side, unless they are clamped or recorded."""
        if count >= lanes.FEWEST and self.listed and self.temperatures[0] and weights.couplings is not None:
            return lanes.WIDTH
        return 1


class Runs:
    """Room for so many states, which may be started again and again."""

    def __init__(self, weights: Weights, bars: np.ndarray, drive: Drive, count: int) -> None:
        self.weights, self.drive, neurons = weights, drive, weights.neurons
        self._engine = weights.engine(count)
        self._engine.set(bars=bars, noises=np.empty((count, STREAM), np.uint64))
        self.states = self._engine.states[:, :neurons]
        self.periods, self.steps = np.empty(count, np.int64), np.empty(count, np.int64)
        self._batch = batch = Batch(
            self._engine,
            _UNLISTED.get(drive.order, orders.listed),
            share=1 / drive.together,
            temperatures=np.multiply(drive.temperatures, weights.divisor),
            cold_from=NEVER if drive.temperatures[-1] else len(drive.temperatures) - 1,
            periods=self.periods,
            steps=self.steps,
        )
        if drive.order in ("synchronous", "replacement"):
            batch.set(new=bits.padded_zeros(1, neurons, np.int8)[0], sums=np.empty(PIECE))
        if drive.listed:
            batch.turns = np.array([np.arange(neurons) if drive.order == "fixed" else drive.order], np.int32)
        elif drive.order != "synchronous":
            batch.turns = np.empty((count, neurons), np.int32)
            batch.streams = np.empty((count, STREAM), np.uint64)
        self._may_cycle = drive.order == "synchronous" or (drive.listed and not weights.descends())
        self._trail_steps = 0

    def start(
        self, states: np.ndarray, seed: int, numbers: range, clamped: np.ndarray = NONE_CLAMPED
    ) -> None:
        """Put these states at step 0. With the seed, each one's number keys its random streams."""
        self.states[:], self._engine.clamped, self._batch.last = states, clamped, 0
        begin(self._batch, seed, numbers.start, numbers.step)

    def advance(self, last: int, frames: np.ndarray, wait: int, stride: int, pulse: np.ndarray) -> None:
        """Go on to step `last`, taking a frame after `wait` updates, and then after every `stride`."""
        batch = self._batch
        batch.first, batch.last, batch.pulse, batch.first_wait = batch.last, last, pulse, NEVER
        if frames.shape[1]:
            batch.set(frames=frames, first_frame=0, first_wait=wait, stride=stride)
            if wait == 0:
                frames[:, 0], batch.first_frame, batch.first_wait = pack_spins(self.states), 1, stride
        elif self.drive.lanes_for(self.weights, len(self.states)) > 1 and not self._engine.clamped.size:
            lanes.run_warm_steps(batch, self.weights.couplings)
        cold_steps = last - max(batch.cold_from, batch.first)
        if self._may_cycle and cold_steps != self._trail_steps:
            batch.trails = [Trail.of(self.weights.neurons, cold_steps)] if cold_steps > 1 else []
            self._trail_steps = cold_steps
        self.weights.enter_tallies(self._engine, self.states)
        relax(batch)
