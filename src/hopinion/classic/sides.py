"""The voter and Sznajd models. A person is one byte: UP or not, and HELD for a zealot."""

from typing import Any

import numpy as np

from hopinion.classic.crowd import Crowd, awaits_consensus, below, draw_pair, is_even, next_word
from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.machine import local_words
from hopinion.kernels.neighbours import Neighbours, degree, draw_second_tie, draw_tie, is_hostile
from hopinion.kernels.streams import (
    NOISE,
    START,
    STREAM,
    copy_stream,
    draw_uniform,
    draw_word,
    seed_stream,
    to_uniform,
)
from hopinion.kernels.views import Bytes, Floats2, Ints

UP, HELD = 1, 2


class Sides(Crowd):
    spins: Bytes
    starts: Ints  # ±1, or 0 if it is drawn
    zealots: Ints  # ±1, or 0
    up: float
    noise: float
    table: Floats2  # a voter's panel; the plain voter's is that of one member
    ups: int  # after `count_ups`


@kernel
def begin(sides: Sides) -> None:
    seed_stream(sides.stream, sides.seed, sides.sample, START, 0)
    for person in range(len(sides.spins)):
        drawn = draw_uniform(sides.stream) < sides.up
        sides.spins[person] = sides.starts[person] > 0 if sides.starts[person] else drawn
    seed_stream(sides.stream, sides.seed, sides.sample, NOISE, 0)


@kernel
def hold(sides: Sides) -> bool:
    moved = False
    for person in range(len(sides.spins)):
        before, held = sides.spins[person] & UP, sides.zealots[person]
        sides.spins[person] = HELD | (held > 0) if held else before
        moved |= sides.spins[person] & UP != before
    return moved


@kernel
def count_ups(sides: Sides) -> None:
    ups = 0
    for spin in sides.spins:
        ups += spin & UP
    sides.ups = ups


@kernel
def agrees(sides: Sides) -> bool:
    for spin in sides.spins:  # noqa: SIM110 (Numba does not compile generators)
        if (spin ^ sides.spins[0]) & UP:
            return False
    return True


@kernel
def label(sides: Sides) -> None:
    for person in range(len(sides.spins)):
        sides.census.labels[person] = 2 * (sides.spins[person] & UP) - 1


@inline
def _seen(spins: np.ndarray, ties: Neighbours, tie: int) -> int:
    return (spins[ties.sources[tie]] & UP) ^ is_hostile(ties, tie)


@inline
def _loop(sides: Sides, count: int, propose: Any, fleeting: bool, far: bool) -> int:
    """See `Crowd.update`. propose(sides, word, stream) gives a person, and UP if they would flip.

    A consensus is `fleeting` if it may end again.
    """
    spins, stream, changed, made = sides.spins, local_words(STREAM), 0, 0
    copy_stream(sides.stream, stream)
    watched = fleeting and awaits_consensus(sides)
    if watched:
        count_ups(sides)
    ups = sides.ups
    while made < count:
        person, wanted = propose(sides, next_word(sides, stream, far, made), stream)
        made += 1
        # This is arithmetic because a branch would be a coin toss, which doubles the time.
        old = int(spins[person])
        flip = wanted & ~(old >> 1) & UP
        spins[person] = old ^ flip
        changed ^= (changed ^ made) & -flip
        if watched:
            ups += (old ^ flip) - old
            if np.uint64(ups - 1) >= np.uint64(len(spins) - 1) and flip:  # none is up, or all are
                break
    copy_stream(stream, sides.stream)
    sides.last_change = changed
    return made


@inline
def _update(sides: Sides, count: int, propose: Any, fleeting: bool) -> int:
    """With a loop for each case, the usual one has no call in it, and keeps its stream in registers."""
    if sides.far:
        return _loop(sides, count, propose, fleeting, True)
    return _loop(sides, count, propose, fleeting, False)


@inline
def _with_noise(sides: Sides, stream: np.ndarray, wanted: int) -> Any:
    if sides.noise:
        word = draw_word(stream)  # its lowest bit is not used by `to_uniform`
        return wanted ^ (np.int64(word) & np.int64(to_uniform(word) < sides.noise))
    return wanted


@inline
def _copy_on_even_ties(sides: Sides, word: np.uint64, stream: np.ndarray) -> tuple[int, Any]:
    person, heard, _ = draw_pair(word, stream, sides.ties, True, False)
    return person, np.int64(sides.spins[heard] ^ sides.spins[person])


@inline
def _copy_from_anyone(sides: Sides, word: np.uint64, stream: np.ndarray) -> tuple[int, Any]:
    person, heard, _ = draw_pair(word, stream, sides.ties, True, True)
    return person, np.int64(sides.spins[heard] ^ sides.spins[person])


@inline
def _copy_noisily_from_anyone(sides: Sides, word: np.uint64, stream: np.ndarray) -> tuple[int, int]:
    person, wanted = _copy_from_anyone(sides, word, stream)
    return person, _with_noise(sides, stream, wanted)


@inline
def _copy(sides: Sides, word: np.uint64, stream: np.ndarray) -> tuple[int, int]:
    person, heard, hostile = draw_pair(word, stream, sides.ties, is_even(sides.ties), sides.ties.clique)
    return person, _with_noise(sides, stream, int(sides.spins[heard] ^ sides.spins[person]) ^ hostile)


@inline
def _verdict(sides: Sides, stream: np.ndarray, person: int, ups: Any) -> Any:
    own = sides.spins[person] & UP
    chance = sides.table[own, ups]
    return own ^ np.int64(draw_uniform(stream) < chance if chance * (1 - chance) else chance)


@inline
def _ask_panel(sides: Sides, word: np.uint64, stream: np.ndarray) -> tuple[int, int]:
    person, ups, wanted = below(word, len(sides.spins)), 0, 0
    if degree(sides.ties, person):
        for _ in range(sides.table.shape[1] - 1):
            ups += _seen(sides.spins, sides.ties, draw_tie(stream, sides.ties, person))
        wanted = _verdict(sides, stream, person, ups)
    return person, _with_noise(sides, stream, wanted)


@inline
def _ask_panel_on_even_ties(sides: Sides, word: np.uint64, stream: np.ndarray) -> tuple[int, int]:
    """Each random word serves two draws, as in `draw_pair`."""
    ties, spins, members = sides.ties, sides.spins, sides.table.shape[1] - 1
    person, heard, _ = draw_pair(word, stream, ties, True, False)
    first, count, ups = (
        ties.first[person],
        ties.last[person] - ties.first[person],
        np.int64(spins[heard] & UP),
    )
    if count == 0:
        return person, _with_noise(sides, stream, 0)
    for member in range(1, members, 2):
        word = draw_word(stream)
        ups += spins[ties.sources[first + below(word, count)]] & UP
        ups += spins[ties.sources[first + below(word * np.uint64(count), count)]] & (member + 1 < members)
    return person, _with_noise(sides, stream, _verdict(sides, stream, person, ups))


@inline
def _ask_second(sides: Sides, word: np.uint64, stream: np.ndarray) -> tuple[int, int]:
    spins, ties = sides.spins, sides.ties
    person, heard, hostile = draw_pair(word, stream, ties, is_even(ties), ties.clique)
    if (spins[person] ^ spins[heard] ^ hostile) & UP:
        tie = draw_second_tie(stream, ties, heard, person)
        if tie >= 0:
            return person, ~(_seen(spins, ties, tie) ^ spins[heard])
    return person, 0


@kernel
def _vote_on_even_ties(sides: Sides, count: int) -> int:
    return _update(sides, count, _copy_on_even_ties, False)


@kernel
def _vote_in_clique(sides: Sides, count: int) -> int:
    return _loop(sides, count, _copy_from_anyone, False, False)


@kernel
def _vote_noisily_in_clique(sides: Sides, count: int) -> int:
    return _loop(sides, count, _copy_noisily_from_anyone, True, False)


@kernel
def _vote(sides: Sides, count: int) -> int:
    return _update(sides, count, _copy, sides.noise > 0 or len(sides.ties.hostile) > 0)


def voting(ties: Neighbours, noise: float) -> Any:
    """The voter's `update`. The usual cases have loops without the tests that the others need."""
    if is_even(ties) and ties.clique:
        return _vote_noisily_in_clique if noise else _vote_in_clique
    return _vote_on_even_ties if is_even(ties) and not noise else _vote


@kernel
def _vote_by_panel(sides: Sides, count: int) -> int:
    return _update(sides, count, _ask_panel, True)


@kernel
def _vote_by_panel_on_even_ties(sides: Sides, count: int) -> int:
    return _update(sides, count, _ask_panel_on_even_ties, True)


def voting_by_panel(ties: Neighbours) -> Any:
    return _vote_by_panel_on_even_ties if is_even(ties) and not ties.clique else _vote_by_panel


@kernel
def convince(sides: Sides, count: int) -> int:
    return _update(sides, count, _ask_second, len(sides.ties.hostile) > 0)


@inline
def _ups_seen(sides: Sides, person: int, in_clique: int) -> int:
    ties, ups = sides.ties, 0
    if ties.clique:
        return in_clique - (sides.spins[person] & UP)
    for tie in range(ties.first[person], ties.last[person]):
        ups += _seen(sides.spins, ties, tie)
    return ups


@inline
def _ups_in_clique(sides: Sides) -> int:
    ups = 0
    if sides.ties.clique:
        for member in sides.ties.sources:
            ups += sides.spins[member] & UP
    return ups


@kernel
def voters_rest(sides: Sides) -> bool:
    in_clique, members = _ups_in_clique(sides), sides.table.shape[1] - 1
    for person in range(len(sides.spins)):
        own, heard = sides.spins[person], degree(sides.ties, person)
        if sides.noise:
            return False
        if heard and not own & HELD:
            ups = _ups_seen(sides, person, in_clique)
            for drawn in range(members * (ups == heard), members * (ups > 0) + 1):
                if sides.table[own, drawn] != own:
                    return False
    return True


@kernel
def seconders_rest(sides: Sides) -> bool:
    spins, ties, in_clique = sides.spins, sides.ties, _ups_in_clique(sides)
    if ties.clique:
        for member in ties.sources:
            opponents = len(ties.sources) - in_clique if spins[member] & UP else in_clique
            if opponents > 1 and not spins[member] & HELD:
                return False
        return True
    backers, a_backer = sides.census.sizes, sides.census.firsts  # those whom one hears, and who agree
    for person in range(len(spins)):
        backers[person] = 0
        for tie in range(ties.first[person], ties.last[person]):
            if _seen(spins, ties, tie) == spins[person] & UP:
                backers[person] += 1
                a_backer[person] = ties.sources[tie]
    for person in range(len(spins)):
        for tie in range(ties.first[person], ties.last[person]):
            heard = ties.sources[tie]
            backed = backers[heard] > (a_backer[heard] == person)
            if backed and _seen(spins, ties, tie) != spins[person] and not spins[person] & HELD:
                return False
    return True
