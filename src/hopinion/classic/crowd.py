"""One sample of a classic model, and its part in the loop of `runs.loop`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.machine import fetch, high_product, smaller
from hopinion.kernels.neighbours import Neighbours, draw_tie, is_hostile
from hopinion.kernels.pulse import stopped
from hopinion.kernels.streams import ORDER, STREAM, draw_word, seed_stream
from hopinion.kernels.views import Words
from hopinion.runs.loop import Process, date_consensus
from hopinion.ties.measures import Census

AHEAD = 64


class Crowd(Process):
    ties: Neighbours
    stream: Words
    far: bool  # whether the ties are too many for the cache, so that whose turn it is is drawn ahead
    ahead: Words  # a stream for that, and then `AHEAD` of its words
    burst: int  # updates between two looks at the pulse
    # Make up to so many updates, set `last_change`, and return the number made. While `awaits_consensus`,
    # it returns as soon as one arises, unless that can never end.
    update: Callable[[Any, int], int]
    last_change: int  # the number of the last of those updates that changed someone, from 1, or 0
    hold: Callable[[Any], bool]  # put the zealots in place, and say whether that moved anyone
    agrees: Callable[[Any], bool]  # whether all are alike
    rests: Callable[[Any], bool]  # whether no update can change anyone
    label: Callable[[Any], None]  # fill in the labels of the census
    census: Census
    still_since: float  # the time from which nobody has changed, or could have under earlier parameters
    next_test: int  # the step at which to ask `rests` again


@inline
def awaits_consensus(crowd: Crowd) -> bool:
    return not crowd.consensus_dated


@inline
def is_even(ties: Neighbours) -> bool:
    """Whether `draw_pair` can take person and neighbour from one word, to within k · degree / 2^64."""
    return len(ties.weights) == 0 and len(ties.hostile) == 0 and len(ties.first) < 2**20


@inline
def is_complete(ties: Neighbours) -> bool:
    return ties.clique and len(ties.sources) == len(ties.first)


@inline
def below(word: np.uint64, count: int) -> Any:
    return np.int64(high_product(word, np.uint64(count)))


@kernel
def _look_ahead(crowd: Crowd) -> None:
    """Draw the next words, and fetch the ties of the people whom they stand for."""
    ties, words = crowd.ties, crowd.ahead[STREAM:]
    for place in range(AHEAD):
        words[place] = draw_word(crowd.ahead)
        fetch(ties.first, below(words[place], len(ties.first)))
        fetch(ties.last, below(words[place], len(ties.first)))
    for word in words:
        person = below(word, len(ties.first))
        if ties.first[person] < ties.last[person]:
            fetch(ties.sources, ties.first[person])
            fetch(ties.sources, ties.last[person] - 1)


@inline
def next_word(crowd: Crowd, stream: np.ndarray, far: bool, made: int) -> np.uint64:
    """The random word that says whose update follows so many."""
    if not far:
        return draw_word(stream)
    if made & AHEAD - 1 == 0:
        _look_ahead(crowd)
    return crowd.ahead[STREAM + (made & AHEAD - 1)]


@inline
def draw_pair(
    word: np.uint64, stream: np.ndarray, ties: Neighbours, even: bool, clique: bool
) -> tuple[int, int, bool]:
    """A person; one whom they hear, or themselves if there is none; and whether that tie is hostile."""
    people = len(ties.first)
    person, unused = below(word, people), word * np.uint64(people)  # the low half of the product
    if clique and is_complete(ties):  # nothing needs to be looked up
        other = below(unused if even else draw_word(stream), people - 1)
        return person, other + (other >= person), False
    first, last = ties.first[person], ties.last[person]
    if first == last:
        return person, person, False
    if not even:
        tie = draw_tie(stream, ties, person)
        return person, int(ties.sources[tie]), is_hostile(ties, tie)
    tie = first + below(unused, last - first - clique)
    if clique:
        tie += ties.sources[tie] >= person
    return person, int(ties.sources[tie]), False


@kernel
def leave(crowd: Crowd) -> None:
    if not crowd.rests(crowd):
        crowd.still_since = crowd.step


@kernel
def enter(crowd: Crowd) -> None:
    crowd.frozen, crowd.next_test = False, crowd.step
    if crowd.far:
        seed_stream(crowd.ahead[:STREAM], crowd.seed, crowd.sample, ORDER, crowd.step)
    if crowd.hold(crowd) or not crowd.changed:
        crowd.still_since = crowd.step
        if crowd.changed and crowd.agrees(crowd):
            date_consensus(crowd, crowd.time)


@kernel
def take_step(crowd: Crowd) -> None:
    people, made, moved = len(crowd.ties.first), 0, False
    while made < people and not stopped(crowd.pulse):
        if crowd.halts_at_consensus and crowd.consensus_dated:
            break
        count = crowd.update(crowd, smaller(crowd.burst, people - made))
        if crowd.last_change:
            moved, crowd.still_since = True, crowd.step - 1 + (made + crowd.last_change) / people
            if awaits_consensus(crowd) and crowd.agrees(crowd):
                date_consensus(crowd, crowd.still_since)
        made += count
    if crowd.halts_at_consensus and crowd.consensus_dated:
        crowd.time = crowd.consensus_time
    elif not moved and crowd.step > crowd.next_test:
        # The test costs many steps. A late one only wastes some, as they change nothing.
        crowd.frozen, crowd.next_test = crowd.rests(crowd), crowd.step + (crowd.step >> 3)
