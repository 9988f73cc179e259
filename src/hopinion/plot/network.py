"""The network of one sample, coloured by opinion."""

import json
import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import hsv_to_rgb, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from hopinion.analysis.points import people_at, require_samples, swept_values
from hopinion.errors import InputError
from hopinion.plot import style
from hopinion.plot.layout import layout
from hopinion.plot.selection import one_sample, require_step
from hopinion.runs.provenance import decode
from hopinion.runs.results import given_arrays
from hopinion.society import people
from hopinion.ties.generators import Lattice
from hopinion.ties.network import Ties
from hopinion.ties.zealots import place_zealots

_MOST_PEOPLE = 200_000
_MOST_LINES = 100_000
_MOST_ARROWS = 400
_MOST_LABELS = 40


def network(
    result: xr.Dataset,
    *,
    sample: int = 0,
    step: int | None = None,
    labels: bool | None = None,
    positions: Mapping[Any, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The people and ties of one sample, coloured by opinion (in Axelrod's model, by culture).

    Args:
        result: A result of `simulate`, or one point of a sweep made with `per_person=True`.
        sample: The sample.
        step: A step recorded with `record="opinion"` (or "culture"); by default, the end.
        labels: Whether to write people's labels; by default, if there are at most 40.
        positions: Each person's (x, y) by label, as NetworkX's layouts give them.
        ax: The axes to draw on.
    """
    scene = _Scene(result, sample, recorded=step is not None, positions=positions)
    require_step(step, scene.steps)
    return scene.draw(scene.steps[-1] if step is None else step, ax, labels)


def recorded_network(result: xr.Dataset) -> str:
    """The name of the history that a film of the network needs; empty if the result has none."""
    return next((name for name in ("opinion_history", "culture_history") if name in result), "")


def film_of_network(result: xr.Dataset, sample: int) -> tuple[Axes, list[int], Callable[[int], None]]:
    """The axes, the recorded steps, and a function that shows one of them."""
    scene = _Scene(result, sample, recorded=True)
    ax = scene.draw(scene.steps[-1], None, None)
    return ax, scene.steps, lambda step: scene.redraw(step, ax)


class _Scene:
    """One sample's opinions, and its ties and zealots as they were at each step."""

    def __init__(self, result: xr.Dataset, sample: int, *, recorded: bool, positions: Any = None) -> None:
        require_samples(result, "a picture")
        self.kind, self.sample = result.attrs.get("model"), sample
        name = "culture" if self.kind == "axelrod" else "opinion"
        option = f"record_every and record={name!r}" if recorded else "per_person=True"
        values = one_sample(result, f"{name}_history" if recorded else name, sample, option)
        self.phases, last = _phases(result)
        if "stop_step" in result:
            last = math.ceil(np.fmin(last, result["stop_step"].sel(sample=sample).item()))
        self.seed = int(result["seed"].item() if "seed" in result else result.attrs["seed"])
        self.first = self._ties(0)
        if self.first.people > _MOST_PEOPLE:
            raise InputError(f"a picture holds at most {_MOST_PEOPLE:,} people, not {self.first.people:,}")
        places = [self.first.index(label) for label in values["person"].values]
        if len(places) != self.first.people:
            raise InputError("a picture of the network needs the opinions of all its people")
        values = (values if recorded else values.expand_dims(step=[last])).transpose("step", "person", ...)
        self.steps = values["step"].values.tolist()
        self.values = values.values[:, np.argsort(places)].astype(int)
        if positions is None:
            self.places = layout(self._model(0).ties, self.first)
        else:
            self.places = self.first.per_person(positions, "positions")
            if self.places.shape[1:] != (2,) or self.places.dtype.kind not in "iuf":
                raise InputError("positions must give each person two numbers")
        self.area = 0.0  # of a person's mark, in square points
        self._people: list[PathCollection] = []
        self._lines: list[Any] = []
        self._drawn_ties: Any = None

    def _model(self, step: int) -> Any:
        """A change at a step acts on the following ones."""
        return self.phases[max(start for start in self.phases if start < step)]

    def _ties(self, step: int) -> Ties:
        model = self._model(step)
        ties = model.ties.build(model.people, self.seed, self.sample)
        return ties.among(people.core(model, ties)) if getattr(model, "core", 0) else ties

    def _held(self, step: int) -> np.ndarray:
        model = self._model(step)
        if not getattr(model, "zealots", 0):
            return np.zeros(self.first.people, bool)
        ties = model.ties.build(model.people, self.seed, self.sample)
        return place_zealots(model, ties, self.seed, self.sample) != 0

    def draw(self, step: int, ax: Axes | None, labels: bool | None) -> Axes:
        """Draw everything."""
        ax = style.axes(ax, size=(6.4, 5.6))
        side = min(ax.bbox.size) * 72 / ax.figure.dpi
        filled = 0.55 if isinstance(self._model(0).ties, Lattice) else 0.13  # by the marks
        self.area = float(np.clip(filled * side**2 / self.first.people, 1, 130))
        low, high = self.places.min(axis=0), self.places.max(axis=0)
        margin = 0.06 * (high - low).max() or 1
        ax.set(
            xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin), aspect="equal"
        )
        ax.set_axis_off()
        if self.first.people <= _MOST_LABELS if labels is None else labels:
            offset = {"xytext": (0, 1 + np.sqrt(self.area) * 0.7), "textcoords": "offset points"}
            for label, place in zip(self.first.labels, self.places, strict=True):
                ax.annotate(style.literal(label), place, ha="center", fontsize=7, zorder=4, **offset)  # type: ignore[arg-type]
        if handles := self._legend():
            style.legend_below(ax, handles, 0, ncols=5, fontsize="small", handletextpad=0.1, columnspacing=1)
        self.redraw(step, ax)
        return ax

    def redraw(self, step: int, ax: Axes) -> None:
        """Draw what differs from step to step."""
        if (source := self._model(step).ties) is not self._drawn_ties:
            for artist in self._lines:
                artist.remove()
            self._lines, self._drawn_ties = _draw_ties(ax, self._ties(step), self.places, self.area), source
        for artist in self._people:
            artist.remove()
        colours, held = self._colours[self.steps.index(step)], self._held(step)
        rim = min(0.6, self.area / 40)
        free = {"s": self.area, "edgecolors": "white", "lw": rim, "zorder": 2}
        zealots = {"s": 1.5 * self.area + 6, "marker": "s", "edgecolors": "black", "zorder": 3}
        self._people = [
            ax.scatter(*self.places[some].T, c=colours[some], **look)  # type: ignore[arg-type, misc]
            for some, look in ((~held, free), (held, zealots))
        ]
        ax.set_title(f"step {step:,}", fontsize="medium")

    @cached_property
    def _colours(self) -> np.ndarray:
        """By step and person."""
        if self.kind != "axelrod":
            known, places = np.unique(self.values, return_inverse=True)
            return np.array([self._colour(opinion) for opinion in known])[places.reshape(self.values.shape)]
        # The golden angle keeps the hues of the commonest cultures far apart.
        cultures = self.values.reshape(-1, self.values.shape[2])
        _, places, counts = np.unique(cultures, axis=0, return_inverse=True, return_counts=True)
        rank = np.argsort(np.argsort(-counts, kind="stable"))
        hues = np.c_[(0.57 + 0.618 * rank) % 1, 0.85 - 0.25 * (rank // 5 % 3), 0.9 - 0.3 * (rank // 3 % 2)]
        return hsv_to_rgb(hues)[places.reshape(self.values.shape[:2])]

    def _colour(self, opinion: int) -> np.ndarray:
        if self.kind != "society":
            return np.array(to_rgb(style.COLOURS[int(opinion < 0)]))
        if not opinion:
            return np.array(to_rgb(style.GREY))
        full = np.array(to_rgb(style.COLOURS[(abs(opinion) - 1) % len(style.COLOURS)]))
        return full if opinion > 0 else 0.5 + full / 2  # a complement is the same opinion, paler

    def _legend(self) -> list[Line2D]:
        if self.kind == "axelrod":
            return []
        opinions = sorted(np.unique(self.values), key=lambda opinion: (not opinion, abs(opinion), -opinion))
        names = {0: "undecided"} if self.kind == "society" else {1: "up", -1: "down"}
        handles = [
            Line2D(
                [],
                [],
                marker="o",
                ls="",
                color=tuple(self._colour(opinion)),
                label=names.get(opinion, f"opinion {opinion}".replace("-", "−")),
            )
            for opinion in opinions
            if abs(self.values).max() <= len(style.COLOURS)  # beyond that, colours repeat
        ]
        if any(getattr(self._model(step), "zealots", 0) for step in self.steps):
            handles.append(Line2D([], [], marker="s", ls="", mfc="white", mec="black", label="zealot"))
        return handles


def _draw_ties(ax: Axes, ties: Ties, places: np.ndarray, area: float) -> list[Any]:
    if ties.offsets is None and ties.count > _MOST_LINES // 20:
        return []  # they would fill the circle with grey
    ends = np.column_stack(ties.arcs())
    widths = (
        np.ones(len(ends)) if ties.weights is None else 0.4 + 2 * abs(ties.weights) / abs(ties.weights).max()
    )
    drawn = np.flatnonzero(ties.directed | (ends[:, 0] < ends[:, 1]))
    if len(drawn) > _MOST_LINES:
        drawn = np.random.default_rng(0).choice(drawn, _MOST_LINES, replace=False)
        note = f"{_MOST_LINES:,} of {ties.count:,} ties are drawn"
        return [
            _lines(ax, places[ends[drawn]], widths[drawn]),
            ax.text(0, 0, note, transform=ax.transAxes, size=7),
        ]
    if not ties.directed or len(drawn) > _MOST_ARROWS:
        return [_lines(ax, places[ends[drawn]], widths[drawn])]
    look = {"arrowstyle": "-|>", "mutation_scale": 9, "color": "0.6", "shrinkB": np.sqrt(area) / 2}
    return [
        ax.add_artist(FancyArrowPatch(*map(tuple, places[pair]), lw=0.7 * width, **look))
        for pair, width in zip(ends, widths, strict=True)
    ]


def _lines(ax: Axes, segments: np.ndarray, widths: np.ndarray) -> LineCollection:
    faint = float(np.clip(10 / np.sqrt(len(segments) + 1), 0.04, 0.6))
    lines = LineCollection(list(segments), color="0.4", lw=0.6 * widths, alpha=faint, zorder=1)
    lines.set_rasterized(len(segments) > 5000)
    ax.add_collection(lines, autolim=False)
    return lines


def _phases(result: xr.Dataset) -> tuple[dict[int, Any], int]:
    """The model after each step with a change, with −1 for the start; and the last step."""
    model, stored = people_at(result, {}), json.loads(result.attrs["plan"])
    changes = decode(_without_rules(stored.get("changes")), given_arrays(result))
    plan = {"steps": stored["steps"], "changes": changes} | swept_values(result, {})
    phases = {-1: model}
    for step, change in sorted((plan["changes"] or {}).items()):
        phases[step] = model = model.changed(change)
    return phases, plan["steps"]


def _without_rules(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _without_rules(item) for name, item in data.items() if name != "rule"}
    return list(map(_without_rules, data)) if isinstance(data, list) else data
