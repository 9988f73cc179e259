"""Axelrod's rule: a neuron takes a neighbour's value with a probability that is the two people's likeness."""

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.coins import blend
from hopinion.kernels.machine import local_floats
from hopinion.kernels.neighbours import degree, draw_tie
from hopinion.kernels.streams import draw_uniform
from hopinion.kernels.tournament import NOTES, open_tournament
from hopinion.kernels.views import Floats, Ints
from hopinion.rules.base import Audience, Listening, Rule, Turn, WordTurn, WordTurns
from hopinion.rules.drawing import (
    draw_rows,
    listen_by_neurons,
    listen_in_words,
    rows_are_faster,
    sway_columns,
    take_each,
    word_across,
)


@inline
def _take(stream: np.ndarray, turn: WordTurn, bit: np.uint64) -> np.uint64:
    circle = turn.listening.circle
    tie = draw_tie(stream, circle, turn.person)
    heard, own = word_across(circle, tie, turn), turn.seen[turn.person, turn.word]
    unconvinced = draw_uniform(stream) >= turn.listening.likeness[circle.sources[tie]]
    return heard ^ ((heard ^ own) * np.uint64(unconvinced))


@kernel
def _by_neurons(turn: WordTurn) -> np.uint64:
    return take_each(turn, _take)


@kernel
def _on_ties(turn: Turn) -> None:
    circle = turn.listening.circle
    if rows_are_faster(turn, degree(circle, turn.person), True, 1, 6):
        games = open_tournament(turn.stream, turn.spare, local_floats(NOTES), turn.chunks)
        draw_rows(games, circle, turn.seen, turn.person, turn.person, turn.listening.likeness)
        blend(turn.stream, turn.p, games.winners[0], turn.thought, turn.row, turn.chunks)
    else:
        listen_by_neurons(turn, _by_neurons)


@kernel
def _on_words(turns: WordTurns) -> None:
    listen_in_words(turns, _by_neurons)


@inline
def _force(listening: Listening, places: np.ndarray, person: int, other: int, column: int) -> float:
    return listening.likeness[other]


@kernel
def _on_columns(listening: Listening, places: Ints, person: int, chances: Floats) -> None:
    sway_columns(listening, places, person, chances, _force)


class Axelrod(Rule):
    name, compares = "axelrod", True
    on_ties, on_words, on_columns = _on_ties, _on_words, _on_columns

    def listen(self, audience: Audience) -> np.ndarray:
        partner, heard = audience.draw()
        likeness, luck = (audience.seen == audience.own).mean(axis=1), np.empty(len(heard))
        luck[np.argsort(partner, kind="stable")] = audience.rng.random(len(heard))
        return np.where(luck < likeness[partner], heard, audience.own)
