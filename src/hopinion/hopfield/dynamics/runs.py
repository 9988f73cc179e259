"""A batch of states on their way, on one thread."""

from typing import Any, NamedTuple

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.dynamics import lanes
from hopinion.hopfield.dynamics.batch import PERIOD, STEPS, Batch, Settings
from hopinion.hopfield.dynamics.cycles import Trail
from hopinion.hopfield.dynamics.one_at_a_time import one_at_a_time
from hopinion.hopfield.dynamics.synchronous import synchronous
from hopinion.hopfield.weights.base import Weights
from hopinion.hopfield.weights.sparse import engine_of
from hopinion.kernels.compile import kernel
from hopinion.kernels.streams import NOISE, ORDER, STREAM, seed_stream

NEVER = 2**62
NONE_CLAMPED = np.zeros((1, 0), bool)


class Drive(NamedTuple):
    """What moves the states."""

    order: Any  # a name, or the neurons in their turns
    temperatures: np.ndarray  # by step; the last stands for all later ones
    seed: int
    together: int = 1  # the states that count as one in a report of progress

    @property
    def listed(self) -> bool:
        """Whether every step has the same turns, one after another."""
        return self.order not in ("random", "replacement", "synchronous")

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
        self.weights, self.bars, self.drive, self.clamped = weights, bars, drive, clamped
        self._padded = bits.padded_zeros(len(states), weights.neurons, np.int8)
        self.states = self._padded[:, : weights.neurons]
        self.states[:] = states
        self._ends, self.step = np.zeros((len(states), 2), np.int64), 0
        self.periods, self.steps = self._ends[:, PERIOD], self._ends[:, STEPS]
        warm = np.flatnonzero(drive.temperatures)
        self._cold_from = NEVER if drive.temperatures[-1] else int(warm.max(initial=-1)) + 1
        self._noises = streams(drive.seed, numbers, NOISE) if warm.size else None
        if drive.order != "synchronous":
            turns = np.arange(weights.neurons) if isinstance(drive.order, str) else drive.order
            self._turns = np.tile(np.asarray(turns, np.uint32), (1 if drive.listed else len(states), 1))
            self._orders = streams(drive.seed, numbers[:0] if drive.listed else numbers, ORDER)

    def advance(self, last: int, frames: np.ndarray, wait: int, stride: int, pulse: np.ndarray) -> None:
        """Go on to step `last`, taking a frame after `wait` updates, and then after every `stride`."""
        weights, drive, frame = self.weights, self.drive, 0
        if not frames.shape[1]:
            wait = NEVER
        elif wait == 0:
            frames[:, 0], frame, wait = bits.pack(self.states), 1, stride
        settings = Settings(
            self.bars,
            drive.temperatures * weights.divisor,
            self._cold_from,
            self.step,
            last,
            weights.neurons,
            weights.neurons if weights.networks > 1 else 0,
            frame,
            wait,
            stride,
            1 / drive.together,
        )
        if wait == NEVER:
            settings = settings._replace(first=self._side_by_side(settings, pulse))
        batch = Batch(self._padded, weights.tallies(self.states), self.clamped, frames, self._ends)
        engine, cold_steps = weights.own_engine(), max(0, last - max(self._cold_from, self.step))
        if drive.order == "synchronous":
            new, trail = np.zeros_like(self._padded[0]), Trail.of(weights.neurons, cold_steps)
            synchronous(engine, settings, batch, new, weights.scratch(), self._noises, trail, pulse)
        else:
            shuffles, draws = (
                (self._orders[:0], self._orders) if drive.order == "replacement" else (self._orders, None)
            )
            cycles = Trail.of(weights.neurons, cold_steps) if drive.listed and not weights.symmetric else None
            one_at_a_time(engine, settings, batch, self._turns, shuffles, draws, self._noises, cycles, pulse)
        self.step = last

    def _side_by_side(self, settings: Settings, pulse: np.ndarray) -> int:
        """Make the leading warm steps in lanes, where those are quicker. Returns the steps made by then."""
        cold = np.flatnonzero(settings.temperatures < lanes.COLDEST)
        last = min(settings.last, int(cold.min(initial=NEVER)))
        if (
            last <= settings.first
            or self.clamped.size
            or not in_lanes(self.weights, self.drive, len(self.states))
        ):
            return settings.first
        assert self._noises is not None
        incoming, warm = engine_of(self.weights.couplings), settings._replace(last=last)
        lanes.run_lanes(incoming, warm, self._turns[0], self.states, self._noises, pulse)
        return last


def in_lanes(weights: Weights, drive: Drive, count: int) -> bool:
    """Whether so many states start side by side, unless they are clamped or recorded."""
    return (
        drive.listed and drive.temperatures[0] > 0 and count >= lanes.FEWEST and weights.couplings is not None
    )


def streams(seed: int, numbers: np.ndarray, purpose: int, part: int = 0) -> np.ndarray:
    """A random stream for each of these numbers."""
    seeded = np.empty((len(numbers), STREAM), np.uint64)
    if len(numbers):
        _seed(seeded, seed, numbers, purpose, part)
    return seeded


@kernel
def _seed(seeded: np.ndarray, seed: int, numbers: np.ndarray, purpose: int, part: int) -> None:
    for index in range(len(numbers)):
        seed_stream(seeded[index], seed, numbers[index], purpose, part)
