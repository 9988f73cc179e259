"""For the packed engine's rows.

All neurons draw among the neighbours' rows at once, by `kernels/tournament.py` or `kernels/categorical.py`.
Where that costs more than a draw for each neuron, as at a hub, they draw one by one. The choice depends on
the model alone, and so does the result.
"""

import math
from typing import Any

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_floats, local_ints, smaller
from hopinion.compiling.vectors.chunks import BITS, LANES, load, prefetch, store
from hopinion.compiling.views import Words, Words2
from hopinion.kernels.categorical import MOST_ROWS, Categorical, draw_categorical
from hopinion.kernels.coins import blend, toss
from hopinion.kernels.neighbours import Neighbours, degree, is_hostile, weight
from hopinion.kernels.tournament import NOTES, Tournament, enter, enter_four, finish, open_tournament
from hopinion.rules.base import Turn, WordTurn

COIN_COST = 1.5  # for a neuron. All costs here are rough, and in nanoseconds.
_AHEAD = 8  # rows that are on their way from memory


@kernel
def draw_by_tournament(
    tournament: Tournament, ties: Neighbours, seen: Words2, person: int, without: int
) -> None:
    """Leave in the first winner what each neuron sees of a neighbour, bar one. There must be another."""
    first, last, waiting, entered = ties.first[person], ties.last[person], local_ints(4), 0
    for tie in range(first, smaller(first + _AHEAD, last)):
        prefetch(seen[ties.sources[tie]], tournament.chunks)
    for tie in range(first, last):
        other = ties.sources[tie]
        if tie + _AHEAD < last:
            prefetch(seen[ties.sources[tie + _AHEAD]], tournament.chunks)
        if other != person and other != without:
            waiting[entered & 3] = 2 * other + is_hostile(ties, tie)
            entered += 1
            if entered & 3 == 0:
                enter_four(tournament, entered - 4, seen, waiting)
    for place in range(entered & -4, entered):
        signed_row = waiting[place & 3]
        enter(tournament, place, seen[signed_row >> 1], signed_row & 1 == 1, 1.0)
    finish(tournament, entered)


@kernel
def draw_by_inversion(
    turn: Turn, ties: Neighbours, person: int, without: int, chance: float, out: Words
) -> None:
    """The same into `out`, but only with this chance, and else the thought.

    If the rule compares, a neighbour convinces only as often as they are alike. Otherwise the neuron stays.
    """
    rows, chances, likeness = local_ints(MOST_ROWS), local_floats(MOST_ROWS), turn.listening.likeness
    count, total, unconvinced = 0, 0.0, 0.0
    for tie in range(ties.first[person], ties.last[person]):
        other, share = ties.sources[tie], weight(ties, tie)
        if other != person and other != without:
            prefetch(turn.seen[other], turn.chunks)
            total += share
            if len(likeness):
                unconvinced, share = unconvinced + share * (1 - likeness[other]), share * likeness[other]
            rows[count], chances[count] = 2 * other + is_hostile(ties, tie), share
            count += 1
    if unconvinced:
        rows[count], chances[count] = 2 * person, unconvinced
        count += 1
    for place in range(count):
        chances[place] = chances[place] / total * chance
    draw_categorical(
        turn.stream, Categorical(turn.seen, rows[:count], chances, turn.thought), out, turn.chunks
    )


@inline
def _tournament_cost(turn: Turn, ties: Neighbours, person: int) -> float:
    """With weights, each match would need its own coins."""
    if len(ties.weights) or len(turn.listening.likeness):
        return math.inf
    return 130 + 22.0 * turn.chunks + degree(ties, person) * (7 + 0.9 * turn.chunks)


@inline
def _inversion_cost(turn: Turn, ties: Neighbours, person: int) -> float:
    if degree(ties, person) >= MOST_ROWS:
        return math.inf
    return 70 + 26.0 * turn.chunks + degree(ties, person) * (7 + 3.5 * turn.chunks)


@inline
def takes_inversion(turn: Turn, ties: Neighbours, person: int) -> bool:
    return _inversion_cost(turn, ties, person) < _tournament_cost(turn, ties, person)


@inline
def cost_by_rows(turn: Turn, ties: Neighbours, person: int) -> float:
    """Of drawing among the neighbours of this person."""
    return smaller(_inversion_cost(turn, ties, person), _tournament_cost(turn, ties, person))


@inline
def cost_by_neurons(turn: Turn, draws: int, extra: float) -> float:
    """Of a turn in which each listener draws so many neighbours, and has so much extra work."""
    listeners = turn.p * smaller(turn.listening.neurons, 1.0 * turn.chunks * BITS)
    each_draw = 11 if len(turn.listening.tolerated.weights) else 2.2
    return 40 + 30 * turn.chunks + listeners * (draws * each_draw + extra)


@inline
def draw_rows(turn: Turn, chance: float, spare: np.ndarray, out: np.ndarray) -> None:
    """With this chance a neuron of `out` takes what it sees of a neighbour, and else the thought."""
    tolerated, person = turn.listening.tolerated, turn.person
    if takes_inversion(turn, tolerated, person):
        draw_by_inversion(turn, tolerated, person, person, chance, out)
    else:
        tournament = open_tournament(turn.stream, spare, local_floats(NOTES), turn.chunks)
        draw_by_tournament(tournament, tolerated, turn.seen, person, person)
        blend(turn.stream, chance, tournament.winners[0], turn.thought, out, turn.chunks)


@inline
def listen_by_neurons(turn: Turn, by_neurons: Any) -> None:
    """Make a turn word by word, with a kernel that calls `take_each`."""
    listeners, last, none = turn.spare[0], turn.chunks - 1, turn.tail[:0]
    toss(turn.stream, turn.p, listeners, turn.chunks)
    store(listeners, last, load(listeners, last) & load(turn.tail, 0))
    for word in range(turn.chunks * LANES):
        taken = turn.thought[word] & ~listeners[word]
        if listeners[word]:
            part = WordTurn(
                turn.listening, turn.person, word, 64, listeners[word], turn.stream, turn.seen, none
            )
            taken |= by_neurons(part)
        turn.row[word] = taken
