"""The society's half of the page."""

import secrets
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from nicegui import events, ui

from hopinion.explorer import charts, pictures
from hopinion.explorer.curve_view import CurveView
from hopinion.explorer.player import Player
from hopinion.explorer.society import PRESETS, Playback, Settings
from hopinion.explorer.widgets import (
    Code,
    Notices,
    Presets,
    Verdict,
    box,
    button,
    choice,
    drawing,
    keys,
    number,
    slider,
)

_TIES = {
    "complete": "everyone",
    "ring": "ring",
    "star": "star",
    "lattice": "lattice",
    "small_world": "small world",
    "barabasi_albert": "scale-free",
}
_RULES = {"voter": "voter", "sznajd": "Sznajd", "axelrod": "Axelrod"}
_SPEEDS = {speed: f"{speed:,} steps/s" for speed in (3, 10, 30, 300, 3000)}
_STORY = (
    "Each person is a Hopfield network. A neuron copies a neighbour with probability p; otherwise it thinks."
)
_CHART_POINTS = 4000  # of all lines together


class SocietyView:
    """Controls on the left, the people in the middle, and the verdict and overlaps on the right."""

    def __init__(self) -> None:
        self._playback = Playback()
        self._filling = self._curve_asked = False
        self._web_of: Any = None
        with box("view society"):
            with box("card controls"):
                self._lay_out_controls()
            with box("card stage"):
                self._story = ui.label(f"{_STORY} Press Play.").classes("story")
                with box("layers"):
                    self._faces = box("faces", "img").props('alt="The neurons of each person"')
                    self._labels = drawing("labels")
                notices = Notices()
            with box("card readings"):
                self._lay_out_readings()
            self._code = Code("society.zip")
        self._curve = CurveView()
        self._player = Player(self._playback.tick, self._show, notices)
        self._fill(opening := Settings(**PRESETS["Consensus"].settings), 10)
        self._player.do(self._playback.start, opening)

    def _lay_out_controls(self) -> None:
        self._presets = Presets(PRESETS, self._preset)
        with box("transport"):
            self._play = button("Play", self._toggle, icon="play_arrow", key="P").classes("main")
            button("Step", self._step, key="S")
            button("Reset", self._reset, key="R")
        self._controls: dict[str, Any] = {
            "p": slider("Listening, p", 1, 0.01),
            "temperature": slider("Temperature, T", 1.5, 0.01),
        }
        with box("pairs"):
            self._controls |= {
                "people": number("People"),
                "side": number("Size, L"),
                "ties": choice("Ties", _TIES),
                "rule": choice("Rule", _RULES),
                "zealots": number("Zealots"),
                "zealot_opinion": choice("Zealots hold", dict(enumerate(pictures.NAMES[:2], 1))),
                "core": number("Core"),
            }
            self._speed = choice("Speed", _SPEEDS).on_value_change(self._pace)
            self._controls["seed"] = number("Seed")
            button("New seed", self._reseed, key="N")
        for control in self._controls.values():
            control.on_value_change(self._configure)
        button("Consensus curve", self._draw_curve, icon="show_chart", key="C")
        with box("opinions"):
            for name, colour in zip(pictures.NAMES[:2], charts.COLOURS, strict=False):
                image = pictures.as_png(pictures.picture(name, 100) > 0, ("#FFFFFF", colour))
                box("", "img").props(f"alt={name}").props["src"] = charts.source(image)
            ui.label("The two opinions. A negative (−) counts as the same one.").classes("detail")
        keys(
            ("1–4", "presets"), ("P", "play"), ("S", "step"), ("R", "reset"), ("N", "seed"), (", .", "move p")
        )

    def _lay_out_readings(self) -> None:
        with box("summary"):
            self._verdict = Verdict()
            with box("layers web").props('title="Who listens to whom"'):
                self._web, self._dots = drawing("ties", "Who listens to whom"), drawing("dots")
        with box("chart-title"):
            ui.label("Each person's overlap").classes("caption")
            self._clock = ui.label().classes("clock")
        entries = [
            (name, colour, "") for name, colour in zip(pictures.NAMES[:2], charts.COLOURS, strict=False)
        ]
        key = [*entries, ("p", charts.INK, "dashed"), ("undecided", "#E9ECF0", "wide")]
        drawing("legend").content = charts.legend(key)
        self._chart = drawing("chart", "The overlaps over time")

    def shortcuts(self) -> dict[str, Callable[[], Any]]:
        if self._curve.is_open:
            return {}
        actions = {
            "p": self._toggle,
            "s": self._step,
            "r": self._reset,
            "n": self._reseed,
            "c": self._draw_curve,
        }
        presets = {str(key): partial(self._preset, name) for key, name in enumerate(PRESETS, 1)}
        return {**actions, **presets, ",": partial(self._nudge, -0.05), ".": partial(self._nudge, 0.05)}

    def enter(self) -> None:
        """The view has come to the front."""

    def leave(self) -> None:
        """Nothing is computed for a view that is not seen."""
        self._player.do(self._playback.play, False)

    def _fill(self, settings: Settings, speed: int) -> None:
        self._filling = True
        for name, control in self._controls.items():
            control.value = getattr(settings, name)
        self._speed.value, self._filling = speed, False

    def _preset(self, name: str) -> None:
        preset = PRESETS[name]
        self._fill(settings := Settings(**preset.settings), preset.speed)
        self._presets.mark(name)
        self._story.text = preset.story
        self._player.do(self._playback.start, settings)
        self._player.do(self._playback.play, True)

    def _configure(self, event: events.ValueChangeEventArguments) -> None:
        if self._filling:
            return
        values = {name: control.value for name, control in self._controls.items()}
        # An empty field is being typed in; its last value stands.
        self._player.do(self._follow, {name: value for name, value in values.items() if value is not None})
        if event.sender is not self._controls["p"]:  # a preset invites one to move p
            self._presets.mark("")
            self._story.text = _STORY

    def _follow(self, values: dict[str, Any]) -> None:
        self._playback.configure(dict(self._playback.settings) | values)

    def _pace(self) -> None:
        self._playback.speed = self._speed.value

    def _toggle(self) -> None:
        self._player.do(lambda: self._playback.play(not self._playback.playing))

    def _step(self) -> None:
        self._player.do(self._playback.step)

    def _reset(self) -> None:
        self._player.do(self._playback.play, False)
        self._player.do(self._playback.start)

    def _reseed(self) -> None:
        self._controls["seed"].value = secrets.randbelow(10**6)

    def _nudge(self, amount: float) -> None:
        self._controls["p"].value = min(1, max(0, round(self._controls["p"].value + amount, 2)))

    def _draw_curve(self) -> None:
        self.leave()
        self._player.do(setattr, self, "_curve_asked", True)  # queued behind any change of the settings

    def _show(self) -> None:
        playback, settings = self._playback, self._playback.in_force
        opinions = playback.outcomes["opinion"]
        roles = [
            "zealot" if held else "core" * (person < settings.core)
            for person, held in enumerate(playback.run.zealots)
        ]
        self._faces.props["src"], self._labels.content = charts.crowd(playback.faces, opinions, roles)
        self._verdict.show(*playback.verdict())
        self._clock.text = f"step {playback.run.step:,}" + playback.at_rest * ", frozen"
        self._play.text, self._play.icon = ("Pause", "pause") if playback.playing else ("Play", "play_arrow")
        self._chart.content = _overlaps(playback)
        self._dots.content = charts.dots(opinions)
        self._code.show(playback.recipe.snippet(playback.waiting), playback.recipe.data)
        if self._curve_asked:
            self._curve_asked = False
            self._curve.open(playback.settings)
        if self._web_of != (shape := (settings.ties, settings.people, settings.core)):
            ties, self._web_of = playback.run.ties, shape
            kept = ties.among(np.arange(settings.people) < settings.core) if settings.core else ties
            self._web.content = charts.web(kept)


def _overlaps(playback: Playback) -> str:
    history, people = playback.history, playback.in_force.people
    # Every so many frames, counted from the first, so that the lines do not shimmer as they grow.
    stride = 2 ** (len(history) // min(400, max(60, _CHART_POINTS // (2 * people)))).bit_length()
    steps, p, overlap = map(np.array, zip(*history[:-1:stride], history[-1], strict=True))
    lines = [
        charts.Line(steps, overlap[:, person, pattern], charts.COLOURS[pattern], "one-of-many")
        for person in range(people)
        for pattern in range(2)
    ]
    lines.append(charts.Line(steps, p, charts.INK, "dashed"))
    doubt = 2 * playback.run.society.agreement - 1
    return charts.chart(
        lines, (0, charts.axis_end(steps[-1], 10)), (-1, 1), x_label="step", shaded=(-doubt, doubt)
    )
