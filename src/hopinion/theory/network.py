"""One large Hebb network with random patterns, at load α = P/N and temperature T.

The equations are the replica-symmetric ones of Amit, Gutfreund and Sompolinsky. A neuron feels the field
m + σz, with z a standard normal, and

    m = ⟨tanh(h/T)⟩,   q = ⟨tanh²(h/T)⟩,   σ² = αq / (1 − C)²,   C = (1 − q)/T.

They are solved backwards: a noise σ gives m, q and C, and so the load at which it occurs.
Each public function takes numbers or arrays.
"""

import math
from collections.abc import Callable
from functools import cache, wraps
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from hopinion.errors import InputError
from hopinion.theory.arguments import checked, plain, require_broadcast

# Trapezoid sums, which for these smooth, quickly falling integrands are exact to rounding.
_NODES = np.linspace(-20, 20, 161)
_NORMAL = np.exp(-(_NODES**2) / 2) / math.sqrt(2 * math.pi) / 4
_LOGISTIC = 1 / np.cosh(_NODES) ** 2 / 8
_TINY = 1e-9
_MOST_DEGREE = 10_000


def _argument(name: str, value: Any) -> Any:
    if (name == "self_coupling" and np.asarray(value).dtype == bool) or (name == "neurons" and value is None):
        return value
    return checked(value, name, "a finite number of at least 0", lambda x: (x >= 0) & (x < math.inf))


def _elementwise(function: Callable[..., float]) -> Callable[..., Any]:
    """Check that the arguments are numbers from 0 on, and apply the function across arrays of them."""
    across = np.vectorize(function, [float])

    @wraps(function)
    def apply(*args: Any, **kwargs: Any) -> Any:
        given = signature(function).bind(*args, **kwargs).arguments
        arguments = {name: _argument(name, value) for name, value in given.items()}
        require_broadcast(**arguments)
        with np.errstate(all="ignore"):  # NumPy would warn of what Python's own floats do
            return plain(across(**arguments))

    return apply


@_elementwise
def one_step_error(load: float, neurons: float | None = None, self_coupling: bool = False) -> float:
    """The chance that one update flips a neuron of a stored pattern at T = 0.

    It is ½ erfc(1/√(2α)) in a large network. Given `neurons`, it is exact for P = round(αN) patterns.
    With `self_coupling` the signal is 1 + α in place of 1.

    >>> print(round(hp.theory.one_step_error(0.138), 4))
    0.0036
    """
    if neurons is None:
        return math.erfc((1 + load * self_coupling) / math.sqrt(2 * load)) / 2 if load else 0.0
    if neurons < 1 or neurons % 1:
        raise InputError(f"neurons must be a whole number of at least 1, not {neurons}")
    patterns = max(round(load * neurons), 1)
    signal, terms = int(neurons) - 1 + patterns * bool(self_coupling), (int(neurons) - 1) * (patterns - 1)

    def at_most(count: int) -> float:
        return 0.0 if count < 0 else 1.0 if count >= terms else special.betainc(terms - count, count + 1, 0.5)

    # The field is signal + 2k − terms if k terms agree. A zero field is wrong for half of the neurons.
    return (at_most((terms - signal) // 2) + at_most((terms - signal - 1) // 2)) / 2


@_elementwise
def overlap(load: float = 0, temperature: float = 0) -> float:
    """The overlap m of the retrieval state with its pattern; 0 where there is none.

    At load 0 it solves m = tanh(m/T).

    >>> print(round(hp.theory.overlap(0.1), 3))
    0.998
    """
    state = _retrieval(load, temperature)
    return min(state.overlap, 1) if state else 0.0


@_elementwise
def capacity(temperature: float = 0) -> float:
    """The largest load at which there are retrieval states: 0.1379 at T = 0.

    >>> print(round(hp.theory.capacity(), 3))
    0.138
    """
    return _edge(temperature).load if temperature < 1 else 0.0


@_elementwise
def ground_capacity(temperature: float = 0) -> float:
    """The load below which retrieval has a lower free energy than the spin glass: 0.0519 at T = 0.

    >>> print(round(hp.theory.ground_capacity(), 3))
    0.052
    """
    if temperature > 1 - 1e-4:  # the line's end, below a load of 1e-8
        return 0.0

    def advantage(noise: float) -> float:
        state = _retrieval_at(noise, temperature)
        return _free_energy(_glass(state.load, temperature)) - _free_energy(state)

    edge = _edge(temperature).noise
    return _retrieval_at(_root(advantage, edge / 10, edge), temperature).load


@_elementwise
def retrieval_temperature(load: float) -> float:
    """T_M, above which there is no retrieval state; NaN if there is none at any temperature.

    >>> print(round(hp.theory.retrieval_temperature(0.05), 3))
    0.542
    """
    # The capacity first rises a little with temperature. The upper crossing is the one that is meant.
    peak = _least(lambda temperature: -_edge(temperature).load, 0, 0.1)
    return _root(lambda t: capacity(t) - load, peak, 1) if load <= capacity(peak) else math.nan


@_elementwise
def spin_glass_temperature(load: float) -> float:
    """T_g = 1 + √α, above which nothing is frozen.

    >>> print(round(hp.theory.spin_glass_temperature(0.25), 3))
    1.5
    """
    return 1 + math.sqrt(load)


@_elementwise
def mixture_overlap(temperature: float = 0) -> float:
    """The overlap of a mixture of three patterns with each of them, at load 0: ½ at T = 0.

    >>> print(round(hp.theory.mixture_overlap(0.3), 3))
    0.48
    """
    if temperature == 0 or temperature >= 1:
        return 0.5 * (temperature == 0)
    return _root(
        lambda m: (math.tanh(3 * m / temperature) + math.tanh(m / temperature)) / 4 / m - 1, _TINY, 1
    )


def mixture_temperature() -> float:
    """The temperature above which a mixture of three patterns is unstable, at load 0: 0.46.

    >>> print(round(hp.theory.mixture_temperature(), 3))
    0.46
    """
    # It first gives way to a difference between two overlaps, which only neurons in the field ±m feel.
    return _root(lambda t: t * math.cosh(mixture_overlap(t) / t) ** 2 - 1, 0.2, 0.7)


@_elementwise
def dense_capacity(neurons: float, degree: float) -> float:
    """The number of patterns up to which most are exactly stable in a dense memory (Krotov, Hopfield).

    It is N^(n−1) / (2 (2n − 3)!! ln N). At that number, with N = 100 and n = 3, about 14% are unstable.

    >>> print(round(hp.theory.dense_capacity(100, 3)))
    362
    """
    if neurons < 2 or not 2 <= degree <= _MOST_DEGREE or degree % 1:
        raise InputError(
            f"dense_capacity needs at least 2 neurons, and a whole degree from 2 to {_MOST_DEGREE:,}"
        )
    return math.prod(neurons / odd for odd in range(1, 2 * int(degree) - 2, 2)) / (2 * math.log(neurons))


def sequence_capacity() -> float:
    """The largest load at which a sequence is replayed at T = 0 (Düring, Coolen, Sherrington): 0.269.

    >>> print(round(hp.theory.sequence_capacity(), 3))
    0.269
    """
    return _sequence_load(_sequence_edge())


@_elementwise
def sequence_overlap(load: float) -> float:
    """The overlap of a replayed sequence with the pattern that is due, at T = 0; 0 beyond the capacity.

    >>> print(round(hp.theory.sequence_overlap(0.25), 3))
    0.914
    """
    if load > sequence_capacity() or load <= _sequence_load(6):
        return float(load < 0.1)
    return math.erf(_root(lambda ratio: _sequence_load(ratio) - load, _sequence_edge(), 6))


def _sequence_load(ratio: float) -> float:
    """The load at which m = erf(ratio). The noise has σ² = α + (2/π) exp(−m²/σ²), and ratio = m / (√2 σ)."""
    return (math.erf(ratio) / ratio) ** 2 / 2 - 2 / math.pi * math.exp(-2 * ratio**2)


def _sequence_edge() -> float:
    return _least(lambda ratio: -_sequence_load(ratio), 0.1, 3)


class _State(NamedTuple):
    overlap: float  # m
    noise: float  # σ
    temperature: float
    frozen: float  # q
    response: float  # C
    binding: float  # T ⟨ln 2 cosh(h/T)⟩

    @property
    def load(self) -> float:
        return (self.noise * (1 - self.response)) ** 2 / self.frozen if self.frozen > 0 else 0.0


def _average(signal: float, noise: float, temperature: float) -> _State:
    """The averages over the field signal + noise × z. The state's overlap is ⟨tanh(h/T)⟩."""
    if noise < temperature:
        reduced = (signal + noise * _NODES) / temperature
        activity = np.tanh(reduced)
        mean, frozen = float(_NORMAL @ activity), float(_NORMAL @ activity**2)
        binding = temperature * float(_NORMAL @ np.logaddexp(reduced, -reduced))
        return _State(mean, noise, temperature, frozen, (1 - frozen) / temperature, binding)
    # Here tanh is too steep for the nodes. But it is the mean sign of h + Tu over u of density ½ sech²u, and
    # for each u the average over z has a closed form.
    shifted = (signal + temperature * _NODES) / noise
    signs, density = special.erf(shifted / math.sqrt(2)), np.exp(-(shifted**2) / 2) * math.sqrt(2 / math.pi)
    response = float(_LOGISTIC @ density) / noise
    binding = noise * float(_LOGISTIC @ (density + shifted * signs))
    return _State(float(_LOGISTIC @ signs), noise, temperature, 1 - temperature * response, response, binding)


def _retrieval_at(noise: float, temperature: float) -> _State:
    """The solution with this noise and m > 0, or else the one with m = 0."""

    def excess(signal: float) -> float:
        return _average(signal, noise, temperature).overlap / signal - 1

    return _average(_root(excess, 1e-6, 1.1) if excess(1e-6) > 0 else 0, noise, temperature)


@cache
def _edge(temperature: float) -> _State:
    """The retrieval state of the largest load, for T < 1."""
    loudest = _root(lambda noise: _average(0, noise, temperature).response - 1, _TINY, 1)
    return _retrieval_at(
        _least(lambda noise: -_retrieval_at(noise, temperature).load, _TINY, loudest), temperature
    )


def _retrieval(load: float, temperature: float) -> _State | None:
    if temperature >= 1 or load > (edge := _edge(temperature)).load:
        return None
    if load <= (quiet := _retrieval_at(_TINY, temperature)).load:
        return quiet
    noise = _root(lambda noise: _retrieval_at(noise, temperature).load - load, _TINY, edge.noise)
    return _retrieval_at(noise, temperature)


def _glass(load: float, temperature: float) -> _State:
    """The solution with m = 0 and C < 1, for T < 1."""

    def excess(noise: float) -> float:
        state = _average(0, noise, temperature)
        return noise * (1 - state.response) - math.sqrt(load * state.frozen)

    return _average(0, _root(excess, _TINY, 2), temperature)


def _free_energy(state: _State) -> float:
    overlap, noise, temperature, frozen, response, binding = state
    crosstalk = 1 + temperature * math.log1p(-response) - frozen / (1 - response)
    return (overlap**2 + state.load * crosstalk + noise**2 * response) / 2 - binding


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    return optimize.brentq(function, low, high, xtol=1e-14)


def _least(function: Callable[[float], float], low: float, high: float) -> float:
    return optimize.minimize_scalar(function, bounds=(low, high), options={"xatol": 1e-9}).x
