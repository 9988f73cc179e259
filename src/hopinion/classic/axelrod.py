"""Axelrod's model. The features of a culture are packed into a few words, so that many compare at once."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from hopinion.classic.base.draws import MOST_CACHED_BYTES, speaker
from hopinion.classic.base.model import Classic
from hopinion.classic.base.outcomes import CONSENSUS, OVER_TIES, REGIONS, TIMES, find_regions
from hopinion.classic.base.state import ClassicState
from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import fetch, high_product, popcount, trailing_zeros
from hopinion.compiling.records import aligned_zeros
from hopinion.compiling.views import Floats, Words2
from hopinion.kernels.neighbours import degree
from hopinion.kernels.pulse import abandoned
from hopinion.kernels.streams import draw_below, scramble
from hopinion.parameters import Count
from hopinion.runs.outcomes import Outcomes
from hopinion.ties.measures import new_census

OUTCOMES = Outcomes()


class AxelrodState(ClassicState):
    words: Words2  # by person
    features: int
    traits: int
    bits: int  # in a feature
    in_word: int  # features
    tops: np.uint64  # the highest bit of each feature in a word
    dissenter: int  # the last who was found to differ from person 0


@kernel
def _draw_start(state: AxelrodState) -> None:
    for person in range(len(state.words)):
        for word in range(state.words.shape[1]):
            packed = 0
            for place in range(min(state.in_word, state.features - word * state.in_word)):
                packed |= draw_below(state.stream, state.traits) << place * state.bits
            state.words[person, word] = packed


@inline
def _unlike(tops: np.uint64, mine: np.uint64, theirs: np.uint64) -> np.uint64:
    """The highest bit of each feature in which two words differ.

    Adding all ones to the lower bits of a feature carries into its highest bit unless they are all 0.
    """
    difference = mine ^ theirs
    return (((difference & ~tops) + (~tops)) | difference) & tops


@inline
def _differences(tops: np.uint64, mine: np.ndarray, theirs: np.ndarray) -> int:
    """The number of features in which two cultures differ."""
    count = popcount(_unlike(tops, mine[0], theirs[0]))
    for word in range(1, len(mine)):
        count += popcount(_unlike(tops, mine[word], theirs[word]))
    return count


@inline
def _copy_feature(state: AxelrodState, mine: np.ndarray, theirs: np.ndarray, rank: int) -> None:
    """Copy the feature of this rank among those that differ."""
    for word in range(len(mine)):
        unlike = _unlike(state.tops, mine[word], theirs[word])
        if rank < popcount(unlike):
            for _ in range(rank):
                unlike &= unlike - np.uint64(1)
            feature = ((1 << state.bits) - 1) << (trailing_zeros(unlike) + 1 - state.bits)
            mine[word] ^= (mine[word] ^ theirs[word]) & np.uint64(feature)
            return
        rank -= popcount(unlike)


@kernel
def _update(state: AxelrodState, first: int, last: int) -> int:
    words, people, heard, changed = state.words, state.draws.people, state.draws.heard[0], 0
    if 8 * len(words) * words.shape[1] > MOST_CACHED_BYTES:
        for update in range(first, last):
            fetch(words[people[update]], 0)
            fetch(words[speaker(heard[update])], 0)
    for update in range(first, last):
        mine, theirs = words[people[update]], words[speaker(heard[update])]
        unlike = _differences(state.tops, mine, theirs)
        if (draw_below(state.stream, state.features) >= unlike) & (unlike > 0):
            _copy_feature(state, mine, theirs, draw_below(state.stream, unlike))
            changed = update + 1
    state.used = last
    return changed


@kernel
def _has_consensus(state: AxelrodState) -> bool:
    words = state.words
    for _ in range(len(words)):
        if _differences(state.tops, words[state.dissenter], words[0]):
            return False
        state.dissenter = state.dissenter + 1 if state.dissenter + 1 < len(words) else 0
    return True


@kernel
def _is_frozen(state: AxelrodState) -> bool:
    """Whether every tie shares all features or none."""
    words, ties, tops, checked = state.words, state.ties, state.tops, -1
    for person in range(len(words)):
        if abandoned(state.pulse):
            return False
        if degree(ties, person) == 0:
            continue
        if ties.clique and checked >= 0 and not _differences(tops, words[person], words[checked]):
            continue  # people of one culture need one test there, which keeps a consensus O(k)
        checked = person
        for heard in ties.sources[ties.first[person] : ties.last[person]]:
            if 0 < _differences(tops, words[person], words[heard]) < state.features:
                return False
    return True


@kernel
def _label(state: AxelrodState) -> None:
    """A culture's label is the number, from 1, of the first who has it. A hash table finds them."""
    words, table = state.words, state.census.by_label
    for place in range(len(table)):
        table[place] = 0
    for person in range(len(words)):
        key = np.uint64(0)
        for word in words[person]:
            key = scramble(key + word)
        slot: Any = np.int64(high_product(key, np.uint64(len(table))))
        while table[slot] and _differences(state.tops, words[person], words[table[slot] - 1]):
            slot = slot + 1 if slot + 1 < len(table) else 0
        if not table[slot]:
            table[slot] = person + 1
        state.census.labels[person] = table[slot]


@OUTCOMES.add(np.int32, dims=("person", "feature"))
@kernel
def culture(state: AxelrodState, out: Floats) -> None:
    """Each person's traits, counted from 0."""
    features, bits = state.features, state.bits
    for feature in range(features):
        word, place = divmod(feature, state.in_word)
        for person in range(len(state.words)):
            packed = np.int64(state.words[person, word])
            out[person * features + feature] = (packed >> place * bits) & ((1 << bits) - 1)


@OUTCOMES.add(np.int32, dims=("person",))
@kernel
def region(state: AxelrodState, out: Floats) -> None:
    """Each person's region, counted from 1 in turn order."""
    find_regions(state)
    firsts, count = state.census.firsts, 0
    for person in range(len(out)):
        count += firsts[person] == person
        out[person] = count if firsts[person] == person else out[firsts[person]]


class Axelrod(Classic):
    """Axelrod's model of culture: the more two neighbours share, the likelier one copies another feature.

    >>> hp.classic.Axelrod(features=5, traits=10, ties="lattice(10, periodic=false)")
    """

    kind = "axelrod"
    only_draws_neighbours = True
    default_steps = 100_000
    known_outcomes = REGIONS + CONSENSUS + OVER_TIES + OUTCOMES + TIMES
    usual_record = "regions"
    colouring = "cultures"

    features: Annotated[Count, Field(le=10_000)] = 5
    """The number of features in a culture."""
    traits: Annotated[Count, Field(le=2**31)] = 10
    """The number of values that each feature can take. They are equally likely at the start."""

    @property
    def _axes(self) -> dict[str, int]:
        return {"feature": self.features}

    @property
    def bytes_per_person(self) -> int:  # type: ignore[override]
        return 100 + 20 * self.features

    def new_state(self) -> AxelrodState:
        bits = max(1, (self.traits - 1).bit_length())
        return AxelrodState(
            draw_start=_draw_start,
            update=_update,
            has_consensus=_has_consensus,
            is_frozen=_is_frozen,
            label=_label,
            census=new_census(self.people, self.people),
            words=aligned_zeros(self.people, -(-self.features // (64 // bits))),
            features=self.features,
            traits=self.traits,
            bits=bits,
            in_word=64 // bits,
            tops=sum(1 << (place - 1) for place in range(bits, 65, bits)),
        )
