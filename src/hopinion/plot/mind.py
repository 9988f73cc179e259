"""A mind as a signed graph of its beliefs, and several minds side by side."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.cluster import hierarchy

from hopinion.beliefs.mind import as_mind
from hopinion.errors import InputError
from hopinion.parameters import Number, Parameters
from hopinion.plot import style

_MOST_BELIEFS = 200
_MOST_MINDS = 12
_LINES_PER_BELIEF = 5
_WIDEST = 6  # points


class _Look(Parameters):
    weakest: Number


def mind(network: Any, *, weakest: float | None = None, ax: Axes | None = None) -> Axes:
    """The beliefs on a circle, with strongly coupled ones side by side, and a line for each coupling.

    Args:
        network: A `Hopfield` with symmetric weights, the file of one, or the `mind` of a `Beliefs`.
        weakest: The least |w| that is drawn. By default all are, or the strongest five for each belief.
        ax: The axes to draw on.

    >>> chance = np.random.default_rng(1).random((2, 1000))
    >>> table = pd.DataFrame({"tax": chance[0] < 0.6, "aid": chance[0] + chance[1] < 1})
    >>> hp.plot.mind(hp.Hopfield.fit(table))
    """
    held = _drawable(network)
    side = _side(held)
    ax = style.axes(ax, size=(side + 0.6, side))
    _draw(ax, held, abs(held.weights), weakest)
    return ax


def minds(networks: Any, *, weakest: float | None = None, axes: Sequence[Axes] | None = None) -> Figure:
    """Minds side by side, with the beliefs in the same places and the lines on one scale.

    Args:
        networks: What `compare_groups` gave, or a mapping from titles to minds that have the same beliefs.
        weakest: The least |w| that is drawn. By default, the pairs that are strongest in any of the minds.
        axes: One for each mind.

    >>> chance = np.random.default_rng(1).random((2, 1000))
    >>> table = pd.DataFrame({"tax": chance[0] < 0.6, "aid": chance[0] + chance[1] < 1})
    >>> hp.plot.minds({"early": hp.Hopfield.fit(table[:500]), "late": hp.Hopfield.fit(table[500:])})
    """
    networks = getattr(networks, "minds", networks)
    if isinstance(networks, list | tuple):
        networks = {f"mind {place + 1}": network for place, network in enumerate(networks)}
    if not isinstance(networks, Mapping) or not networks:
        raise InputError(
            'minds draws a comparison of groups, or minds by title, as in {"young": a, "old": b}'
        )
    if len(networks) > _MOST_MINDS and axes is None:
        raise InputError(f"a picture holds at most {_MOST_MINDS} minds, not {len(networks):,}")
    held = {title: _drawable(network) for title, network in networks.items()}
    first = next(iter(held.values()))
    held = {title: _in_order(each, first.labels) for title, each in held.items()}
    if axes is None:
        axes = style.panels(len(held), 4, (_side(first) + 0.6, _side(first) + 0.3))
    if len(axes) != len(held):
        raise InputError(f"{len(held)} minds need as many axes, not {len(axes)}")
    sizes = np.max([abs(each.weights) for each in held.values()], axis=0)
    for ax, (title, each) in zip(axes, held.items(), strict=True):
        _draw(ax, each, sizes, weakest)
        ax.set_title(style.literal(title), fontweight="bold")
    return cast(Figure, axes[0].get_figure(root=True))


class _Graph(NamedTuple):
    weights: np.ndarray
    labels: tuple[Any, ...]


def _drawable(network: Any) -> _Graph:
    if not (isinstance(network, str | os.PathLike) or hasattr(type(network), "neurons")):
        raise InputError(f"mind draws a Hopfield network or the file of one, not {type(network).__name__}")
    if getattr(network, "neurons", 0) > _MOST_BELIEFS or (held := as_mind(network)).neurons > _MOST_BELIEFS:
        raise InputError(f"a graph holds at most {_MOST_BELIEFS} beliefs; plot.weights draws more")
    if not held.symmetric:
        raise InputError("a graph of beliefs needs symmetric weights; plot.weights draws any")
    return _Graph(held.weights, held.labels)


def _in_order(graph: _Graph, labels: tuple[Any, ...]) -> _Graph:
    if differing := set(graph.labels) ^ set(labels):
        raise InputError(
            f"the minds must have the same beliefs, but not all have {min(map(str, differing))!r}"
        )
    places = [graph.labels.index(label) for label in labels]
    return _Graph(graph.weights[np.ix_(places, places)], labels)


def _side(graph: _Graph) -> float:
    """In inches."""
    return float(np.clip(4.5 + len(graph.labels) / 16, 5.5, 13))


def _draw(ax: Axes, graph: _Graph, sizes: np.ndarray, weakest: float | None) -> None:
    """`sizes` has the largest |w| of each pair among all minds in the picture. It fixes layout and scale."""
    count = len(graph.labels)
    angles = np.empty(count)
    angles[_circular_order(sizes)] = np.pi / 2 - 2 * np.pi * np.arange(count) / count
    places = np.c_[np.cos(angles), np.sin(angles)]
    _draw_couplings(
        ax, graph.weights, sizes, places, None if weakest is None else _Look(weakest=weakest).weakest
    )
    ax.scatter(places[:, 0], places[:, 1], s=min(110, 2500 / count), c="white", edgecolors="0.15", zorder=3)
    names = [style.shortened(label) for label in graph.labels]
    for name, angle, place in zip(names, angles, places, strict=True):
        _write(ax, name, angle, place, count)
    reach = 1.15 + 0.2 * max(map(len, names)) / _side(graph)
    height = reach if count > 16 else 1.25
    ax.set(xlim=(-reach, reach), ylim=(-height, height), aspect="equal")
    ax.set_axis_off()


def _circular_order(weights: np.ndarray) -> np.ndarray:
    """The beliefs in their order around the circle."""
    sizes = abs(weights)[np.triu_indices(len(weights), 1)]
    if len(weights) < 4 or not sizes.any():
        return np.arange(len(weights))
    return hierarchy.leaves_list(hierarchy.linkage(sizes.max() - sizes, "average", optimal_ordering=True))


def _draw_couplings(
    ax: Axes, weights: np.ndarray, sizes: np.ndarray, places: np.ndarray, weakest: float | None
) -> None:
    pairs = np.argwhere(np.triu(sizes))
    if weakest is None:
        pairs = pairs[np.argsort(sizes[*pairs.T], kind="stable")][-_LINES_PER_BELIEF * len(weights) :]
    pairs = pairs[np.argsort(abs(weights[*pairs.T]), kind="stable")]  # the strongest on top
    total, values = np.count_nonzero(np.triu(weights)), weights[*pairs.T]
    drawn = (abs(values) >= (weakest or 0)) & (values != 0)
    pairs, values = pairs[drawn], values[drawn]
    if not len(values):
        return
    # Each line bows toward the middle, so that those between neighbours do not hide along the rim.
    along, (one, other) = np.linspace(0, 1, 24)[:, None, None], places[pairs.T]
    curves = (1 - along) ** 2 * one + 0.55 * along * (1 - along) * (one + other) + along**2 * other
    largest, widest = sizes.max(), _WIDEST * min(1, 3 / np.sqrt(len(weights)))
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
    ax.annotate(name, (x, y), (9 * x, 9 * y), textcoords="offset points", **look)
