"""A fitted mind's couplings with their intervals, and two groups' couplings beside each other."""

import os
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pydantic import Field

from hopinion.errors import InputError
from hopinion.hopfield import Hopfield
from hopinion.parameters import Count, Parameters
from hopinion.plot import style

if TYPE_CHECKING:  # it imports the code for fitting, which would slow the start of every picture
    from hopinion.analysis.groups import GroupComparison

_INCHES_PER_ROW = 0.19


class _Rows(Parameters):
    most: Annotated[Count, Field(le=1000)]


def couplings(fitted: Any, *, most: int = 45, ax: Axes | None = None) -> Axes:
    """A row for each pair of beliefs, with its coupling and the bootstrap's 95% interval.

    Args:
        fitted: What `Hopfield.fit` gave with `bootstrap`, or its file. Or what `compare_groups` gave: then
            each row has the couplings of both groups, joined by a dark line if they differ.
        most: The number of rows; the strongest couplings are kept, or those that most clearly differ.
        ax: The axes to draw on.

    >>> chance = np.random.default_rng(1).random((2, 1000))
    >>> table = pd.DataFrame({"tax": chance[0] < 0.6, "aid": chance[0] + chance[1] < 1})
    >>> hp.plot.couplings(hp.Hopfield.fit(table, bootstrap=100, seed=1))
    """
    most = _Rows(most=most).most
    if hasattr(fitted, "minds"):
        return _differences(fitted, most, ax)
    network = Hopfield.load(fitted) if isinstance(fitted, str | os.PathLike) else fitted
    if not (report := getattr(network, "report", None)) or report.resamples < 2 or len(report.labels) < 2:
        raise InputError("intervals need a mind of two or more beliefs that was fitted with bootstrap=1000")
    table = report.couplings
    shown = table.sort_values("weight", key=abs, ascending=False)[:most].sort_values("weight")
    ax = _rows(ax, shown, len(table), "the strongest")
    colours = np.select([shown.low > 0, shown.high < 0], style.COLOURS[:2], "#808080")
    ax.hlines(range(len(shown)), shown.low, shown.high, colors=colours.tolist(), lw=1.5)
    ax.scatter(shown.weight, range(len(shown)), s=18, c=colours.tolist(), zorder=3)
    ax.set_xlabel("coupling w, with its 95% interval")
    return ax


def _differences(comparison: "GroupComparison", most: int, ax: Axes | None) -> Axes:
    table = comparison.couplings
    shown = table.sort_values(["p", "p_uncorrected"], kind="stable")[:most][::-1]
    ax, rows = _rows(ax, shown, len(table), "the most different"), np.arange(len(shown))
    clear = (shown.p <= 0.05).to_numpy()
    ax.hlines(rows, shown["first"], shown["second"], colors=style.GREY, lw=1)
    for place, (group, column) in enumerate(zip(comparison.minds, ("first", "second"), strict=True)):
        colour, marker = style.COLOURS[2 + place], style.MARKERS[place]
        ax.plot(shown[column], rows, marker, color=colour, ms=5, label=style.shortened(group))
    handles: list[Any] = list(ax.lines[-2:])
    if clear.any():
        ends = shown["first"][clear], shown["second"][clear]
        handles.append(
            ax.hlines(rows[clear], *ends, colors="0.1", lw=2, zorder=1.9, label="corrected p ≤ 0.05")
        )
    ax.set_xlabel("coupling w")
    style.legend_below(ax, handles, 2.6 / (len(shown) + 1), ncols=3, fontsize="small")
    return ax


def _rows(ax: Axes | None, shown: pd.DataFrame, total: int, kept: str) -> Axes:
    ax = style.axes(ax, size=(6.4, 1.3 + _INCHES_PER_ROW * len(shown)))
    names = [" – ".join(map(style.shortened, pair)) for pair in shown.index]
    ax.set_yticks(range(len(shown)), names, fontsize="small")
    ax.set_ylim(-1, len(shown))
    ax.axvline(0, color="0.3", lw=0.8)
    ax.grid(axis="y", color="0.93")
    ax.set_axisbelow(True)
    if len(shown) < total:
        ax.set_title(f"{kept} {len(shown):,} of {total:,} couplings", fontsize="medium")
    return ax
