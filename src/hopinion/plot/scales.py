"""Where the values of a parameter lie along an axis."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from hopinion.plot.selection import shown

_MOST_TICKS = 12
_MOST_NAMES = 30  # along an axis; of more, only every few are written


def are_numbers(labels: list[Any]) -> bool:
    return all(type(label) in (int, float) for label in labels)


def _is_geometric(values: np.ndarray) -> bool:
    """Whether the values lie more evenly on a logarithmic axis than on a linear one."""
    if values.min() <= 0 or values.max() < 30 * values.min():
        return False
    linear, logarithmic = np.diff(np.sort(values)), np.diff(np.log(np.sort(values)))
    return logarithmic.max() / logarithmic.sum() <= linear.max() / linear.sum()


def _tick_logarithmic(axis: Any, values: np.ndarray) -> None:
    """Label the values themselves if they lie well apart, and else only the powers of ten."""
    axis.set_minor_formatter("")
    gaps = np.diff(np.log(np.sort(values)))
    if gaps.min() >= gaps.sum() / _MOST_TICKS:
        axis.set_ticks(values, [shown(value) for value in values])
        axis.minorticks_off()


def _tick_names(axis: Any, labels: list[Any]) -> None:
    """Write the labels at 0, 1, 2 and so on. They are slanted if they would run into each other."""
    places = range(0, len(labels), math.ceil(len(labels) / _MOST_NAMES))
    texts = [shown(labels[place]) for place in places]
    crowded = axis.axis_name == "x" and not are_numbers(labels) and len("".join(texts)) > 55
    axis.set_ticks(places, texts, **({"rotation": 30, "ha": "right"} if crowded else {}))


def lay_out(ax: Axes, labels: list[Any]) -> tuple[dict[Any, float], bool]:
    """The place of each label on the horizontal axis, and whether the places have a scale."""
    if are_numbers(labels) and np.isfinite(values := np.array(labels, float)).all():
        if _is_geometric(values):
            ax.set_xscale("log")
            _tick_logarithmic(ax.xaxis, values)
        elif ax.get_xscale() == "linear" and (values % 1 == 0).all() and np.ptp(values) > 1:
            ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        return dict(zip(labels, values, strict=True)), True
    _tick_names(ax.xaxis, labels)
    ax.set_xlim(-0.5, len(labels) - 0.5)
    return {label: float(place) for place, label in enumerate(labels)}, False


def cells(axis: Any, labels: list[Any], set_scale: Any) -> tuple[dict[Any, int], np.ndarray, bool]:
    """The cell of each label; the cells' edges and centres in turn; and whether the axis has a scale."""
    scaled = are_numbers(labels) and bool(np.isfinite(np.array(labels, float)).all())
    labels = sorted(labels) if are_numbers(labels) else labels
    centres = np.array(labels if scaled else range(len(labels)), float)
    if logarithmic := scaled and _is_geometric(centres):
        set_scale("log")
        _tick_logarithmic(axis, centres)
        centres = np.log(centres)
    elif not scaled:
        _tick_names(axis, labels)
    elif len(labels) <= _MOST_TICKS:
        axis.set_ticks(centres, [shown(label) for label in labels])
    padded = np.pad(centres, 1, "reflect", reflect_type="odd")
    marks = np.interp(np.arange(0.5, len(centres) + 1, 0.5), np.arange(len(padded)), padded)
    return {label: cell for cell, label in enumerate(labels)}, np.exp(marks) if logarithmic else marks, scaled


def scale_steps(ax: Axes, steps: np.ndarray) -> None:
    """Make the horizontal axis logarithmic if the records grow further apart. Step 0 keeps its place."""
    gaps = np.diff(later := steps[steps > 0])
    if len(later) > 2 and later[-1] >= 10 * later[0] and gaps[-1] >= 2 * gaps[0]:
        if len(later) == len(steps):
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=later.min(), linscale=0.3)
