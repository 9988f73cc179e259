"""Pictures of means over samples: curves, heat maps, and the outcomes of one model."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from hopinion.errors import InputError, unknown
from hopinion.plot import style
from hopinion.plot.selection import caption, check, estimates, parameters_of, shown, theory_lines, values_of
from hopinion.runs.summary import summarize

MOST_CURVES = 30
_MOST_MARKERS = 60
_MOST_TICKS = 12
_DASHES = ("--", ":", "-.")


def curves(
    result: xr.Dataset, outcome: str | None = None, *, x: str | None = None, ax: Axes | None = None
) -> Axes:
    """An outcome against one parameter, with 95% bands, and a curve for each value of the others.

    Args:
        result: A sweep, or a part of one such as result.sel(people=2).
        outcome: By default the model's first, such as "consensus". A mean time comes with the share of
            samples that never got there, dotted, on a second axis.
        x: By default the parameter with the most values, or "step" for a recorded outcome.
        ax: The axes to draw on.
    """
    outcome, variable, table = estimates(result, outcome)
    varied = _varied(result, variable)
    x = _choose(x or ("step" if "step" in varied else None), varied, result)
    others = [name for name in varied if name != x]
    groups = list(table.groupby(others, sort=False)) if others else [((), table)]
    if len(groups) > MOST_CURVES:
        raise InputError(
            f"that would be {len(groups):,} curves; choose values of {' or '.join(others)} first"
        )
    ax = style.axes(ax)
    places, ordered = _lay_out(ax, values_of(result, x))
    never = ax.twinx() if variable.attrs.get("summary") == "time" else None
    colours = _colours(len(groups), len(others) == 1 and _are_numbers(values_of(result, others[0])))
    theories = []
    for number, ((labels, rows), colour, marker) in enumerate(zip(groups, colours, cycle(style.MARKERS))):
        rows = rows.assign(place=rows[x].map(places)).sort_values("place")
        chosen = dict(zip(others, labels, strict=True))
        look = {"color": colour, "marker": marker if len(rows) <= _MOST_MARKERS else "", "markersize": 3.5}
        if ordered:
            _line_with_band(ax, rows.dropna(subset="mean") if x == "step" else rows, caption(chosen), look)
            theories.append((theory_lines(result, x, outcome, chosen), colour))
        else:
            rows["place"] = rows["place"] + (number - (len(groups) - 1) / 2) * 0.4 / len(groups)
            spread = [rows["mean"] - rows["low"], rows["high"] - rows["mean"]]
            ax.errorbar(rows["place"], rows["mean"], spread, ls="", capsize=3, label=caption(chosen), **look)
        if never:
            never.plot(rows["place"], rows["never"], ls=":" if ordered else "", mfc="none", lw=1, **look)
    if variable.attrs.get("summary") == "rate":
        ax.set_ylim(-0.02, 1.02)
    _draw_theories(ax, theories)
    ax.set(xlabel=style.literal(x), ylabel=_quantity(outcome, variable))
    _finish(ax, result, never)
    return ax


def _varied(result: xr.Dataset, variable: xr.DataArray) -> list[str]:
    known = result.get("done", result["sample"]).dims
    return parameters_of(result) + [str(dim) for dim in variable.dims if dim not in known]


def _choose(name: str | None, varied: list[str], result: xr.Dataset) -> str:
    """The named parameter or, of those that vary, the one that suits an axis best."""
    if name is None and not varied:
        raise InputError("no further parameter varies in this result; sweep over one, or plot its outcomes")
    if name is not None and name not in varied:
        raise unknown("varying parameter", name, varied or ["none"])
    swept = parameters_of(result)
    return name or max(
        varied, key=lambda one: (one in swept, _are_numbers(labels := values_of(result, one)), len(labels))
    )


def _are_numbers(labels: list[Any]) -> bool:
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


def _lay_out(ax: Axes, labels: list[Any]) -> tuple[dict[Any, float], bool]:
    """The place of each label on the horizontal axis, and whether the places have a scale."""
    if _are_numbers(labels) and np.isfinite(values := np.array(labels, float)).all():
        if _is_geometric(values):
            ax.set_xscale("log")
            _tick_logarithmic(ax.xaxis, values)
        elif (values % 1 == 0).all() and np.ptp(values) > 1:
            ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        return dict(zip(labels, values, strict=True)), True
    texts = [shown(label) for label in labels]
    slanted: dict[str, Any] = (
        {"rotation": 30, "ha": "right"} if not _are_numbers(labels) and len("".join(texts)) > 55 else {}
    )
    ax.set_xticks(range(len(labels)), texts, **slanted)
    ax.set_xlim(-0.5, len(labels) - 0.5)
    return {label: float(place) for place, label in enumerate(labels)}, False


def _colours(count: int, ordered: bool) -> list[Any]:
    if count < len(style.COLOURS) or not ordered:
        return [style.COLOURS[number % (len(style.COLOURS) - 1)] for number in range(count)]
    return list(style.SCALE(np.linspace(0, 0.9, count)))


def _line_with_band(ax: Axes, rows: pd.DataFrame, label: str, look: dict[str, Any]) -> None:
    ax.plot(rows["place"], rows["mean"], label=label, lw=1.4, **look)
    ax.fill_between(rows["place"], rows["low"], rows["high"], color=look["color"], alpha=0.2, lw=0)
    known = rows["low"].notna()
    alone = rows[known & ~known.shift(1, fill_value=False) & ~known.shift(-1, fill_value=False)]
    if len(alone):  # a band needs a neighbour
        ax.vlines(alone["place"], alone["low"], alone["high"], color=look["color"], alpha=0.4, lw=3)
    ax.update_datalim(np.c_[rows["place"], rows["place"]], updatey=False)  # points without samples count too


def _quantity(outcome: str, variable: xr.DataArray) -> str:
    name = style.literal(outcome.removesuffix("_history").replace("_", " "))
    how = {"rate": "share of samples", "time": "mean, where reached"}.get(variable.attrs.get("summary", ""))
    return f"{name} ({how or 'mean'})"


@contextmanager
def _keeping_limits(ax: Axes) -> Iterator[None]:
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    yield
    ax.set(**limits)


def _draw_theories(ax: Axes, theories: list[tuple[dict[str, tuple], Any]], **look: Any) -> None:
    """A line that all curves share is black; one that differs has the colour of its curve."""
    names = dict.fromkeys(name for lines, _ in theories for name in lines)
    for name, dashes in zip(names, cycle(_DASHES)):
        own = [(lines[name], colour) for lines, colour in theories if name in lines]
        same = len(own) == len(theories) and all(all(map(np.array_equal, line, own[0][0])) for line, _ in own)
        with _keeping_limits(ax):
            for (xs, ys), colour in [(own[0][0], "black")] if same else own:
                draw: Any = ax.axhline if xs is None else ax.axvline if ys is None else ax.plot
                draw(
                    *(part for part in (xs, ys) if part is not None), color=colour, ls=dashes, lw=1.2, **look
                )
        ax.plot([], [], color="black", ls=dashes, lw=1.2, label=name)


def _finish(ax: Axes, result: xr.Dataset, never: Axes | None = None) -> None:
    """Add the legend, and say how many samples stand behind the picture."""
    handles, _ = ax.get_legend_handles_labels()
    if never:
        never.set(ylim=(-0.02, 1.02), ylabel="never reached (share of samples)")
        never.spines["top"].set_visible(False)
        handles.append(
            Line2D([], [], color="black", ls=":", marker="o", ms=3.5, mfc="none", label="never reached")
        )
    if len(handles) > 6 or (never and handles):
        style.legend_below(ax, handles, 0.16, ncols=3, fontsize="small")
    elif handles:
        ax.legend(handles=handles, fontsize="small", framealpha=0.8, edgecolor="none")
    note = f"{result.sizes['sample']:,} samples" + " a point" * ("done" in result)
    if "done" in result and not result["done"].all():
        note = f"unfinished: {int(result['done'].sum()):,} of {result['done'].size:,} samples"
    ax.set_title(note, loc="right", fontsize="small", color="0.35")


def heatmap(
    result: xr.Dataset,
    outcome: str | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """An outcome over two parameters, as colour. Points without samples are grey.

    For a mean time, a white dot in each cell has an area in proportion to the share of samples that never got
    there. The arguments are those of `curves`, and `y`, the second parameter.
    """
    outcome, variable, table = estimates(result, outcome)
    varied = _varied(result, variable)
    if len(varied) != 2:
        found = ", ".join(varied) or "none"
        raise InputError(f"a heat map needs exactly two parameters that vary, but here they are: {found}")
    x = _choose(x, [name for name in varied if name != y], result)
    y = _choose(y, [name for name in varied if name != x], result)
    ax = style.axes(ax, size=(6.4, 4.8))
    (columns, across, x_scaled), (rows, up, y_scaled) = (
        _cells(ax.xaxis, values_of(result, x), ax.set_xscale),
        _cells(ax.yaxis, values_of(result, y), ax.set_yscale),
    )
    means = np.full((len(rows), len(columns)), np.nan)
    cell = table[y].map(rows).to_numpy(int), table[x].map(columns).to_numpy(int)
    means[cell] = table["mean"]
    limits: dict[str, Any] = {"vmin": 0, "vmax": 1} if variable.attrs.get("summary") == "rate" else {}
    mesh = ax.pcolormesh(across[::2], up[::2], means, cmap=style.SCALE, rasterized=True, **limits)
    ax.figure.colorbar(mesh, ax=ax, label=_quantity(outcome, variable))
    if variable.attrs.get("summary") == "time":
        area = min(14, 200 / max(means.shape)) ** 2
        dot: dict[str, Any] = {"color": "white", "edgecolor": "black", "linewidth": 0.4}
        ax.scatter(across[1::2][cell[1]], up[1::2][cell[0]], area * table["never"].fillna(0), **dot)
        keys = [ax.scatter([], [], area * share, label=f"{share:.0%}", **dot) for share in (0.1, 0.5, 1)]
        ax.add_artist(style.legend_below(ax, keys, 0.13, ncols=3, title="never reached")).set_clip_on(False)
        for key in keys:
            key.remove()
    if x_scaled and y_scaled:
        halo = [withStroke(linewidth=2.6, foreground="white")]
        _draw_theories(ax, [(theory_lines(result, x, y, {}), "black")], path_effects=halo)
    ax.set(xlabel=style.literal(x), ylabel=style.literal(y))
    _finish(ax, result)
    return ax


def _cells(axis: Any, labels: list[Any], set_scale: Any) -> tuple[dict[Any, int], np.ndarray, bool]:
    """The cell of each label; the cells' edges and centres in turn; and whether the axis has a scale."""
    scaled = _are_numbers(labels) and bool(np.isfinite(np.array(labels, float)).all())
    labels = sorted(labels) if _are_numbers(labels) else labels
    centres = np.array(labels if scaled else range(len(labels)), float)
    if logarithmic := scaled and _is_geometric(centres):
        set_scale("log")
        _tick_logarithmic(axis, centres)
        centres = np.log(centres)
    elif not scaled or len(labels) <= _MOST_TICKS:
        axis.set_ticks(centres, [shown(label) for label in labels])
    padded = np.pad(centres, 1, "reflect", reflect_type="odd")
    marks = np.interp(np.arange(0.5, len(centres) + 1, 0.5), np.arange(len(padded)), padded)
    return {label: cell for cell, label in enumerate(labels)}, np.exp(marks) if logarithmic else marks, scaled


def outcomes(result: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """The outcomes of one model. Shares are bars with 95% intervals; times and counts are written out."""
    check(result)
    if varied := parameters_of(result):
        raise InputError(f"{' and '.join(varied)} vary in this result; draw its curves, or choose one point")
    table = summarize(result).reset_index()
    ax = style.axes(ax, size=(6.4, 1 + 0.34 * len(table)))
    for place, row in enumerate(table.to_dict("records")):
        mean, never = row["mean"], row["never"]
        text = "" if np.isnan(mean) else f"{mean:.3g}" if abs(mean) < 100 else f"{mean:,.0f}"
        if is_share := np.isnan(never) and abs(mean) <= 1:
            spread = np.nan_to_num([[mean - row["low"]], [row["high"] - mean]])
            ax.barh(place, mean, 0.6, xerr=spread, color=style.COLOURS[0], capsize=3)
        elif not np.isnan(never):
            text = f"{text} steps where reached; " * bool(text) + f"never in {never:.0%} of samples"
        end = np.nanmax([0, mean, row["high"]]) if is_share else 0
        ax.annotate(
            text, (end, place), (5, 0), textcoords="offset points", va="center", annotation_clip=False
        )
    ax.set_yticks(range(len(table)), [style.literal(name.replace("_", " ")) for name in table["outcome"]])
    ax.set(
        ylim=(len(table) - 0.5, -0.5),
        xlim=(min(0, ax.get_xlim()[0]), 1),
        xlabel="rate or mean, with 95% interval",
    )
    _finish(ax, result)
    return ax
