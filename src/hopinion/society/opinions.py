"""From a person's overlaps to their opinion."""

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.society.world import World


@inline
def leading(sums: np.ndarray) -> tuple[int, float, float, float]:
    """The pattern of largest |sum|, and the three largest |sums|, with 0 for those that do not exist."""
    leader, first, second, third = 0, 0.0, 0.0, 0.0
    for pattern in range(len(sums)):
        size = abs(sums[pattern])
        if size > first:
            leader, first, second, third = pattern, size, first, second
        elif size > second:
            second, third = size, second
        elif size > third:
            third = size
    return leader, first, second, third


@inline
def _judge(world: World, person: int) -> tuple[int, float]:
    """One person's signed opinion, and largest |sum|."""
    sums, neurons = world.sums[person], world.setting.neurons
    leader, first, second, third = leading(sums)
    # A mixture has a third overlap about as large as its lead. On a pattern itself, any lead will do.
    clear = first - second > third or first - second > neurons - first
    if not clear or (neurons + first) / (2 * neurons) < world.setting.agreement:
        return 0, first
    return (leader + 1 if sums[leader] > 0 else -leader - 1), first


@kernel
def common_opinion(world: World) -> int:
    """The |opinion| that everyone holds, or 0."""
    common = 0
    for person in range(len(world.sums)):
        held = abs(_judge(world, person)[0])
        if held == 0 or (person > 0 and held != common):
            return 0
        common = held
    return common


@kernel
def survey(world: World) -> None:
    """Fill in the census, the votes and the conviction."""
    votes, conviction = world.votes, 0.0
    for vote in range(len(votes)):
        votes[vote] = 0
    for person in range(len(world.sums)):
        opinion, largest = _judge(world, person)
        world.census.labels[person] = opinion
        votes[abs(opinion)] += 1
        conviction += largest
    world.conviction = conviction / (len(world.sums) * world.setting.neurons)
