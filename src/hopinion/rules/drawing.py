"""Ways to draw a neighbour for each neuron, from which the rules make their compiled forms.

The neighbours' rows meet in a tournament. Where that costs more than a draw for each neuron, as at a hub, the
neurons draw one by one. The counts engine needs only the chance of what is drawn.
"""

from typing import Any

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.chunks import BITS, LANES, load, prefetch, store
from hopinion.kernels.coins import toss
from hopinion.kernels.machine import local_words, popcount, trailing_zeros
from hopinion.kernels.neighbours import Neighbours, degree, is_hostile, weight
from hopinion.kernels.streams import STREAM, WIDE_STREAM, copy_stream
from hopinion.kernels.tournament import Tournament, enter, finish
from hopinion.kernels.views import Floats, Words2
from hopinion.rules.base import Turn


@kernel
def draw_rows(
    games: Tournament, ties: Neighbours, seen: Words2, person: int, without: int, likeness: Floats
) -> bool:
    """Leave in the first winner what each neuron sees of a neighbour, bar one. False if nobody is left.

    With a likeness, a neighbour is taken only with that probability, and otherwise the neuron stays.
    """
    entered, unconvinced, last = 0, 0.0, ties.last[person]
    for tie in range(ties.first[person], last):
        other, share = ties.sources[tie], weight(ties, tie)
        prefetch(seen[ties.sources[min(tie + 2, last - 1)]], games.chunks)
        if other != person and other != without:
            if len(likeness):
                unconvinced += share * (1 - likeness[other])
                share *= likeness[other]
            if share:
                enter(games, entered, seen[other], is_hostile(ties, tie), share)
                entered += 1
    if unconvinced:
        enter(games, entered, seen[person], False, unconvinced)
        entered += 1
    finish(games, entered)
    return entered > 0


@inline
def rows_are_faster(turn: Turn, rows: int, uneven: bool, draws: int, extra: int) -> bool:
    """From the rough cost of each way in cycles. It depends on the model alone, and so does the result.

    Rows are `uneven` if each match has its own odds. A lone neuron makes `draws`, and has `extra` work.
    """
    chunks, weighted = turn.chunks, len(turn.listening.circle.weights) > 0
    listeners = turn.p * min(turn.listening.neurons, 1.0 * chunks * BITS)
    each_row = (300 + 60 * chunks) if weighted or uneven else (20 + 5 * chunks)
    each_neuron = (40 if weighted else 8) * draws + extra
    return rows * each_row + 80 * chunks < listeners * each_neuron + 100 * chunks


@inline
def word_across(ties: Neighbours, tie: int, seen: np.ndarray, word: int) -> np.uint64:
    """64 neurons of a neighbour, as they are seen across a tie."""
    return seen[ties.sources[tie], word] ^ np.uint64(-is_hostile(ties, tie))


@inline
def listen_by_neurons(turn: Turn, take: Any) -> None:
    """Make the turn. For each listener, take(stream, turn, word, bit) gives a word that holds its bit."""
    listening, narrow, last = turn.spare[0], local_words(STREAM), turn.chunks - 1
    toss(turn.stream, turn.p, listening, turn.chunks)
    store(listening, last, load(listening, last) & load(turn.tail, 0))
    copy_stream(turn.stream[WIDE_STREAM:], narrow)
    for word in range(turn.chunks * LANES):
        left, taken = listening[word], np.uint64(0)
        while left:
            bit = np.uint64(1) << np.uint64(trailing_zeros(left))
            taken, left = taken | (take(narrow, turn, word, bit) & bit), left ^ bit
        turn.row[word] = taken | (turn.thought[word] & ~listening[word])
    copy_stream(narrow, turn.stream[WIDE_STREAM:])


@inline
def value_across(ties: Neighbours, tie: int, places: np.ndarray, column: int) -> int:
    """A neighbour's value in a column, 0 or 1, as it is seen across a tie."""
    return (column >> places[ties.sources[tie]] & 1) ^ is_hostile(ties, tie)


@inline
def share_seen(
    ties: Neighbours, places: np.ndarray, person: int, without: int, column: int, value: int
) -> float:
    """The weighted share of a person's neighbours, bar one, who are seen with this value; 0 without any."""
    like = unlike = 0.0
    for tie in range(ties.first[person], ties.last[person]):
        if ties.sources[tie] != person and ties.sources[tie] != without:
            same = value_across(ties, tie, places, column) == value
            like += weight(ties, tie) * same
            unlike += weight(ties, tie) * (not same)
    return like / (like + unlike) if like else 0.0


@inline
def shares_up(ties: Neighbours, places: np.ndarray, person: int, shares: np.ndarray) -> None:
    """For each column, the chance that a neighbour who is drawn is seen at +1."""
    own, others = 1 << places[person], degree(ties, person)
    if ties.clique and 2 << others == len(shares):
        for column in range(len(shares)):
            shares[column] = popcount(np.uint64(column & ~own)) / others
        return
    for column in range(len(shares)):
        shares[column] = (
            shares[column ^ own] if column & own else share_seen(ties, places, person, person, column, 1)
        )
