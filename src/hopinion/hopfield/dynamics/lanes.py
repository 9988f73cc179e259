"""Warm steps of 64 cues side by side, in the lanes of vectors. They share a fixed order of turns.

Each lane has its cue's own random stream and makes the very decisions of `one_at_a_time`.
"""

from typing import Any

import numpy as np

from hopinion.hopfield.dynamics.batch import Settings
from hopinion.hopfield.vectors import sum_lanes
from hopinion.hopfield.weights.engine import PIECE
from hopinion.hopfield.weights.sparse import SparseEngine
from hopinion.kernels.chunks import LANES, aligned_zeros, store
from hopinion.kernels.compile import kernel
from hopinion.kernels.firing import fires
from hopinion.kernels.machine import local_words
from hopinion.kernels.pulse import report, stopped
from hopinion.kernels.streams import STREAM, draw_chunk

WIDTH = 64
FEWEST = 8  # cues for which lanes are quicker
COLDEST = 1e-200  # below it, 1/T could overflow

_DOUBT = np.float32(1e-4)  # ten times the error of the quick chance
_REACH = np.float32(0.8)
_ONE, _HALF, _SIXTH, _24TH, _120TH = (np.float32(1 / factorial) for factorial in (1, 2, 6, 24, 120))
_UNIT = np.float32(2.0**-24)


def run_lanes(
    incoming: SparseEngine,
    settings: Settings,
    turns: np.ndarray,
    states: np.ndarray,
    noises: np.ndarray,
    pulse: np.ndarray,
) -> None:
    """Advance the states and their streams in place."""
    for first in range(0, len(states), WIDTH):
        cues, neurons = slice(first, first + WIDTH), settings.neurons
        count = len(states[cues])
        spins, streams = aligned_zeros(neurons, WIDTH, dtype=np.int8), np.zeros((WIDTH, STREAM), np.uint64)
        spins[:, :count], streams[:count] = states[cues, :neurons].T, noises[cues]
        wide = aligned_zeros(WIDTH // LANES, STREAM, LANES)
        wide[:] = streams.reshape(-1, LANES, STREAM).mT
        sums = aligned_zeros(WIDTH, dtype=incoming.weights.dtype)
        _steps(
            incoming, settings, turns, spins.ravel(), wide.reshape(len(wide), -1), sums, first, count, pulse
        )
        states[cues, :neurons], noises[cues] = spins[:, :count].T, wide.mT.reshape(WIDTH, STREAM)[:count]


@kernel
def _steps(
    incoming: SparseEngine,
    settings: Settings,
    turns: np.ndarray,
    spins: np.ndarray,
    wide: np.ndarray,
    sums: np.ndarray,
    done: int,
    count: int,
    pulse: np.ndarray,
) -> None:
    words, starts = local_words(WIDTH), incoming.starts
    for step in range(settings.first, settings.last):
        temperature = settings.temperatures[min(step, len(settings.temperatures) - 1)]
        scale = -2 / 16 / temperature
        for turn in range(len(turns)):
            if turn % PIECE == 0 and stopped(pulse):
                return
            neuron: Any = np.int64(turns[turn])
            sum_lanes(sums, spins, incoming.others, incoming.weights, starts[neuron], starts[neuron + 1])
            for chunk in range(WIDTH // LANES):
                store(words, chunk, draw_chunk(wide[chunk]))
            bar, lanes, unsure = (
                settings.bars[min(neuron, len(settings.bars) - 1)],
                spins[WIDTH * neuron :],
                0,
            )
            for lane in range(WIDTH):
                # exp(−2h/T) is the sixteenth power of a short series.
                x = min(max(np.float32((sums[lane] - bar) * scale), -_REACH), _REACH)
                odds = _ONE + x * (_ONE + x * (_HALF + x * (_SIXTH + x * (_24TH + x * _120TH))))
                for _ in range(4):
                    odds *= odds
                margin = _ONE / (_ONE + odds) - np.float32(np.int32(words[lane] >> np.uint64(40))) * _UNIT
                lanes[lane] = 1 if margin > 0 else -1
                unsure |= bool(abs(margin) < _DOUBT)
            if unsure:
                for lane in range(count):
                    lanes[lane] = 1 if fires(sums[lane] - bar, temperature, words[lane]) else -1
        report(pulse, (done + count * (step + 1) / settings.last) * settings.share)
