"""The kernels that start and advance a batch of samples.

A sample's state is a row of bytes, padded to whole words so that it can also be read as cultures.
"""

from typing import NamedTuple

import numpy as np

from hopinion.classic.rules import (
    AXELROD,
    UP,
    VOTER,
    Rule,
    convince,
    cultures_rest,
    imitate,
    spins_rest,
    vote,
)
from hopinion.kernels.compile import helper, kernel
from hopinion.kernels.neighbours import Neighbours
from hopinion.kernels.pulse import report, stopped
from hopinion.kernels.streams import NOISE, START, draw_below, draw_uniform, seed_stream

_BURST = 2**18  # updates between two looks at the pulse


class Batch(NamedTuple):
    """Samples that are run together."""

    states: np.ndarray  # (samples, bytes) uint8
    streams: np.ndarray  # (samples, 4) uint64
    changed_at: np.ndarray  # (samples,) float64, the time of the last change of a state
    frozen: np.ndarray  # (samples,) bool
    scratch: np.ndarray  # (people,) uint8


@kernel
def begin(rule: Rule, batch: Batch, starts: np.ndarray, seed: int, first_sample: int) -> None:
    """Draw the states at step 0, except where `starts` is ±1, and key the streams."""
    for row in range(len(batch.states)):
        state, stream = batch.states[row], batch.streams[row]
        cultures, in_word = state.view(np.uint64), 64 // rule.bits
        seed_stream(stream, seed, first_sample + row, START, 0)
        for person in range(len(starts)):
            if rule.kind == AXELROD:
                for feature in range(rule.features):
                    trait = np.uint64(draw_below(stream, rule.traits))
                    shift = np.uint64(feature % in_word * rule.bits)
                    cultures[person * rule.words + feature // in_word] |= trait << shift
            else:
                drawn = draw_uniform(stream) < rule.up
                state[person] = UP * (starts[person] > 0 if starts[person] else drawn)
        seed_stream(stream, seed, first_sample + row, NOISE, 0)


@helper
def _step(rule: Rule, state: np.ndarray, ties: Neighbours, stream: np.ndarray, pulse: np.ndarray) -> int:
    """Make one step. Return the number of the last update that changed someone, from 1, or 0."""
    people, changed, burst = len(ties.first), 0, _BURST // rule.words
    for made in range(0, people, burst):
        count = min(burst, people - made)
        if rule.kind == VOTER:
            last = vote(state, ties, stream, count, rule.noise)
        elif rule.kind == AXELROD:
            last = imitate(rule, state.view(np.uint64), ties, stream, count)
        else:
            last = convince(state, ties, stream, count)
        changed = made + last if last else changed
        if stopped(pulse):
            break
    return changed


@helper
def _rests(rule: Rule, state: np.ndarray, ties: Neighbours, scratch: np.ndarray) -> bool:
    if rule.kind == AXELROD:
        return cultures_rest(rule, state.view(np.uint64), ties)
    return spins_rest(rule, state, ties, scratch)


@kernel
def advance(
    rule: Rule,
    batch: Batch,
    ties: Neighbours,
    since: int,
    marks: np.ndarray,
    copies: np.ndarray,
    pulse: np.ndarray,
    done: float,
    share: float,
) -> None:
    """Take each sample from step `since` through the `marks`, with its state at each in copies[row, mark].

    Progress is reported from `done` on, and each step of each sample adds `share`.
    """
    for row in range(len(batch.states)):
        state, step, next_test = batch.states[row], since, since
        for mark in range(len(marks)):
            while step < marks[mark] and not batch.frozen[row]:
                changed = _step(rule, state, ties, batch.streams[row], pulse)
                if changed:
                    batch.changed_at[row] = step + changed / len(ties.first)
                elif step >= next_test:
                    # The test costs many steps. A late one only wastes some, as they change nothing.
                    batch.frozen[row] = _rests(rule, state, ties, batch.scratch)
                    next_test = step + step // 8
                step += 1
                report(pulse, done + share * (row * (marks[-1] - since) + step - since))
                if stopped(pulse):
                    return
            for place in range(len(state)):
                copies[row, mark, place] = state[place]
        batch.frozen[row] = batch.frozen[row] or _rests(rule, state, ties, batch.scratch)
