"""The steps of a network, in compiled code, for any engine."""

from typing import NamedTuple

import numpy as np

from hopinion.hopfield.bits import pack_state
from hopinion.hopfield.engines import PIECE, Engine, Scratch
from hopinion.kernels.compile import helper, inline, kernel
from hopinion.kernels.firing import fires, firing_chance
from hopinion.kernels.machine import high_product, local_words
from hopinion.kernels.pulse import report, stopped
from hopinion.kernels.references import stay_apart
from hopinion.kernels.streams import NOISE, ORDER, STREAM, copy_stream, draw_word, seed_stream

ORDERS = ("random", "fixed", "synchronous")
RANDOM, FIXED, SYNCHRONOUS = range(3)
STOPS = ("fixed point", "2-cycle", "limit")
FIXED_POINT, CYCLE, LIMIT = range(3)

_SMALL_PLACES = 2**10  # three draws below it are uniform to within 2^−34
_FORESIGHT = 8  # turns


class Course(NamedTuple):
    """What is the same for every cue. The last value of an array stands for all later ones."""

    bars: np.ndarray  # by neuron: the sum from which on it fires, in the engine's units
    temperatures: np.ndarray  # by step, in the engine's units
    steps: int
    order: int
    stride: int  # updates between frames
    skipped: int  # updates before the first frame
    seed: int


class Batch(NamedTuple):
    """What each cue has of its own."""

    states: np.ndarray  # (cues, N) int8, changed in place
    ledgers: np.ndarray  # (cues, any)
    clamped: np.ndarray  # (cues or 1, N or 0) bool
    frames: np.ndarray  # (cues, frames or 0, words) uint64; left alone after a cue has stopped
    ends: np.ndarray  # (cues, 2) int64: why it stopped, and after how many steps


@kernel
def relax_batch(
    engine: Engine, course: Course, batch: Batch, first: int, room: Scratch, pulse: np.ndarray
) -> None:
    """Run each cue to its end. The first has the number `first`, which keys its random streams."""
    for cue in range(len(batch.states)):
        clamped = batch.clamped[min(cue, len(batch.clamped) - 1)]
        _copy(batch.states[cue], room.state, len(room.turns))
        batch.ends[cue, 0], batch.ends[cue, 1] = relax(
            engine, course, batch.ledgers[cue], clamped, batch.frames[cue], first + cue, room, pulse, cue
        )
        _copy(room.state, batch.states[cue], len(room.turns))


@helper
def relax(
    engine: Engine,
    course: Course,
    ledger: np.ndarray,
    clamped: np.ndarray,
    frames: np.ndarray,
    sample: int,
    room: Scratch,
    pulse: np.ndarray,
    done: int,
) -> tuple[int, int]:
    """Run `room.state` to its end. Returns why it stopped, and the steps made before it stood still."""
    neurons, last_change = len(room.turns), len(course.temperatures) - 1
    shuffles, noise = local_words(STREAM), local_words(STREAM)
    seed_stream(shuffles, course.seed, sample, ORDER, 0)
    seed_stream(noise, course.seed, sample, NOISE, 0)
    for neuron in range(neurons * (course.order != SYNCHRONOUS)):
        room.turns[neuron] = neuron
    frame, wait = _record(room.state, frames, 0, course.skipped, course.stride)
    for step in range(course.steps):
        temperature = course.temperatures[min(step, last_change)]
        cold_from_here = temperature == 0 and step >= last_change
        if course.order == RANDOM:
            _shuffle(room.turns, shuffles)
        first = changes = 0
        while first < neurons:
            if stopped(pulse):
                return LIMIT, step
            last = min(first + PIECE, neurons)
            if course.order == SYNCHRONOUS:
                changes += _decide(
                    engine, course.bars, temperature, ledger, clamped, first, last, room, noise
                )
            else:
                last = min(last, first + wait)
                turns = room.turns[first:last]
                changes += _update(
                    engine, course.bars, temperature, ledger, clamped, turns, room.state, noise
                )
                frame, wait = _record(room.state, frames, frame, wait - len(turns), course.stride)
            first = last
        if cold_from_here and not changes:
            return FIXED_POINT, step
        if course.order == SYNCHRONOUS:
            returned = cold_from_here and step > last_change and not _differing(room.new, room.old)
            if step + 1 < course.steps:
                engine.adopt(ledger, room)
                _copy(room.state, room.old, neurons)
            _copy(room.new, room.state, neurons)
            frame, wait = _record(room.state, frames, frame, wait - neurons, course.stride)
            if returned:
                return CYCLE, step + 1
        report(pulse, done + (step + 1) / course.steps)
    return LIMIT, course.steps


@inline
def _fires(field: float, temperature: float, noise: np.ndarray) -> bool:
    if temperature > 0:
        return fires(field, temperature, draw_word(noise))
    return firing_chance(field, 0.0) > 0


@helper
def _update(
    engine: Engine,
    bars: np.ndarray,
    temperature: float,
    ledger: np.ndarray,
    clamped: np.ndarray,
    turns: np.ndarray,
    state: np.ndarray,
    noise: np.ndarray,
) -> int:
    """Update these neurons one at a time, and count the flips."""
    stay_apart()  # and so has the registers to itself
    flips, own_bar, stream = 0, np.uint64(-np.int64(len(bars) > 1)), local_words(STREAM)
    copy_stream(noise, stream)
    for turn in range(len(turns)):
        neuron = np.uint64(turns[turn])
        engine.foresee(np.uint64(turns[np.uint64(min(turn + _FORESIGHT, len(turns) - 1))]))
        field = engine.summed(ledger, state, neuron) - bars[neuron & own_bar]
        if _fires(field, temperature, stream) == (state[neuron] > 0):
            continue
        if not (len(clamped) and clamped[neuron]):
            state[neuron] = -state[neuron]
            engine.flip(ledger, neuron, state[neuron])
            flips += 1
    copy_stream(stream, noise)
    return flips


@helper
def _decide(
    engine: Engine,
    bars: np.ndarray,
    temperature: float,
    ledger: np.ndarray,
    clamped: np.ndarray,
    first: int,
    last: int,
    room: Scratch,
    noise: np.ndarray,
) -> int:
    """Write the next values of these neurons into `room.new`, and return zero if none changes."""
    stay_apart()
    engine.sum_piece(ledger, room.state, first, last, room)
    sums, state, new, held = room.sums, room.state[first:last], room.new[first:last], clamped[first:last]
    if temperature == 0 and len(bars) == 1 and bars[0] == 0:  # the common case becomes vector code
        for place in range(len(new)):
            new[place] = 2 * (firing_chance(sums[place], 0.0) > 0) - 1
    else:
        for place in range(len(new)):
            new[place] = (
                2 * _fires(sums[place] - bars[min(first + place, len(bars) - 1)], temperature, noise) - 1
            )
    for place in range(len(held)):
        new[place] = state[place] if held[place] else new[place]
    return _differing(new, state)


@helper
def _shuffle(turns: np.ndarray, shuffles: np.ndarray) -> None:
    """Fisher and Yates. While the places are small, one random word has digits enough for three of them."""
    stay_apart()
    stream, place = local_words(STREAM), np.uint64(1)
    copy_stream(shuffles, stream)
    for _ in range((min(len(turns), _SMALL_PLACES) - 1) // 3):
        word = draw_word(stream)
        for _ in range(3):
            word, place = _swap_back(turns, place, word)
    while place < np.uint64(len(turns)):
        _, place = _swap_back(turns, place, draw_word(stream))
    copy_stream(stream, shuffles)


@inline
def _swap_back(turns: np.ndarray, place: np.uint64, word: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Swap this place with one up to it. Returns the word's unused digits, and the next place."""
    count = place + np.uint64(1)
    other = high_product(word, count)
    turns[place], turns[other] = turns[other], turns[place]
    return word * count, count


@helper
def _record(state: np.ndarray, frames: np.ndarray, frame: int, wait: int, stride: int) -> tuple[int, int]:
    """Take a frame if the wait is over. Returns the next frame, and the updates to wait for it."""
    if wait > 0:
        return frame, wait
    if frame < len(frames):
        pack_state(state, frames[frame])
    return frame + 1, stride


@helper
def _copy(source: np.ndarray, target: np.ndarray, neurons: int) -> None:
    for neuron in range(neurons):
        target[neuron] = source[neuron]


@helper
def _differing(first: np.ndarray, second: np.ndarray) -> int:
    """Zero if and only if two states are the same."""
    bits = np.uint8(0)
    for neuron in range(len(first)):
        bits = np.uint8(bits | np.uint8(first[neuron] ^ second[neuron]))
    return int(bits)
