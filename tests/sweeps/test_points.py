"""Points that differ only in numbers share a job, and each is still exactly `simulate` with its seed."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import hopinion as hp
from hopinion.runs.model import MODELS, model_class
from hopinion.runs.threads import UsefulThreads
from hopinion.sweeps.points import split_values
from hopinion.sweeps.schedule import Schedule
from hopinion.sweeps.sweep import Sweep

MIND = hp.Hopfield(weights=np.array([[0, 0.5, -0.2], [0.5, 0, 0.1], [-0.2, 0.1, 0]]))
SOCIETY = hp.Society(people=3, neurons=48, start={1: 0.5, -2: 0.5})
SOCIETY_PARTS = ["bias.2", "start.1", "zealots"]
# A model, its options, and the numbers to sweep besides all its floats. Those that it lacks stay out.
CASES = {
    "small": (SOCIETY, {"engine": "small"}, SOCIETY_PARTS),
    "small with a change": (
        SOCIETY,
        {"engine": "small", "changes": {2: {"plasticity": 0.2}}},
        ["changes.2.p"],
    ),
    "packed": (SOCIETY.replace(neurons=700), {"engine": "packed"}, SOCIETY_PARTS),
    "plain": (SOCIETY, {"engine": "plain"}, SOCIETY_PARTS),
    "counts": (SOCIETY, {"engine": "counts"}, SOCIETY_PARTS),
    "diffusion": (SOCIETY.replace(neurons=1e6), {"engine": "diffusion"}, SOCIETY_PARTS),
    "fresh": (
        hp.classic.Voter(people=12, ties="erdos_renyi(fresh=true)"),
        {"until": "consensus"},
        ["zealots"],
    ),
    "shares": (hp.classic.Voter(people=9, start={1: 0.5, -1: 0.5}), {"average_from": 1}, ["start.1"]),
    "beliefs": (hp.Beliefs(mind=MIND, people=6, start={1: 0.5, -1: 0.5}), {}, ["bias.2", "start.1"]),
    "hopfield": (hp.hopfield.Retrieval(neurons=40), {}, ["load", "thresholds"]),
    "axelrod": (hp.classic.Axelrod(people=9), {}, ["traits"]),
}
LACKING = {
    "counts": {"unfollow", "memory_noise", "plasticity"},
    "diffusion": {"unfollow", "memory_noise", "plasticity", "tolerance"},
}
for kind in MODELS.keys() - CASES.keys() - {"society"}:
    if not any(field.is_required() for field in model_class(kind).model_fields.values()):
        CASES[kind] = model_class(kind)(people=10, ties="ring"), {"record_every": 2}, ["zealots"]
RANGES = {"agreement": (0.6, 0.9), "zealots": (2, 3.49), "traits": (2, 5), "match": (0.6, 0.9)}


def design_of(names, seed):
    """Rows within one group, and one with a zero or another end of a range."""
    rng = np.random.default_rng(seed)
    design = pd.DataFrame({name: rng.uniform(*RANGES.get(name, (0.05, 0.45)), 5) for name in names})
    if (name := names[rng.integers(len(names))]) not in (*RANGES, "load", "rate"):
        design.loc[2, name] = 0
    return design.round({"zealots": 0, "traits": 0})


def numbers_of(case):
    model, _, parts = CASES[case]
    floats = {name for name, value in model if type(value) is float and math.isfinite(value)}
    return sorted(floats - {"bias", *LACKING.get(case, ())}) + parts


@pytest.mark.parametrize("case", sorted(CASES))
@settings(max_examples=3, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 2**32), st.data())
def test_a_point_is_exactly_simulate_with_its_seed(case, seed, data):
    (model, options, _), names = CASES[case], numbers_of(case)
    if seed:  # Hypothesis begins with 0, and so with all of them
        names = data.draw(st.lists(st.sampled_from(names), min_size=1, unique=True))
    design, options = design_of(names, seed), options | {"steps": 4, "samples": 1 + 2 * (seed % 2)}
    result = hp.sweep(model, design, seed=seed, per_person=True, workers=1, **options)
    for row, point in enumerate(design.to_dict("records")):
        of_model, of_plan = split_values(point)
        changes = {"changes": {2: options["changes"][2] | {"p": of_plan["changes.2.p"]}}} if of_plan else {}
        alone = hp.simulate(model.replace(**of_model), seed=result.seed[row].item(), **options | changes)
        for name, values in alone.data_vars.items():
            if "sample" in values.dims:
                np.testing.assert_array_equal(result[name][row], values, err_msg=name)


@pytest.mark.parametrize("case", sorted(CASES.keys() - {"axelrod"}))
def test_points_that_differ_only_in_numbers_share_a_job(case):
    model, options, _ = CASES[case]
    design = design_of(numbers_of(case), 0).drop(2)
    assert len(Sweep(model, design, steps=4, **options).study.points.layouts) == 1


@pytest.mark.parametrize(
    ("over", "message"),
    [
        ({"noise": [0.2, 1.5, 0.7]}, "at noise = 1.5: noise must be at most 1"),
        ({"noise": [0.2, -0.5, 0.7]}, "at noise = -0.5"),
        ({"zealots": [2, 3.5, 7]}, "at zealots = 3.5: zealots must be a whole number"),
        ({"zealots": [2, 30, 7]}, "at zealots = 30"),
    ],
)
def test_a_bad_number_among_good_ones_is_found_before_any_work(over, message):
    with pytest.raises(hp.InputError, match=message):
        Sweep(hp.classic.Voter(people=10), over)


@pytest.mark.parametrize(("in_python", "most"), [(1e3, 1), (0, 6)])
def test_points_that_spend_their_time_in_python_use_one_thread(in_python, most, monkeypatch):
    def submit(schedule, claim):
        at_once.append(len(schedule.running) + 1)
        usual(schedule, claim)

    at_once, usual, note = [], Schedule._submit, UsefulThreads.note
    monkeypatch.setattr(Schedule, "_submit", submit)
    monkeypatch.setattr(UsefulThreads, "note", lambda threads, cpu, _: note(threads, cpu, in_python))
    hp.sweep(hp.classic.Voter(people=5), {"noise": np.linspace(0.1, 0.9, 200)}, steps=2, samples=1, workers=3)
    assert max(at_once[6:]) == most  # the first tasks are sent before any is timed


@pytest.mark.parametrize(
    ("over", "message"),
    [({"people": range(10**12)}, "the limit is 10,000,000"), ({"steps": [5, 1e8]}, "fewer recordings")],
)
def test_an_oversized_sweep_is_refused_before_it_is_laid_out(over, message, monkeypatch):
    monkeypatch.setattr("hopinion.runs.memory.available", lambda: 8e9)
    with pytest.raises(hp.InputError, match=message):
        Sweep(hp.classic.Voter(people=10), over, record_every=1)


def test_points_keep_their_fresh_ties_however_many_these_are():
    voters = hp.classic.Voter(people=10, ties="erdos_renyi(degree=3, fresh=True)")
    options = {"steps": 1, "samples": 2, "record_ties": True}
    result = hp.sweep(voters, {"noise": np.linspace(0.1, 0.9, 9)}, seed=1, **options)
    for noise in result.noise.values:
        point = result.sel(noise=noise)
        alone = hp.simulate(voters.replace(noise=noise), seed=point.seed.item(), **options)
        assert np.array_equal(point.tie_speaker, alone.tie_speaker)


def test_shares_that_are_too_large_only_together_are_found_before_any_work():
    voters = hp.classic.MultiVoter(people=9, start={1: 0.3, 2: 0.3, 3: 0.4})
    design = pd.DataFrame({"start.1": [0.1, 0.8, 0.6, 0.2], "start.2": [0.8, 0.1, 0.6, 0.3]})
    with pytest.raises(hp.InputError, match=r"at start\.1 = 0\.6, start\.2 = 0\.6: the shares"):
        Sweep(voters, design)
