"""Choose a picture or an animation that fits a result."""

import itertools
import math
import os
from numbers import Real
from typing import Any

import xarray as xr
from matplotlib.axes import Axes

from hopinion.analysis.points import outcome_named
from hopinion.errors import InputError, unknown
from hopinion.plot import style
from hopinion.plot.calibration import calibration
from hopinion.plot.campaigns import campaigns, suits_campaigns
from hopinion.plot.colouring import has_real_opinions
from hopinion.plot.designs import scatter
from hopinion.plot.estimates import MOST_CURVES, curves, heatmap, outcomes
from hopinion.plot.gif import Animation, frames_of, require_gif
from hopinion.plot.measures import scaling, scaling_axis, survival
from hopinion.plot.network import last_picture, moving_network, network, recorded_network
from hopinion.plot.recordings import moving_states, moving_trajectories, states, trajectories
from hopinion.plot.selection import at, caption, has_neurons, parameters_of, values_of
from hopinion.runs.progress import reporting
from hopinion.runs.summary import require_samples, summary_of
from hopinion.runs.threads import Progress
from hopinion.sweeps.repeats import pooled

_FEW = 6  # curves that are easily told apart
_MOST_PANELS = 12
_MOST_SURVIVALS = 14
_ANIMATIONS: dict[str, Any] = {
    "states": moving_states,
    "network": moving_network,
    "trajectories": moving_trajectories,
}


def auto(result: xr.Dataset, outcome: str | None = None, *, sample: int = 0, ax: Axes | None = None) -> Axes:
    """The picture that fits a result.

    A sweep gets curves, or a heat map if two parameters both have many values. If that leaves parameters
    over, each of their values gets a panel, and the first panel is returned. One model gets its recorded
    states, else its recorded ties, else the trajectories of `sample`, else the network with its recorded
    opinions, else its outcomes. Unless an outcome is named, a run with `until` gets its survival curves, and
    a sweep with `average_from` its scaling. A design with too many points for curves gets `scatter`. A
    calibration has a picture of its own, and so has a sweep of `campaigns` among beliefs.

    >>> hp.plot.auto(hp.sweep(hp.Society(people=2), {"p": [0.2, 0.5, 0.9]}, seed=1))
    """
    require_samples(result := pooled(result), "a picture")
    if "calibration" in result.attrs:
        return calibration(result, ax=ax)
    varied = sorted(parameters_of(result), key=lambda name: -len(values_of(result, name)))
    if not varied:
        return _one_model(result, outcome, sample, ax)
    if not outcome and "stop_step" in result:
        if math.prod(result["done"].shape) <= _MOST_SURVIVALS * result.sizes["sample"]:
            return survival(result, ax=ax)
        outcome = "stop_step"
    if not outcome and suits_campaigns(result):
        return campaigns(result, ax=ax)
    if not outcome and "m_mean" in result:
        if x := scaling_axis(result):
            return scaling(result, x=x, ax=ax)
        outcome = "m_mean"
    counts = [len(values_of(result, name)) for name in varied]
    is_sparse_list = "point" in result.dims and math.prod(counts) > 4 * result.sizes["point"]
    if is_sparse_list and _combinations(result, varied[1:]) > MOST_CURVES:
        return scatter(result, outcome, ax=ax)
    if math.prod(counts[1:]) <= _FEW or is_sparse_list:
        return curves(result, outcome, ax=ax)
    draw = curves if counts[1] <= _FEW else heatmap
    if len(varied) == 2:
        return draw(result, outcome, ax=ax)
    if ax is not None or math.prod(counts[2:]) > _MOST_PANELS:
        raise InputError(
            f"too many parameters vary for one picture; choose values of {' or '.join(varied[2:])}"
        )
    return _panels(result, outcome, varied[2:], draw)


def _combinations(design: xr.Dataset, names: list[str]) -> int:
    return len(set(zip(*(design[name].values.tolist() for name in names), strict=True)))


def _one_model(result: xr.Dataset, outcome: str | None, sample: int, ax: Axes | None) -> Axes:
    if outcome in (None, "opinion") and has_real_opinions(result):
        return trajectories(result, sample=sample, ax=ax)
    if outcome:
        return _one_outcome(result, outcome, ax)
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
        return _over_time(result, recorded[0], ax)
    return survival(result, ax=ax) if "stop_step" in result else outcomes(result, ax=ax)


def _one_outcome(result: xr.Dataset, outcome: str, ax: Axes | None) -> Axes:
    """Over time if it was recorded, and else as best its kind allows."""
    name, variable = outcome_named(result, outcome)
    if f"{name}_history" in result:
        return _over_time(result, outcome.replace(name, f"{name}_history", 1), ax)
    if variable.attrs.get("summary") == "time":
        return survival(result, name, ax=ax)
    if variable.size > result.sizes["sample"]:
        return curves(result, outcome, ax=ax)
    only = variable.assign_attrs(summary=summary_of(result, name))
    return outcomes(result[[*{"done"} & result.keys()]].assign({outcome: only}), ax=ax)


def _over_time(result: xr.Dataset, history: str, ax: Axes | None) -> Axes:
    """A curve for each pattern, belief or the like, or a heat map if they are too many."""
    own = outcome_named(result, history)[1].sizes
    counts = [own[dim] for dim in own if dim not in ("sample", "step") and own[dim] > 1]
    if len(counts) == 1 and counts[0] > MOST_CURVES and "step" in own:
        return heatmap(result, history, x="step", ax=ax)
    return curves(result, history, ax=ax)


def _panels(result: xr.Dataset, outcome: str | None, names: list[str], draw: Any) -> Axes:
    choices = list(itertools.product(*(values_of(result, name) for name in names)))
    panels = style.panels(len(choices), 2 if len(choices) <= 4 else 3, (5.2, 3.9))
    for panel, choice in zip(panels, choices, strict=True):
        labels = dict(zip(names, choice, strict=True))
        draw(at(result, labels), outcome, ax=panel).set_title(caption(labels), loc="left", fontsize="medium")
    if draw is heatmap:  # one colour means one value in all panels
        meshes = [panel.collections[0] for panel in panels]
        low, high = zip(*(mesh.get_clim() for mesh in meshes), strict=True)
        for mesh in meshes:
            mesh.set_clim(min(low), max(high))
    return panels[0]


def animate(
    result: xr.Dataset,
    path: str | os.PathLike | None = None,
    *,
    sample: int = 0,
    fps: float = 8,
    kind: str = "auto",
    belief: str | int | None = None,
    progress: Progress | bool = True,
) -> Animation:
    """An animation of one sample: its recorded "states", its "network" or its "trajectories" as they unfold.

    A notebook shows it, and with a `path` it is written as a GIF. `progress` is as in `simulate`.
    By default the `kind` is the first of these that was recorded. `belief` is as in `network`.
    It has `fps` frames a second, and at most 200 frames, spread evenly over the records.

    >>> society = hp.Society(people=2, neurons=400, p=0.97)
    >>> result = hp.simulate(society, steps=2, samples=1, seed=1, record_states=[0, 1, 2])
    >>> hp.plot.animate(result, "talk.gif")
    """
    require_samples(result := pooled(result), "an animation")
    if path is not None:
        require_gif(path)
    if not isinstance(fps, Real) or not 0 < fps <= 50:
        raise InputError(f"fps must be above 0 and at most 50, not {fps!r}")
    if kind == "auto":
        kind = "network" if belief is not None else _kind_of_animation(result)
    if kind not in _ANIMATIONS:
        raise unknown("kind of animation", kind, _ANIMATIONS)
    if belief is not None and kind != "network":
        raise InputError(f"belief is for an animation of a network of beliefs, not of {kind}")
    picture = _ANIMATIONS[kind](result, sample) if belief is None else moving_network(result, sample, belief)
    with reporting(progress, "Drawing") as report:
        animation = Animation(frames_of(picture, report), 1000 / fps)
    if path is not None:
        animation.save(path)
    return animation


def _kind_of_animation(result: xr.Dataset) -> str:
    if has_neurons(result):
        return "states"
    has_overlaps = result.attrs.get("model") in ("society", "hopfield")
    return "trajectories" if has_overlaps and not recorded_network(result) else "network"
