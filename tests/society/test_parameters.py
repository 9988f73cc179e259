"""Parameters as a newcomer may give them."""

import numpy as np
import pandas as pd
import pytest

import hopinion as hp


@pytest.mark.parametrize(
    "mask",
    [[False, False, True, True], np.arange(4) > 1, pd.Series(np.arange(4) > 1), {0: False, 2: True, 3: True}],
    ids=["list", "array", "series", "mapping"],
)
def test_true_and_false_are_not_taken_for_the_labels_of_a_core(mask):
    with pytest.raises(hp.InputError, match="core must be a count, or list the labels"):
        hp.Society(core=mask)


def test_a_dotted_name_reaches_a_person_whose_label_is_a_number():
    society = hp.Society(neurons=50, zealots={0: 1, 1: 1})
    result = hp.sweep(society, {"zealots.0": [-1, 2]}, steps=1, samples=1, seed=1, per_person=True)
    assert result.opinion.sel(person=[0, 1], sample=0).values.tolist() == [[-1, 1], [2, 1]]


def test_numpys_truths_and_infinities_are_pythons():
    given = hp.Society(self_coupling=np.False_, neurons=np.float32("inf"))
    assert given == hp.Society(self_coupling=False, neurons=float("inf"))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: hp.Society(10), "Society takes its parameters by name, as in people=10"),
        (lambda: hp.Society(patterns=3, bias=0.1), r"each of the 3 patterns, such as \[0.01, 0, 0\]"),
        (
            lambda: hp.Society(patterns=1, bias=[0.1] * 4),
            r"such as \[0.01\], or one such list for each",
        ),
        (lambda: hp.Society(rule=hp.classic.Voter), "the name of a rule"),
        (lambda: hp.Society(rule=lambda own, others: own), "four arguments"),
        (lambda: hp.Society(unfollow=0.1, rule=hp.rules.RULES["sznajd"]), "with the sznajd rule"),
        (lambda: hp.simulate(hp.Society(), record_ties=True, observe={"tie_step": id}), "name 'tie_step'"),
    ],
)
def test_refusals_name_their_cause(make, cause):
    with pytest.raises(hp.InputError, match=cause):
        make()


@pytest.mark.parametrize("model", [hp.Society(people=3, neurons=20), hp.classic.Voter()], ids=str)
def test_one_observer_serves_every_model(model):
    watch = {
        "clock": lambda sample: sample.step,
        "named": lambda sample: sample.discord,
        "listed": lambda sample: sample.outcomes["discord"],
    }
    result = hp.simulate(model, steps=1, samples=9, seed=1, observe=watch)
    assert (result.clock == 1).all()
    assert result.discord.any()
    assert ((result.named == result.discord) & (result.listed == result.discord)).all()
