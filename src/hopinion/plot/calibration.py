"""The picture of a calibration."""

import json
import textwrap
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from hopinion.errors import InputError
from hopinion.plot import style
from hopinion.plot.estimates import outcome_in_words

_MOST_PANELS = 8  # of parameters, and of outcomes
_BINS = 24
_BLUE, _RED = style.COLOURS[:2]


def calibration(fit: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """Each parameter's prior and posterior, the draws of each pair, and the data in the predicted band.

    The dark band holds 95% of the samples of the calibrated model, and the light one adds the errors of
    observation. With `ax`, only the bands of the first outcome are drawn. Their axes are what is returned.

    >>> hp.plot.calibration(hp.load("calibrated.nc"))  # doctest: +SKIP
    """
    if not isinstance(fit, xr.Dataset) or "calibration" not in fit.attrs:
        raise InputError("this picture needs the result of calibrate")
    names, outcomes = (np.atleast_1d(fit[dim].values).tolist() for dim in ("parameter", "outcome"))
    fit = fit.expand_dims([dim for dim in ("parameter", "outcome") if dim not in fit.dims])
    if ax is not None:
        return _draw_band(ax, fit, outcomes[0], legend=True)
    if max(len(names), len(outcomes)) > _MOST_PANELS:
        advice = "choose some with fit.sel(parameter=[...], outcome=[...])"
        raise InputError(f"the picture has room for {_MOST_PANELS} parameters and as many outcomes; {advice}")
    side = max(3.8, 2.1 * len(names))
    figure = plt.figure(figsize=(side + 5, max(side, 2.2 * len(outcomes))), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=(side, 5))  # type: ignore[misc]
    _draw_pairs(left.subplots(len(names), len(names), squeeze=False, sharex="col"), fit, names)
    bands = right.subplots(len(outcomes), squeeze=False)[:, 0]
    for panel, outcome in zip(bands, outcomes, strict=True):
        _draw_band(panel, fit, outcome, legend=panel is bands[0])
    for panel in figure.axes:
        style.unboxed(panel)
    if notes := json.loads(fit.attrs["calibration"])["warnings"]:
        lines = [textwrap.fill(f"{note[0].upper()}{note[1:]}.", 120) for note in notes]
        figure.suptitle(style.literal("\n".join(lines)), color=_RED, fontsize="small")
    return bands[0]


def _draw_pairs(panels: Any, fit: xr.Dataset, names: list[str]) -> None:
    for (row, column), panel in np.ndenumerate(panels):
        if row == column:
            _draw_marginal(panel, fit[names[row]].values, fit["prior"].sel(parameter=names[row]))
            panel.set(yticks=[], ylabel="density" if row == 0 else None)
        elif row > column:
            panel.plot(fit[names[column]], fit[names[row]], ".", color=_BLUE, ms=3.5, alpha=0.4, mew=0)
            panel.set_ylabel(style.literal(names[row]) if column == 0 else "")
        else:
            panel.remove()
        if row == len(names) - 1:
            panel.set_xlabel(style.literal(names[column]))
            panel.locator_params("x", nbins=4)
    legend = panels[0, 0].get_legend_handles_labels()
    panels[0, 0].figure.legend(*legend, frameon=False, fontsize="small", loc="outside upper center", ncols=2)


def _draw_marginal(ax: Axes, draws: np.ndarray, prior: xr.DataArray) -> None:
    """The axis shows the whole prior, unless the posterior would then be too narrow to see."""
    quantiles, (least, most) = prior.values, (draws.min(), draws.max())
    if (quantiles % 1 == 0).all() and np.ptp(quantiles) < 10 * _BINS:
        edges = wide = np.arange(min(least, quantiles[0]), max(most, quantiles[-1]) + 2) - 0.5
    else:
        edges, reach = np.histogram_bin_edges(draws, _BINS), 5 * draws.std()
        low, high = max(quantiles[0], least - reach), min(quantiles[-1], most + reach)
        wide = np.linspace(low, high, 2 * _BINS)
    density = np.diff(np.interp(wide, quantiles, prior["level"])) / np.diff(wide)
    ax.stairs(density, wide, color="0.35", baseline=None, label="prior", zorder=3)
    ax.hist(draws, edges, density=True, color=_BLUE, alpha=0.7, label="posterior")  # type: ignore[arg-type]


def _draw_band(ax: Axes, fit: xr.Dataset, outcome: str, *, legend: bool) -> Axes:
    own = fit[["predicted", "observed", "error"]].sel(outcome=outcome).dropna("wave")
    steps, predicted = own["step"].values, own["predicted"].transpose("sample", "step").values
    errors = np.interp(steps, own["wave"], own["error"])
    with_errors = predicted + errors * np.random.default_rng(0).standard_normal((len(predicted), 1))
    for values, alpha, label in (
        (with_errors, 0.15, "plus observation error"),
        (predicted, 0.35, "95% of samples"),
    ):
        low, high = np.quantile(values, [0.025, 0.975], axis=0)
        ax.fill_between(steps, low, high, color=_BLUE, alpha=alpha, lw=0, label=label)
    ax.plot(steps, np.median(predicted, axis=0), color=_BLUE, lw=1.2)
    ax.plot(own["wave"], own["observed"], "o", color="black", ms=4, label="observed")
    ax.set(xlabel="step", ylabel=outcome_in_words(fit, outcome))
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    if legend:
        look: dict[str, Any] = {"fontsize": "small", "ncols": 3, "columnspacing": 1, "handletextpad": 0.4}
        ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), **look)
    return ax
