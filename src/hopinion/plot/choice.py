"""Choose a picture that fits a result."""

import itertools
import math
from typing import Any

import matplotlib.pyplot as plt
import xarray as xr
from matplotlib.axes import Axes

from hopinion.analysis.points import require_samples
from hopinion.errors import InputError
from hopinion.plot.estimates import curves, heatmap, outcomes
from hopinion.plot.measures import scaling, scaling_axis, survival
from hopinion.plot.network import last_picture, network
from hopinion.plot.recordings import states, trajectories
from hopinion.plot.selection import at, caption, has_neurons, parameters_of, values_of

_FEW = 6  # curves that are easily told apart
_MOST_PANELS = 12
_MOST_SURVIVALS = 14


def auto(result: xr.Dataset, outcome: str | None = None, *, sample: int = 0, ax: Axes | None = None) -> Axes:
    """The picture that fits a result.

    A sweep gets curves, or a heat map if two parameters both have many values. If that leaves parameters
    over, each of their values gets a panel, and the first panel is returned. One model gets its recorded
    states, else its recorded ties, else the trajectories of `sample`, else the network with its recorded
    opinions, else its outcomes. Unless an outcome is named, a run with `until` gets its survival curves, and
    a sweep with `average_from` its scaling.
    """
    require_samples(result, "a picture")
    varied = sorted(parameters_of(result), key=lambda name: -len(values_of(result, name)))
    if not varied:
        return _one_model(result, outcome, sample, ax)
    if not outcome and "stop_step" in result:
        if math.prod(result["done"].shape) <= _MOST_SURVIVALS * result.sizes["sample"]:
            return survival(result, ax=ax)
        outcome = "stop_step"
    if not outcome and "m_mean" in result:
        if x := scaling_axis(result):
            return scaling(result, x=x, ax=ax)
        outcome = "m_mean"
    counts = [len(values_of(result, name)) for name in varied]
    if math.prod(counts[1:]) <= _FEW or (
        "point" in result.dims and math.prod(counts) > 4 * result.sizes["point"]
    ):
        return curves(result, outcome, ax=ax)
    draw = curves if counts[1] <= _FEW else heatmap
    if len(varied) == 2:
        return draw(result, outcome, ax=ax)
    if ax is not None or math.prod(counts[2:]) > _MOST_PANELS:
        raise InputError(
            f"too many parameters vary for one picture; choose values of {' or '.join(varied[2:])}"
        )
    return _panels(result, outcome, varied[2:], draw)


def _one_model(result: xr.Dataset, outcome: str | None, sample: int, ax: Axes | None) -> Axes:
    if outcome:
        return curves(result, outcome, ax=ax)
    if has_neurons(result):
        return states(result, sample=sample, ax=ax)
    prefers_network = "tie_speaker" in result or "overlap_history" not in result
    if prefers_network and (step := last_picture(result, sample)) is not None:
        return network(result, sample=sample, step=step, ax=ax)
    if "overlap_history" in result:
        return trajectories(result, sample=sample, ax=ax)
    recorded = [str(name) for name, variable in result.data_vars.items() if variable.dims[-1:] == ("step",)]
    recorded += [name for name in ("share_history", "activity_history") if name in result]
    if recorded:
        return curves(result, recorded[0], ax=ax)
    return survival(result, ax=ax) if "stop_step" in result else outcomes(result, ax=ax)


def _panels(result: xr.Dataset, outcome: str | None, names: list[str], draw: Any) -> Axes:
    choices = list(itertools.product(*(values_of(result, name) for name in names)))
    columns = 2 if len(choices) <= 4 else 3
    rows = -(-len(choices) // columns)
    figure = plt.figure(figsize=(5.2 * columns, 3.9 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(len(choices))]
    for panel, choice in zip(panels, choices, strict=True):
        labels = dict(zip(names, choice, strict=True))
        panel.spines[["top", "right"]].set_visible(False)
        draw(at(result, labels), outcome, ax=panel).set_title(caption(labels), loc="left", fontsize="medium")
    if draw is heatmap:  # one colour means one value in all panels
        meshes = [panel.collections[0] for panel in panels]
        low, high = zip(*(mesh.get_clim() for mesh in meshes), strict=True)
        for mesh in meshes:
            mesh.set_clim(min(low), max(high))
    return panels[0]
