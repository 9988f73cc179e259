"""Pictures of survival and of finite-size scaling."""

import warnings
from itertools import cycle
from typing import Annotated, Any, cast

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from pydantic import Field

from hopinion.analysis import points
from hopinion.analysis import scaling as finite_size
from hopinion.analysis import survival as lifetimes
from hopinion.analysis.crossings import NoCrossingWarning
from hopinion.errors import InputError
from hopinion.parameters import Number, Parameters
from hopinion.plot import style
from hopinion.plot.estimates import coloured_groups, finish
from hopinion.plot.selection import caption, parameters_of, shown
from hopinion.runs.summary import in_words

_QUANTITIES = {
    "magnetization": r"magnetization $\langle M \rangle$",
    "susceptibility": r"susceptibility $\chi$",
    "binder": "Binder's cumulant $U$",
}


def survival(result: xr.Dataset, outcome: str = "stop_step", *, ax: Axes | None = None) -> Axes:
    """The share of samples still running against the step, with a 95% band, and a dot at the median.

    Each point of a sweep gets a curve. The arguments are those of `hp.survival`.

    >>> hp.plot.survival(hp.simulate(hp.Society(people=2, p=0.93), until="consensus", seed=1))
    """
    table = lifetimes.survival(result, outcome).reset_index()
    curves = coloured_groups(result, table, parameters_of(result))
    ax, colours = style.axes(ax), [colour for *_, colour in curves]
    for number, (labels, rows, colour) in enumerate(curves):
        dashes = style.DASHES[colours[:number].count(colour) % len(style.DASHES)]
        rows = rows[rows["running"].shift(fill_value=1) > 0]  # nothing more happens once all have ended
        look: dict[str, Any] = {"color": colour, "ls": dashes, "lw": 1.4, "label": caption(labels)}
        ax.step(rows["step"], rows["running"], where="post", **look)
        ax.fill_between(rows["step"], rows["low"], rows["high"], step="post", color=colour, alpha=0.2, lw=0)
        ax.plot(rows["median"].iloc[0], 0.5, "o", color=colour, ms=4)
    ends = table.loc[(table["running"] < 1) & (table["running"].shift() > 0) & (table["step"] > 0), "step"]
    if ends.max() > 100 * max(ends.min(), 1):
        ax.set_xscale("log")
        ax.set_xlim(left=ends.min() / 1.5)
    else:
        ax.set_xlim(left=0)
    what = "still running" if outcome == "stop_step" else f"before {style.literal(in_words(result, outcome))}"
    ax.set(xlabel="step", ylabel=f"{what} (share of samples)", ylim=(-0.02, 1.02))
    finish(ax, result)
    return ax


class _Exponents(Parameters):
    nu: Annotated[Number, Field(gt=0)] | None
    beta: Number | None
    gamma: Number | None
    critical: Number | None
    dimensions: Annotated[Number, Field(gt=0)] | None


def scaling(
    result: xr.Dataset,
    *,
    x: str | None = None,
    size: finite_size.Size | None = None,
    nu: float | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    critical: float | None = None,
    dimensions: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Magnetization, susceptibility and Binder's cumulant, with a curve for each size and jackknife errors.

    A point that had not settled is hollow. A line with a 95% band marks the crossing of the largest two sizes
    whose cumulants clearly cross. With `nu`, a second row shows the collapse against (x − critical) L^(1/ν).

    Args:
        result: A sweep with `average_from`, over one parameter and any sizes.
        x: That parameter; by default, the one that does not go with the size.
        size: As in `hp.scaling`.
        nu: The exponent ν, which collapses the cumulant.
        beta: The exponent β, which collapses the magnetization as M L^(β/ν).
        gamma: The exponent γ, which collapses the susceptibility as χ L^(−γ/ν).
        critical: The critical point of the collapse; by default, the crossing.
        dimensions: The d of L = k^(1/d); by default that of a lattice, and else 1.
        ax: Axes on which to draw only the cumulant or, with `nu`, only its collapse.

    Returns:
        The first panel.

    >>> values = {"people": [20, 80], "noise": [0.01, 0.03, 0.1]}
    >>> result = hp.sweep(hp.classic.Voter(), values, steps=2000, average_from=500, samples=10, seed=1)
    >>> hp.plot.scaling(result)
    """
    given = _Exponents(nu=nu, beta=beta, gamma=gamma, critical=critical, dimensions=dimensions)
    if nu is None and any(value is not None for value in (beta, gamma, critical, dimensions)):
        raise InputError("a collapse needs nu, the exponent of the correlation length")
    table = finite_size.scaling(result, size=size).reset_index()
    labels = table[parameters_of(result)]
    x = x or _axis(labels, table["k"].to_numpy())
    if x is None:
        raise InputError("scaling is drawn along one swept parameter other than the size; sweep over one")
    points.require_axis(labels, x)
    if others := finite_size.apart_from_size(labels, table["k"].to_numpy(), x):
        raise InputError(
            f"scaling is drawn along {x} for several sizes; choose one value of {' and '.join(others)}"
        )
    crossing = None
    if table["k"].nunique() > 1:
        with warnings.catch_warnings(action="ignore", category=NoCrossingWarning):
            crossings = finite_size.critical_point(result, along=x, size=size).dropna(subset="crossing")
        crossing = crossings.iloc[-1] if len(crossings) else None
    if nu is not None and critical is None and crossing is None:
        raise InputError("the cumulants do not clearly cross; give the critical point of the collapse")

    plain, collapsed = _panels(given, ax)
    for name, panel in plain.items():
        _draw_sizes(panel, table, table[x], name, 1)
        panel.set(xlabel=style.literal(x), ylabel=_QUANTITIES[name])
        if crossing is not None:
            _draw_crossing(panel, crossing)
    if collapsed:
        centre = crossing["crossing"] if crossing is not None and critical is None else critical
        _draw_collapse(collapsed, table, x, centre, given, dimensions or _dimensions(result, size))
    first = next(iter((plain or collapsed).values()))
    if not table["settled"].all():
        first.plot([], [], "o", color="black", mfc="white", ms=4, label="not settled")
    if ax is None:
        first.figure.legend(
            *first.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False
        )
    finish(first, result, legend=ax is not None)
    return first


def _dimensions(result: xr.Dataset, size: finite_size.Size | None) -> int:
    """Those of a lattice, and else 1."""
    if size == "neurons" or "ties" not in result.attrs:
        return 1
    model, _ = next(points.phases_at(result, [{}]))[-1]
    return getattr(model.ties, "dimensions", 1)


def scaling_axis(result: xr.Dataset) -> str | None:
    """The parameter along which `scaling` can draw the whole result, if there is one."""
    try:
        table = finite_size.scaling(result).reset_index()
    except InputError:
        return None
    labels, sizes = table[parameters_of(result)], table["k"].to_numpy()
    x = _axis(labels, sizes)
    return None if x is None or finite_size.apart_from_size(labels, sizes, x) else x


def _axis(labels: pd.DataFrame, sizes: np.ndarray) -> str | None:
    """Of the parameters that do not go with the size, the numeric one with the most values."""
    free = labels[finite_size.apart_from_size(labels, sizes, "")].select_dtypes("number")
    return max(
        (name for name in free if np.isfinite(free[name]).all()),
        key=lambda name: free[name].nunique(),
        default=None,
    )


def _panels(given: _Exponents, ax: Axes | None) -> tuple[dict[str, Axes], dict[str, Axes]]:
    """The axes of each quantity, and of each collapse."""
    if ax is not None:
        return ({"binder": ax}, {}) if given.nu is None else ({}, {"binder": ax})
    panels = style.panels(3 if given.nu is None else 6, 3, (3.5, 3.5))
    collapsed = {}
    for name, exponent, panel in zip(
        _QUANTITIES, (given.beta, given.gamma, given.nu), panels[3:], strict=False
    ):
        if exponent is None:
            panel.remove()
        else:
            collapsed[name] = panel
    return dict(zip(_QUANTITIES, panels, strict=False)), collapsed


def _draw_sizes(ax: Axes, table: pd.DataFrame, x: pd.Series, name: str, factor: Any, **look: Any) -> None:
    table = table.assign(_x=x, _y=table[name] * factor, _error=table[f"{name}_error"] * factor)
    sizes = list(table.sort_values("_x").groupby("k"))
    for (k, rows), colour, marker in zip(sizes, style.colours(len(sizes), True), cycle(style.MARKERS)):
        own: dict[str, Any] = {"color": colour, "marker": marker, "ms": 4}
        ax.errorbar(rows["_x"], rows["_y"], rows["_error"], lw=1.2, label=f"k = {shown(k)}", **own | look)
        unsettled = rows[~rows["settled"]]
        ax.plot(unsettled["_x"], unsettled["_y"], ls="", mfc="white", zorder=3, **own)


def _draw_crossing(ax: Axes, crossing: pd.Series) -> None:
    place, low, high = (f"{crossing[name]:.4g}".replace("nan", "?") for name in ("crossing", "low", "high"))
    smaller, larger = map(shown, cast(tuple, crossing.name)[-2:])
    label = f"{smaller} and {larger} cross at {place} ({low} to {high})"
    ax.axvline(crossing["crossing"], color="black", ls="--", lw=1, label=label)
    ax.axvspan(crossing["low"], crossing["high"], color="black", alpha=0.1, lw=0)


def _draw_collapse(
    panels: dict[str, Axes], table: pd.DataFrame, x: str, critical: Any, given: _Exponents, dimensions: float
) -> None:
    assert given.nu
    length = table["k"] ** (1 / dimensions)
    powers = {"magnetization": given.beta, "susceptibility": -(given.gamma or 0), "binder": 0}
    symbols = {"magnetization": r"\langle M \rangle", "susceptibility": r"\chi", "binder": "U"}
    root = "k" if dimensions == 1 else f"k^{{1/{dimensions:g}}}"
    for name, ax in panels.items():
        power = (powers[name] or 0) / given.nu
        _draw_sizes(ax, table, (table[x] - critical) * length ** (1 / given.nu), name, length**power, ls="")
        ax.set_xlabel(f"({style.literal(x)} − {critical:.4g}) $L^{{{1 / given.nu:.3g}}}$, with $L = {root}$")
        ax.set_ylabel(f"${symbols[name]}\\,L^{{{power:.3g}}}$" if power else f"${symbols[name]}$")
