"""For one word of neurons: all at once for the small engine, or one by one."""

from typing import Any

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_words, smaller, trailing_zeros
from hopinion.compiling.vectors.chunks import LANES, load, repeat, store
from hopinion.compiling.vectors.small_integers import (
    bytes_below,
    bytes_equal,
    count_bits,
    short_at,
    shorts_below,
    shorts_equal,
)
from hopinion.kernels.choices import MOST_CHOICES, choose_bytes
from hopinion.kernels.neighbours import Neighbours, draw_tie, first_above, is_hostile
from hopinion.kernels.streams import STREAM, WIDE_STREAM, copy_stream, draw_chunk, draw_uniform
from hopinion.rules.base import WordTurn, WordTurns


@inline
def word_across(ties: Neighbours, tie: int, turn: WordTurn) -> np.uint64:
    """The turn's word of a neighbour, as it is seen across a tie."""
    return turn.seen[ties.sources[tie], turn.word] ^ np.uint64(-is_hostile(ties, tie))


@inline
def take_each(turn: WordTurn, take: Any) -> np.uint64:
    """What the listeners take. For each, take(stream, turn, bit) gives a word that holds its bit."""
    narrow, left, taken = local_words(STREAM), turn.listeners, np.uint64(0)
    copy_stream(turn.stream[WIDE_STREAM:], narrow)
    while left:
        bit = left & ~left + np.uint64(1)
        taken, left = taken | (take(narrow, turn, bit) & bit), left ^ bit
    copy_stream(narrow, turn.stream[WIDE_STREAM:])
    return taken


@inline
def _take_any(stream: np.ndarray, turn: WordTurn, bit: np.uint64) -> np.uint64:
    tolerated = turn.listening.tolerated
    return word_across(tolerated, draw_tie(stream, tolerated, turn.person), turn)


@kernel
def draw_by_neurons(turn: WordTurn) -> np.uint64:
    """What each listener sees of a neighbour whom it draws."""
    return take_each(turn, _take_any)


@kernel
def _draw_by_weight(turn: WordTurn) -> np.uint64:
    """A neuron's 16 random digits place it among the ties, unless the border between two lies within them."""
    tolerated, heard = turn.listening.tolerated, np.uint64(0)
    first, last = tolerated.first[turn.person], tolerated.last[turn.person] - 1
    cell = tolerated.cumulative[last] / 2**16
    for first_bit in range(0, turn.bits, 32):
        shorts, tied, half = draw_chunk(turn.stream), np.uint64(0), np.uint64(first_bit)
        taken = word_across(tolerated, last, turn) >> half
        for tie in range(last - 1, first - 1, -1):
            border = smaller(int(tolerated.cumulative[tie] / cell), 2**16 - 1)
            taken ^= (taken ^ word_across(tolerated, tie, turn) >> half) & shorts_below(shorts, border)
            tied |= shorts_equal(shorts, border)
        while tied:
            lane = trailing_zeros(tied)
            point = short_at(shorts, lane) + draw_uniform(turn.stream[WIDE_STREAM:])
            seen = word_across(tolerated, first_above(tolerated.cumulative, first, last, point * cell), turn)
            taken ^= (taken ^ seen >> half) & np.uint64(1 << lane)
            tied &= tied - np.uint64(1)
        heard |= (taken & np.uint64(2**32 - 1)) << half
    return heard


@inline
def draw_in_word(turn: WordTurn) -> np.uint64:
    """As `draw_by_neurons`, but for all neurons at once where the ties allow it.

    The tally, if there is one, has a byte for each neuron: the number of people who are +1 there.
    """
    tolerated, heard, nobody = turn.listening.tolerated, np.uint64(0), np.uint64(0)
    if len(turn.tally):
        others = count_bits(load(turn.tally, 0), nobody, turn.seen[turn.person, turn.word])
        return bytes_below(choose_bytes(turn.stream, len(turn.seen) - 1, turn.bits), others)
    first, count = tolerated.first[turn.person], tolerated.last[turn.person] - tolerated.first[turn.person]
    if tolerated.clique or count > 3 * turn.bits + 16:  # so there are never more than `MOST_CHOICES`
        return draw_by_neurons(turn)
    if len(tolerated.weights):
        return _draw_by_weight(turn)
    choices = choose_bytes(turn.stream, count, turn.bits)
    for place in range(count):
        heard |= word_across(tolerated, first + place, turn) & bytes_equal(choices, 0)
        choices = count_bits(choices, nobody, ~nobody)
    return heard


@inline
def listen_in_words(turns: WordTurns, hear: Any) -> None:
    """Make the turns, in each of which hear(turn) gives a word that holds what the listeners take."""
    listening, people, word, bits, listeners, thoughts, stream, seen, rows, together = turns
    tolerated, nobody = listening.tolerated, np.uint64(0)
    tallied = tolerated.clique and len(tolerated.sources) == len(seen) <= smaller(
        MOST_CHOICES, 16 * len(people)
    )
    tally, counts = local_words(LANES)[: LANES * tallied], repeat(0)
    if tallied:
        for person in range(len(seen)):
            counts = count_bits(counts, seen[person, word], nobody)
        store(tally, 0, counts)
    for turn in range(len(people)):
        person, value = people[turn], thoughts[turn]
        if tolerated.last[person] > tolerated.first[person]:
            heard = hear(WordTurn(listening, person, word, bits, listeners[turn], stream, seen, tally))
            value ^= (value ^ heard) & listeners[turn]
        if tallied and not together:
            store(tally, 0, count_bits(load(tally, 0), value, seen[person, word]))
        rows[person, word] = value
