"""A mind as a signed graph of its beliefs."""

import os
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy.cluster import hierarchy

from hopinion.beliefs.mind import as_mind
from hopinion.errors import InputError
from hopinion.parameters import Number, Parameters
from hopinion.plot import style

_MOST_BELIEFS = 200
_LINES_PER_BELIEF = 5
_LONGEST_NAME = 32
_WIDEST = 6  # points


class _Look(Parameters):
    weakest: Number


def mind(network: Any, *, weakest: float | None = None, ax: Axes | None = None) -> Axes:
    """The beliefs on a circle, with strongly coupled ones side by side, and a line for each coupling.

    Args:
        network: A `Hopfield` with symmetric weights, the file of one, or the `mind` of a `Beliefs`.
        weakest: The least |w| that is drawn. By default all are, or the strongest five for each belief.
        ax: The axes to draw on.
    """
    if not (isinstance(network, str | os.PathLike) or hasattr(type(network), "neurons")):
        raise InputError(f"mind draws a Hopfield network or the file of one, not {type(network).__name__}")
    if getattr(network, "neurons", 0) > _MOST_BELIEFS or (held := as_mind(network)).neurons > _MOST_BELIEFS:
        raise InputError(f"a graph holds at most {_MOST_BELIEFS} beliefs; plot.weights draws more")
    if not held.symmetric:
        raise InputError("a graph of beliefs needs symmetric weights; plot.weights draws any")
    angles = np.empty(held.neurons)
    angles[_seating(held.weights)] = np.pi / 2 - 2 * np.pi * np.arange(held.neurons) / held.neurons
    places = np.c_[np.cos(angles), np.sin(angles)]
    side = float(np.clip(4.5 + held.neurons / 16, 5.5, 13))
    ax = style.axes(ax, size=(side + 0.6, side))
    _draw_couplings(ax, held.weights, places, None if weakest is None else _Look(weakest=weakest).weakest)
    ax.scatter(
        places[:, 0], places[:, 1], s=min(110, 2500 / held.neurons), c="white", edgecolors="0.15", zorder=3
    )
    names = [str(label) for label in held.labels]
    for name, angle, place in zip(names, angles, places, strict=True):
        shown = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        _write(ax, shown, angle, place, len(names))
    reach = 1.15 + 0.2 * min(max(map(len, names)), _LONGEST_NAME) / side
    height = reach if len(names) > 16 else 1.25
    ax.set(xlim=(-reach, reach), ylim=(-height, height), aspect="equal")
    ax.set_axis_off()
    return ax


def _seating(weights: np.ndarray) -> np.ndarray:
    """The beliefs in their order around the circle."""
    sizes = abs(weights)[np.triu_indices(len(weights), 1)]
    if len(weights) < 4 or not sizes.any():
        return np.arange(len(weights))
    return hierarchy.leaves_list(hierarchy.linkage(sizes.max() - sizes, "average", optimal_ordering=True))


def _draw_couplings(ax: Axes, weights: np.ndarray, places: np.ndarray, weakest: float | None) -> None:
    pairs = np.argwhere(np.triu(weights))
    pairs = pairs[np.argsort(abs(weights[*pairs.T]), kind="stable")]  # the strongest on top
    total, values = len(pairs), weights[*pairs.T]
    drawn = slice(-_LINES_PER_BELIEF * len(weights), None) if weakest is None else abs(values) >= weakest
    pairs, values = pairs[drawn], values[drawn]
    if not len(values):
        return
    # Each line bows toward the middle, so that those between neighbours do not hide along the rim.
    along, (one, other) = np.linspace(0, 1, 24)[:, None, None], places[pairs.T]
    curves = (1 - along) ** 2 * one + 0.55 * along * (1 - along) * (one + other) + along**2 * other
    largest, widest = abs(values[-1]), _WIDEST * min(1, 3 / np.sqrt(len(weights)))
    shares = abs(values) / largest
    colours = [style.COLOURS[int(value < 0)] for value in values]
    look = {"colors": colours, "linewidths": 0.3 + widest * shares, "alpha": 0.35 + 0.6 * shares}
    ax.add_collection(LineCollection(list(curves.swapaxes(0, 1)), **look))
    handles = []
    for value, colour in (max(values.max(), 0), style.COLOURS[0]), (min(values.min(), 0), style.COLOURS[1]):
        if value:
            label = f"w = {value:+.2g}".replace("-", "−")
            handles.append(Line2D([], [], color=colour, lw=0.3 + widest * abs(value) / largest, label=label))
    title = f"the strongest {len(values):,} of {total:,} couplings" if len(values) < total else None
    style.legend_below(ax, handles, 0, ncols=2, fontsize="small", title=title, title_fontsize="small")


def _write(ax: Axes, name: str, angle: float, place: np.ndarray, count: int) -> None:
    """Few names stand level, and many like spokes."""
    x, y = place
    look: dict[str, Any]
    if count <= 16:
        look = {"ha": "center" if abs(x) < 0.05 else "left" if x > 0 else "right"}
        look["va"] = "center" if abs(y) < 0.8 else "bottom" if y > 0 else "top"
    else:
        look = {"ha": "left" if x > 0 else "right", "va": "center", "rotation_mode": "anchor"}
        look |= {"rotation": np.degrees(angle) + 180 * (x <= 0), "fontsize": "small" if count < 100 else 7}
    ax.annotate(style.literal(name), (x, y), (9 * x, 9 * y), textcoords="offset points", **look)
