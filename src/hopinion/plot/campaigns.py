"""What each campaign in a sweep of `Beliefs` does to every belief."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from hopinion.analysis import points
from hopinion.analysis.comparison import compare, resampled_minds
from hopinion.errors import InputError
from hopinion.plot import style
from hopinion.plot.estimates import finish
from hopinion.plot.selection import caption, few_groups, parameters_of, values_of
from hopinion.sweeps.repeats import pooled

_INTERVENTIONS = ("bias", "zealots", "changes")
_MOST_ROWS = 60
_MOST_WRITTEN = 20  # beliefs, beyond which cells hold no numbers
_POINTS = 50  # of a share, for a change of 1 in activity


def campaigns(
    result: xr.Dataset,
    outcome: str | None = None,
    *,
    along: str | None = None,
    baseline: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """A row for each campaign, with the change that it makes to the share who hold each belief.

    A cell gives the change in points, over its 95% interval. It is coloured if that excludes zero. If `mind`
    is swept over `mind.resampled`, a cell is the mean over those minds, and its interval comes from their
    spread. It then covers who happened to be asked, and otherwise only the noise of the simulation.

    Args:
        result: A sweep of `Beliefs`, best a paired one. Each value of a further parameter gets its own rows.
        outcome: "activity_mean", the default if the sweep has it, or "activity".
        along: The parameter that holds the campaigns; by default `bias`, `zealots`, `changes` or a part.
        baseline: Its value in the control; by default the one that is 0 or empty, and else the first.
        ax: The axes to draw on.

    >>> society = hp.Beliefs(mind=hp.Hopfield([[0, 0.5], [0.5, 0]], names=["tax", "aid"]))
    >>> over = {"bias": {"none": 0, "for tax": {"tax": 0.25}, "against aid": {"aid": -0.25}}}
    >>> ax = hp.plot.campaigns(hp.sweep(society, over, steps=20, paired=True, seed=1))
    """
    points.require_sweep(result := pooled(result), "a picture of campaigns")
    outcome = outcome or ("activity_mean" if "activity_mean" in result else "activity")
    if "belief" not in result.dims or outcome not in ("activity", "activity_mean"):
        raise InputError("a picture of campaigns shows the activity or activity_mean of a sweep of Beliefs")
    resamples = resampled_minds(result)
    varied = [name for name in parameters_of(result) if name != "mind" or not resamples]
    swept = points.swept_among(points.labels_of(result["done"]), result)
    along = points.chosen_axis(swept, along or _campaign_axis(result))
    labels = values_of(result, along)
    baseline = points.label_among(labels, along, _control(result, along) if baseline is None else baseline)
    table = _POINTS * compare(result, outcome, along=along, baseline=baseline)[["difference", "low", "high"]]
    rows = [*(name for name in varied if name != along), along]
    ax = _draw(table.reset_index(), rows, values_of(result, "belief"), ax)
    over = f"{resamples:,} resamples of the survey" if resamples and along != "mind" else "samples"
    change = f"change in the share of yes from {caption({along: baseline})}, in percentage points"
    ax.set_xlabel(f"{change},\nwith its 95% interval over {over}")
    finish(ax, result, legend=False)
    return ax


def _campaign_axis(result: xr.Dataset) -> str | None:
    """The one intervention that varies in a sweep of `Beliefs`, if there is just one."""
    found = [name for name in parameters_of(result) if name.split(".")[0] in _INTERVENTIONS]
    return found[0] if len(found) == 1 and "belief" in result.dims else None


def suits_campaigns(result: xr.Dataset) -> bool:
    """Whether `campaigns` is the picture that fits a result."""
    if not (along := _campaign_axis(result)) or "activity" not in result or "stop_step" in result:
        return False
    others = set(parameters_of(result)) - {along} - ({"mind"} if resampled_minds(result) else set())
    rows = (len(values_of(result, along)) - 1) * math.prod(len(values_of(result, name)) for name in others)
    complete = "point" not in result.dims or not others
    return complete and result.sizes["belief"] > 1 and rows <= _MOST_ROWS / 3


def _control(result: xr.Dataset, along: str) -> Any:
    """The label of the value that does nothing, or None."""
    swept = points.StoredValues(result)
    for label in values_of(result, along):
        with suppress(InputError):  # a function is not stored
            value = swept.of(along, label)
            if not isinstance(value, np.ndarray) and not value:
                return label
    return None


def _draw(table: pd.DataFrame, names: list[str], beliefs: list[Any], ax: Axes | None) -> Axes:
    rows = few_groups(table, names, _MOST_ROWS, "rows")
    change, low, high = (
        np.array([part.set_index("belief")[column].reindex(beliefs) for _, part in rows])
        for column in ("difference", "low", "high")
    )
    written = len(beliefs) <= _MOST_WRITTEN
    width, height = (0.9, 0.48) if written else (0.2, 0.25)
    ax = style.axes(ax, size=(max(2.6 + width * len(beliefs), 6), 2.2 + height * len(rows)))
    clear, most = (low > 0) | (high < 0), np.nanmax(abs(change), initial=0) or 1
    edges = np.arange(len(beliefs) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    mesh = ax.pcolormesh(*edges, np.where(clear, change, 0), cmap="RdBu", edgecolors="white", lw=1)
    mesh.set_clim(-1.1 * most, 1.1 * most)
    if not written:
        ax.figure.colorbar(mesh, ax=ax, label="points")
    for row, column in np.argwhere(np.isfinite(change) & written):
        cell = row, column
        dark = clear[cell] and abs(change[cell]) > 0.65 * most
        look: dict[str, Any] = {
            "ha": "center",
            "color": "white" if dark else "0.1" if clear[cell] else "0.45",
        }
        ax.text(column, row + 0.02, _signed(change[cell]), va="bottom", fontsize=9, **look)
        if np.isfinite(low[cell]):
            interval = f"{_signed(low[cell])} to {_signed(high[cell])}".replace("+", "")
            ax.text(column, row + 0.1, interval, va="top", fontsize=7, **look)
    ax.set_xticks(
        range(len(beliefs)), map(style.shortened, beliefs), rotation=35 if written else 90, ha="right"
    )
    ax.set_yticks(range(len(rows)), [_row_title(labels) for labels, _ in rows])
    ax.set(ylim=edges[1][[-1, 0]], ylabel=style.literal(names[-1]))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return ax


def _row_title(labels: dict[str, Any]) -> str:
    *others, (_, campaign) = labels.items()
    return ", ".join(filter(None, [caption(dict(others)), style.shortened(campaign)]))


def _signed(points: float) -> str:
    return f"{points:+z.1f}".replace("-", "−")
