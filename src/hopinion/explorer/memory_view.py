"""The single network's half of the page."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from nicegui import events, ui

from hopinion.explorer import charts, pictures
from hopinion.explorer.lessons import LESSONS
from hopinion.explorer.memory import MOST_RANDOM, MOST_UPLOAD, Lab, Moment
from hopinion.explorer.player import Player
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
    slider,
    toggle,
)

_LEARNING = {"hebb": "Hebb", "storkey": "Storkey", "pseudo-inverse": "pseudo-inverse"}
_STORY = "One Hopfield network of 32 × 32 neurons. Draw on it, store pictures, damage one, and recall it."
_PEN_POSITION = "e => e.buttons && emit(e.offsetX / e.target.clientWidth, e.offsetY / e.target.clientHeight)"
_TOO_LARGE = f"a picture may have at most {MOST_UPLOAD // 10**6} MB"


class MemoryView:
    """Controls on the left, the state and the stored pictures in the middle, and the energy on the right."""

    def __init__(self) -> None:
        self._lab = Lab()
        self._filling = self._begun = False
        self._shelved: Any = None
        with box("view memory"):
            with box("card controls"):
                self._lay_out_controls()
            with box("card stage"):
                self._lay_out_stage()
            with box("card readings"):
                self._verdict = Verdict()
                ui.label("Energy").classes("caption")
                self._energy = drawing("chart", "The energy over time")
                ui.label("Overlap with the nearest pictures").classes("caption")
                self._legend = drawing("legend")
                self._overlaps = drawing("chart", "The overlaps over time")
            self._code = Code("memory.zip")
        self._player = Player(self._lab.tick, self._show, self._notices)

    def _lay_out_controls(self) -> None:
        self._presets = Presets(LESSONS, self._lesson)
        with box("pairs"):
            self._recall = button("Recall", self._toggle, icon="play_arrow", key="P").classes("main")
            button("Heat and cool", self._doing(Lab.anneal), key="H")
            button("Damage", self._damage, key="D")
            button("Mix three", self._doing(Lab.mix), key="M")
        self._share = slider("Damage", 0.5, 0.01, "{:.0%}")
        self._share.value = 0.3
        self._temperature = slider("Temperature, T", 1.5, 0.01)
        self._random = slider("Random patterns", MOST_RANDOM, 10, "{:.0f}")
        self._learning = choice("Learning rule", _LEARNING)
        for control in (self._temperature, self._random, self._learning):
            control.on_value_change(self._configure)
        with box("pairs"):
            self._letters = (
                ui.input("Letters").props("dense outlined").on("keydown.enter", self._store_letters)
            )
            button("Store letters", self._store_letters)
            self._upload = ui.upload(multiple=True, auto_upload=True, max_file_size=MOST_UPLOAD)
            self._upload.on_upload(self._store_upload).on_rejected(lambda: self._notices.problem(_TOO_LARGE))
            # A browser opens its file dialog only from within the click itself.
            pick = f"() => getHtmlElement({self._upload.id}).querySelector('input').click()"
            button("Upload", lambda: None, icon="upload").on("click", js_handler=pick)
            button("Forget", self._doing(Lab.forget), icon="delete").props(
                'title="Forget the chosen picture"'
            )
        self._bring_back = button("Bring back my pictures", self._doing(Lab.bring_back), icon="undo")
        self._bring_back.visible = False
        keys(("1–4", "lessons"), ("P", "recall"), ("H", "heat and cool"), ("D", "damage"), ("M", "mix"))

    def _lay_out_stage(self) -> None:
        self._story = ui.label().classes("story")
        with box("easel"):
            with box("square"):
                self._canvas = box("canvas", "img").props('alt="The state of the network" draggable=false')
            self._canvas.on("pointerdown", partial(self._draw, joined=False), js_handler=_PEN_POSITION)
            self._canvas.on("pointermove", partial(self._draw, joined=True), js_handler=_PEN_POSITION)
            with box("tools"):
                self._ink = toggle({1: "Pen", -1: "Eraser"})
                button("Clear", self._doing(Lab.clear))
                button("Store drawing", self._doing(Lab.store_state))
        self._shelf = box("shelf")
        self._load = ui.label().classes("detail load")
        self._notices = Notices()

    def shortcuts(self) -> dict[str, Callable[[], Any]]:
        actions = {
            "p": self._toggle,
            "d": self._damage,
            "h": self._doing(Lab.anneal),
            "m": self._doing(Lab.mix),
        }
        return {**actions, **{str(key): partial(self._lesson, name) for key, name in enumerate(LESSONS, 1)}}

    def enter(self) -> None:
        """The view has come to the front."""
        if not self._begun:
            self._lesson(next(iter(LESSONS)))

    def leave(self) -> None:
        """Nothing is computed for a view that is not seen."""
        self._player.do(self._lab.halt)

    def _doing(self, action: Callable[[Lab], None]) -> Callable[[], None]:
        return lambda: self._player.do(action, self._lab)

    def _lesson(self, name: str) -> None:
        lesson, self._filling, self._begun = LESSONS[name], True, True
        self._learning.value, self._random.value, self._temperature.value = lesson.learning, lesson.random, 0
        self._filling, self._story.text = False, lesson.story
        self._presets.mark(name)
        self._player.do(lesson.set_up, self._lab, self._share.value)

    def _configure(self) -> None:
        if not self._filling:
            values = self._learning.value, round(self._random.value), self._temperature.value
            self._player.do(self._lab.configure, *values)

    def _leave_lesson(self) -> None:
        self._presets.mark("")
        self._story.text = _STORY

    def _toggle(self) -> None:
        self._player.do(lambda: self._lab.stop() if self._lab.playing else self._lab.recall())

    def _damage(self) -> None:
        self._player.do(self._lab.damage, self._share.value)

    def _draw(self, event: events.GenericEventArguments, *, joined: bool) -> None:
        self._player.do(self._lab.draw, *event.args, self._ink.value, joined=joined)
        self._leave_lesson()

    def _store_letters(self) -> None:
        self._player.do(self._lab.store_letters, self._letters.value or "")
        self._letters.value = ""
        self._leave_lesson()

    async def _store_upload(self, event: events.UploadEventArguments) -> None:
        self._player.do(self._lab.store_upload, event.file.name, await event.file.read())
        self._upload.run_method("removeUploadedFiles")  # else the same file could not be chosen again
        self._leave_lesson()

    def _show(self) -> None:
        lab = self._lab
        self._canvas.props["src"] = charts.source(pictures.as_png(lab.state > 0))
        self._verdict.show(*lab.verdict())
        self._recall.text, self._recall.icon = ("Stop", "stop") if lab.playing else ("Recall", "play_arrow")
        self._code.show(lab.trial.snippet(), lab.trial.data)
        self._show_curves(lab.history)
        if self._shelved is not lab.net:
            self._shelved = lab.net
            self._show_shelf()
        for place, element in enumerate(self._shelf):
            element.props(f"aria-pressed={str(place == lab.chosen).lower()}")

    def _show_curves(self, history: list[Moment]) -> None:
        steps, temperature, energy, overlap = map(np.array, zip(*history, strict=True))
        span = steps[0], steps[0] + charts.axis_end(steps[-1] - steps[0], 3)
        floor = min(energy.min(), self._lab.net.energy(self._lab.pictures[self._lab.chosen].pattern), -1)
        line = charts.Line(np.r_[steps[0], steps], np.r_[energy[0], energy], charts.INK)
        self._energy.content = charts.chart(
            [line], span, (1.05 * floor, max(0, energy.max())), x_label="step"
        )
        nearest = np.sort(np.argsort(-abs(overlap).max(0), kind="stable")[:3])
        named = [
            (self._lab.pictures[place].name, overlap[:, place], colour, "")
            for place, colour in zip(nearest, charts.COLOURS, strict=False)
        ]
        if temperature.any():
            named.append(("T", temperature, charts.INK, "dashed"))
        self._legend.content = charts.legend((name, colour, style) for name, _, colour, style in named)
        lines = [charts.Line(steps, values, colour, style) for _, values, colour, style in named]
        self._overlaps.content = charts.chart(lines, span, (-1, max(1, temperature.max())), x_label="step")

    def _show_shelf(self) -> None:
        lab = self._lab
        self._shelf.clear()
        with self._shelf:
            for place, picture in enumerate(lab.pictures):
                with box("stored", "button").on("click", partial(self._choose, place), []) as element:
                    element.props["title"] = picture.name
                    box("", "img").props('alt=""').props["src"] = charts.source(
                        pictures.as_png(picture.pattern > 0)
                    )
                    ui.label(picture.name)
        self._load.text = lab.report()
        self._load.classes(replace="detail load" + " advice" * lab.confused)
        self._bring_back.visible = bool(lab.set_aside)

    def _choose(self, place: int) -> None:
        self._player.do(self._lab.choose, place)
