"""The page, and the local server for it."""

import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from nicegui import events, ui
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from hopinion.explorer import charts, pictures
from hopinion.explorer.memory import MOST_UPLOAD
from hopinion.explorer.memory_view import MemoryView
from hopinion.explorer.society_view import SocietyView
from hopinion.explorer.widgets import box


def page() -> None:
    """Lay out the page. It is called for each browser tab, which therefore has its own views."""
    ui.add_css(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
    ui.colors(primary="#1F3A5F")
    with box("top", "header"):
        ui.label("hopinion").classes("name")
        with ui.tabs().props("dense no-caps") as tabs:
            for name in ("Society", "Memory"):
                ui.tab(name)
        tabs.value = "Society"
        ui.label("Opinion dynamics with Hopfield networks").classes("motto")
    views: dict[str, SocietyView | MemoryView] = {}
    for name, view in (("Society", SocietyView), ("Memory", MemoryView)):
        with box("sheet", "section").bind_visibility_from(tabs, "value", value=name):
            views[name] = view()

    def switch(event: events.ValueChangeEventArguments) -> None:
        views[event.previous_value].leave()
        views[event.value].enter()

    def press(event: events.KeyEventArguments) -> None:
        held = event.modifiers
        if event.action.keydown and not (held.ctrl or held.meta or held.alt):
            views[str(tabs.value)].shortcuts().get(event.key.name.lower(), lambda: None)()

    tabs.on_value_change(switch)
    ui.keyboard(press, ignore=["input"])


def serve(listener: socket.socket) -> None:
    """Answer on this socket until interrupted."""
    app = FastAPI(openapi_url=None)
    # Without the check of the host, a web site could reach the page through a name that it points here.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_UPLOAD + 2**16)
    ui.page("/", response_timeout=30)(page)
    ui.run_with(
        app,
        title="hopinion explorer",
        favicon=charts.source(pictures.as_png(pictures.picture("heart", 32) > 0)),
        language="en-GB",
        tailwind=False,
        reconnect_timeout=120,  # or a browser that stalls for two seconds would lose its run
        message_history_length=100,  # frames are large, and soon out of date
        show_welcome_message=False,
    )
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])
