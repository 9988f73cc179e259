"""Give each neuron the value of one of many rows, drawn by weight.

The rows meet in a knock-out tournament, in which a random mask decides each match neuron by neuron, by the
two sides' total weights. A neuron's winner has passed only one match in each round, so a round's matches may
share a mask. Among equal weights, nearly all do.
"""

from typing import NamedTuple

import numpy as np

from hopinion.kernels.chunks import copy, load, store, where
from hopinion.kernels.compile import expand, inline
from hopinion.kernels.machine import local_floats, popcount, trailing_zeros
from hopinion.society.engines.packed.coins import toss

_MOST_ROUNDS = 32  # enough for 2^31 rows


class Tournament(NamedTuple):
    """Like a binary counter, it holds a winner for each set bit of the number of rows entered."""

    stream: np.ndarray
    chunks: int
    winners: np.ndarray  # (rounds, W); the result ends in the first
    totals: np.ndarray  # the weight behind each winner
    masks: np.ndarray  # (rounds, W)
    chances: np.ndarray  # the probability that each mask was made for


@expand
def open_tournament(stream: np.ndarray, rows: np.ndarray, chunks: int) -> Tournament:
    """A tournament in these scratch rows, of which it needs two for each round."""
    rounds, chances = min(len(rows) // 2, _MOST_ROUNDS), local_floats(_MOST_ROUNDS)
    for number in range(rounds):
        chances[number] = -1
    return Tournament(stream, chunks, rows[:rounds], local_floats(_MOST_ROUNDS), rows[rounds:], chances)


@inline
def _play(games: Tournament, number: int, top: int, challenger: np.ndarray, weight: float) -> None:
    """A match of round `number`, against the winner at `top`."""
    games.totals[top] += weight
    mask, winner, chance = games.masks[number], games.winners[top], weight / games.totals[top]
    if games.chances[number] != chance:
        games.chances[number] = chance
        toss(games.stream, chance, mask, games.chunks)
    for index in range(games.chunks):
        store(winner, index, where(load(mask, index), load(challenger, index), load(winner, index)))


@inline
def enter(games: Tournament, entered: int, row: np.ndarray, weight: float) -> None:
    """Add a row to those entered so far."""
    top, matches = popcount(np.uint64(entered)), trailing_zeros(np.uint64(entered + 1))
    if not matches:
        copy(row, games.winners[top], games.chunks)
        games.totals[top] = weight
    for number in range(matches):
        top -= 1
        _play(games, number, top, row, weight)
        row, weight = games.winners[top], games.totals[top]


@inline
def finish(games: Tournament, entered: int) -> None:
    """Play the remaining matches. A winner of 2^r rows meets the best of the later ones in round r."""
    for top in range(popcount(np.uint64(entered)) - 2, -1, -1):
        entered &= entered - 1
        _play(games, trailing_zeros(np.uint64(entered)), top, games.winners[top + 1], games.totals[top + 1])
