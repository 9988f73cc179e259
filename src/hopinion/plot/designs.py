"""The picture of a design, whose points lie on no grid."""

import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from hopinion.errors import InputError
from hopinion.plot import scales, style
from hopinion.plot.estimates import axis_among, finish, quantity, varied_in
from hopinion.plot.selection import estimates, parameters_of, values_of
from hopinion.sweeps.repeats import pooled

_MOST_DOTS = 5000
_BINS = 12
_COLUMNS = 3


def scatter(
    result: xr.Dataset, outcome: str | None = None, *, x: str | None = None, ax: Axes | None = None
) -> Axes:
    """An outcome against each parameter of a design: a dot for each point, and a line through their means.

    The line averages over the other parameters, in bins of equally many points. Of more than 5,000 points,
    only so many get a dot. The arguments are those of `curves`. With `x` or `ax` there is one panel, and else
    the first is returned.

    >>> design = pd.DataFrame(np.random.default_rng(1).random((200, 2)), columns=["noise", "up"])
    >>> hp.plot.scatter(hp.sweep(hp.classic.Voter(), design, steps=5, samples=4, seed=1), "magnetization")
    """
    outcome, variable, table = estimates(result := pooled(result), outcome)
    names = parameters_of(result)
    if own := varied_in(result, variable)[len(names) :]:
        raise InputError(f"{outcome} has a value for each {own[0]}; choose one, as in share[1]")
    if x or ax or not names:
        names = [axis_among(x, names, result)]
    panels = [ax] if ax else style.panels(len(names), _COLUMNS, (3.5 if len(names) > 1 else 4.5, 3.4))
    for panel, name in zip(panels, names, strict=True):
        _draw_panel(panel, table, name, values_of(result, name))
    for panel in panels[::_COLUMNS]:
        panel.set_ylabel(quantity(result, outcome, variable))
    finish(panels[:_COLUMNS][-1], result, legend=False)
    return panels[0]


def _draw_panel(ax: Axes, table: pd.DataFrame, name: str, labels: list) -> None:
    places, ordered = scales.lay_out(ax, labels)
    points = pd.DataFrame({"place": table[name].map(places), "mean": table["mean"]})
    dots = points.sample(min(len(points), _MOST_DOTS), random_state=0)
    ax.scatter(
        dots["place"], dots["mean"], s=6 if len(dots) > 500 else 20, color=style.COLOURS[0], alpha=0.3, lw=0
    )
    binned = ordered and len(labels) > _BINS
    bins = pd.qcut(points["place"], _BINS, labels=False, duplicates="drop") if binned else points["place"]
    means = points.groupby(bins.to_numpy()).mean()
    ax.plot(means["place"], means["mean"], "o-" if ordered else "o", color=style.COLOURS[1], ms=3.5, lw=1.4)
    ax.set_xlabel(style.literal(name))
