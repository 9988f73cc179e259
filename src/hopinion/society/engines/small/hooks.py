"""The small engine's arrays, and its hooks but for the turns. `SocietyState` says what each must do."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import popcount, smaller
from hopinion.compiling.views import Floats, Floats2, Ints, Singles, Words, Words2, Words3
from hopinion.kernels.choices import toss_word, used
from hopinion.kernels.neighbours import is_hostile
from hopinion.kernels.streams import (
    NOISE,
    PATTERNS,
    PERTURBATIONS,
    START,
    WIDE_STREAM,
    draw_word,
    seed_stream,
)
from hopinion.rules.base import WordTurns
from hopinion.society.state import SocietyState, ties_of_outcomes


class SmallState(SocietyState):
    """With W words to a person. Bits past the last neuron are zero in people and patterns."""

    rows: Words2  # (k, W), the people
    seen: Words2  # the same array; in synchronous order, a copy from the start of the step
    given_start: Words2  # (k, W), or empty
    sources: Words3  # (1 or k, P, W), the patterns as given or drawn
    patterns: Words3  # the same array, or each person's own copy
    copied: bool  # whether `patterns` are copies
    memory_noise: float
    draw: list[Callable[[Words, Words2, float, int], None]]  # none, or the `PatternSource.draw_block`
    draw_number: float
    drawn: Words2  # (P, a chunk), scratch for it
    p: Floats  # by person, or one for all, which keeps them out of the cache
    temperature: Floats  # likewise
    stream: Words
    think: Callable[[Any, Ints], None]
    thoughts: Words2  # (W, a batch of turns)
    table: Floats2  # see `tables.py`: the chance to fire, by class and distance
    reach: Ints  # by class, the distance below which it fires at T = 0
    thinker: Ints  # (1,), scratch
    listeners: Words
    listen: Callable[[WordTurns], None]
    # Scratch by pattern. Without self-coupling, one's own state is one more pattern, whose sum is −P.
    terms: Words2  # empty with self-coupling
    own_sums: Floats
    own_bias: Floats
    coefficients: Singles


@inline
def own(values: np.ndarray, person: int) -> Any:
    """A person's entry, where there may be one for all."""
    return values[person * (len(values) > 1)]


@inline
def bits_in(state: SmallState, word: int) -> int:
    return smaller(int(state.setting.neurons) - 64 * word, 64)


@inline
def count_unlike(one: np.ndarray, other: np.ndarray) -> int:
    count = popcount(one[0] ^ other[0])
    if len(one) > 1:
        for word in range(1, len(one)):
            count += popcount(one[word] ^ other[word])
    return count


@inline
def add_up(state: SmallState, person: int, sums: np.ndarray) -> None:
    patterns = own(state.patterns, person)
    for pattern in range(len(patterns)):
        sums[pattern] = state.setting.neurons - 2 * count_unlike(state.rows[person], patterns[pattern])


@inline
def _adopted(state: SmallState, person: int, opinion: int, word: int) -> np.uint64:
    pattern = own(state.patterns, person)[abs(opinion) - 1, word]
    return pattern ^ used(bits_in(state, word)) if opinion < 0 else pattern


@kernel
def _copy_patterns(state: SmallState) -> None:
    seed_stream(state.stream, state.seed, state.sample, PERTURBATIONS, 0)
    for person in range(len(state.rows)):
        for pattern in range(state.sums.shape[1]):
            for word in range(state.rows.shape[1]):
                flipped = toss_word(state.stream, state.memory_noise, bits_in(state, word))
                state.patterns[person, pattern, word] = own(state.sources, person)[pattern, word] ^ flipped


@kernel
def _flip_start(state: SmallState) -> None:
    for person in range(len(state.rows)):
        for word in range(state.rows.shape[1]):
            state.rows[person, word] ^= toss_word(
                state.stream, state.setting.start_noise, bits_in(state, word)
            )


@kernel
def start(state: SmallState) -> None:
    setting, stream, (people, words) = state.setting, state.stream, state.rows.shape
    for draw in state.draw:
        seed_stream(stream, state.seed, state.sample, PATTERNS, 0)
        draw(stream, state.drawn, state.draw_number, 1)
        for pattern in range(len(state.drawn)):
            for word in range(words):
                state.sources[0, pattern, word] = state.drawn[pattern, word] & used(bits_in(state, word))
    if state.copied:
        _copy_patterns(state)
    seed_stream(stream, state.seed, state.sample, START, 0)
    for person in range(people):
        for word in range(words):
            # It is drawn even if unused, so that the others' starts stay paired.
            value = draw_word(stream[WIDE_STREAM:]) & used(bits_in(state, word))
            if len(state.given_start):
                value = state.given_start[person, word]
            elif state.starts[person]:
                value = _adopted(state, person, state.starts[person], word)
            state.rows[person, word] = value
    if setting.start_noise:
        seed_stream(stream, state.seed, state.sample, START, 1)
        _flip_start(state)
    seed_stream(stream, state.seed, state.sample, NOISE, 0)


@kernel
def hold(state: SmallState) -> None:
    for person in range(len(state.rows)):
        for word in range(state.rows.shape[1]):
            if state.setting.zealot[person]:
                state.rows[person, word] = _adopted(state, person, state.setting.zealot[person], word)
            state.seen[person, word] = state.rows[person, word]
        add_up(state, person, state.sums[person])


@kernel
def distance(state: SmallState, one: int, other: int, hostile: bool, enough: float) -> float:
    unlike = count_unlike(state.seen[one], state.seen[other])
    return state.setting.neurons - unlike if hostile else 1.0 * unlike


@kernel
def fill_viewed(state: SmallState) -> None:
    patterns, row = state.patterns[state.viewer], state.rows[state.viewed]
    for pattern in range(len(patterns)):
        state.viewed_sums[pattern] = state.setting.neurons - 2 * count_unlike(row, patterns[pattern])


@inline
def _row(state: SmallState, person: int, pattern: int) -> np.ndarray:
    """What `align` compares."""
    return own(state.patterns, person)[pattern] if state.aligns_memories else state.rows[person]


@kernel
def align(state: SmallState) -> None:
    ties, neurons, unlike = ties_of_outcomes(state), int(state.setting.neurons), 0.0
    rows, listed = state.sums.shape[1] if state.aligns_memories else 1, len(ties.sources)
    for row in range(rows):
        if ties.clique:  # a neuron at which c of n members are +1 differs in 2c(n − c) ties
            for neuron in range(neurons):
                ups = 0
                for member in ties.sources:
                    ups += popcount(_row(state, member, row)[neuron >> 6] & np.uint64(1 << (neuron & 63)))
                unlike += 2.0 * ups * (listed - ups)
            continue
        for person in range(len(state.rows)):
            for tie in range(ties.first[person], ties.last[person]):
                apart = count_unlike(_row(state, person, row), _row(state, ties.sources[tie], row))
                unlike += neurons - apart if is_hostile(ties, tie) and not state.aligns_memories else apart
    state.aligned = 1 - 2 * unlike / (listed * (listed - 1.0 if ties.clique else 1.0) * rows * neurons)
