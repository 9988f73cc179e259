"""The compiled loop over states and steps."""

from collections.abc import Callable
from typing import Any

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import smaller
from hopinion.compiling.records import Record
from hopinion.compiling.vectors.operations import load_64
from hopinion.compiling.views import Floats, Int32s2, Ints, Spins, Words2, Words3
from hopinion.hopfield.bits import pack_state
from hopinion.hopfield.dynamics.cycles import VisitedStates, revisit
from hopinion.hopfield.dynamics.trajectories import NEVER
from hopinion.hopfield.weights.updater import Updater
from hopinion.kernels.pulse import report, stopped
from hopinion.kernels.streams import NOISE, ORDER, seed_stream


class Batch(Record):
    """How the updater's states are to move, and how far each has come."""

    updater: Updater
    take_step: Callable[[Any], int]  # see `orders.py`
    pulse: Floats
    share: float  # what one state counts in a report of progress
    temperatures: Floats  # by step, in the updater's units; the last stands for all later ones
    cold_from: int  # the step from which on the temperature stays 0
    first: int  # the steps that have been made
    last: int  # the steps to have made
    periods: Ints  # by state; `relax` fills these two
    steps: Ints
    visited: list[VisitedStates]  # one if states may cycle, else none
    visited_from: int  # the first step whose state is entered there
    frames: Words3  # (states, frames, words); left alone after a state has stopped
    first_frame: int
    first_wait: int  # updates before it
    stride: int  # updates between frames
    frame: int  # the next of the current state
    wait: int
    turns: Int32s2  # (states or 1, turns)
    streams: Words2  # by state, if its turns are drawn
    new: Spins  # room for a state, padded with zeros
    sums: Floats  # room for a piece


@inline
def count_updates(batch: Batch, updates: int) -> None:
    """Take a frame if these updates end the wait."""
    batch.wait -= updates
    if batch.wait == 0:
        state, words = batch.updater.states[batch.updater.current], batch.updater.states.shape[1] >> 6
        frame = batch.frames[batch.updater.current, batch.frame]
        pack_state(state, frame[:words])
        for word in range(len(frame) - words):  # the second half of a double row
            frame[words + word] = load_64(state, word) < 0
        batch.frame, batch.wait = batch.frame + 1, batch.stride


@kernel
def begin(batch: Batch, seed: int, first_number: int) -> None:
    """Put all states at step 0, with no frames to take. They are numbered from this number on."""
    batch.first, batch.first_frame, batch.first_wait, batch.wait = 0, 0, NEVER, NEVER
    for index in range(len(batch.updater.states)):
        seed_stream(batch.updater.noise_streams[index], seed, first_number + index, NOISE, 0)
        if len(batch.streams):
            seed_stream(batch.streams[index], seed, first_number + index, ORDER, 0)
            turns = batch.turns[index]
            for neuron in range(len(turns)):
                turns[neuron] = neuron


@inline
def period_at(batch: Batch, step: int) -> int:
    """The length of the cycle that the current state has closed at this step, or 0. Call it at each step."""
    if step < batch.visited_from or not len(batch.visited):
        return 0
    return revisit(batch.visited[0], batch.updater.states[batch.updater.current], step - batch.visited_from)


@inline
def moves(batch: Batch, step: int) -> bool:
    """Take the current state on from this step. Returns False if it turns out to be a fixed point."""
    batch.updater.temperature = batch.temperatures[smaller(step, len(batch.temperatures) - 1)]
    return batch.take_step(batch) != 0 or step < batch.cold_from


@kernel
def relax(batch: Batch) -> None:
    """Run each state until it stops or the steps are made."""
    for index in range(len(batch.periods)):
        batch.updater.current, batch.frame, batch.wait = index, batch.first_frame, batch.first_wait
        step = batch.first
        while not stopped(batch.pulse):
            batch.periods[index] = period_at(batch, step)
            if batch.periods[index] or step == batch.last:
                break
            if not moves(batch, step):
                batch.periods[index] = 1
                break
            step += 1
            report(batch.pulse, (index + step / batch.last) * batch.share)
        batch.steps[index] = step
