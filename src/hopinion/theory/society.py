"""The paper's society with very many neurons: two patterns, complete ties, T = 0 and a random start.

The neurons on which the two patterns agree form one half, and the others a second. Each half of a person
thinks the sign of its own mean, so the halves are independent, and a person's opinion says whether their two
signs are equal. The first thought gives each sign by a fair coin. If the k signs s of a half sum to S, its
means settle at

    x = ((1 − p)(k − 1) s + p S) / (k − 1 + p),

unless that turns the minority's sign, which makes the half unanimous. A person's overlap is the mean of the
two |x|. Probabilities and agreements may be numbers or arrays.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from hopinion.errors import InputError, unknown
from hopinion.parameters import same, whole
from hopinion.theory.arguments import checked, plain, require_broadcast

_MOST_PEOPLE = 10**9
# The lines hold whatever these parameters are. All others must have their defaults.
_FREE = {
    "people",
    "neurons",
    "p",
    "order",
    "core",
    "agreement",
    "start_noise",
    "zealot_opinion",
    "zealot_place",
}


def deadlock_overlap(p: ArrayLike, *, complements: bool = True) -> Any:
    """The |overlap| at which two people settle who never convince each other.

    It is (1 − p)/(1 + p) if one holds the complement of the other's pattern, and 1/(1 + p) if they hold
    different patterns, as they then agree on half of the neurons.

    >>> print(round(hp.theory.deadlock_overlap(0.5), 3))
    0.333
    """
    p = _probability(p)
    return plain(((1 - p) if complements else 1) / (1 + p))


def deadlock_doubling(p: ArrayLike) -> Any:
    """The number of further neurons with which the deadlock of two people lasts twice as long.

    The deadlock holds each person at x = (1 − p)/(1 + p) on half of the neurons, and ends when chance takes
    that overlap to 0. So its lifetime grows as (1 − x²)^(−N/4), up to a slowly varying factor, and doubles
    with every −4 ln 2 / ln(1 − x²) neurons.

    >>> print(round(hp.theory.deadlock_doubling(0.9)))
    1000
    """
    with np.errstate(divide="ignore"):
        return plain(4 * np.log(2) / abs(np.log1p(-np.square(deadlock_overlap(p)))))


def critical_p(agreement: ArrayLike = 0.75, *, complements: bool = True) -> Any:
    """The p above which two people in deadlock recover less than the share `agreement` of their patterns.

    For complements it is (1 − a)/a, the paper's 1/3. For different patterns it is 2(1 − a)/(2a − 1), or 1 if
    that is more: at a = 3/4 they keep their opinions at every p.

    >>> print(round(hp.theory.critical_p(), 3))
    0.333
    """
    a = _agreement(agreement)
    return plain((1 - a) / a if complements else np.minimum(2 * (1 - a) / (2 * a - 1), 1))


def approach_overlap(p: ArrayLike, steps: ArrayLike, *, order: str = "shuffled") -> Any:
    """The mean |overlap| after so many steps of two people who lean the same way from the start.

    It is that of whoever had the last turn. A turn sets one's distance from the pattern to p times the
    other's, so a second turn in a row gains nothing. That gives 1 − p^(2t) in sequential order, 1 − p^t in
    synchronous order, and about 1 − p^(1.5t) in shuffled order, where half the steps begin with such a turn.

    >>> print(round(hp.theory.approach_overlap(0.9, 10), 3))
    0.802
    """
    p, t = _probability(p), checked(steps, "steps", "at least 0", lambda t: t >= 0)
    require_broadcast(p=p, steps=t)
    either = (1 + p) / 2  # the mean factor of a turn that is a second in a row by a fair coin
    first_and_later_steps = {
        "shuffled": (p**2, p * either),
        "sequential": (p**2, p**2),
        "synchronous": (p, p),
        "random": (p * either, either**2),
    }
    if order not in first_and_later_steps:
        raise unknown("order", order, first_and_later_steps)
    first, later = first_and_later_steps[order]
    return plain(1 - first ** np.minimum(t, 1) * later ** np.maximum(t - 1, 0))


def consensus_chance(p: ArrayLike, people: int = 2, *, agreement: ArrayLike = 0.75) -> Any:
    """The probability of consensus, as first the number of neurons and then the time grow without bound.

    Either both halves become unanimous, or they start with the same split, or its opposite, and the
    minority's overlap stays large enough. For two people that gives 1/2 below `critical_p` and 1/4 above.
    It holds in every order of turns, except at the p of a jump.

    >>> print(round(hp.theory.consensus_chance(0.97), 3))
    0.25
    """
    p, a, k = _probability(p), _agreement(agreement), _count(people, "people")
    require_broadcast(p=p, agreement=a)
    with np.errstate(divide="ignore", invalid="ignore"):
        stable = np.where(p > 0, (1 - p) * (k - 1) / p, np.inf)
        decided = np.where(p > 0, stable - (2 * a - 1) * (k - 1 + p) / p, np.inf)
    chance = (1 - _split_within(k, stable)) ** 2 + _split_within(k, decided) * 2.0 ** (1 - k)
    return plain(np.where((p == 1) & (k > 1), 0.0, chance))  # at p = 1 nobody thinks


def victory_chance(core: int, people: int, *, unanimous: bool = True) -> float:
    """The probability that a core's majority is everybody's, where all others vote by a fair coin.

    The core is unanimous, as at high p, or else votes by fair coins too, as at p = 0. A tie is no victory.

    >>> print(round(hp.theory.victory_chance(5, 21), 3))
    0.895
    """
    c, k = _count(core, "core"), _count(people, "people")
    if c > k:
        raise InputError(f"core is {c}, but there are only {k} people")
    if unanimous:
        return float(_heads_at_most(k - c, np.ceil(k / 2) - 1))  # the votes against it
    reach = 20 * int(c**0.5) + 1  # 40 standard deviations
    dissent = np.arange(max(c // 2 - reach, 0), (c + 1) // 2)
    chance = _heads_at_most(c, dissent) - _heads_at_most(c, dissent - 1)
    return float(2 * chance @ _heads_at_most(k - c, np.ceil(k / 2) - 1 - dissent))


def lines(society: Any, x: str, y: str) -> dict[str, tuple]:
    """What `plot` draws over the sweep of a society, in the plane of x and y."""
    fixed = {name: field.default for name, field in type(society).model_fields.items() if name not in _FREE}
    if x != "p" or not all(same(getattr(society, name), default) for name, default in fixed.items()):
        return {}
    if y == "victory" and society.core_size:
        return {"unanimous core": (None, victory_chance(society.core_size, society.people))}
    if y == "consensus" and not society.core_size:
        p = np.linspace(0, 1, 1001)[:-1]
        return {"N → ∞": (p, consensus_chance(p, society.people, agreement=society.agreement))}
    return {}


def _heads_at_most(tosses: int, heads: Any) -> Any:
    inside = np.clip(heads, 0, max(tosses - 1, 0))
    chance = special.betainc(np.maximum(tosses - inside, 1), inside + 1, 0.5)
    return np.where(heads < 0, 0.0, np.where(heads >= tosses, 1.0, chance))


def _split_within(people: int, margin: Any) -> Any:
    """The probability that fair signs are not all equal, and sum to at most this in size."""
    smallest_side = np.maximum(np.ceil((people - margin) / 2), 1)
    return np.maximum(1 - 2 * _heads_at_most(people, smallest_side - 1), 0)


def _probability(p: ArrayLike) -> np.ndarray:
    return checked(p, "p", "from 0 to 1", lambda p: (p >= 0) & (p <= 1))


def _agreement(agreement: ArrayLike) -> np.ndarray:
    return checked(agreement, "agreement", "above 0.5 and at most 1", lambda a: (a > 0.5) & (a <= 1))


def _count(value: Any, name: str) -> int:
    try:
        if 1 <= whole(value) <= _MOST_PEOPLE:
            return whole(value)
    except ValueError:
        pass
    raise InputError(f"{name} must be a whole number from 1 to 10^9, not {value!r}")
