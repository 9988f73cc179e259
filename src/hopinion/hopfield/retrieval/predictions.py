"""What theory says of a `Retrieval`, as the lines that `Retrieval.theory` gives to plots."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hopinion.hopfield.learning.hebb import Hebb
from hopinion.hopfield.retrieval.parameters import RetrievalParameters
from hopinion.theory import network as theory

Lines = dict[str, tuple]


def predictions(model: RetrievalParameters, x: str, y: str) -> Lines:
    """Of `y`, an outcome or a second parameter, against the parameter `x`."""
    if x == "temperature" and y in ("load", "patterns"):
        return {label: line[::-1] for label, line in predictions(model, y, x).items()}
    if x not in ("load", "patterns"):
        return _lines(model, x, y)
    lines, unit = {}, model.neurons if x == "patterns" else 1
    for label, (loads, values) in _lines(model, "load", y).items():
        lines[label.format(_rounded(loads * unit)) if values is None else label] = loads * unit, values
    return lines


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if 100 <= number < 1e6 else f"{number:.3g}"


def _lines(model: RetrievalParameters, x: str, y: str) -> Lines:
    """The label of a vertical line at a load has {} for its place, which depends on the axis."""
    rule, load = model.rule(), model.pattern_count / model.neurons
    if model.thresholds is not None or (model.activity and rule.name != "covariance"):
        return {}
    if not isinstance(rule, Hebb):
        return _other_rule_against_load(model, y) if x == "load" else {}
    if x == "load" and y in ("stable", "one_step_error"):
        return _one_step_against_load(model.neurons, rule.self_coupling, y)
    if rule.self_coupling:
        return {}
    if x == "load":
        return _phase_lines() if y == "temperature" else _against_load(model.temperature, y)
    if x == "temperature":
        return _against_temperature(load, y)
    return _against_noise(load, model.temperature, y) if x == "noise" else {}


def _falling_at(limit: float, overlap: Callable[[np.ndarray], Any]) -> Lines:
    """An overlap from 0 up to the limit at which it drops to 0, with more points where it is steep."""
    xs = (1 - 1e-6) * limit * (1 - np.linspace(1, 0, 40) ** 2)
    return {"theory, N → ∞": (np.r_[xs, limit], np.r_[overlap(xs), 0])}


def _capacity(limit: float) -> Lines:
    return {"capacity {}, N → ∞": (limit, None)}


def _one_step_against_load(neurons: int, self_coupling: bool, outcome: str) -> Lines:
    loads = np.unique(np.geomspace(1, neurons, 400).round()) / neurons
    error = theory.one_step_error(loads, neurons, self_coupling)
    if outcome == "stable":
        return {"theory, independent neurons": (loads, (1 - error) ** neurons)}
    return {"theory": (loads, error)}


def _against_load(temperature: float, outcome: str) -> Lines:
    limit = theory.capacity(temperature)
    if outcome == "overlap" and limit:
        return _falling_at(limit, lambda loads: theory.overlap(loads, temperature))
    return _capacity(limit) if outcome in ("retrieved", "noise") else {}


def _other_rule_against_load(model: RetrievalParameters, outcome: str) -> Lines:
    rule, neurons = model.rule(), model.neurons
    if outcome == "stable" and neurons > 1 and (limit := rule.stable_load(neurons)) and limit < np.inf:
        return {"theory, about {}": (limit, None)}
    if not rule.shift or model.temperature or outcome not in ("overlap", "retrieved"):
        return {}
    limit = theory.sequence_capacity()
    return _capacity(limit) if outcome == "retrieved" else _falling_at(limit, theory.sequence_overlap)


def _against_noise(load: float, temperature: float, outcome: str) -> Lines:
    if outcome == "overlap" and (level := theory.overlap(load, temperature)):
        return {"retrieval state, N → ∞": (None, level)}
    # A cue with half of its neurons flipped knows nothing of the pattern.
    return {"widest basin, load → 0": (0.5, None)} if outcome == "retrieved" else {}


def _against_temperature(load: float, outcome: str) -> Lines:
    if outcome == "persistence":
        return {"spin glass ends": (theory.spin_glass_temperature(load), None)}
    if outcome not in ("overlap", "retrieved") or np.isnan(limit := theory.retrieval_temperature(load)):
        return {}
    if outcome == "retrieved":
        return {"retrieval ends, N → ∞": (limit, None)}
    return _falling_at(limit, lambda temperatures: theory.overlap(load, temperatures))


def _phase_lines() -> Lines:
    temperatures, loads = np.linspace(0, 1, 41), np.linspace(0, 1, 101) ** 2
    return {
        "retrieval ends": (theory.capacity(temperatures), temperatures),
        "patterns stop being lowest": (theory.ground_capacity(temperatures), temperatures),
        "spin glass ends": (loads, theory.spin_glass_temperature(loads)),
    }
