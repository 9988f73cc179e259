"""A batch of states on their way, on one thread."""

from typing import Any, NamedTuple

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.dynamics import lanes, orders
from hopinion.hopfield.dynamics.batch import Batch, relax
from hopinion.hopfield.dynamics.cycles import Trail
from hopinion.hopfield.weights.base import Weights
from hopinion.hopfield.weights.engine import PIECE
from hopinion.kernels.calls import kernel
from hopinion.kernels.streams import NOISE, ORDER, STREAM, seed_stream
from hopinion.kernels.views import Ints, Words2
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
    temperatures: np.ndarray  # by step; the last stands for all later ones
    seed: int
    together: int = 1  # the states that count as one in a report of progress

    @property
    def listed(self) -> bool:
        """Whether every step has the same turns, one after another."""
        return self.order not in _UNLISTED

    def turns(self, neurons: int) -> int:
        """The updates in a step."""
        return neurons if isinstance(self.order, str) else len(self.order)


class Runs:
    """Each state has a number, which keys its random streams."""

    def __init__(
        self,
        weights: Weights,
        bars: np.ndarray,
        drive: Drive,
        states: np.ndarray,
        numbers: np.ndarray,
        clamped: np.ndarray = NONE_CLAMPED,
    ) -> None:
        self.weights, self.drive, neurons, count = weights, drive, weights.neurons, len(states)
        self.engine = weights.engine(states)
        self.engine.set(bars=bars, clamped=clamped, noises=streams(drive.seed, numbers, NOISE))
        self.states = self.engine.states[:, :neurons]
        self.periods, self.steps = np.zeros((2, count), np.int64)
        self._batch = batch = Batch(
            self.engine,
            _UNLISTED.get(drive.order, orders.listed),
            share=1 / drive.together,
            temperatures=drive.temperatures * weights.divisor,
            cold_from=NEVER
            if drive.temperatures[-1]
            else np.flatnonzero(drive.temperatures).max(initial=-1) + 1,
            periods=self.periods,
            steps=self.steps,
        )
        if drive.order in ("synchronous", "replacement"):
            batch.set(new=bits.padded_zeros(1, neurons, np.int8)[0], sums=np.empty(PIECE))
        if drive.listed:
            batch.turns = np.array([np.arange(neurons) if drive.order == "fixed" else drive.order], np.int32)
        elif drive.order != "synchronous":
            batch.turns = np.empty((count, neurons), np.int32)
            batch.turns[:], batch.streams = (
                np.arange(neurons, dtype=np.int32),
                streams(drive.seed, numbers, ORDER),
            )

    def advance(self, last: int, frames: np.ndarray, wait: int, stride: int, pulse: np.ndarray) -> None:
        """Go on to step `last`, taking a frame after `wait` updates, and then after every `stride`."""
        batch, drive, frame = self._batch, self.drive, 0
        if not frames.shape[1]:
            wait = NEVER
        elif wait == 0:
            frames[:, 0], frame, wait = pack_spins(self.states), 1, stride
        batch.set(first=batch.last, last=last, pulse=pulse)
        batch.set(frames=frames, first_frame=frame, first_wait=wait, stride=stride)
        if wait == NEVER and not self.engine.clamped.size and in_lanes(self.weights, drive, len(self.states)):
            warm = min(last, np.flatnonzero(batch.temperatures < lanes.COLDEST).min(initial=NEVER))
            if warm > batch.first:
                lanes.run_lanes(batch, self.weights.couplings, int(warm))
                batch.first = warm
        cold_steps = last - max(batch.cold_from, batch.first)
        may_cycle = drive.order == "synchronous" or (drive.listed and not self.weights.symmetric)
        batch.trails = [Trail.of(self.weights.neurons, cold_steps)] if may_cycle and cold_steps > 1 else []
        self.engine.set(tallies=self.weights.tallies(self.states))
        relax(batch)


def in_lanes(weights: Weights, drive: Drive, count: int) -> bool:
    """Whether so many states start side by side, unless they are clamped or recorded."""
    return (
        drive.listed and drive.temperatures[0] > 0 and count >= lanes.FEWEST and weights.couplings is not None
    )


def streams(seed: int, numbers: np.ndarray, purpose: int, part: int = 0) -> np.ndarray:
    """A random stream for each of these numbers."""
    seeded = np.empty((len(numbers), STREAM), np.uint64)
    _seed(seeded, seed, numbers, purpose, part)
    return seeded


@kernel
def _seed(seeded: Words2, seed: int, numbers: Ints, purpose: int, part: int) -> None:
    for index in range(len(numbers)):
        seed_stream(seeded[index], seed, numbers[index], purpose, part)
