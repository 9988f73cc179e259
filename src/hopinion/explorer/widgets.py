"""Parts that the views share."""

import asyncio
import re
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from nicegui import run, ui

from hopinion.explorer.snippets import Snippet
from hopinion.runs.threads import Progress


def box(classes: str, tag: str = "div") -> ui.element:
    """A container, laid out by style.css."""
    return ui.element(tag).classes(classes)


def drawing(classes: str, description: str = "") -> ui.html:
    """A place for markup, in which all text has been escaped."""
    element = ui.html(sanitize=False).classes(classes)
    return element.props(f'role=img aria-label="{description}"') if description else element


def button(text: str, action: Callable[[], Any], *, icon: str | None = None, key: str = "") -> ui.button:
    """A plain button. `key` names its shortcut."""
    element = ui.button(text, on_click=lambda: action(), icon=icon, color=None).props(
        "no-caps unelevated dense"
    )
    return element.props(f'aria-keyshortcuts={key} title="Key: {key}"') if key else element


def number(label: str) -> ui.number:
    return ui.number(label, value=0).props("dense outlined debounce=400")


def choice(label: str, options: Any) -> ui.select:
    return ui.select(options, label=label, value=next(iter(options))).props("dense outlined options-dense")


def toggle(options: dict[Any, str]) -> ui.toggle:
    return ui.toggle(options, value=next(iter(options))).props("no-caps unelevated dense")


def keys(*entries: tuple[str, str]) -> None:
    """A reminder of the shortcuts, from each key and what it does."""
    drawing("keys").content = " ".join(f"<span><kbd>{key}</kbd> {action}</span>" for key, action in entries)


class _Slider(ui.slider):
    LOOPBACK = False  # a busy server's late echo of one value would undo the key presses that followed it


def slider(label: str, most: float, step: float, form: str = "{:.2f}") -> ui.slider:
    """A slider from 0, under its name and value."""
    with box("slider"):
        ui.label(label)
        shown = ui.label(form.format(0)).classes("value")
        element = _Slider(min=0, max=most, step=step, value=0).props(f'dense aria-label="{label}"')
    return element.on_value_change(lambda event: shown.set_text(form.format(event.value)))


class Presets:
    """A button for each named setting, of which the last one used is marked."""

    def __init__(self, names: Iterable[str], action: Callable[[str], None]) -> None:
        with box("pairs presets"):
            self._buttons = {
                name: button(name, lambda name=name: action(name), key=str(key))  # type: ignore[misc]
                for key, name in enumerate(names, 1)
            }

    def mark(self, chosen: str) -> None:
        for name, element in self._buttons.items():
            element.props(f"aria-pressed={str(name == chosen).lower()}")


class Verdict:
    """A headline over a line of detail."""

    def __init__(self) -> None:
        with box("verdict"):
            self._headline = ui.label().classes("headline").props("role=status")
            self._detail = ui.label().classes("detail")

    def show(self, headline: str, detail: str) -> None:
        self._headline.text, self._detail.text = headline, detail


class Notices:
    """Messages over a view's picture."""

    def __init__(self) -> None:
        with box("notices"):
            self._problem = ui.label().classes("problem").props("role=alert")
            self._busy = ui.label().classes("busy").props("role=status")

    def problem(self, message: str) -> None:
        self._problem.text = message and f"Not done: {message}."

    def busy(self, busy: bool) -> None:
        self._busy.text = busy * "Working… On its first use an engine is compiled, which takes about 20 s."


class Code:
    """The Python call and the command for what a view shows, and the download of its data."""

    def __init__(self, file: str) -> None:
        self._file, self._snippet = file, Snippet("", "")
        self._data: Callable[[Progress], bytes] | None = None
        with box("card code"):
            with box("bar"):
                self._kind = toggle({"python": "Python", "command": "Command"}).on_value_change(self._list)
                button("Copy", lambda: ui.clipboard.write(self._text), icon="content_copy")
                self._download = button("Download", self._send, icon="download")
            self._listing = drawing("listing").props("tabindex=0")
        self._download.disable()

    @property
    def _text(self) -> str:
        return getattr(self._snippet, self._kind.value)

    def show(self, snippet: Snippet, data: Callable[[Progress], bytes] | None) -> None:
        self._snippet, self._data = snippet, data
        self._download.enabled = data is not None
        self._list()

    def _list(self) -> None:
        # A browser would otherwise break lines at the hyphens of an option.
        self._listing.content = re.sub(r"--[\w-]+", r"<span>\g<0></span>", escape(self._text))

    def _poll(self, _: float) -> None:
        if not self._download.client.has_socket_connection:
            raise asyncio.CancelledError  # the tab has closed

    async def _send(self) -> None:
        if self._data:
            self._download.props("loading")
            try:
                ui.download.content(await run.io_bound(self._data, self._poll), self._file, "application/zip")
            finally:
                self._download.props(remove="loading")
