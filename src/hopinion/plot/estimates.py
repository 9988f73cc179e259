"""Pictures of means over samples: curves, heat maps, and the outcomes of one model."""

import textwrap
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from hopinion.errors import InputError, counted, unknown
from hopinion.plot import scales, style
from hopinion.plot.selection import caption, estimates, few_groups, parameters_of, theory_lines, values_of
from hopinion.runs.summary import (
    done_samples,
    footnotes,
    in_words,
    require_samples,
    summarize,
    unreached_text,
)
from hopinion.sweeps.repeats import pooled

MOST_CURVES = 30
_MOST_MARKERS = 60
_MOST_EMPTY_CELLS = 10**6
_MOST_BARS = 10  # of one outcome
_UNREACHED = "not reached by the last step"
_LEGEND_LETTERS = 95  # that fit in a line under a picture


def curves(
    result: xr.Dataset, outcome: str | None = None, *, x: str | None = None, ax: Axes | None = None
) -> Axes:
    """An outcome against one parameter, with 95% bands, and a curve for each value of the others.

    Args:
        result: A sweep, or a part of one such as result.sel(people=2).
        outcome: By default the model's first, such as "consensus". A mean time comes with the share of
            samples that had not got there by the last step, dotted, on a second axis.
        x: By default the parameter with the most values, or "step" for a recorded outcome.
        ax: The axes to draw on.

    >>> result = hp.sweep(hp.Society(), {"p": [0.2, 0.5, 0.9], "people": [2, 4]}, seed=1)
    >>> hp.plot.curves(result, "consensus")
    """
    outcome, variable, table = estimates(result := pooled(result), outcome)
    varied = varied_in(result, variable)
    if not varied and f"{variable.name}_history" in result:
        return curves(result, outcome.replace(str(variable.name), f"{variable.name}_history", 1), ax=ax)
    x = axis_among(x or ("step" if "step" in varied else None), varied, result)
    ax, drawn = draw_curves(ax, result, table, x, [name for name in varied if name != x])
    unreached = _draw_unreached(ax, drawn) if variable.attrs.get("summary") == "time" else None
    if variable.attrs.get("summary") == "rate":
        ax.set_ylim(-0.02, 1.02)
    lines = [curve for curve in drawn if curve.is_line]
    _draw_theories(
        ax, [(theory_lines(result, x, outcome, line.labels), line.look["color"]) for line in lines]
    )
    ax.set_ylabel(quantity(result, outcome, variable))
    finish(ax, result, unreached)
    return ax


class _Curve(NamedTuple):
    labels: dict[str, Any]
    rows: pd.DataFrame
    look: dict[str, Any]
    is_line: bool  # or else dots with bars, where the values along x have no order


def draw_curves(
    ax: Axes | None, result: xr.Dataset, table: pd.DataFrame, x: str, others: list[str]
) -> tuple[Axes, list[_Curve]]:
    """A table's `mean`, `low` and `high` against x, with a curve for each value of the other columns."""
    curves = coloured_groups(result, table, others)
    ax = style.axes(ax)
    if x == "step":
        scales.scale_steps(ax, result["step"].values)
    places, ordered = scales.lay_out(ax, table[x].drop_duplicates().tolist())
    drawn = []
    for number, ((labels, rows, colour), marker) in enumerate(zip(curves, cycle(style.MARKERS))):
        rows = rows.assign(place=rows[x].map(places)).sort_values("place")
        look = {"color": colour, "marker": marker if len(rows) <= _MOST_MARKERS else "", "markersize": 3.5}
        if ordered:
            _line_with_band(ax, rows.dropna(subset="mean") if x == "step" else rows, caption(labels), look)
        else:
            rows["place"] = rows["place"] + (number - (len(curves) - 1) / 2) * 0.4 / len(curves)
            spread = [rows["mean"] - rows["low"], rows["high"] - rows["mean"]]
            ax.errorbar(rows["place"], rows["mean"], spread, ls="", capsize=3, label=caption(labels), **look)
        drawn.append(_Curve(labels, rows, look, ordered))
    ax.set_xlabel(style.literal(x))
    return ax, drawn


def coloured_groups(result: xr.Dataset, table: pd.DataFrame, names: list[str]) -> list[tuple]:
    """The labels, the rows and the colour of the curve for each value of these columns."""
    curves = few_groups(table, names, MOST_CURVES, "curves")
    colours = style.colours(len(curves), len(names) == 1 and scales.are_numbers(values_of(result, names[0])))
    return [(*curve, colour) for curve, colour in zip(curves, colours, strict=True)]


def _draw_unreached(ax: Axes, curves: list[_Curve]) -> Axes:
    second = ax.twinx()
    for curve in curves:
        dots: dict[str, Any] = {"ls": ":" if curve.is_line else "", "mfc": "none", "lw": 1} | curve.look
        second.plot(curve.rows["place"], curve.rows["unreached"], **dots)
    return second


def varied_in(result: xr.Dataset, variable: xr.DataArray) -> list[str]:
    """The swept parameters that vary, and the outcome's own dimensions."""
    known = result.get("done", result["sample"]).dims
    return parameters_of(result) + [str(dim) for dim in variable.dims if dim not in known]


def axis_among(name: str | None, varied: list[str], result: xr.Dataset) -> str:
    """The named parameter or, of those that vary, the one that suits an axis best."""
    if name is None and not varied:
        raise InputError("no further parameter varies in this result; sweep over one, or plot its outcomes")
    if name is not None and name not in varied:
        raise unknown("varying parameter", name, varied or ["none"])
    swept = parameters_of(result)
    return name or max(
        varied,
        key=lambda one: (one in swept, scales.are_numbers(labels := values_of(result, one)), len(labels)),
    )


def _line_with_band(ax: Axes, rows: pd.DataFrame, label: str, look: dict[str, Any]) -> None:
    ax.plot(rows["place"], rows["mean"], label=label, lw=1.4, **look)
    ax.fill_between(rows["place"], rows["low"], rows["high"], color=look["color"], alpha=0.2, lw=0)
    known = rows["low"].notna()
    alone = rows[known & ~known.shift(1, fill_value=False) & ~known.shift(-1, fill_value=False)]
    if len(alone):  # a band needs a neighbour
        ax.vlines(alone["place"], alone["low"], alone["high"], color=look["color"], alpha=0.4, lw=3)
    ax.update_datalim(np.c_[rows["place"], rows["place"]], updatey=False)  # points without samples count too


def quantity(result: xr.Dataset, outcome: str, variable: xr.DataArray) -> str:
    """What an axis shows of an outcome, in words."""
    name, bracket, label = outcome.partition("[")
    how = {"rate": "share of samples", "time": "mean, only where reached"}.get(
        variable.attrs["summary"], "mean"
    )
    if name.endswith("_mean"):
        how = "mean over time and samples"
    if "step" in variable.coords and "stop_step" in result:
        how += ", among those not yet stopped"
    name = name.removesuffix("_history").removesuffix("_mean")
    return f"{outcome_in_words(result, name + bracket + label)} ({how})"


def outcome_in_words(result: xr.Dataset, outcome: str) -> str:
    """A label in brackets is the user's own, and stays as it is."""
    name, bracket, label = outcome.partition("[")
    return style.literal(in_words(result, name) + bracket + label)


def _draw_theories(ax: Axes, theories: list[tuple[dict[str, tuple], Any]], **look: Any) -> None:
    """A line that all curves share is black; one that differs has the colour of its curve."""
    names = dict.fromkeys(name for lines, _ in theories for name in lines)
    for name, dashes in zip(names, cycle(style.DASHES[1:])):
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())  # which stops them from following the lines
        own = [(lines[name], colour) for lines, colour in theories if name in lines]
        same = len(own) == len(theories) and all(all(map(np.array_equal, line, own[0][0])) for line, _ in own)
        for (xs, ys), colour in [(own[0][0], "black")] if same else own:
            draw: Any = ax.axhline if xs is None else ax.axvline if ys is None else ax.plot
            draw(*(part for part in (xs, ys) if part is not None), color=colour, ls=dashes, lw=1.2, **look)
        ax.plot([], [], color="black", ls=dashes, lw=1.2, label=name)


def finish(ax: Axes, result: xr.Dataset, unreached: Axes | None = None, *, legend: bool = True) -> None:
    """Add the legend, and say how many samples stand behind the picture."""
    handles = ax.get_legend_handles_labels()[0] if legend else []
    if unreached:
        unreached.set(ylim=(-0.02, 1.02), ylabel=f"{_UNREACHED} (share of samples)")
        unreached.spines["top"].set_visible(False)
        handles.append(
            Line2D([], [], color="black", ls=":", marker="o", ms=3.5, mfc="none", label=_UNREACHED)
        )
    if len(handles) > 6 or (unreached and handles):
        longest = max(len(str(handle.get_label())) for handle in handles)
        columns = min(max(_LEGEND_LETTERS // (longest + 7), 1), 3)
        style.legend_below(ax, handles, 0.16, ncols=columns, fontsize="small")
    elif handles:
        ax.legend(handles=handles, fontsize="small", framealpha=0.8, edgecolor="none")
    done = done_samples(result := pooled(result))
    note = counted(result.sizes["sample"], "sample") + " a point" * (done.ndim > 1)
    if "pooled" in result.attrs and not done.all():  # some points have more repeats than others
        counts = done.sum("sample")
        note = f"{int(counts.min()):,} to {counted(int(counts.max()), 'sample')} a point"
    elif not done.all():
        why = "unfinished" if "done" in result and result["done"].dtype == bool else "chosen"
        note = f"{why}: {int(done.sum()):,} of {done.size:,} samples"
    style.note(ax, note)


def heatmap(
    result: xr.Dataset,
    outcome: str | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """An outcome over two parameters, as colour. Points without samples are grey.

    For a mean time, a white dot in each cell has an area in proportion to the share of samples that had not
    got there by the last step. The arguments are those of `curves`, and `y`, the second parameter.

    >>> values = {"noise": [0.01, 0.1, 0.3], "zealots": [0, 5, 10]}
    >>> hp.plot.heatmap(hp.sweep(hp.classic.Voter(), values, steps=20, seed=1), "magnetization")
    """
    outcome, variable, table = estimates(result := pooled(result), outcome)
    varied = varied_in(result, variable)
    if len(varied) != 2:
        found = ", ".join(varied) or "none"
        raise InputError(f"a heat map needs exactly two parameters that vary, but here they are: {found}")
    x = axis_among(x, [name for name in varied if name != y], result)
    y = axis_among(y, [name for name in varied if name != x], result)
    if table[x].nunique() * table[y].nunique() > len(table) + _MOST_EMPTY_CELLS:
        raise InputError(f"a heat map needs a grid of {x} and {y}; scatter draws the points of a design")
    ax = style.axes(ax, size=(6.4, 4.8))
    columns, across, x_scaled = scales.cells(ax.xaxis, values_of(result, x), ax.set_xscale)
    rows, up, y_scaled = scales.cells(ax.yaxis, values_of(result, y), ax.set_yscale)
    means = np.full((len(rows), len(columns)), np.nan)
    cell = table[y].map(rows).to_numpy(int), table[x].map(columns).to_numpy(int)
    means[cell] = table["mean"]
    limits: dict[str, Any] = {"vmin": 0, "vmax": 1} if variable.attrs.get("summary") == "rate" else {}
    mesh = ax.pcolormesh(across[::2], up[::2], means, cmap=style.SCALE, rasterized=True, **limits)
    ax.figure.colorbar(mesh, ax=ax, label=quantity(result, outcome, variable))
    if variable.attrs.get("summary") == "time":
        area = min(14, 200 / max(means.shape)) ** 2
        dot: dict[str, Any] = {"color": "white", "edgecolor": "black", "linewidth": 0.4}
        ax.scatter(across[1::2][cell[1]], up[1::2][cell[0]], area * table["unreached"].fillna(0), **dot)
        keys = [ax.scatter([], [], area * share, label=f"{share:.0%}", **dot) for share in (0.1, 0.5, 1)]
        ax.add_artist(style.legend_below(ax, keys, 0.13, ncols=3, title=_UNREACHED)).set_clip_on(False)
        for key in keys:
            key.remove()
    if x_scaled and y_scaled:
        halo = [withStroke(linewidth=2.6, foreground="white")]
        _draw_theories(ax, [(theory_lines(result, x, y, {}), "black")], path_effects=halo)
    ax.set(xlabel=style.literal(x), ylabel=style.literal(y))
    finish(ax, result)
    return ax


def outcomes(result: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """The outcomes of one model, with 95% intervals. Shares are bars; times and counts are written out.

    >>> result = hp.simulate(hp.Society(people=2, p=0.97), seed=1)
    >>> hp.plot.outcomes(result)
    """
    require_samples(result := pooled(result), "a picture")
    if varied := parameters_of(result):
        raise InputError(f"{' and '.join(varied)} vary in this result; draw its curves, or choose one point")
    own = {dim for variable in result.values() if "summary" in variable.attrs for dim in variable.dims}
    crowded = [dim for dim in own - {"sample"} if result.sizes[dim] > _MOST_BARS]
    table = summarize(result.isel(dict.fromkeys(crowded, slice(_MOST_BARS)))).reset_index()
    notes = footnotes(table["outcome"])
    notes += [f"Only the first {_MOST_BARS} of {result.sizes[dim]:,} {dim}s are shown." for dim in crowded]
    ax = style.axes(ax, size=(7.2, 1.2 + 0.36 * len(table)))
    for place, row in enumerate(table.to_dict("records")):
        mean, end = row["mean"], 0
        if np.isnan(row["unreached"]) and _is_share(result, row):
            spread = np.nan_to_num([[mean - row["low"]], [row["high"] - mean]])
            ax.barh(place, mean, 0.6, xerr=spread, color=style.COLOURS[0], capsize=3)
            text, end = _number(mean), np.nanmax([0, mean, row["high"]])
        else:
            text = _written_out(row)
        look: dict[str, Any] = {"va": "center", "fontsize": "small", "annotation_clip": False}
        ax.annotate(text, (end, place), (5, 0), textcoords="offset points", **look)
    ax.set_yticks(range(len(table)), [outcome_in_words(result, name) for name in table["outcome"]])
    ax.set(
        ylim=(len(table) - 0.5, -0.5),
        xlim=(min(0, ax.get_xlim()[0]), 1),
        xlabel="\n".join(["rate or mean, with 95% interval", *(textwrap.fill(note, 60) for note in notes)]),
    )
    finish(ax, result)
    return ax


def _is_share(result: xr.Dataset, row: dict[Any, Any]) -> bool:
    """Whether a row of the summary belongs on an axis that ends at 1. A count does not, even if small."""
    name = row["outcome"] if row["outcome"] in result else row["outcome"].partition("[")[0]
    return result[name].dtype.kind in "bf" and abs(row["mean"]) <= 1 and not row["high"] > 1


def _written_out(row: dict[Any, Any]) -> str:
    """A time or a count, with its interval."""
    text = "" if np.isnan(row["mean"]) else _number(row["mean"]) + " steps" * (row["unreached"] >= 0)
    if not np.isnan(row["low"]):
        text += f" ({_number(row['low'])} to {_number(row['high'])})"
    if not row["unreached"] > 0:
        return text
    lead = unreached_text(row["samples"], row["unreached"], row["never"])
    return f"{lead};\nmean of the others only: {text}" if text else lead


def _number(value: float) -> str:
    return (f"{value:.3g}" if abs(value) < 100 else f"{value:,.0f}").replace("-", "−")
