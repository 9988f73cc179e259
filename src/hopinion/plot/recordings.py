"""Pictures of one recorded sample: overlaps or opinions over time, and people's neurons."""

import math
from itertools import cycle
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from hopinion.errors import InputError
from hopinion.plot import scales, style
from hopinion.plot.colouring import has_real_opinions
from hopinion.plot.gif import MOST_FRAMES, MovingPicture
from hopinion.plot.selection import evenly, one_sample, require_step, shown

_IN_A_ROW = 8  # people; more are shown at one step only
_MOST_STEPS = 6
_MOST_TITLES = 64
_MOST_PEOPLE = 1000
_MOST_PIXELS = 2000  # along a row of tiles; beyond it, only every few neurons are drawn
_MOST_OWN = 4  # patterns that are shown for each person


def trajectories(result: xr.Dataset, *, sample: int = 0, ax: Axes | None = None) -> Axes:
    """Each person's overlap with each pattern over time, in one sample that was run with `record_every`.

    In a model with real opinions it draws those, in the colours that `network` gives them at the end. It
    leaves out most of the time after the sample froze. Of more than 1,000 people, it draws so many at random.

    >>> society = hp.Society(people=2, p=0.97)
    >>> hp.plot.trajectories(hp.simulate(society, steps=50, samples=1, seed=1, record_every=1))
    """
    if has_real_opinions(result):
        history, ax = _opinions(result, sample), style.axes(ax)
        lines = history.values[style.chosen_lines(ax, len(history), "people")]
        style.faint_lines(ax, history["step"].values, lines, style.SCALE(lines[:, -1]))
        ax.set(ylabel="opinion", ylim=(-0.02, 1.02))
    else:
        history, ax = _overlaps(result, sample), style.axes(ax)
        _draw_overlaps(ax, history)
    steps = history["step"].values
    scales.scale_steps(ax, np.atleast_1d(result["step"].values))
    ax.set(xlabel="step", xlim=(steps[0], max(steps[-1], steps[0] + 1)))
    return ax


def _draw_overlaps(ax: Axes, history: xr.DataArray) -> None:
    """Each pattern has a colour. A few people are told apart by dashes."""
    people, steps = history["person"].values, history["step"].values
    few, chosen = len(people) <= len(style.DASHES), style.chosen_lines(ax, len(people), "people")
    key = {}
    for pattern, lines, colour in zip(history["pattern"].values, history.values, cycle(style.COLOURS)):
        if few:
            for line, dashes in zip(lines, style.DASHES, strict=False):
                ax.plot(steps, line, color=colour, ls=dashes, lw=1.4)
        else:
            style.faint_lines(ax, steps, lines[chosen], colour)
        if len(history) <= len(style.COLOURS):  # else colours repeat
            key[f"pattern {shown(pattern)}"] = Line2D([], [], color=colour)
    if few and len(people) > 1:
        for person, dashes in zip(people, style.DASHES, strict=False):
            key[f"person {shown(person)}"] = Line2D([], [], color="0.3", ls=dashes)
    ax.axhline(0, color=style.GREY, lw=0.6, zorder=0)
    ax.set(ylabel="overlap", ylim=(-1.05, 1.05))
    if key:
        style.legend_beside(ax, key.values(), list(key))


def _opinions(result: xr.Dataset, sample: int) -> xr.DataArray:
    """By person and step, up to a stop, or a little beyond the freeze."""
    history = one_sample(result, "opinion_history", sample, "record_every").dropna("step", how="all")
    history = history if "person" in history.dims else history.expand_dims("person")
    if "frozen_step" in result:
        frozen = one_sample(result, "frozen_step", sample, "").fillna(np.inf).item()
        history = history.isel(step=slice(np.searchsorted(history["step"], 1.25 * frozen + 1) + 1))
    return history.dropna("person").transpose("person", "step")


def _overlaps(result: xr.Dataset, sample: int) -> xr.DataArray:
    if "overlap_history" not in result and result.attrs.get("model") not in ("society", "hopfield"):
        raise InputError(
            "trajectories need real opinions and record='opinion'; curves draws other recorded outcomes"
        )
    history = one_sample(result, "overlap_history", sample, "record_every and record='overlap'")
    for dim in {"pattern", "person", "step"} - set(history.dims):  # one network has only steps
        history = history.expand_dims(dim if dim in history.coords else {dim: [1]})
    return history.transpose("pattern", "person", "step")


def states(result: xr.Dataset, *, sample: int = 0, step: int | None = None, ax: Axes | None = None) -> Axes:
    """People's neurons as L × L images, black for +1, in one sample that was run with `record_states`.

    The stored patterns come first, and learned ones below each step's states. Of private and learned patterns
    it shows the first 4, for up to 64 people. Without `step`, up to 8 people get a row for each of up to 6
    recorded steps (3 if they learn), and more people are shown at the last one.

    >>> society = hp.Society(people=2, neurons=400, p=0.97)
    >>> hp.plot.states(hp.simulate(society, steps=10, samples=1, seed=1, record_states=[0, 2, 10]))
    """
    state = _state(result, sample)
    steps = state["state_step"].values.tolist()
    require_step(step, steps)
    if step is not None or state.sizes["person"] > _IN_A_ROW:
        steps = steps[-1:] if step is None else [step]
    patterns = _patterns(result, sample, state.sizes["person"])
    learned = patterns is not None and "state_step" in patterns.dims
    return _draw_states(state, patterns, evenly(steps, _MOST_STEPS // 2 if learned else _MOST_STEPS), ax)


def _state(result: xr.Dataset, sample: int) -> xr.DataArray:
    state = one_sample(result, "state", sample, "record_states")
    if set(state.dims) != {"state_step", "person", "neuron"}:
        raise InputError("only the states of a society are images")
    if state.sizes["person"] > _MOST_PEOPLE:
        raise InputError(
            f"a picture holds {_MOST_PEOPLE:,} people; choose some, as with isel(person=slice(50))"
        )
    return state.transpose("state_step", "person", "neuron")


def _patterns(result: xr.Dataset, sample: int, people: int) -> xr.DataArray | None:
    """Those to show: by step if they are learned, and by person if they are private."""
    learned = "learned_pattern" in result and result["learned_pattern"].sel(sample=sample).notnull().any()
    name = "learned_pattern" if learned else "stored_pattern"
    if name not in result or ("person" in result[name].dims and people > _MOST_TITLES):
        return None
    patterns = one_sample(result, name, sample, "record_states")
    return patterns.isel(pattern=slice(_MOST_OWN if "person" in patterns.dims else max(_width(people), 4)))


def _width(people: int) -> int:
    return people if people <= _IN_A_ROW else math.ceil(math.sqrt(people * 1.5))


def _rows(
    state: xr.DataArray, patterns: xr.DataArray | None, steps: list[int]
) -> list[tuple[str, list[str], np.ndarray]]:
    """The heading, the titles and the neurons of each row."""
    people = [f"person {shown(person)}" for person in state["person"].values]
    rows, blocks = [], [(f"step {step:,}", state.sel(state_step=step)) for step in steps]

    def own(copies: xr.DataArray) -> list[tuple[str, xr.DataArray]]:
        return [(f"pattern {label}", copies.sel(pattern=label)) for label in copies["pattern"].values]

    if patterns is not None:
        if "person" not in patterns.dims:
            rows.append(
                ("stored", [f"pattern {label}" for label in patterns["pattern"].values], patterns.values)
            )
        elif "state_step" not in patterns.dims:
            blocks = own(patterns) + blocks
        else:
            by_step = zip(blocks, steps, strict=True)
            blocks = [
                block for first, step in by_step for block in (first, *own(patterns.sel(state_step=step)))
            ]
    width = _width(len(people))
    for number, (heading, neurons) in enumerate(blocks):
        for first in range(0, len(people), width):
            titles = people[first : first + width] if not number and len(people) <= _MOST_TITLES else []
            rows.append((heading * (not first), titles, neurons.values[first : first + width]))
    return rows


def _draw_states(
    state: xr.DataArray, patterns: xr.DataArray | None, steps: list[int], ax: Axes | None
) -> Axes:
    rows = _rows(state, patterns, steps)
    width = max(len(neurons) for *_, neurons in rows)
    inches = min(1.3, 10 / width, 12 / len(rows))
    ax = style.axes(ax, size=(0.9 + inches * width, 0.2 + 1.15 * inches * len(rows)))
    top = 0.0
    for heading, titles, neurons in rows:
        top += 0.25 if titles else 0.08
        ax.text(-0.1, top + 0.5, heading, ha="right", va="center", fontsize="small")
        for column, title in enumerate(titles):
            ax.text(1.08 * column + 0.5, top - 0.04, title, ha="center", fontsize=min(8.5, 9 * inches))
        _draw_row(ax, neurons, top, _MOST_PIXELS // width)
        top += 1
    ax.set(xlim=(-0.8 / inches, 1.08 * width), ylim=(top + 0.02, 0), aspect="equal")
    ax.set_axis_off()
    return ax


def _draw_row(ax: Axes, neurons: np.ndarray, top: float, pixels: int) -> None:
    """Squares side by side."""
    for column, values in enumerate(neurons):
        place = (1.08 * column, 1.08 * column + 1, top + 1, top)
        ax.imshow(
            _square(values, pixels), style.SPINS, vmin=-1, vmax=1, extent=place, interpolation="nearest"
        )
    frames = [
        [(x, top), (x + 1, top), (x + 1, top + 1), (x, top + 1), (x, top)]
        for x in 1.08 * np.arange(len(neurons))
    ]
    ax.add_collection(LineCollection(frames, color="0.5", lw=0.5))


def _square(neurons: np.ndarray, pixels: int) -> np.ndarray:
    """At most so many pixels wide. Where the neurons do not fill it, the rest is NaN, which is drawn grey."""
    side = math.isqrt(len(neurons) - 1) + 1
    square = np.full(side * side, np.nan, np.float32)
    square[: len(neurons)] = neurons
    stride = -(-side // max(pixels, 1))
    return square.reshape(side, side)[::stride, ::stride]


def moving_states(result: xr.Dataset, sample: int) -> MovingPicture:
    """The neurons at each recorded step."""
    state = _state(result, sample)
    steps = evenly(state["state_step"].values.tolist(), MOST_FRAMES)
    patterns = _patterns(result, sample, state.sizes["person"])
    ax = _draw_states(state, patterns, steps[-1:], None)
    # `_draw_states` has made the texts and the images row by row.
    headings = [text for text in ax.texts if text.get_text() == f"step {steps[-1]:,}"]

    def show(step: int) -> list[Any]:
        for text in headings:
            text.set_text(f"step {step:,}")
        everyone = (values for *_, neurons in _rows(state, patterns, [step]) for values in neurons)
        for image, values in zip(ax.images, everyone, strict=True):
            image.set_data(_square(values, image.get_size()[0]))
        return [*ax.images, *ax.collections, *headings]

    return MovingPicture(ax, steps, show)


def moving_trajectories(result: xr.Dataset, sample: int) -> MovingPicture:
    """The trajectories, from which a curtain draws back."""
    ax = trajectories(result, sample=sample)
    steps = (_opinions if has_real_opinions(result) else _overlaps)(result, sample)["step"].values.tolist()
    curtain = ax.axvspan(steps[0], steps[-1] + 1, color="white")

    def show(step: int) -> list[Any]:
        curtain.set_x(step)
        return [curtain, *ax.spines.values()]

    return MovingPicture(ax, evenly(steps, MOST_FRAMES), show)
