"""From a person's overlaps to their opinion."""

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import assume, larger, local_floats, local_words, smaller
from hopinion.society.state import SocietyState


@inline
def leading(sums: np.ndarray) -> tuple[int, float, float, float]:
    """The pattern of largest |sum|, and the three largest |sums|, with 0 for those that do not exist."""
    leader, first, second, third = 0, 0.0, 0.0, 0.0
    for pattern in range(len(sums)):  # without branches, each of which would be a coin toss
        size = abs(sums[pattern])
        leader += (pattern - leader) * (size > first)
        third = larger(third, smaller(second, size))
        second = larger(second, smaller(first, size))
        first = larger(first, size)
    return leader, first, second, third


@inline
def judge(state: SocietyState, sums: np.ndarray) -> tuple[int, float]:
    """The signed opinion of someone with these sums, and the largest |sum|."""
    leader, first, second, third = leading(sums)
    # A mixture has a third overlap about as large as its lead. On a pattern itself, any lead will do.
    leads = first - second > smaller(third, state.setting.neurons - first)
    holds = leads & (first >= state.setting.least_held)
    return holds * (leader + 1) * (2 * (sums[leader] > 0) - 1), first


@inline
def opinion_seen(state: SocietyState, viewer: int, viewed: int) -> int:
    """The opinion of the viewed person. Where memories learn, it is judged by the viewer's patterns."""
    if not state.by_content:
        return judge(state, state.sums[viewed])[0]
    state.viewer, state.viewed = viewer, viewed
    state.fill_viewed(state)
    return judge(state, state.viewed_sums)[0]


@kernel
def all_agree(state: SocietyState, signed: bool) -> bool:
    """Whether everyone is decided, and sees their own opinion in the first person, or else its complement."""
    for person in range(len(state.sums)):
        own, seen = judge(state, state.sums[person])[0], opinion_seen(state, person, 0)
        if own == 0 or (seen != own and (signed or seen != -own)):
            return False
    return True


@inline
def _tabulate(state: SocietyState, votes: np.ndarray, totals: np.ndarray) -> None:
    """It counts in these arrays, which the compiler may keep in registers."""
    conviction, count = 0.0, state.sums.shape[1]
    for pattern in range(count):
        votes[pattern], totals[pattern] = 0, 0.0
    for person in range(len(state.sums)):
        opinion, largest = judge(state, state.sums[person])
        state.census.labels[person] = opinion
        conviction += largest
        for pattern in range(count):
            votes[pattern] += abs(opinion) == pattern + 1
            totals[pattern] += state.sums[person, pattern]
    state.votes[0], state.conviction = len(state.sums), conviction
    for pattern in range(count):
        state.votes[pattern + 1], state.totals[pattern] = votes[pattern], totals[pattern]
        state.votes[0] -= state.votes[pattern + 1]


@kernel
def tabulate(state: SocietyState) -> None:
    """Fill in the census, the votes, the totals and the conviction."""
    _tabulate(state, state.votes[1:], state.totals)


@kernel
def tabulate_of_two(state: SocietyState) -> None:
    """The same for two patterns, without the inner loops."""
    assume(state.sums.shape[1] == 2)
    _tabulate(state, local_words(2), local_floats(2))
