"""The small engine's turns."""

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import fetch, popcount
from hopinion.compiling.vectors.chunks import LANES
from hopinion.compiling.views import Ints
from hopinion.kernels.choices import toss_word, used
from hopinion.kernels.coins import toss
from hopinion.kernels.pulse import abandoned
from hopinion.people.orders import SYNCHRONOUS
from hopinion.rules.base import WordTurns
from hopinion.society.engines.fields import Thinker, prepare_fields, think_word
from hopinion.society.engines.small.hooks import SmallState, add_up, bits_in, own
from hopinion.society.memories.learning import learning_pattern
from hopinion.society.state import bias_of

BATCH = 64  # turns, whose ties then stay in the nearest cache
_MOST_CACHED = 2**16  # words of people that stay near the core anyway


@inline
def _thinker(state: SmallState, person: int) -> Thinker:
    patterns, bias = own(state.patterns, person), bias_of(state.setting, person)
    add_up(state, person, state.own_sums)
    if len(state.terms):
        for pattern in range(len(state.terms)):
            term = patterns[pattern] if pattern < len(patterns) else state.rows[person]
            for word in range(len(term)):
                state.terms[pattern, word] = term[word]
        for pattern in range(len(bias)):
            state.own_bias[pattern] = bias[pattern]
        patterns, bias = state.terms, state.own_bias
    temperature = own(state.temperature, person)
    return Thinker(
        patterns, state.own_sums, bias, state.setting.neurons, temperature, state.stream, state.coefficients
    )


@kernel
def think(state: SmallState, people: Ints) -> None:
    """Fill in the thoughts of these people. At T = 0 it draws nothing."""
    for turn in range(len(people)):
        thinker = _thinker(state, people[turn])
        prepared = prepare_fields(thinker)
        for word in range(state.rows.shape[1]):
            bits = bits_in(state, word)
            state.thoughts[word, turn] = think_word(thinker, prepared, word, bits) & used(bits)


@inline
def _fetch_ties(state: SmallState, people: np.ndarray) -> None:
    """Those of one turn lie far from those of the next, and so do the neighbours."""
    ties = state.listening.ties
    for person in people:
        if ties.last[person] > ties.first[person]:
            fetch(ties.sources, ties.first[person])
            fetch(ties.sources, ties.last[person] - 1)
    if len(ties.weights):
        for person in people:
            if ties.last[person] > ties.first[person]:
                fetch(ties.cumulative, ties.first[person])
                fetch(ties.cumulative, ties.last[person] - 1)
    if len(state.rows) * state.rows.shape[1] > _MOST_CACHED:
        for person in people:
            for other in ties.sources[ties.first[person] : min(ties.last[person], ties.first[person] + 32)]:
                fetch(state.seen[other], 0)


@kernel
def take_turns(state: SmallState, first: int, last: int) -> None:
    # A thought depends on the person alone, so a batch of turns can think first, and then listen in order.
    listeners, stream, together = state.listeners, state.stream, state.setting.order == SYNCHRONOUS
    listening, seen, rows = state.listening, state.seen, state.rows
    for start in range(first, last, BATCH):
        people = state.turns[:last][start : start + BATCH]
        if abandoned(state.pulse):
            return
        if len(people) > 1 and not listening.ties.clique:
            _fetch_ties(state, people)
        state.think(state, people)
        for word in range(state.rows.shape[1]):
            bits, thoughts = bits_in(state, word), state.thoughts[word]
            if len(state.p) == 1 and len(people) > BATCH // 2:
                toss(stream, state.p[0], listeners, BATCH // LANES)
                for turn in range(BATCH):
                    listeners[turn] &= used(bits)
            else:
                for turn in range(len(people)):
                    listeners[turn] = toss_word(stream, own(state.p, people[turn]), bits)
            state.listen(
                WordTurns(listening, people, word, bits, listeners, thoughts, stream, seen, rows, together)
            )


@kernel
def _learn(state: SmallState, person: int) -> None:
    leader = learning_pattern(state.sums[person])
    if leader >= 0:
        pattern, opposed = state.patterns[person, leader], np.uint64(-(state.sums[person, leader] < 0))
        for word in range(len(pattern)):
            taught = toss_word(state.stream, state.setting.plasticity, bits_in(state, word))
            pattern[word] ^= (pattern[word] ^ state.rows[person, word] ^ opposed) & taught
        add_up(state, person, state.sums[person])


@kernel
def finish_turns(state: SmallState, count: int) -> None:
    rows, sums, patterns = state.rows, state.sums, state.patterns
    if count == len(rows) and len(patterns) == 1:  # all in a row, without looking up
        for pattern in range(sums.shape[1]):
            for word in range(rows.shape[1]):
                bits = patterns[0, pattern, word]
                for person in range(count):
                    so_far = sums[person, pattern] if word else state.setting.neurons
                    sums[person, pattern] = so_far - 2 * popcount(rows[person, word] ^ bits)
    else:
        for person in state.turns[:count]:
            add_up(state, person, sums[person])
    if state.setting.order == SYNCHRONOUS:
        for person in state.turns[:count]:
            for word in range(rows.shape[1]):
                state.seen[person, word] = rows[person, word]
    if state.setting.plasticity:
        for person in state.turns[:count]:
            _learn(state, person)


@kernel
def is_stable(state: SmallState, person: int) -> bool:
    state.thinker[0] = person
    state.think(state, state.thinker)
    for word in range(state.rows.shape[1]):  # noqa: SIM110 (Numba does not compile generators)
        if state.thoughts[word, 0] != state.rows[person, word]:
            return False
    return True
