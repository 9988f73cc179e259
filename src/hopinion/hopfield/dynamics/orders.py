"""One step of the current state, in each order. It returns 0 if at T = 0 that shows a fixed point."""

from typing import Any

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import high_product, local_words, smaller
from hopinion.compiling.views import Floats, Int32s, Spins
from hopinion.hopfield.dynamics.batch import Batch, count_updates
from hopinion.hopfield.weights.updater import PIECE, Updater, stays_silent
from hopinion.kernels.firing import fires
from hopinion.kernels.pulse import stopped
from hopinion.kernels.streams import STREAM, copy_stream, draw_below, draw_word

_SMALL_PLACES = 2**10  # three draws below it are uniform to within 2^−34


@inline
def _take_turns(batch: Batch, turns: Int32s) -> int:
    updater, first, flips = batch.updater, 0, 0
    update = updater.update_warm if updater.temperature > 0 else updater.update_cold
    while first < len(turns) and not stopped(batch.pulse):
        piece = turns[first : first + smaller(batch.wait, PIECE)]
        flips += update(updater, piece)
        first += len(piece)
        count_updates(batch, len(piece))
    return flips


@kernel
def listed(batch: Batch) -> int:
    return _take_turns(batch, batch.turns[0])


@inline
def _swap_back(turns: Int32s, place: int, word: Any) -> None:
    other = high_product(word, place + 1)
    turns[place], turns[other] = turns[other], turns[place]


@kernel
def shuffled(batch: Batch) -> int:
    """Fisher and Yates. While the places are small, one random word has digits enough for three of them."""
    turns, stream, place = batch.turns[batch.updater.current], local_words(STREAM), 1
    copy_stream(batch.streams[batch.updater.current], stream)
    for _ in range((smaller(len(turns), _SMALL_PLACES) - 1) // 3):
        word = np.int64(draw_word(stream))
        _swap_back(turns, place, word)
        _swap_back(turns, place + 1, word * (place + 1))
        _swap_back(turns, place + 2, word * (place + 1) * (place + 2))
        place += 3
    for rest in range(place, len(turns)):
        _swap_back(turns, rest, draw_word(stream))
    copy_stream(stream, batch.streams[batch.updater.current])
    return _take_turns(batch, turns)


@kernel
def with_replacement(batch: Batch) -> int:
    turns = batch.turns[batch.updater.current]
    for turn in range(len(turns)):
        turns[turn] = draw_below(batch.streams[batch.updater.current], len(turns))
    flips = _take_turns(batch, turns)
    if flips or batch.updater.temperature > 0:
        return flips
    return _decide(batch)  # the draws may have missed a neuron that would flip


@kernel
def synchronous(batch: Batch) -> int:
    updater, new = batch.updater, batch.new
    changed, state = _decide(batch), updater.states[updater.current]
    if changed:
        if batch.last > batch.first + 1:  # after a single step, nothing reads the tally again
            updater.replace_state(updater, new)
        for neuron in range(len(state)):
            state[neuron] = new[neuron]
    count_updates(batch, updater.neurons)
    return changed


@kernel
def _fire(updater: Updater, first: int, sums: Floats, decided: Spins) -> None:
    """Apply the firing rule to the neurons from this one on."""
    cutoffs, temperature, margins = updater.cutoffs, updater.temperature, updater.tie_margins
    values = updater.states[updater.current][first:]
    if temperature == 0 and len(cutoffs) == 1:  # the common case becomes vector code
        cutoff, margin = cutoffs[0], margins[0] if len(margins) else -1.0
        for place in range(len(sums)):
            field = sums[place] - cutoff
            decided[place] = 1 if (field >= 0) & ((values[place] >= 0) | (field > margin)) else -1
        return
    for place in range(len(sums)):
        row = updater.current * updater.network_rows + first + place if len(cutoffs) > 1 else 0
        field = sums[place] - cutoffs[row]
        if temperature > 0:
            firing = fires(field, temperature, draw_word(updater.noise_streams[updater.current]))
        else:
            firing = (field >= 0) & (not stays_silent(updater, row, values[place], field))
        decided[place] = 2 * firing - 1


@kernel
def _decide(batch: Batch) -> int:
    """Write what each neuron would become into `new`, and return 0 if none would change."""
    updater, changed = batch.updater, np.int8(0)
    state, clamped = updater.states[updater.current], updater.clamped[updater.current % len(updater.clamped)]
    for first in range(0, updater.neurons, PIECE):
        if stopped(batch.pulse):
            return 0
        sums = batch.sums[: updater.neurons - first]
        updater.sum_piece(updater, first, sums)
        _fire(updater, first, sums, batch.new[first:])
    for neuron in range(len(clamped)):
        batch.new[neuron] = state[neuron] if clamped[neuron] else batch.new[neuron]
    for neuron in range(len(state)):
        changed = np.int8(changed | (state[neuron] ^ batch.new[neuron]))
    return int(changed)
