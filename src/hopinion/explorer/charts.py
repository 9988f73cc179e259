"""Pictures for the page, as SVG and PNG that are quick enough to make for every frame."""

import base64
import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from hopinion.explorer import pictures
from hopinion.ties import Ties

# Okabe and Ito's colours, as in the figures.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
INK = "#1A1A1A"
OPINIONS = ("#454B55", *COLOURS[:2])  # undecided, then each pattern

_GRAIN = 2000  # lines are drawn on a square grid of this side, which is stretched to fill the chart
_MOST_LABELLED = 36  # people


class Line(NamedTuple):
    x: Any
    y: Any
    colour: str
    style: str = ""  # a class in style.css
    band: tuple[Any, Any] | None = None  # the low and high ends of an interval


def source(png: bytes) -> str:
    """A picture as the `src` of an image."""
    return "data:image/png;base64," + base64.b64encode(png).decode()


def chart(
    lines: Iterable[Line],
    x: tuple[float, float],
    y: tuple[float, float],
    *,
    x_label: str,
    shaded: tuple[float, float] | None = None,
) -> str:
    """Lines over these ranges. It fills its parent, and its labels keep their size."""

    def points(xs: Any, ys: Any) -> str:
        shares = np.c_[_share(np.asarray(xs), x), 1 - _share(np.asarray(ys), y)]
        return " ".join(map(str, (shares * _GRAIN).round().astype(int).ravel().tolist()))

    frame, drawn = [], []
    if shaded:
        top, bottom = (1 - _share(end, y) for end in shaded[::-1])
        frame.append(f'<rect class="shade" y="{top:.2%}" width="100%" height="{bottom - top:.2%}"/>')
    for tick in _ticks(*y):
        at, text = f"{1 - _share(tick, y):.2%}", f"{tick:,g}".replace("-", "−")
        frame.append(
            f'<line x2="100%" y1="{at}" y2="{at}"/><text class="y" dx="-.5em" y="{at}">{text}</text>'
        )
    frame += [f'<text x="{_share(tick, x):.2%}" y="100%" dy="1.3em">{tick:,g}</text>' for tick in _ticks(*x)]
    frame.append(f'<text x="50%" y="100%" dy="2.5em">{escape(x_label)}</text>')
    for line in lines:
        if line.band:
            outline = points(np.r_[line.x, line.x[::-1]], np.r_[line.band[0], line.band[1][::-1]])
            drawn.append(f'<polygon fill="{line.colour}" points="{outline}"/>')
        drawn.append(
            f'<polyline class="{line.style}" stroke="{line.colour}" points="{points(line.x, line.y)}"/>'
        )
        if line.band:
            path = "".join(f"M{points([a], [b])}h0" for a, b in zip(line.x, line.y, strict=True))
            drawn.append(f'<path stroke="{line.colour}" d="{path}"/>')
    inner = f'<svg viewBox="0 0 {_GRAIN} {_GRAIN}" preserveAspectRatio="none">{"".join(drawn)}</svg>'
    return f"<svg>{''.join(frame)}{inner}</svg>"


def legend(entries: Iterable[tuple[str, str, str]]) -> str:
    """A key, from each line's name, colour and style."""
    return "".join(
        f'<span><i class="{style}" style="border-color:{colour}"></i>{escape(name)}</span>'
        for name, colour, style in entries
    )


def axis_end(reached: float, least: float) -> float:
    """A round end for a growing axis, which therefore jumps only now and then."""
    unit = 10.0 ** math.floor(math.log10(reached := max(reached, least)))
    return next(unit * factor for factor in (1, 1.5, 2, 3, 4, 6, 8, 10) if unit * factor >= reached)


def _share(value: Any, ends: tuple[float, float]) -> Any:
    return (value - ends[0]) / (ends[1] - ends[0])


def _ticks(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    gap = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) < 5.5)
    return [round(count * gap, 9) for count in range(math.ceil(low / gap), math.floor(high / gap + 1e-9) + 1)]


def crowd(faces: np.ndarray, opinions: np.ndarray, roles: Sequence[str]) -> tuple[str, str]:
    """Everyone's neurons as one image, in the colour of their opinion, and the frames and labels over it."""
    people, side, _ = faces.shape
    columns, labelled = math.ceil(math.sqrt(people)), people <= _MOST_LABELLED
    margin, letters = max(1, side // 25), side * (0.055 + 0.02 * columns) * labelled
    wide, high = side + 2 * margin, side + 2 * margin + math.ceil(1.25 * letters)
    sheet = np.zeros((math.ceil(people / columns) * high, columns * wide), np.uint8)
    marks = []
    for person, (opinion, role) in enumerate(zip(opinions, roles, strict=True)):
        top, left = person // columns * high + margin, person % columns * wide + margin
        sheet[top : top + side, left : left + side] = faces[person] * np.uint8(1 + abs(opinion))
        colour = INK if role else OPINIONS[abs(opinion)]
        marks.append(
            f'<rect class="{role}" x="{left}" y="{top}" width="{side}" height="{side}" stroke="{colour}"/>'
        )
        if labelled:
            name = "−" * int(opinion < 0) + pictures.NAMES[abs(opinion) - 1] if opinion else "undecided"
            marks.append(
                f'<text x="{left + side / 2}" y="{top + side}" dy="1.15em">'
                f'<tspan class="who {role}">{role.split()[-1] if role else person}</tspan> {name}</text>'
            )
    box = f'viewBox="0 0 {sheet.shape[1]} {sheet.shape[0]}" font-size="{letters:.1f}"'
    return source(pictures.as_png(sheet, ("#FFFFFF", *OPINIONS))), f"<svg {box}>{''.join(marks)}</svg>"


def web(ties: Ties) -> str:
    """The ties, with people on a circle, clockwise from the top."""
    speakers, listeners = ties.arcs()
    seats, once = _circle(ties.people), speakers < listeners
    # Each bends towards the centre, or a tie between neighbours would hide behind them.
    path = "".join(
        "M{} {}Q{} {} {} {}".format(*seats[a], *(seats[a] + seats[b]) // 4, *seats[b])
        for a, b in zip(speakers[once], listeners[once], strict=True)
    )
    width = 14 / math.sqrt(max(ties.count, 20))
    return f'<svg viewBox="-120 -120 240 240"><path d="{path}" stroke-width="{width:.2f}"/></svg>'


def dots(opinions: np.ndarray) -> str:
    """The people of `web`, in the colours of their opinions."""
    width = min(34, 560 / len(opinions))
    marks = (
        f'<path d="M{x} {y}h0" stroke="{OPINIONS[abs(opinion)]}"/>'
        for (x, y), opinion in zip(_circle(len(opinions)), opinions, strict=True)
    )
    return f'<svg viewBox="-120 -120 240 240" stroke-width="{width:.1f}">{"".join(marks)}</svg>'


def _circle(people: int) -> np.ndarray:
    angles = np.arange(people) * math.tau / people
    return (100 * np.c_[np.sin(angles), -np.cos(angles)]).round().astype(int)
