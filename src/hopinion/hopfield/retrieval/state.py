"""One sample of a `Retrieval` as the shared runner sees it: its start, its steps and its outcomes."""

import math
from collections.abc import Callable

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import popcount
from hopinion.compiling.views import Floats, Ints, Words, Words3
from hopinion.hopfield.bits import pack_state
from hopinion.hopfield.dynamics.batch import Batch, moves, period_at
from hopinion.hopfield.learning.base import centred_overlaps
from hopinion.runs.loop import Process
from hopinion.runs.outcomes import SHARE, SIGNED, Outcomes


class RetrievalState(Process):
    """It is frozen at a fixed point or in a cycle. The last state then stands for all later ones."""

    learn: Callable[[], None]  # replaces the stack by one that begins with this sample
    # The stack:
    batch: Batch
    first_sample: int
    end_sample: int
    patterns: Words3
    targets: Ints  # by network, the pattern that its cue was made from
    unstable: Ints  # by network, the neurons of that pattern which an update gets wrong
    # The experiment:
    shift: int  # as the learning rule's
    centre: float  # as the learning rule's, or 0
    biased: bool  # whether the patterns have an activity
    match: float
    half_way: int  # the step
    # The sample:
    steps_made: int
    bits: Words
    half_way_bits: Words
    overlap: float
    retrieved: bool


@inline
def _pack(state: RetrievalState, bits: Words) -> None:
    updater = state.batch.updater
    pack_state(updater.states[updater.current], bits)


@inline
def _arrive(state: RetrievalState) -> None:
    state.steps_made, state.frozen = state.step, period_at(state.batch, state.step) > 0
    if state.step == state.half_way:
        _pack(state, state.half_way_bits)


@kernel
def begin(state: RetrievalState) -> None:
    if state.sample >= state.end_sample:
        state.learn()


@kernel
def enter(state: RetrievalState) -> None:
    state.batch.updater.current = state.sample - state.first_sample
    _arrive(state)


@kernel
def take_step(state: RetrievalState) -> None:
    if moves(state.batch, state.steps_made):
        _arrive(state)
    else:
        state.frozen = True


@kernel
def tabulate(state: RetrievalState) -> None:
    """Compare the neurons with the pattern; in a sequence, with the one that is due."""
    network, neurons = state.batch.updater.current, state.batch.updater.neurons
    due = (state.targets[network] + state.shift * state.steps_made) % state.patterns.shape[1]
    pattern, product, pattern_sum, state_sum = state.patterns[network, due], neurons, -neurons, -neurons
    _pack(state, state.bits)
    for word in range(len(pattern)):
        product -= 2 * popcount(pattern[word] ^ state.bits[word])
        pattern_sum += 2 * popcount(pattern[word])
        state_sum += 2 * popcount(state.bits[word])
    state.overlap = product / neurons
    state.retrieved = state.overlap >= state.match
    if state.biased and product <= abs(state_sum) and product < neurons:
        state.retrieved = False  # a silent state is close to every sparse pattern
    if state.centre:
        state.overlap = centred_overlaps(product, pattern_sum, state_sum, neurons, state.centre)
        own = centred_overlaps(neurons, pattern_sum, pattern_sum, neurons, state.centre)
        state.retrieved = state.retrieved and state.overlap >= state.match * own


OUTCOMES = Outcomes()


@OUTCOMES.add(bool, "rate")
@kernel
def retrieved(state: RetrievalState, values: Floats) -> None:
    """The last overlap is at least `match`."""
    values[0] = state.retrieved


@OUTCOMES.add(bool, "rate")
@kernel
def stable(state: RetrievalState, values: Floats) -> None:
    """The pattern is exactly a fixed point at T = 0."""
    values[0] = state.unstable[state.batch.updater.current] == 0


# With the covariance rule, a pattern's overlap with itself is only about 1.
@OUTCOMES.add(float, "mean", lambda job: None if job.rule.name == "covariance" else SIGNED, cheap=True)
@kernel
def overlap(state: RetrievalState, values: Floats) -> None:
    """Overlap of the last state with the pattern."""
    values[0] = state.overlap


@OUTCOMES.add(float, "self-averaging", SHARE)
@kernel
def one_step_error(state: RetrievalState, values: Floats) -> None:
    """Share of the pattern's neurons that an update flips."""
    values[0] = state.unstable[state.batch.updater.current] / state.batch.updater.neurons


@OUTCOMES.add(float, "mean", SIGNED, applies=lambda job: not job.plan.until)
@kernel
def persistence(state: RetrievalState, values: Floats) -> None:
    """Overlap of the last state with the one half way."""
    product = neurons = state.batch.updater.neurons
    if state.steps_made > state.half_way:
        for word in range(len(state.bits)):
            product -= 2 * popcount(state.bits[word] ^ state.half_way_bits[word])
    values[0] = product / neurons


@OUTCOMES.add(float, "time", lambda job: (0, job.plan.steps))
@kernel
def settled_step(state: RetrievalState, values: Floats) -> None:
    """Steps until a fixed point or a cycle."""
    batch, step = state.batch, state.steps_made
    # Where `until` has ended the run, one more step shows whether that was at a fixed point.
    settled = state.frozen or (batch.cold_from <= step < batch.last and not moves(batch, step))
    values[0] = step if settled else math.nan
