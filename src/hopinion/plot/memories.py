"""Pictures of one Hopfield network: its patterns, and how a recall went. +1 is dark."""

import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from PIL import Image

from hopinion.errors import InputError
from hopinion.plot import style
from hopinion.runs.writing import replacing
from hopinion.spins import as_spins

if TYPE_CHECKING:
    from hopinion.hopfield import Hopfield, Recall

MOST_TILES = 64
_MOST_FRAMES = 200
_FILM_SIDE = 384


def patterns(images: Any, *, columns: int | None = None, ax: Axes | None = None) -> Axes:
    """Patterns or states side by side, at most the first 64.

    Args:
        images: Of shape (count, height, width), or (count, N), folded into squares. Put one in a list.
        columns: How many stand in a row.
        ax: The axes to draw on.
    """
    spins = as_spins(images, "patterns")
    if spins.ndim < 2 or not spins.size:
        raise InputError("patterns draws a list of one or more patterns")
    tiles = [_flat_picture(image) for image in spins[:MOST_TILES]]
    height, width = tiles[0].shape
    columns = columns or min(len(tiles), math.ceil(math.sqrt(8 * len(tiles) * height / width)))
    rows, gap = -(-len(tiles) // columns), 0.08 * max(height, width)
    across, down = columns * (width + gap), rows * (height + gap)
    inches = min(6.4 / across, 2 / (height + gap))
    ax = style.axes(ax, size=(inches * across + 0.2, inches * down + 0.4))
    for place, tile in enumerate(tiles):
        left, top = place % columns * (width + gap), place // columns * (height + gap)
        right, bottom = left + width, top + height
        ax.imshow(
            tile, style.SPINS, vmin=-1, vmax=1, extent=(left, right, bottom, top), interpolation="nearest"
        )
        ax.fill([left, right, right, left], [top, top, bottom, bottom], fill=False, color=style.GREY, lw=0.8)
    ax.set(xlim=(-gap / 2, across - gap / 2), ylim=(down - gap / 2, -gap / 2))
    ax.set_axis_off()
    if len(spins) > MOST_TILES:
        ax.set_title(f"the first {MOST_TILES} of {len(spins):,}", loc="right", fontsize="small", color="0.35")
    return ax


def energy(result: "Recall", *, ax: Axes | None = None) -> Axes:
    """The energy against time, with a curve for each cue. The run needs `record_every`."""
    times, curves = result.times, result.energy_history.reshape(-1, len(result.times))
    ax = style.axes(ax)
    for number, curve in enumerate(curves):
        colour = style.COLOURS[number if len(curves) < len(style.COLOURS) else 0]
        ax.plot(times, curve, color=colour, lw=1.4, marker="o" if len(times) < 20 else "", markersize=3.5)
    ax.set(xlabel="steps (updates per neuron)", ylabel="energy")
    return ax


def recall(net: "Hopfield", result: "Recall", *, ax: Axes | None = None) -> Axes:
    """The stored patterns above the cue, the result and the energy curve. The run needs `record_every`."""
    frames = _frames(result)
    ax = style.axes(ax, size=(8, 4.6))
    ax.set_axis_off()
    if net.learning:
        stored = patterns(net.patterns, ax=ax.inset_axes((0, 0.6, 1, 0.35)))
        stored.set_title(f"stored ({net.learning} rule)", fontsize="medium")
    found = {"pattern": "result: as stored", "nothing": "result"}.get(result.found, f"result: {result.found}")
    for left, frame, title in ((0, frames[0], "cue"), (0.26, frames[-1], found)):
        patterns([frame], ax=ax.inset_axes((left, 0.03, 0.25, 0.46))).set_title(title, fontsize="medium")
    energy(result, ax=ax.inset_axes((0.62, 0.08, 0.37, 0.42))).spines[["top", "right"]].set_visible(False)
    return ax


def animate_recall(result: "Recall", path: str | os.PathLike) -> None:
    """Write the recorded states of one cue as a GIF; of a long record, 200 that are evenly spread."""
    if not os.fspath(path).lower().endswith(".gif"):
        raise InputError(f"cannot write {path}: a film's name ends in .gif")
    frames = _frames(result)
    chosen = np.unique(np.linspace(0, len(frames) - 1, _MOST_FRAMES).round().astype(int))
    pictures = [as_picture(frames[place], least_side=_FILM_SIDE) for place in chosen]
    durations = [80] * len(pictures)
    durations[0], durations[-1] = 700, 1500
    with replacing(path) as draft:
        pictures[0].save(draft, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0)


def as_picture(state: np.ndarray, *, least_side: int = 1) -> Image.Image:
    """One state in black and white, with each neuron enlarged until the longer side is at least this long."""
    light = _flat_picture(state) != 1
    zoom = -(-least_side // max(light.shape))
    return Image.fromarray(light.repeat(zoom, 0).repeat(zoom, 1)).convert("L")


def _frames(result: "Recall") -> np.ndarray:
    if np.ndim(result.steps):
        raise InputError("this picture shows the recall of one cue, not of a batch")
    return result.state_history


def _flat_picture(image: np.ndarray) -> np.ndarray:
    """Two axes: those that it has, or else a square with NaN in the places left over."""
    if image.ndim == 2:
        return image
    side = math.isqrt(image.size - 1) + 1
    square = np.full(side * -(-image.size // side), np.nan, np.float32)
    square[: image.size] = image.ravel()
    return square.reshape(-1, side)
