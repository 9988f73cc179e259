"""The network of one sample, coloured by opinion."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from hopinion.errors import InputError
from hopinion.plot import style
from hopinion.plot.gif import MOST_FRAMES, MovingPicture
from hopinion.plot.selection import evenly
from hopinion.plot.tie_lines import contact_handles, draw_ties, hostile_handle
from hopinion.plot.timeline import Timeline
from hopinion.ties.generators import Lattice
from hopinion.ties.layout import layout, moving_layout

_MOST_PEOPLE = 200_000
_MOST_LABELS = 40
_MOST_DOTS = 10_000  # on a lattice; more people are the pixels of an image


def network(
    result: xr.Dataset,
    *,
    sample: int = 0,
    step: int | None = None,
    belief: str | int | None = None,
    labels: bool | None = None,
    positions: Mapping[Any, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The people and ties of one sample, coloured by opinion (or by culture, or leaning, in those models).

    Hostile ties are red and dashed. Ties that have moved must have been kept with `record_ties`. Of contacts,
    all are drawn, and those of the step in black. A lattice of more than 10,000 people is drawn as an image.

    Args:
        result: A result of `simulate`, or one point of a sweep made with `per_person=True`.
        sample: The sample.
        step: A step recorded with `record="opinion"` (or "culture") or `record_ties`; by default, the end.
        belief: In the beliefs model, the one to colour by. It needs `record_states`.
        labels: Whether to write people's labels; by default, if there are at most 40.
        positions: Each person's (x, y) by label, as NetworkX's layouts give them.
        ax: The axes to draw on.

    >>> voters = hp.classic.Voter(ties="small_world(30)")
    >>> hp.plot.network(hp.simulate(voters, steps=5, samples=1, seed=1))
    """
    timeline = Timeline(result, sample, belief)
    return _Scene(timeline, [timeline.shown_step(step)], labels, positions).draw(ax)


def recorded_network(result: xr.Dataset) -> bool:
    """Whether opinions or ties were recorded over time, as an animation of the network needs."""
    histories = {"opinion_history", "culture_history", "leaning_history"} & result.keys()
    beliefs = "state" in result and "belief" in result["state"].dims
    return bool(histories) or beliefs or result.sizes.get("tie_step", 0) > 1


def last_picture(result: xr.Dataset, sample: int) -> int | None:
    """The last step of which the records give a picture of the network, unless that would hide its moves."""
    if not recorded_network(result) and "tie_speaker" not in result:
        return None
    timeline = Timeline(result, sample)
    for steps in ({timeline.last} & {*timeline.kept}, timeline.steps(), timeline.kept):
        if steps and timeline.has_moved(max(steps)) == timeline.has_moved(timeline.last):
            return max(steps)
    return None


def moving_network(result: xr.Dataset, sample: int, belief: Any = None) -> MovingPicture:
    """The network at each recorded step."""
    timeline = Timeline(result, sample, belief)
    steps = timeline.steps()
    if any(map(timeline.has_moved, timeline.recorded)) and not any(map(timeline.has_moved, steps)):
        raise InputError("the ties move, so an animation needs record_ties at the opinions' steps")
    if not steps:
        raise InputError(timeline.no_records)
    scene = _Scene(timeline, evenly(steps, MOST_FRAMES))
    ax = scene.draw(None)
    return MovingPicture(ax, scene.steps, lambda step: scene.redraw(step, ax))


class _Scene:
    """Some steps of one sample, with one frame, one legend and one set of colours."""

    def __init__(
        self, timeline: Timeline, steps: list[int], labels: bool | None = None, positions: Any = None
    ) -> None:
        self.timeline, self.steps, first = timeline, steps, timeline.first
        if first.people > _MOST_PEOPLE:
            raise InputError(f"a picture holds at most {_MOST_PEOPLE:,} people, not {first.people:,}")
        self.labelled = first.people <= _MOST_LABELS if labels is None else labels
        self.moves = any(map(timeline.has_moved, steps))
        self.ties = {step: timeline.ties(step) for step in steps}
        self.places = np.broadcast_to(self._places(positions), (len(steps), first.people, 2))
        self.colours: dict[int, np.ndarray] = {}  # for the steps whose opinions are known
        self.area = 0.0  # of a person's mark, in square points
        self._changing: list[Any] = []
        self._ties_hold = not self.moves and len(set(map(id, self.ties.values()))) == 1
        self._on_grid = positions is None and not self.moves and all(map(self._has_grid, [0, *steps]))
        self._as_image = self._on_grid and first.people > _MOST_DOTS

    def _has_grid(self, step: int) -> bool:
        ties = self.timeline.model(step).ties
        return isinstance(ties, Lattice) and ties.dimensions == 2

    def _places(self, positions: Any) -> np.ndarray:
        if positions is not None:
            places = self.timeline.first.per_person(positions, "positions")
            if places.shape[1:] != (2,) or places.dtype.kind not in "iuf":
                raise InputError("positions must give each person two numbers")
            return places
        if not self.moves:
            return layout(self.timeline.model(0).ties, self.timeline.first)
        ties, *later = self.ties.values()
        return moving_layout([ties, *later]) if later else layout(ties, ties)

    def draw(self, ax: Axes | None) -> Axes:
        """Draw everything, at the last step."""
        ax = style.axes(ax, size=(6.4, 5.6))
        side = min(ax.bbox.size) * 72 / ax.figure.dpi
        filled = 0.55 if self._on_grid else 0.13  # by the marks
        self.area = float(np.clip(filled * side**2 / self.timeline.first.people, 1, 130))
        low, high = self.places.min(axis=(0, 1)), self.places.max(axis=(0, 1))
        margin = 0.06 * (high - low).max() or 1
        ax.update_datalim([low - margin, high + margin])
        ax.margins(0)
        ax.set_aspect("equal", "datalim")  # around a box that shrinks, the layout can clip the title
        ax.set_axis_off()
        if handles := self._paint(ax) + self._legend():
            style.legend_below(ax, handles, 0, ncols=4, fontsize="small", handletextpad=0.1, columnspacing=1)
        if self._ties_hold and not self._as_image:
            draw_ties(ax, self.ties[self.steps[0]], self.places[0], self.area)
        self.redraw(self.steps[-1], ax)
        return ax

    def redraw(self, step: int, ax: Axes) -> list[Any]:
        """Draw what differs from step to step, and return its artists."""
        for artist in self._changing:
            artist.remove()
        places = self.places[self.steps.index(step)]
        lines = [] if self._ties_hold or self._as_image else draw_ties(ax, self.ties[step], places, self.area)
        if (met := self.timeline.contacts(step)) is not None:
            lines += draw_ties(ax, met, places, self.area, met=True)
        self._changing = [*lines, *self._people(ax, step, places), *self._labels(ax, places)]
        ax.apply_aspect()  # new marks reset the limits, and an animation draws them without their axes
        return [*self._changing, ax.set_title(f"step {step:,}", fontsize="medium")]

    def _people(self, ax: Axes, step: int, places: np.ndarray) -> list[Any]:
        """The free, and over them the zealots."""
        colours, held = self.colours.get(step, np.ones((len(places), 3))), self.timeline.zealots(step)

        def marks(some: np.ndarray, **look: Any) -> Any:
            return ax.scatter(places[some, 0], places[some, 1], c=colours[some], **look)

        if self._as_image:
            side = math.isqrt(len(places))
            extent = (-0.5, side - 0.5, 0.5 - side, 0.5)
            free = ax.imshow(colours.reshape(side, side, 3), extent=extent, interpolation="nearest")
        elif step not in self.colours:
            free = marks(~held, s=self.area, edgecolors="0.2", lw=min(0.6, self.area / 40), zorder=2)
        else:  # a rim would make the smallest marks pale, as if they held a complement
            rim = min(0.6, self.area / 40) if self.area > 6 else 0
            free = marks(~held, s=self.area, edgecolors="white", lw=rim, zorder=2)
        return [free, marks(held, s=1.5 * self.area + 6, marker="s", edgecolors="black", zorder=3)]

    def _labels(self, ax: Axes, places: np.ndarray) -> list[Any]:
        if not self.labelled:
            return []
        offset = {"xytext": (0, 1 + np.sqrt(self.area) * 0.7), "textcoords": "offset points"}
        return [
            ax.annotate(style.literal(label), place, ha="center", fontsize=7, zorder=4, **offset)  # type: ignore[arg-type]
            for label, place in zip(self.timeline.first.labels, places, strict=True)
        ]

    def _paint(self, ax: Axes) -> list[Line2D]:
        """Choose the colours for all steps together, and return their entries in the legend."""
        if not (opinions := self.timeline.opinions(self.steps)):
            return []
        colours, handles = self.timeline.colouring.paint(np.array(list(opinions.values())), ax)
        self.colours = dict(zip(opinions, colours, strict=True))
        return handles

    def _legend(self) -> list[Line2D]:
        handles = []
        hollow: dict[str, Any] = {"ls": "", "mfc": "white", "mec": "black"}
        if len(self.colours) < len(self.steps):
            handles.append(Line2D([], [], marker="o", label="opinion not recorded", **hollow))
        if any(getattr(self.timeline.model(step), "zealots", 0) for step in self.steps):
            handles.append(Line2D([], [], marker="s", label="zealot", **hollow))
        if any(len(ties.hostile) for ties in self.ties.values()):
            handles.append(hostile_handle())
        if any(self.timeline.model(step).contacts for step in self.steps):
            handles += contact_handles()
        return handles
