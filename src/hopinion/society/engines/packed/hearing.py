"""Hearing on any ties: each neuron gets the value of a neighbour drawn for it alone.

The neighbours' rows meet in a tournament. Where that costs more than a draw for each neuron, as at a hub, the
neurons draw one by one.
"""

import numpy as np

from hopinion.kernels.chunks import LANES, load, prefetch, store, where
from hopinion.kernels.compile import helper, inline
from hopinion.kernels.machine import local_words, trailing_zeros
from hopinion.kernels.neighbours import Neighbours, degree, draw_neighbour, draw_second, weight
from hopinion.kernels.references import refer
from hopinion.kernels.streams import STREAM, WIDE_STREAM, copy_stream, draw_uniform
from hopinion.society.engines.packed.tournament import Tournament, enter, finish, open_tournament
from hopinion.society.setting import AXELROD, SZNAJD


@helper
def _hear_neighbours(
    games: Tournament, ties: Neighbours, seen: np.ndarray, person: int, without: int, likeness: np.ndarray
) -> bool:
    """The voter rule, or with a likeness Axelrod's, leaving out one neighbour. False if nobody is left."""
    entered, unconvinced, last = 0, 0.0, ties.last[person]
    for tie in range(ties.first[person], last):
        other, share = ties.sources[tie], weight(ties, tie)
        prefetch(seen[ties.sources[min(tie + 2, last - 1)]], games.chunks)
        if other != person and other != without:
            if len(likeness):
                unconvinced += share * (1 - likeness[other])
                share *= likeness[other]
            if share:
                enter(games, entered, seen[other], share)
                entered += 1
    if unconvinced:
        enter(games, entered, seen[person], unconvinced)
        entered += 1
    finish(games, entered)
    return entered > 0


@inline
def keep_unless_seconded(own: np.ndarray, first: np.ndarray, second: np.ndarray, chunks: int) -> None:
    """Sznajd's rule, written over `second`: the value on which the two agree, or else one's own."""
    for index in range(chunks):
        heard = load(first, index)
        store(second, index, where(heard ^ load(second, index), load(own, index), heard))


@helper
def hear_by_rows(
    stream: np.ndarray,
    ties: Neighbours,
    rule: int,
    seen: np.ndarray,
    person: int,
    likeness: np.ndarray,
    spare: np.ndarray,
    chunks: int,
) -> None:
    """Leave in spare[0] what each neuron would take by listening. `likeness` is empty unless it is used."""
    games = refer(open_tournament(stream, spare[: len(spare) // 2], chunks))
    if rule != SZNAJD:
        _hear_neighbours(games, ties, seen, person, person, likeness)
        return
    # A neuron uses the second opinion of only one neighbour, so these tournaments may share masks too.
    seconds, own, entered = refer(open_tournament(stream, spare[len(spare) // 2 :], chunks)), seen[person], 0
    for tie in range(ties.first[person], ties.last[person]):
        other = ties.sources[tie] + 0  # as an int64, or the callee is compiled twice
        if other != person:
            seconded = _hear_neighbours(seconds, ties, seen, other, person, likeness)
            if seconded:
                keep_unless_seconded(own, seen[other], seconds.winners[0], chunks)
            enter(games, entered, seconds.winners[0] if seconded else own, weight(ties, tie))
            entered += 1
    finish(games, entered)


@helper
def hear_by_neurons(
    stream: np.ndarray,
    ties: Neighbours,
    rule: int,
    seen: np.ndarray,
    person: int,
    likeness: np.ndarray,
    listening: np.ndarray,
    thought: np.ndarray,
    chunks: int,
) -> None:
    """Replace the bits of `thought` that are set in `listening` by what those neurons take."""
    narrow = local_words(STREAM)
    copy_stream(stream[WIDE_STREAM:], narrow)
    for word in range(chunks * LANES):
        left, taken = listening[word], np.uint64(0)
        while left:
            other = draw_neighbour(narrow, ties, person)
            own, heard = seen[person, word], seen[other, word]
            if rule == SZNAJD:
                second = draw_second(narrow, ties, int(other), person)
                heard = own if second < 0 else heard ^ ((heard ^ seen[second, word]) & (heard ^ own))
            elif rule == AXELROD:
                heard ^= (heard ^ own) * np.uint64(draw_uniform(narrow) >= likeness[other])
            bit = np.uint64(1) << np.uint64(trailing_zeros(left))
            taken, left = taken | (heard & bit), left ^ bit
        thought[word] = taken | (thought[word] & ~listening[word])
    copy_stream(narrow, stream[WIDE_STREAM:])


@inline
def rows_are_faster(ties: Neighbours, rule: int, person: int, listeners: float, chunks: int) -> bool:
    """From the rough cost of each way in cycles. It depends on the model alone, and so does the result."""
    rows, weighted = degree(ties, person), len(ties.weights) > 0
    each_neuron = (40 if weighted else 8) * (2 if rule == SZNAJD else 1) + 6 * (rule == AXELROD)
    for tie in range(ties.first[person], ties.last[person] if rule == SZNAJD else 0):
        rows += degree(ties, ties.sources[tie])
    each_row = (300 + 60 * chunks) if weighted or rule == AXELROD else (20 + 5 * chunks)
    return rows * each_row + 80 * chunks < listeners * each_neuron + 100 * chunks
