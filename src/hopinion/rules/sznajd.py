"""Sznajd's rule: a neuron takes a neighbour's value if a second person, whom that one hears, agrees."""

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.chunks import everywhere, load, store, where
from hopinion.kernels.coins import blend
from hopinion.kernels.machine import local_floats
from hopinion.kernels.neighbours import degree, draw_second_tie, draw_tie, is_hostile, weight
from hopinion.kernels.tally import ENDLESS, count, hear_one_of
from hopinion.kernels.tournament import NOTES, enter, finish, open_tournament
from hopinion.kernels.views import Floats, Ints
from hopinion.rules.base import Audience, Listening, Rule, Turn
from hopinion.rules.drawing import (
    draw_rows,
    listen_by_neurons,
    rows_are_faster,
    share_seen,
    value_across,
    word_across,
)


@inline
def _keep_unless_seconded(turn: Turn, first: np.ndarray, hostile: bool, second: np.ndarray) -> None:
    """Write over `second`, which is what the first person sees of the second, what the neuron takes."""
    own, flip = turn.seen[turn.person], everywhere(hostile)
    for index in range(turn.chunks):
        heard = load(first, index)
        store(second, index, where(heard ^ load(second, index), load(own, index), heard ^ flip))


@inline
def _take(stream: np.ndarray, turn: Turn, word: int, bit: np.uint64) -> np.uint64:
    ties, circle, own = turn.listening.ties, turn.listening.circle, turn.seen[turn.person, word]
    tie = draw_tie(stream, circle, turn.person)
    other = circle.sources[tie]
    second = draw_second_tie(stream, ties, other, turn.person)
    if second < 0:
        return own
    heard = word_across(circle, tie, turn.seen, word)
    return heard ^ ((turn.seen[other, word] ^ word_across(ties, second, turn.seen, word)) & (heard ^ own))


@kernel
def _by_neurons(turn: Turn) -> None:
    listen_by_neurons(turn, _take)


@kernel
def _on_ties(turn: Turn) -> None:
    ties, circle, person = turn.listening.ties, turn.listening.circle, turn.person
    rows, half, entered = degree(circle, person), len(turn.spare) >> 1, 0
    for other in circle.sources[circle.first[person] : circle.last[person]]:
        rows += degree(ties, other)
    if not rows_are_faster(turn, rows, len(ties.weights) > 0, 2, 0):
        _by_neurons(turn)
        return
    games = open_tournament(turn.stream, turn.spare[:half], local_floats(NOTES), turn.chunks)
    # A neuron uses the second opinion of only one neighbour, so these tournaments may share masks too.
    seconds = open_tournament(turn.stream, turn.spare[half:], local_floats(NOTES), turn.chunks)
    for tie in range(circle.first[person], circle.last[person]):
        other, taken = circle.sources[tie], turn.seen[person]
        if other != person:
            if draw_rows(seconds, ties, turn.seen, other, person, turn.listening.likeness):
                taken = seconds.winners[0]
                _keep_unless_seconded(turn, turn.seen[other], is_hostile(circle, tie), taken)
            enter(games, entered, taken, False, weight(circle, tie))
            entered += 1
    finish(games, entered)
    blend(turn.stream, turn.p, games.winners[0], turn.thought, turn.row, turn.chunks)


@kernel
def _on_tally(turn: Turn) -> None:
    others, first, second = degree(turn.listening.ties, turn.person), turn.spare[0], turn.spare[1]
    hear_one_of(turn.stream, turn.tally, others, ENDLESS, turn.thought, first, turn.chunks)
    count(turn.tally, first, -1, turn.chunks)
    hear_one_of(turn.stream, turn.tally, others - 1, ENDLESS, turn.thought, second, turn.chunks)
    count(turn.tally, first, 1, turn.chunks)
    _keep_unless_seconded(turn, first, False, second)
    blend(turn.stream, turn.p, second, turn.thought, turn.row, turn.chunks)


@kernel
def _on_columns(listening: Listening, places: Ints, person: int, chances: Floats) -> None:
    circle = listening.circle
    for column in range(len(chances)):
        own, swayed, total = column >> places[person] & 1, 0.0, 0.0
        for tie in range(circle.first[person], circle.last[person]):
            other = circle.sources[tie]
            total += weight(circle, tie) * (other != person)
            if value_across(circle, tie, places, column) != own:
                value = column >> places[other] & 1
                swayed += weight(circle, tie) * share_seen(
                    listening.ties, places, other, person, column, value
                )
        chances[column] = 1 - swayed / total if own else swayed / total


class Sznajd(Rule):
    name = "sznajd"
    on_ties, on_tally, on_columns = _on_ties, _on_tally, _on_columns

    def listen(self, audience: Audience) -> np.ndarray:
        partner, heard = audience.draw()
        taken = audience.own.copy()
        for place in np.unique(partner):
            mine = np.flatnonzero(partner == place)
            seen, chances = audience.beyond(place)
            if len(seen):
                second = seen[audience.rng.choice(len(seen), len(mine), p=chances), mine]
                taken[mine] = np.where(second == heard[mine], heard[mine], taken[mine])
        return taken
