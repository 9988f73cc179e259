from fractions import Fraction

import numpy as np
import plain_network as plain
import pytest

from hopinion import InputError, theory


@pytest.mark.parametrize(
    ("function", "arguments", "expected", "digits"),
    [
        (theory.capacity, (), 0.137905, 6),
        (lambda: theory.overlap(theory.capacity()), (), 0.967417, 6),
        (theory.overlap, ([0.10, 0.13, 0.14],), [0.997999, 0.987212, 0], 6),
        (theory.overlap, (0, [0, 0.5, 0.8, 1, 2]), [1, 0.957504, 0.710412, 0, 0], 6),
        (theory.retrieval_temperature, ([0, 0.01, 0.05, 0.10],), [1, 0.801, 0.5423, 0.3154], 4),
        (theory.spin_glass_temperature, (0.09,), 1.3, 12),
        (theory.ground_capacity, (), 0.05185, 5),
        (theory.mixture_overlap, (), 0.5, 12),
        (theory.mixture_temperature, (), 0.4598, 4),
        (theory.one_step_error, (0.138, 1000), 0.003463, 6),
    ],
)
def test_known_values(function, arguments, expected, digits):
    assert function(*arguments) == pytest.approx(expected, abs=10**-digits)


def test_the_phase_lines_are_in_order_and_meet_at_one():
    temperatures = np.array([0.1, 0.4, 0.7, 0.99])
    retrieval, ground = theory.capacity(temperatures), theory.ground_capacity(temperatures)
    assert (ground < retrieval).all()
    assert theory.retrieval_temperature(retrieval) == pytest.approx(temperatures)
    # Near T = 1 they are 1 − 1.95 √α and 1 − 2.6 √α (Amit, Gutfreund and Sompolinsky).
    assert 0.01 / np.sqrt([retrieval[-1], ground[-1]]) == pytest.approx([1.95, 2.6], abs=0.02)
    assert np.isnan(theory.retrieval_temperature(0.14))


def test_the_exact_one_step_error_counts_every_case():
    others = plain.all_states(8).reshape(-1, 2, 4)  # beside a pattern that is +1 throughout
    fields = np.array([plain.hebb_sums(np.vstack([np.ones(4, int), rest]))[0].sum() for rest in others])
    assert theory.one_step_error(0.75, 4) == pytest.approx((fields < 0).mean() + (fields == 0).mean() / 2)
    assert theory.one_step_error(0.2, 10**6) == pytest.approx(theory.one_step_error(0.2), rel=1e-4)


@pytest.mark.parametrize("load", [-0.1, np.nan, "0.1", None, [0.1, -1], np.array([0.1, "0.1"], object)])
def test_bad_values_are_named(load):
    with pytest.raises(InputError, match="load must be a finite number of at least 0"):
        theory.overlap(load)


def test_numbers_count_whatever_holds_them():
    mixed = np.array([0.1, Fraction(1, 10), 10**30], object)
    assert list(theory.overlap(mixed)) == list(theory.overlap([0.1, 0.1, 1e30]))
    assert theory.overlap(Fraction(1, 10)) == theory.overlap(0.1)


def test_the_edges_of_what_the_functions_take():
    assert theory.overlap(0, 0) == 1
    assert theory.one_step_error(0.1, 100, np.True_) == theory.one_step_error(0.1, 100, True)
    with pytest.raises(InputError, match="load and temperature must have shapes that broadcast"):
        theory.overlap([0.1, 0.2], [0, 0.2, 2])
    with pytest.raises(InputError, match="a whole degree from 2 to 10,000"):
        theory.dense_capacity(100, 1e12)
