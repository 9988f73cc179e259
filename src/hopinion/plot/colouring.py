"""What the colours of people in a network stand for, in each model."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, hsv_to_rgb, to_rgb
from matplotlib.lines import Line2D

from hopinion.errors import InputError, unknown
from hopinion.plot import style
from hopinion.plot.selection import one_sample
from hopinion.runs.model import MODELS, model_class

Painted = tuple[np.ndarray, list[Line2D]]  # RGB by step and person, and the entries of a legend

_NO_TO_YES = LinearSegmentedColormap.from_list("", [style.COLOURS[1], "0.85", style.COLOURS[0]])


class Colouring(NamedTuple):
    """Which outcome colours people, and how."""

    paint: Callable[[np.ndarray, Axes], Painted]  # takes values by step and person; may add a colour bar
    name: str = "opinion"
    belief: str | None = None  # which is shown in place of the leaning

    @property
    def recording(self) -> str:
        """The options that record it."""
        if self.belief is not None:
            return "record_states at that step"
        usual = f"record_every and record='{self.name}'"
        return f"record_states, or {usual}" if self.name == "leaning" else usual

    def by_step(self, result: xr.Dataset, sample: int) -> xr.DataArray | None:
        """People's values along `step`, if they were recorded."""
        if self.belief is not None:
            state = _beliefs(result, sample)
            if self.belief not in (names := state["belief"].values.astype(str).tolist()):
                raise unknown("belief", self.belief, names)
            return state.isel(belief=names.index(self.belief))
        if f"{self.name}_history" in result:
            return one_sample(result, f"{self.name}_history", sample, "")
        return (
            _beliefs(result, sample).mean("belief") if self.name == "leaning" and "state" in result else None
        )

    def at_end(self, result: xr.Dataset, sample: int) -> xr.DataArray | None:
        """People's last values, if they were kept."""
        return (
            one_sample(result, self.name, sample, "") if self.name in result and self.belief is None else None
        )


def _beliefs(result: xr.Dataset, sample: int) -> xr.DataArray:
    return one_sample(result, "state", sample, "record_states").rename(state_step="step")


def _dot(colour: Any, label: str) -> Line2D:
    return Line2D([], [], marker="o", ls="", color=tuple(colour), label=label)


def _signed(values: np.ndarray, ax: Axes, form: str = "opinion {}", zero: str = "undecided") -> Painted:
    """Each pattern has a colour, which is paler for its complement."""
    held, places = np.unique(values.astype(int), return_inverse=True)
    full = np.array([to_rgb(colour) for colour in style.COLOURS])[(abs(held) - 1) % len(style.COLOURS)]
    colours = np.select([held[:, None] > 0, held[:, None] < 0], [full, 0.5 + full / 2], to_rgb(style.GREY))
    legend = [
        _dot(colours[place], form.format(held[place]).replace("-", "−") if held[place] else zero)
        for place in np.lexsort((-held, abs(held), held == 0))
    ]
    colours_repeat = abs(held).max() > len(style.COLOURS)
    return colours[places.reshape(values.shape)], [] if colours_repeat else legend


def _sides(values: np.ndarray, ax: Axes, labels: tuple[str, str] = ("up", "down")) -> Painted:
    colours, sides = np.array([to_rgb(colour) for colour in style.COLOURS[:2]]), (values < 0).astype(int)
    return colours[sides], [_dot(colours[side], labels[side]) for side in (0, 1) if side in sides]


def _cultures(values: np.ndarray, ax: Axes) -> Painted:
    """A colour for each different number or row of numbers, however many they are."""
    cultures = values.reshape(values.shape[0] * values.shape[1], -1)
    _, places, counts = np.unique(cultures, axis=0, return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    # The golden angle keeps the hues of the commonest cultures far apart.
    hues = np.c_[(0.57 + 0.618 * rank) % 1, 0.85 - 0.25 * (rank // 5 % 3), 0.9 - 0.3 * (rank // 3 % 2)]
    return hsv_to_rgb(hues)[places.reshape(values.shape[:2])], []


def _choices(values: np.ndarray, ax: Axes) -> Painted:
    return _signed(values, ax) if values.max() <= len(style.COLOURS) else _cultures(values, ax)


def _scale(
    values: np.ndarray, ax: Axes, label: str = "opinion", ends: tuple = (0, 1), shades: Any = style.SCALE
) -> Painted:
    scale = ScalarMappable(Normalize(*ends), shades)
    ax.figure.colorbar(scale, ax=ax, label=label, shrink=0.6, ticks=np.linspace(ends[0], ends[1], 3))
    return scale.to_rgba(values)[..., :3], []


def _any_state(values: np.ndarray, ax: Axes) -> Painted:
    """A custom model's: a colour for each whole number or row of them, and else a scale for column 0."""
    if (values == np.round(values)).all():
        few = values.ndim == 2 and abs(values).max() <= len(style.COLOURS)
        return _signed(values, ax, "{}", "0") if few else _cultures(values, ax)
    firsts, label = (values, "opinion") if values.ndim == 2 else (values[..., 0], "column 0")
    finite = firsts[np.isfinite(firsts)]
    return _scale(firsts, ax, label, (finite.min(initial=0), finite.max(initial=1)))


# By the `colouring` of a model.
_COLOURINGS = {
    "opinions": Colouring(_signed),
    "sides": Colouring(_sides),
    "choices": Colouring(_choices),
    "cultures": Colouring(_cultures, "culture"),
    "scale": Colouring(_scale),
    "any": Colouring(_any_state),
    "leanings": Colouring(partial(_scale, label="leaning", ends=(-1, 1), shades=_NO_TO_YES), "leaning"),
}


def colouring_of(result: xr.Dataset, belief: Any = None) -> Colouring:
    """That of the result's model, or that of one belief."""
    kind = result.attrs["model"]
    colouring = _COLOURINGS[getattr(model_class(kind) if kind in MODELS else None, "colouring", "opinions")]
    if belief is None:
        return colouring
    if colouring.name != "leaning":
        raise InputError(f"belief is for results of the beliefs model, not of the {kind} model")
    labels = f"yes: {style.literal(belief)}", f"no: {style.literal(belief)}"
    return Colouring(partial(_sides, labels=labels), "leaning", str(belief))


def has_real_opinions(result: xr.Dataset) -> bool:
    """Whether the result holds opinions from 0 to 1 over time."""
    return "opinion_history" in result and colouring_of(result).paint is _scale
