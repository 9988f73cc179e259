"""The update rules of the classic models, and the tests of whether they have come to rest.

A two-sided person is one byte: UP or not, and HELD for a zealot. A culture is a few words, into which its
features are packed so that two cultures are compared at once.
"""

from typing import Any, NamedTuple

import numpy as np

from hopinion.kernels.compile import helper, inline
from hopinion.kernels.machine import high_product, local_words, popcount, trailing_zeros
from hopinion.kernels.neighbours import Neighbours, degree, draw_neighbour, draw_second
from hopinion.kernels.streams import STREAM, copy_stream, draw_below, draw_word, to_uniform

VOTER, SZNAJD, AXELROD = range(3)
UP, HELD = 1, 2


class Rule(NamedTuple):
    """A model's numbers, as compiled code reads them."""

    kind: int
    noise: float = 0.0
    up: float = 0.5
    features: int = 1
    traits: int = 2
    bits: int = 1  # in a feature
    words: int = 1  # in a culture
    tops: np.uint64 = np.uint64(0)  # the highest bit of each feature in a word


@inline
def _signed(person: np.uint64) -> Any:
    return np.int64(person)


@inline
def _is_even(ties: Neighbours) -> bool:
    """Whether `_draw_pair` can take person and neighbour from one word, to within k · degree / 2^64."""
    return len(ties.weights) == 0 and len(ties.first) < 2**20


@inline
def _is_complete(ties: Neighbours) -> bool:
    return ties.clique and len(ties.sources) == len(ties.first)


@inline
def _draw_pair(stream: np.ndarray, ties: Neighbours, even: bool, clique: bool) -> tuple[Any, Any]:
    """A person, and one of those whom they hear; themselves if there is none.

    Both are unsigned, which spares Numba's test for negative indices.
    """
    word, people = draw_word(stream), np.uint64(len(ties.first))
    person = high_product(word, people)
    if clique and _is_complete(ties):  # nothing needs to be looked up
        other = high_product(word * people if even else draw_word(stream), people - np.uint64(1))
        return person, other + np.uint64(other >= person)
    first, last = ties.first[person], ties.last[person]
    if first == last:
        return person, person
    if not even:
        return person, np.uint64(draw_neighbour(stream, ties, _signed(person)))
    # The low half of the product is the part of the word that the person left unused.
    tie = np.uint64(first) + high_product(word * people, np.uint64(last - first - clique))
    if clique:
        tie += np.uint64(np.uint64(ties.sources[tie]) >= person)
    return person, np.uint64(ties.sources[tie])


@inline
def _flip(spins: np.ndarray, person: Any, wanted: Any, changed: Any, update: int) -> Any:
    """Flip the person if UP is set in `wanted`, unless held. Return `update` if so, and else `changed`.

    This is arithmetic because a branch would be a coin toss, which doubles the time.
    """
    old = np.int64(spins[person])
    flip = wanted & ~(old >> 1) & UP
    spins[person] = old ^ flip
    return changed ^ ((changed ^ update) & -flip)


@inline
def _vote(
    spins: np.ndarray,
    ties: Neighbours,
    stream: np.ndarray,
    count: int,
    noise: float,
    even: bool,
    clique: bool,
) -> int:
    changed = 0
    for update in range(1, count + 1):
        person, heard = _draw_pair(stream, ties, even, clique)
        opinion = np.int64(spins[heard])
        if noise:
            word = draw_word(stream)  # its lowest bit is not used by `to_uniform`
            opinion ^= np.int64(word) & np.int64(to_uniform(word) < noise)
        changed = _flip(spins, person, opinion ^ spins[person], changed, update)
    return changed


@helper
def vote(spins: np.ndarray, ties: Neighbours, shared: np.ndarray, count: int, noise: float) -> int:
    """Make so many voter updates. Return the number of the last that changed someone, from 1, or 0."""
    stream = local_words(STREAM)
    copy_stream(shared, stream)
    if _is_even(ties) and not ties.clique and not noise:  # the usual cases have loops without those tests
        changed = _vote(spins, ties, stream, count, 0.0, True, False)
    elif _is_even(ties) and _is_complete(ties) and not noise:
        changed = _vote(spins, ties, stream, count, 0.0, True, True)
    else:
        changed = _vote(spins, ties, stream, count, noise, _is_even(ties), ties.clique)
    copy_stream(stream, shared)
    return changed


@helper
def convince(spins: np.ndarray, ties: Neighbours, stream: np.ndarray, count: int) -> int:
    """As `vote`, with Sznajd updates."""
    changed, even = 0, _is_even(ties)
    for update in range(1, count + 1):
        person, heard = _draw_pair(stream, ties, even, ties.clique)
        if (spins[person] ^ spins[heard]) & UP:
            second = draw_second(stream, ties, _signed(heard), _signed(person))
            if second >= 0:
                changed = _flip(spins, person, np.int64(spins[second] ^ spins[person]), changed, update)
    return changed


@inline
def _unlike(rule: Rule, mine: np.uint64, theirs: np.uint64) -> np.uint64:
    """The highest bit of each feature in which two words differ."""
    difference = mine ^ theirs
    return (((difference & ~rule.tops) + (~rule.tops)) | difference) & rule.tops


@inline
def differences(rule: Rule, cultures: np.ndarray, person: int, other: int) -> int:
    """The number of features in which two people differ."""
    words, count = np.uint64(rule.words), 0
    for word in range(words):
        mine, theirs = cultures[np.uint64(person) * words + word], cultures[np.uint64(other) * words + word]
        count += popcount(_unlike(rule, mine, theirs))
    return count


@inline
def _copy_feature(rule: Rule, cultures: np.ndarray, person: int, other: int, rank: int) -> None:
    """Copy the feature of this rank among those that differ."""
    for word in range(rule.words):
        mine, theirs = person * rule.words + word, other * rule.words + word
        unlike = _unlike(rule, cultures[mine], cultures[theirs])
        if rank < popcount(unlike):
            for _ in range(rank):
                unlike &= unlike - np.uint64(1)
            feature = np.uint64((1 << rule.bits) - 1) << np.uint64(trailing_zeros(unlike) + 1 - rule.bits)
            cultures[mine] ^= (cultures[mine] ^ cultures[theirs]) & feature
            return
        rank -= popcount(unlike)


@helper
def imitate(rule: Rule, cultures: np.ndarray, ties: Neighbours, shared: np.ndarray, count: int) -> int:
    """As `vote`, with Axelrod updates."""
    stream = local_words(STREAM)
    copy_stream(shared, stream)
    changed, even = 0, _is_even(ties)
    for update in range(count):
        person, heard = _draw_pair(stream, ties, even, ties.clique)
        unlike = differences(rule, cultures, person, heard)
        if (draw_below(stream, rule.features) >= unlike) & (unlike > 0):
            _copy_feature(rule, cultures, _signed(person), _signed(heard), draw_below(stream, unlike))
            changed = update + 1
    copy_stream(stream, shared)
    return changed


@helper
def spins_rest(rule: Rule, spins: np.ndarray, ties: Neighbours, convincing: np.ndarray) -> bool:
    """Whether no update can change anyone. `convincing` is room for a number for each person."""
    people = len(ties.first)
    if rule.noise:
        return False
    if ties.clique:
        ups = 0
        for member in ties.sources:
            ups += spins[member] & UP
        for member in ties.sources:
            opponents = len(ties.sources) - ups if spins[member] & UP else ups
            if not spins[member] & HELD and opponents > (rule.kind == SZNAJD):
                return False
        return True
    for person in range(people):
        convincing[person] = rule.kind == VOTER
        for heard in ties.sources[ties.first[person] : ties.last[person]]:
            convincing[person] |= not (spins[person] ^ spins[heard]) & UP
    for person in range(people):
        for heard in ties.sources[ties.first[person] : ties.last[person]]:
            if convincing[heard] and (spins[person] ^ spins[heard]) & UP and not spins[person] & HELD:
                return False
    return True


@helper
def cultures_rest(rule: Rule, cultures: np.ndarray, ties: Neighbours) -> bool:
    """Whether every tie shares all features or none."""
    checked = -1
    for person in range(len(ties.first)):
        if degree(ties, person) == 0 or (
            ties.clique and checked >= 0 and not differences(rule, cultures, person, checked)
        ):
            continue  # in a clique, people of one culture need one test; this keeps a consensus O(k)
        checked = person
        for heard in ties.sources[ties.first[person] : ties.last[person]]:
            if 0 < differences(rule, cultures, person, heard) < rule.features:
                return False
    return True
