"""Steps in which one neuron is updated after another.

An argument that may be None switches a part on. Numba leaves out the parts that a call does not use.
"""

from typing import Any

import numpy as np

from hopinion.hopfield.bits import pack_state
from hopinion.hopfield.dynamics.batch import PERIOD, STEPS, Batch, Settings
from hopinion.hopfield.dynamics.cycles import Trail, revisit
from hopinion.hopfield.weights.engine import PIECE, flip, foresee, summed
from hopinion.kernels.compile import helper, kernel
from hopinion.kernels.firing import fires
from hopinion.kernels.machine import high_product, local_words
from hopinion.kernels.pulse import report, stopped
from hopinion.kernels.references import stay_apart
from hopinion.kernels.streams import STREAM, copy_stream, draw_below, draw_word

_SMALL_PLACES = 2**10  # three draws below it are uniform to within 2^−34
_FORESIGHT = 8  # turns


@kernel
def one_at_a_time(
    engine: Any,
    settings: Settings,
    batch: Batch,
    all_turns: np.ndarray,  # (cues or 1, turns) uint32
    shuffles: np.ndarray,  # a stream for each cue; none if the turns stay as they are
    draws: np.ndarray | None,  # a stream for each cue, if the turns are drawn with replacement
    noises: np.ndarray | None,  # a stream for each cue, if any step is warm
    trail: Trail | None,
    pulse: np.ndarray,
) -> None:
    """Run each cue that has not stopped, until it does or the steps are made."""
    for cue in range(len(batch.states)):
        if batch.ends[cue, PERIOD]:
            continue
        state, tally, top = batch.states[cue], batch.tallies[cue], cue * settings.apart
        turns, clamped = all_turns[cue % len(all_turns)], batch.clamped[cue % len(batch.clamped)]
        frame, wait, step, period = settings.frame, settings.wait, settings.first, 0
        while True:
            cold = step >= settings.cold_from
            if trail is not None:  # noqa: SIM102
                if cold:
                    period = revisit(trail, state, step - max(settings.cold_from, settings.first))
            if period or step == settings.last:
                break
            if len(shuffles):
                _shuffle(turns, shuffles[cue])
            if draws is not None:
                for turn in range(len(turns)):
                    turns[turn] = draw_below(draws[cue], len(turns))
            temperature = settings.temperatures[min(step, len(settings.temperatures) - 1)]
            first = flips = 0
            while first < len(turns):
                if stopped(pulse):
                    return
                piece = turns[first : first + min(PIECE, wait)]
                flips += _update(
                    engine, settings.bars, temperature, tally, top, clamped, piece, state, noises, cue
                )
                first += len(piece)
                wait -= len(piece)
                if wait == 0:
                    pack_state(state, batch.frames[cue, frame])
                    frame, wait = frame + 1, settings.stride
            if draws is not None:  # noqa: SIM102
                if cold and not flips:  # the draws may have missed a neuron that would flip
                    flips = _restless(engine, settings.bars, tally, top, clamped, state[: settings.neurons])
            if cold and not flips:
                period = 1
                break
            step += 1
            report(pulse, (cue + step / settings.last) * settings.share)
        batch.ends[cue, PERIOD], batch.ends[cue, STEPS] = period, step


@helper
def _update(
    engine: Any,
    bars: np.ndarray,
    temperature: float,
    tally: np.ndarray,
    top: int,
    clamped: np.ndarray,
    turns: np.ndarray,
    state: np.ndarray,
    noises: np.ndarray | None,
    cue: int,
) -> int:
    """Update these neurons, and count the flips."""
    stay_apart()  # and so has the registers to itself
    flips, own_bar, warm = 0, np.uint64(-np.int64(len(bars) > 1)), temperature > 0
    if noises is not None:
        stream = local_words(STREAM)
        copy_stream(noises[cue], stream)
    for turn in range(len(turns)):
        neuron = np.uint64(turns[turn])
        row = np.uint64(top) + neuron
        foresee(engine, np.uint64(top + turns[np.uint64(min(turn + _FORESIGHT, len(turns) - 1))]))
        field = summed(engine, tally, row, neuron, state[neuron], warm) - bars[row & own_bar]
        firing = field >= 0
        if noises is not None:  # noqa: SIM102
            if warm:
                firing = fires(field, temperature, draw_word(stream))
        if firing != (state[neuron] > 0) and not (len(clamped) and clamped[neuron]):
            state[neuron] = -state[neuron]
            flip(engine, tally, row, state[neuron])
            flips += 1
    if noises is not None:
        copy_stream(stream, noises[cue])
    return flips


@helper
def _restless(
    engine: Any, bars: np.ndarray, tally: np.ndarray, top: int, clamped: np.ndarray, state: np.ndarray
) -> int:
    """1 if any neuron would flip at T = 0, else 0."""
    for neuron in range(len(state)):
        total = summed(engine, tally, np.uint64(top + neuron), np.uint64(neuron), state[neuron], False)
        firing = total >= bars[min(top + neuron, len(bars) - 1)]
        if firing != (state[neuron] > 0) and not (len(clamped) and clamped[neuron]):
            return 1
    return 0


@helper
def _shuffle(turns: np.ndarray, shuffles: np.ndarray) -> None:
    """Fisher and Yates. While the places are small, one random word has digits enough for three of them."""
    stay_apart()
    place, small = 1, min(len(turns), _SMALL_PLACES)
    while place < len(turns):
        word = draw_word(shuffles)
        for _ in range(3 if place + 3 <= small else 1):
            own, other = np.uint64(place), high_product(word, place + 1)
            turns[own], turns[other] = turns[other], turns[own]
            place += 1
            word *= np.uint64(place)
