"""The diffusion engine's part in the driver's loop."""

import math

import numpy as np

from hopinion.kernels.binomial import draw_binomial
from hopinion.kernels.compile import helper, inline, kernel
from hopinion.kernels.firing import firing_chance
from hopinion.kernels.machine import local_words
from hopinion.kernels.pulse import abandoned
from hopinion.kernels.references import refer
from hopinion.kernels.streams import NOISE, PATTERNS, START, STREAM, draw_normal, draw_uniform, seed_stream
from hopinion.society import driver
from hopinion.society.driver import Course, Rota, implements
from hopinion.society.engines.classes import opinion_chance, split_classes
from hopinion.society.engines.diffusion.moments import Moments, count_totals, turn, turn_together
from hopinion.society.setting import SYNCHRONOUS, Setting, bias_of, class_field, class_sign
from hopinion.society.verdict import Book

_INFINITESIMAL = 1e-100  # the size of a random start's means, among infinitely many neurons
_ROUNDING = 1e-13  # a field that is this share of its terms is a zero


@helper
def _set_apart(moments: Moments, seat: int, bits: int, mean: float) -> None:
    """Give a person values that are independent of everybody else's."""
    means, pairs = moments.means[bits], moments.pairs[bits]
    means[seat] = mean
    for other in range(len(pairs) if seat < len(pairs) else 0):
        pairs[seat, other] = pairs[other, seat] = 1.0 if other == seat else mean * means[other]


@implements(driver.start, Moments)
def _start(moments: Moments, setting: Setting, seed: int, sample: int, pulse: np.ndarray) -> None:
    sizes, stream = moments.sizes, moments.stream
    if moments.noisy and not moments.given_patterns:
        seed_stream(stream, seed, sample, PATTERNS, 0)
        split_classes(sizes, setting.neurons, stream)
    own = local_words(STREAM)
    for person in range(len(moments.seat)):
        seed_stream(own, seed, sample, START, person)
        for bits in range(0 if abandoned(pulse) else len(sizes)):
            chance = opinion_chance(setting.start[person], bits, setting.start_noise)
            if moments.noisy:
                mean = 2 * draw_binomial(own, int(sizes[bits]), chance) / max(sizes[bits], 1.0) - 1
            else:
                mean = 2 * chance - 1 + _INFINITESIMAL * draw_normal(own)
            _set_apart(moments, moments.seat[person], bits, mean)
    seed_stream(stream, seed, sample, NOISE, 0)


@inline
def _add_up(moments: Moments, sums: np.ndarray, person: int) -> None:
    for pattern in range(sums.shape[1]):
        total = 0.0
        for bits in range(len(moments.sizes)):
            total += (
                class_sign(bits, pattern) * moments.sizes[bits] * moments.means[bits, moments.seat[person]]
            )
        sums[person, pattern] = total


@implements(driver.hold, Moments)
def _hold(moments: Moments, setting: Setting, sums: np.ndarray, pulse: np.ndarray) -> None:
    for person in range(len(sums)):
        for bits in range(len(moments.sizes) if setting.zealot[person] else 0):
            mean = 2 * opinion_chance(setting.zealot[person], bits, 0.0) - 1
            _set_apart(moments, moments.seat[person], bits, mean)
        _add_up(moments, sums, person)
    for bits in range(len(moments.sizes)):
        count_totals(moments, bits)


@inline
def _thinking(setting: Setting, sums: np.ndarray, person: int, bits: int) -> float:
    """The mean of a thinking neuron. In a zero field all become +1, which is opposite in a mirror image."""
    bias, temperature = bias_of(setting.bias, person), setting.temperature[person]
    field, terms = class_field(bits, sums[person], bias, setting.neurons), 1.0 * (temperature > 0)
    for pattern in range(len(bias)):
        terms += abs(sums[person, pattern]) / setting.neurons + abs(bias[pattern])
    return 2 * firing_chance(field, temperature) - 1 if abs(field) > _ROUNDING * terms else 0.0


@inline
def _thought(moments: Moments, setting: Setting, sums: np.ndarray, person: int, bits: int) -> float:
    mean = _thinking(setting, sums, person, bits)
    if mean == 0 and not moments.noisy and setting.temperature[person] == 0:
        # Noise gives a zero field a sign, however many neurons there are.
        mean = math.copysign(1.0, draw_uniform(moments.stream) - 0.5)
    return (1 - setting.p[person]) * mean


@helper
def _step_together(
    moments: Moments, setting: Setting, sums: np.ndarray, turns: np.ndarray, bits: int, pulse: np.ndarray
) -> None:
    for seat in range(len(moments.thought)):
        moments.thought[seat] = moments.means[bits, seat]
    for person in turns:
        moments.thought[moments.seat[person]] = _thought(moments, setting, sums, person, bits)
    turn_together(moments, setting.ties, setting.p, turns, bits, pulse)


@implements(driver.take_turns, Moments)
def _take_turns(
    moments: Moments, setting: Setting, sums: np.ndarray, turns: np.ndarray, pulse: np.ndarray
) -> None:
    # A person's thoughts depend on their own sums alone, so one class after another can have all its turns.
    for bits in range(len(moments.sizes)):
        if moments.sizes[bits] and setting.order == SYNCHRONOUS:
            _step_together(moments, setting, sums, turns, bits, pulse)
        elif moments.sizes[bits]:
            for person in turns:
                if not abandoned(pulse):
                    thought = _thought(moments, setting, sums, person, bits)
                    turn(moments, setting.ties, person, bits, setting.p[person], thought)
    for person in turns:
        _add_up(moments, sums, person)


@implements(driver.alike, Moments)
def _alike(moments: Moments, one: int, other: int) -> bool:
    for bits in range(len(moments.sizes)):
        means = moments.means[bits]
        if moments.sizes[bits] and means[moments.seat[one]] * means[moments.seat[other]] != 1:
            return False
    return True


@implements(driver.at_rest, Moments)
def _at_rest(moments: Moments, setting: Setting, sums: np.ndarray, person: int) -> bool:
    for bits in range(len(moments.sizes)):
        mean = moments.means[bits, moments.seat[person]]
        if moments.sizes[bits] and mean * _thinking(setting, sums, person, bits) != 1:
            return False
    return True


@kernel
def drive(
    moments: Moments, setting: Setting, book: Book, rota: Rota, course: Course, pulse: np.ndarray
) -> None:
    """`driver.drive`, for Python."""
    driver.drive(refer(moments), refer(setting), refer(book), refer(rota), refer(course), pulse)
