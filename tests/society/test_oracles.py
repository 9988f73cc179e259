"""Values from an independent neuron-by-neuron program, and closed forms, within 4.5 standard errors."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest

import hopinion as hp
from hopinion.society.engines.choice import ENGINES

ROWS = list(csv.DictReader(Path(__file__).with_name("oracles.csv").read_text().splitlines()))


def society_of(row):
    return hp.Society(
        **{name: float(row[name]) for name in ("people", "neurons", "patterns", "p", "temperature", "core")},
        **{name: row[name] for name in ("order", "ties", "rule")},
        zealots=dict.fromkeys(range(int(row["zealots"])), 1),
        bias=float(row["bias"]) * np.eye(int(row["patterns"]))[0],
    )


def rates_agree(ours, theirs, their_samples=math.inf):
    weight = 1 / (1 + their_samples / ours.size)
    pooled = weight * float(ours.mean()) + (1 - weight) * theirs
    error = math.sqrt(pooled * (1 - pooled) * (1 / ours.size + 1 / their_samples))
    return abs(float(ours.mean()) - theirs) <= 4.5 * error


def misses(society, row, engine, samples):
    result = hp.simulate(society, steps=int(row["steps"]), samples=samples, seed=1, engine=engine)
    theirs = int(row["samples"])
    rates = [name for name in ("consensus", "victory") if row[name]]
    wrong = [name for name in rates if not rates_agree(result[name], float(row[name]), theirs)]
    for name in ("conviction", "undecided"):
        spread = max(float(row[f"{name}_sd"]), float(result[name].std()))
        if abs(result[name].mean() - float(row[name])) > 4.5 * spread * math.sqrt(1 / samples + 1 / theirs):
            wrong.append(name)
    return wrong


CASES = [
    (engine, line)
    for engine in ("packed", "small", "counts")
    for line, row in enumerate(ROWS)
    if not ENGINES[engine].obstacle(society_of(row))
]


@pytest.mark.parametrize(("engine", "line"), CASES)
def test_table(engine, line):
    row = ROWS[line]
    society = society_of(row)
    affordable = 4e8 / (ENGINES[engine].step_cost(society) * int(row["steps"]))
    assert misses(society, row, engine, int(np.clip(affordable, 40, int(row["samples"])))) == []


def test_counts_takes_all_but_the_large_groups():
    taken = {line for engine, line in CASES if engine == "counts"}
    assert [row["people"] for line, row in enumerate(ROWS) if line not in taken] == ["21", "100"]


@pytest.mark.parametrize("line", [8, 9, 25])
def test_table_on_the_plain_engine(line):
    assert misses(society_of(ROWS[line]), ROWS[line], "plain", 300 if line < 10 else 40) == []


@pytest.mark.parametrize(
    ("line", "wrong"), [(4, {"p": 0.68}), (8, {"order": "random"}), (22, {"rule": "voter"})]
)
def test_twin_a_wrong_model_misses_the_table(line, wrong):
    assert misses(society_of(ROWS[line]).replace(**wrong), ROWS[line], "packed", 3000)


@pytest.mark.parametrize(
    ("people", "p", "consensus"),
    [
        (2, 0.3, 1 / 2),
        (2, 0.36, 1 / 4),
        (2, 0.99, 1 / 4),
        (4, 0.1, 1 / 8),
        (4, 0.5, 1 / 64),
        (4, 0.8, 25 / 64),
    ],
)
def test_closed_forms_for_a_brain(people, p, consensus):
    society, samples = (
        hp.Society(people=people, neurons=1e11, p=p, order="sequential"),
        1000 if people == 2 else 400,
    )
    result = hp.simulate(society, steps=1000, samples=samples, seed=1)
    assert result.attrs["engine"] == "counts"
    assert rates_agree(result.consensus, consensus)


LARGE = {1e4: (0.36, 0.99, 1.00, 1.00), 1e6: (0.26, 0.25, 0.25, 0.37), 1e11: (0.25, 0.25, 0.25, 0.24)}


@pytest.mark.parametrize("neurons", LARGE)
def test_two_people_at_high_p(neurons):
    for p, consensus in zip((0.9, 0.93, 0.97, 0.99), LARGE[neurons], strict=True):
        society = hp.Society(people=2, neurons=neurons, p=p, order="sequential")
        result = hp.simulate(society, steps=1000, samples=1000, seed=1, engine="counts")
        assert rates_agree(result.consensus, consensus, 4000)


@pytest.mark.parametrize("engine", ["packed", "counts"])
def test_a_deadlock_has_the_overlap_of_theory(engine):
    society = hp.Society(people=2, neurons=1e6, p=0.4, start=[1, -1])
    overlap = hp.simulate(society, steps=50, samples=1, seed=1, engine=engine).overlap[0, :, 0]
    assert overlap.values == pytest.approx([3 / 7, -3 / 7], abs=4.5e-3)


def test_a_small_bias_decides_a_large_mind():
    result = hp.simulate(hp.Society(neurons=1e8, p=0, bias=[0.01, 0]), steps=10, samples=200, seed=1)
    assert (result.opinion == 1).all()


@pytest.mark.parametrize("engine", ["packed", "counts", "plain"])
def test_weights_and_direction(engine):
    influence = np.array([[0, 0, 0], [3, 0, 0], [1, 0, 0]])  # from row to column
    society = hp.Society(ties=influence, neurons=1e5, p=1, zealots={1: 1, 2: -1})
    overlap = hp.simulate(society, steps=1, samples=1, seed=1, engine=engine).overlap[0, :, 0]
    assert overlap.values == pytest.approx([0.5, 1, -1], abs=4.5 * math.sqrt(0.75 / 1e5))
