"""What all pictures share: colours that colour-blind readers can tell apart, new axes, and saving."""

import math
import os
import re
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from hopinion.errors import InputError
from hopinion.runs.writing import PICTURE, replacing

# Okabe and Ito's palette, with the faint yellow last.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
GREY = "#BBBBBB"  # undecided, missing
MARKERS = "osD^vP<X"
DASHES = ("-", "--", ":", "-.")
SCALE = plt.get_cmap("viridis").with_extremes(bad=GREY)  # for quantities
SPINS = ListedColormap(["white", "#1A1A1A"]).with_extremes(bad=GREY)  # for −1 and +1

FORMATS = (".png", ".svg", ".pdf")

_MOST_LINES = 1000  # of one kind
_LONGEST_NAME = 32
# No font has these, and most would make an SVG invalid.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def axes(ax: Axes | None = None, *, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    """The given axes, or those of a new figure of this size in inches. No display is needed."""
    return panels(1, 1, size)[0] if ax is None else ax


def panels(count: int, columns: int, size: tuple[float, float]) -> list[Axes]:
    """The axes of a new figure, row by row. The size is that of each, in inches."""
    columns, rows = min(count, columns), math.ceil(count / columns)
    figure = plt.figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return [unboxed(figure.add_subplot(rows, columns, place + 1)) for place in range(count)]


def unboxed(ax: Axes) -> Axes:
    """The axes, without their lines at the top and on the right."""
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def note(ax: Axes, text: str) -> None:
    """Say in the upper right corner what stands behind a picture."""
    ax.set_title(text, loc="right", fontsize="small", color="0.35")


def chosen_lines(ax: Axes, count: int, what: str) -> np.ndarray:
    """Which of so many lines to draw: all, or a random choice of which a note tells."""
    if count <= _MOST_LINES:
        return np.arange(count)
    note(ax, f"{_MOST_LINES:,} of {count:,} {what}")
    return np.random.default_rng(0).choice(count, _MOST_LINES, replace=False)


def faint_lines(ax: Axes, x: np.ndarray, lines: np.ndarray, colours: Any) -> None:
    """A line for each row, which is the fainter the more they are."""
    paths, alpha = np.stack(np.broadcast_arrays(x, lines), -1), min(0.8, 6 / math.sqrt(len(lines)))
    ax.add_collection(LineCollection(list(paths), colors=colours, lw=0.8, alpha=alpha))
    ax.autoscale_view()


def colours(count: int, ordered: bool) -> list[Any]:
    """For so many curves. Many that have an order get shades of one scale."""
    if count < len(COLOURS) or not ordered:
        return [COLOURS[number % (len(COLOURS) - 1)] for number in range(count)]
    return [SCALE(place) for place in np.linspace(0, 0.9, count)]


def legend_below(ax: Axes, handles: list[Any], gap: float, **look: Any) -> Legend:
    """A legend under the axes, at a distance in units of their height."""
    return ax.legend(handles=handles, frameon=False, loc="upper center", bbox_to_anchor=(0.5, -gap), **look)


def legend_beside(ax: Axes, handles: Any, labels: list[str], **look: Any) -> None:
    """A legend to the right of the axes."""
    ax.legend(
        handles, labels, frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), **look
    )


def literal(text: object) -> str:
    """Users' text as a label, in which a dollar sign does not start a formula."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", str(text).replace("\t", " ")).replace("$", r"\$")


def shortened(name: object) -> str:
    """As `literal`, for a name that may be too long for a label."""
    text = str(name)
    return literal(text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…")


def save(picture: Axes | Figure, path: str | os.PathLike) -> None:
    """Write a figure, or the one that holds these axes, as PNG, SVG or PDF, and take it off the screen.

    >>> hp.plot.save(hp.plot.patterns(hp.hopfield.letters("ABC")), "letters.svg")
    """
    if not hasattr(picture, "get_figure"):
        raise InputError(
            f"save takes the axes that a plot returned, and then a name; not {type(picture).__name__}"
        )
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"cannot write {path}: a picture's name ends in {', '.join(FORMATS)}")
    figure = picture.get_figure(root=True)
    assert figure is not None
    with replacing(path, PICTURE) as draft:
        figure.savefig(draft, format=suffix[1:], dpi=200)
    plt.close(figure)
