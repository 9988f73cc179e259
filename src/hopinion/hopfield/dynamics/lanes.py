"""Warm steps of 64 cues side by side, in the lanes of vectors. They share a fixed order of turns.

Each lane has its cue's own random stream and makes the very decisions of `one_at_a_time`.
"""

from typing import Any

import numpy as np

from hopinion.hopfield.dynamics.batch import Settings
from hopinion.hopfield.vectors import guess_lanes, sum_lanes
from hopinion.hopfield.weights.sparse import SparseEngine
from hopinion.kernels.chunks import LANES, aligned_zeros, copy, store
from hopinion.kernels.compile import kernel
from hopinion.kernels.firing import fires
from hopinion.kernels.machine import local_words
from hopinion.kernels.pulse import report, stopped
from hopinion.kernels.streams import STREAM, WIDE_STREAM, draw_chunk

WIDTH = 64
FEWEST = 8  # cues for which lanes are quicker
COLDEST = 1e-200  # below it, 1/T could overflow

_AHEAD = 16  # turns
_DRAWN = _AHEAD * WIDTH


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
    words, stream, starts = local_words(_DRAWN), local_words(WIDE_STREAM), incoming.starts
    for step in range(settings.first, settings.last):
        temperature = settings.temperatures[min(step, len(settings.temperatures) - 1)]
        for first in range(0, len(turns), _AHEAD):
            if stopped(pulse):
                return
            ahead = min(_AHEAD, len(turns) - first)
            for chunk in range(WIDTH // LANES):  # for several turns at once, so a stream stays in registers
                copy(wide[chunk], stream, STREAM)
                for turn in range(ahead):
                    store(words, turn * (WIDTH // LANES) + chunk, draw_chunk(stream))
                copy(stream, wide[chunk], STREAM)
            for turn in range(ahead):
                neuron: Any = np.int64(turns[first + turn])
                bar, own = settings.bars[min(neuron, len(settings.bars) - 1)], words[WIDTH * turn :]
                sum_lanes(sums, spins, incoming.others, incoming.weights, starts[neuron], starts[neuron + 1])
                if guess_lanes(spins, neuron, sums, bar, temperature, own):
                    for lane in range(count):
                        spins[WIDTH * neuron + lane] = 2 * fires(sums[lane] - bar, temperature, own[lane]) - 1
        report(pulse, (done + count * (step + 1) / settings.last) * settings.share)
