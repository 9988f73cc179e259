"""Pictures of one Hopfield network: its patterns, weights, landscape and recalls. +1 is dark."""

import math
import os
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator
from PIL import Image

from hopinion.errors import InputError
from hopinion.hopfield import DenseMemory, Hopfield, Landscape, Recall
from hopinion.hopfield.inputs import as_array, as_numbers
from hopinion.hopfield.names import named_patterns
from hopinion.parameters import Count, Parameters
from hopinion.plot import style
from hopinion.plot.gif import MOST_FRAMES, Animation
from hopinion.plot.selection import evenly

MOST_TILES = 64
_GIF_SIDE = 384
_MOST_CELLS = 1024  # along a side of the weights; more are averaged
_MOST_VALLEYS = 10
_LEVELS = 24
_KINDS = {
    "pattern": (style.COLOURS[0], "pattern"),
    "complement": (style.COLOURS[5], "complement"),
    "mixture": (style.COLOURS[4], "spurious mixture"),
    "spurious": (style.COLOURS[1], "spurious"),
    "cycle": (style.COLOURS[3], "cycle"),
    "nothing": (style.COLOURS[0], "fixed point"),
}
_GREYS = LinearSegmentedColormap.from_list("greys", style.SPINS([0, 1])).with_extremes(bad=style.GREY)


class _Grid(Parameters):
    columns: Count | None


def patterns(images: Any, *, columns: int | None = None, ax: Axes | None = None) -> Axes:
    """Patterns or states side by side, at most the first 64. Real numbers are shades of grey.

    Args:
        images: Of shape (count, height, width), or (count, N), folded into squares. Put one in a list.
            Or a mapping from names to patterns.
        columns: How many stand in a row.
        ax: The axes to draw on.

    >>> hp.plot.patterns(hp.hopfield.letters("HOPFIELD"), columns=4)
    """
    images, names = named_patterns(images, None)
    values = as_array(images, "patterns")
    if values.ndim < 2 or not values.size:
        raise InputError("patterns draws a list of one or more patterns")
    tiles = [_flat_picture(image) for image in _darkness(as_numbers(values[:MOST_TILES], "patterns"))]
    height, width = tiles[0].shape
    columns = _Grid(columns=columns).columns or min(
        len(tiles), math.ceil(math.sqrt(8 * len(tiles) * height / width))
    )
    rows, gap = -(-len(tiles) // columns), (0.25 if names else 0.08) * max(height, width)
    across, down = columns * (width + gap), rows * (height + gap)
    inches = min(6.4 / across, 2 / (height + gap))
    ax = style.axes(ax, size=(inches * across + 0.2, inches * down + 0.4))
    for place, tile in enumerate(tiles):
        left, top = place % columns * (width + gap), place // columns * (height + gap)
        right, bottom = left + width, top + height
        ax.imshow(tile, _GREYS, vmin=-1, vmax=1, extent=(left, right, bottom, top), interpolation="nearest")
        ax.fill([left, right, right, left], [top, top, bottom, bottom], fill=False, color=style.GREY, lw=0.8)
        if names:
            name = style.literal(names[place])
            ax.text(left + width / 2, bottom + gap / 8, name, ha="center", va="top", fontsize="small")
    ax.set(xlim=(-gap / 2, across - gap / 2), ylim=(down - gap / 2, -gap / 2))
    ax.set_axis_off()
    if len(values) > MOST_TILES:
        style.note(ax, f"the first {MOST_TILES} of {len(values):,}")
    return ax


def energy(result: Recall | Landscape, *, ax: Axes | None = None) -> Axes:
    """The energy against time, with a curve for each cue; the run needs `record_every`. Or a `landscape`.

    >>> net = hp.Hopfield.store(hp.hopfield.letters("ABC"), learning="pseudo-inverse")
    >>> result = net.recall(net.damage(net.patterns[0], 0.2, seed=1), record_every=0.1, seed=1)
    >>> hp.plot.energy(result)
    """
    if isinstance(result, Landscape):
        return landscape(result, ax=ax)
    if not isinstance(result, Recall):
        raise InputError(f"energy draws a recall or a landscape, not {type(result).__name__}")
    return _curves(result.times, result.energy_history.reshape(-1, len(result.times)), result.energy_name, ax)


def overlaps(result: Recall, *, ax: Axes | None = None) -> Axes:
    """One cue's overlaps against time, with at most the seven patterns that it came closest to.

    >>> net = hp.Hopfield.store(hp.hopfield.letters("ABC"), learning="pseudo-inverse")
    >>> result = net.recall(net.damage(net.patterns[0], 0.2, seed=1), record_every=0.1, seed=1)
    >>> hp.plot.overlaps(result)
    """
    _require_one(result)
    history = result.overlap_history
    shown = np.sort(np.argsort(-np.abs(history).max(0), kind="stable")[: len(style.COLOURS) - 1])
    if not shown.size:
        raise InputError("the network stores no patterns, so there are no overlaps")
    ax = _curves(result.times, history.T[shown], "overlap", ax)
    names = result.pattern_names or range(history.shape[1])
    labels = [style.literal(names[place]) for place in shown]
    style.legend_beside(ax, ax.lines, labels, title="pattern")
    return ax


def _curves(times: np.ndarray, curves: np.ndarray, label: str | None, ax: Axes | None) -> Axes:
    ax = style.axes(ax)
    if len(curves) < len(style.COLOURS):
        for curve, colour in zip(curves, style.COLOURS, strict=False):
            ax.plot(times, curve, color=colour, lw=1.4, marker="o" if len(times) < 20 else "", markersize=3.5)
    else:
        style.faint_lines(ax, times, curves[style.chosen_lines(ax, len(curves), "cues")], style.COLOURS[0])
    ax.set(xlabel="steps (updates per neuron)", ylabel=label)
    return ax


def recall(net: Hopfield | DenseMemory, result: Recall, *, ax: Axes | None = None) -> Axes:
    """The stored patterns above the cue, the result and the energy curve. The run needs `record_every`.

    Asymmetric weights have no energy, and get the overlaps in its place.

    >>> net = hp.Hopfield.store(hp.hopfield.letters("ABC"), learning="pseudo-inverse")
    >>> result = net.recall(net.damage(net.patterns[0], 0.2, seed=1), record_every=0.1, seed=1)
    >>> hp.plot.recall(net, result)
    """
    _require_one(result)
    frames, ax = result.states_at([0, -1]), style.axes(ax, size=(8, 4.6))
    ax.set_axis_off()
    if net.pattern_count:
        named = dict(zip(net.pattern_names, net.patterns, strict=True)) if net.pattern_names else net.patterns
        stored = patterns(named, ax=ax.inset_axes((0, 0.6, 1, 0.35)))
        stored.set_title(f"stored ({net.learning or 'given weights'})", fontsize="medium")
    found = ",\n".join(style.literal(result.caption).rsplit(", ", 1)) if net.pattern_count else "result"
    for left, frame, title in ((0, frames[0], "cue"), (0.26, frames[-1], found)):
        patterns([frame], ax=ax.inset_axes((left, 0.01, 0.25, 0.42))).set_title(title, fontsize="medium")
    if net.energy_name or net.pattern_count:
        draw = energy if net.energy_name else overlaps
        draw(result, ax=style.unboxed(ax.inset_axes((0.64, 0.08, 0.35, 0.4))))
    return ax


def weights(net: Hopfield, *, ax: Axes | None = None) -> Axes:
    """The weight matrix, red where positive and blue where negative. A large one is averaged in squares.

    >>> net = hp.Hopfield.store([[1, 1, -1, -1], [1, -1, 1, -1]], scale="1/P")
    >>> hp.plot.weights(net)
    """
    if not isinstance(net, Hopfield):
        raise InputError(f"weights draws a Hopfield network; a {type(net).__name__} has no weight matrix")
    matrix, neurons = net.weights, net.neurons
    if neurons > _MOST_CELLS:
        starts = np.arange(0, neurons, -(-neurons // _MOST_CELLS))
        sides = np.diff(starts, append=neurons)
        matrix = np.add.reduceat(np.add.reduceat(matrix, starts), starts, 1) / np.outer(sides, sides)
    ax, reach, edge = style.axes(ax, size=(5.4, 4.4)), np.abs(matrix).max() or 1, neurons - 0.5
    image = ax.imshow(matrix, "RdBu_r", vmin=-reach, vmax=reach, extent=(-0.5, edge, edge, -0.5))
    ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label="w[i, j]")
    ax.set(xlabel="from neuron j", ylabel="to neuron i")
    for axis in (ax.xaxis, ax.yaxis):
        if net.names and neurons <= 32:
            axis.set_ticks(range(neurons), [style.literal(name) for name in net.names], fontsize="small")
            ax.tick_params("x", labelrotation=90)
        else:
            axis.set_major_locator(MaxNLocator(6, integer=True))
    return ax


def landscape(states: Landscape, *, ax: Axes | None = None) -> Axes:
    """The ten largest basins as valleys, each above its attractor and its share of all states.

    A valley's width at an energy grows with the logarithm of the number of its states up to there.

    >>> net = hp.Hopfield.store([[1, 1, -1, -1], [1, -1, 1, -1]], scale="1/P")
    >>> hp.plot.landscape(net.landscape())
    """
    if not isinstance(states, Landscape):
        raise InputError(f"landscape draws what net.landscape() gives, not {type(states).__name__}")
    energies, ends = states.energy, np.flatnonzero(states.basin)
    shown = ends[np.argsort(-states.basin[ends], kind="stable")[:_MOST_VALLEYS]]
    shown = shown[np.argsort(energies[shown], kind="stable")]
    ax, widest = style.axes(ax, size=(max(4, 1.4 + 0.75 * len(shown)), 4.6)), np.log1p(states.basin.max())
    low, high = energies.min(), energies.max()
    span = (high - low) or 1
    for place, (end, kind) in enumerate(zip(shown, states.found(shown), strict=True)):
        own = energies[states.basin_of(end)]
        counts, edges = np.histogram(own, _LEVELS)
        levels = np.clip(edges, own.min(), own.max())
        half = 0.46 * np.log1p(np.r_[0, counts.cumsum()]) / widest
        kind = kind if states.following[end] == end else "cycle"
        colour, label = _KINDS[kind]
        known = label in ax.get_legend_handles_labels()[1]
        ax.fill_betweenx(
            levels, place - half, place + half, color=colour, lw=1, label=None if known else label
        )
        ax.plot(place, energies[end], "o", color=colour, markeredgecolor="black", markersize=5)
        room = (place - 0.4, low - 0.23 * span, 0.8, 0.19 * span)
        patterns([states.state(end)], ax=ax.inset_axes(room, transform=ax.transData))
    shares = [
        f"{100 * share:.2g}%" if share < 0.995 else "100%" for share in states.basin[shown] / len(energies)
    ]
    ax.set_xticks(range(len(shown)), shares)
    among = f" (the largest {len(shown)} of {len(ends):,})" if len(ends) > len(shown) else ""
    ax.set(xlim=(-0.6, len(shown) - 0.4), ylim=(low - 0.25 * span, high + 0.04 * span))
    ax.set(xlabel=f"share of states in the basin{among}", ylabel=states.energy_name)
    ax.legend(frameon=False, ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1)
    return ax


def animate_recall(result: Recall, path: str | os.PathLike | None = None) -> Animation:
    """An animation of the recorded states of one cue; of a long record, 200 that are evenly spread.

    A notebook shows it, and with a `path` it is written as a GIF.

    >>> net = hp.Hopfield.store(hp.hopfield.letters("ABC"), learning="pseudo-inverse")
    >>> result = net.recall(net.damage(net.patterns[0], 0.2, seed=1), record_every=0.5, seed=1)
    >>> hp.plot.animate_recall(result, "recall.gif")
    """
    _require_one(result)
    frames = result.states_at(evenly(list(range(len(result.times))), MOST_FRAMES))
    pictures = [as_picture(frame, least_side=_GIF_SIDE) for frame in frames]
    durations = [80] * len(pictures)
    durations[0], durations[-1] = 700, 1500
    animation = Animation(iter(pictures), durations)
    if path is not None:
        animation.save(path)
    return animation


def as_picture(state: np.ndarray, *, least_side: int = 1) -> Image.Image:
    """One state in black, white and grey, enlarged until the longer side is at least this long."""
    light = np.rint(127.5 * (1 - np.nan_to_num(_flat_picture(_darkness(state)), nan=-1))).astype(np.uint8)
    zoom = -(-least_side // max(light.shape))
    return Image.fromarray(light.repeat(zoom, 0).repeat(zoom, 1))


def _require_one(result: Recall) -> None:
    if not isinstance(result, Recall):
        raise InputError(f"this picture draws a recall, not {type(result).__name__}")
    if np.ndim(result.steps):
        raise InputError("this picture shows the recall of one cue, not of a batch")


def _darkness(values: np.ndarray) -> np.ndarray:
    """From −1 to 1: binary values at the ends, and real ones by their range. So 0 among ±1 is grey."""
    if np.isin(values, (0, 1)).all() or not np.ptp(values):
        return np.where(values > 0, 1.0, -1.0)
    return 2 * (values - values.min()) / np.ptp(values) - 1


def _flat_picture(image: np.ndarray) -> np.ndarray:
    """Two axes: those that it has, or else a square with NaN in the places left over."""
    if image.ndim == 2:
        return image
    side = math.isqrt(image.size - 1) + 1
    square = np.full(side * -(-image.size // side), np.nan, np.float32)
    square[: image.size] = image.ravel()
    return square.reshape(-1, side)
