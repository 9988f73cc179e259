"""What the panels of the replication share."""

from string import ascii_lowercase
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from hopinion.paper.statistics import by_point
from hopinion.plot.style import unboxed

CONSENSUS = "consensus (share of samples)"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def panels(layout: str, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    """A figure with lettered panels, such as "ab;cc" for two above a wide one. Its size is in inches."""
    figure = Figure(size, layout="constrained")
    axes = figure.subplot_mosaic(layout)
    for letter, ax in axes.items():
        unboxed(ax).set_label(letter)
    return figure, [axes[letter] for letter in ascii_lowercase[: len(axes)]]


def heading(ax: Axes, text: str, *results: xr.Dataset) -> None:
    """Title a panel, and say which engines and how many samples made it."""
    engines = sorted({str(name) for result in results for name in np.ravel(result["engine"])})
    counts = sorted({result.sizes["sample"] for result in results})
    samples = " to ".join(f"{count:,}" for count in counts[:1] + counts[1:][-1:])
    named = " and ".join(filter(None, [", ".join(engines[:-1]), *engines[-1:]]))
    made = f"{named} ({'approximate' if 'diffusion' in engines else 'exact'}); {samples} samples"
    ax.set_title(f"({ax.get_label()}) {text}", loc="left", fontsize=11, pad=17)
    note = f"engine: {made}" if results else "closed form"
    ax.annotate(note, (0, 1), (0, 4), "axes fraction", "offset points", fontsize=8, color="#555555")


def band(ax: Axes, values: xr.DataArray, label: str | None, **look: Any) -> None:
    """The mean over samples against p, with its 95% band."""
    found, x = by_point(values), values["p"].values
    look = {"lw": 1.2, "marker": "o", "ms": 3, **look}
    ax.plot(x, found.mean, label=label, **look)
    ax.fill_between(x, found.low, found.high, color=look["color"], alpha=0.18, lw=0)


def theory(ax: Axes, x: Any, y: Any, label: str, dashes: str = "--") -> None:
    """A line of theory."""
    ax.plot(x, y, color="black", ls=dashes, lw=1, label=label)


def legend(ax: Axes, **options: Any) -> None:
    """A small legend without a frame."""
    ax.legend(**{"fontsize": 8.5, "frameon": False} | options)


def rate_axes(ax: Axes, label: str = CONSENSUS) -> None:
    """Lay out a share against p."""
    ax.set(xlabel="p", ylabel=label, xlim=(-0.01, 1.01), ylim=(-0.02, 1.03))


def log_gap_axis(ax: Axes, first: float, last: float) -> None:
    """Show p from first to last, on a scale that is logarithmic in 1 − p."""

    def nines(p: np.ndarray) -> np.ndarray:
        return -np.log10(np.maximum(1 - p, 1e-12))

    ax.set_xscale("function", functions=(nines, lambda count: 1 - 10.0**-count))
    gaps = np.outer(10.0 ** -np.arange(7), np.arange(10, 1, -1) / 10)
    labelled = gaps[:, [0, 7] if nines(np.array(last)) - nines(np.array(first)) < 3.65 else [0]]

    def in_range(distances: np.ndarray) -> list[float]:
        return [p for p in (1 - distances).round(12).ravel() if first <= p <= last]  # ticks are slow to make

    ax.set_xticks(in_range(labelled), [f"{p:.7g}" for p in in_range(labelled)])
    ax.set_xticks(in_range(gaps), minor=True)
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set(xlim=(first, last), xlabel="p (logarithmic in 1 − p)")


def power(number: float) -> str:
    """A power of ten, as 10⁴."""
    return "10" + str(round(np.log10(number))).translate(_SUPERSCRIPTS)
