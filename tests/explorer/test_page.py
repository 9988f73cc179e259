"""The real command, driven through headless Chromium."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
import pytest
from browsing import BROWSERS, browsing, find_browser, serving
from playwright.sync_api import expect

import hopinion as hp
from hopinion.explorer import charts, people_drawing, pictures
from hopinion.explorer.uploads import MOST_UPLOAD

PATIENCE = 120_000  # ms; the server may have to compile first
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with serving(cwd=folder, stderr=subprocess.PIPE) as (address, process):
        yield address, psutil.Process(process.pid)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip() == "hopinion: interrupted"
    assert not list(folder.iterdir())


@pytest.fixture(scope="module")
def browser():
    if not find_browser():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"none of {', '.join(BROWSERS)} is on PATH")
    with browsing() as browser:
        yield browser


@pytest.fixture
def new_tab(browser, server):
    """Opens the page. Any script error, or any request to another address, fails the test."""
    address, problems = server[0], []

    def open_tab(view="Society"):
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or problems.append(sent)
        )
        page.goto(address)
        expect(page.locator(".clock")).to_have_text("step 0")
        open_view(page, view)
        return page

    with browser.new_context(viewport={"width": 1366, "height": 700}) as context:
        context.set_default_timeout(PATIENCE)
        yield open_tab
    assert not problems


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def seen(page, selector):
    return page.locator(selector).filter(visible=True).last


def download(page):
    with page.expect_download() as coming:
        page.get_by_role("button", name="Download").last.click()
    return coming.value.path().read_bytes()


def open_view(page, name):
    page.get_by_role("tab", name=name).click()
    expect(page.locator(f".{name.lower()} .headline")).not_to_be_empty()


def field(page, label):
    return page.get_by_label(label, exact=True).filter(visible=True)


def enter(page, label, text):
    field(page, label).fill(text)
    field(page, label).press("Enter")


def dropdown(page, label):
    return page.locator(".q-select", has=page.get_by_text(label, exact=True)).filter(visible=True)


def choose(page, label, option):
    dropdown(page, label).click()
    page.get_by_role("option", name=option, exact=True).click()
    expect(page.get_by_role("listbox")).to_have_count(0)


def slider(page, label):
    return page.get_by_role("slider", name=label)


def slide(page, label, share):
    """Clicks at a share of a slider's length."""
    frame = slider(page, label).locator(".q-slider__track").bounding_box()
    page.mouse.click(frame["x"] + share * frame["width"], frame["y"] + frame["height"] / 2)


def marked(page):
    return page.locator(".presets [aria-pressed=true]").filter(visible=True)


def step(page):
    return int(re.match(r"step ([\d,]+)", seen(page, ".clock").inner_text())[1].replace(",", ""))


def runs_on(page):
    """Waits until some more steps have been shown."""
    for _ in range(3):
        expect(seen(page, ".clock")).not_to_have_text(seen(page, ".clock").inner_text())


def pause(page):
    """The key, unlike the button, is also there if the society has just frozen."""
    page.keyboard.press("p")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def shows(page, state):
    """Waits until the canvas has this state."""
    expect(page.locator(".canvas")).to_have_attribute("src", charts.source(pictures.as_png(state > 0)))


def stroke(page, begin, end, down):
    """Drags across the canvas, between two shares of its width."""
    frame = page.locator(".canvas").bounding_box()
    page.mouse.move(frame["x"] + begin * frame["width"], frame["y"] + down * frame["height"])
    page.mouse.down()
    page.mouse.move(frame["x"] + end * frame["width"], frame["y"] + down * frame["height"], steps=4)
    page.mouse.up()


def upload(page, folder, files):
    with page.expect_file_chooser() as asking:
        page.get_by_role("button", name="Upload").press("Enter")
    for name, content in files.items():
        (folder / name).write_bytes(content)
    asking.value.set_files([folder / name for name in files])


def stripes(width):
    return np.indices((32, 32))[0] // width % 2 == 0


def test_a_deadlock_is_broken_by_keyboard_and_the_download_repeats_it(new_tab, python, unpack, repeats):
    page = new_tab()
    page.keyboard.press("2")
    expect(page.locator(".clock")).to_have_text(re.compile(r"step \d\d"))
    expect(seen(page, ".verdict")).to_contain_text("9 undecided")
    expect(marked(page)).to_have_text("Deadlock")
    for p in ("0.7", "0.75", "0.8", "0.85", "0.9"):
        page.keyboard.press(".")
        expect(slider(page, "Listening, p")).to_have_attribute("aria-valuenow", p)
    expect(marked(page)).to_have_count(0)
    expect(seen(page, ".story")).not_to_contain_text("0.65")
    expect(seen(page, ".headline")).to_contain_text("Consensus on the")
    pause(page)

    result = python(seen(page, ".listing").text_content())
    expect(seen(page, ".headline")).to_contain_text(pictures.name(abs(int(result.opinion[0, 0]))))
    expect(seen(page, ".verdict")).to_contain_text(f"at step {result.consensus_step.item():.0f};")
    assert page.locator(".society .chart polyline").count() == 9 * 2 + 1
    unpack(download(page))
    np.testing.assert_array_equal(hp.load("run.nc").overlap, result.overlap)
    repeats(["overlap"])


def test_a_refused_control_goes_back_and_the_others_work(new_tab):
    page = new_tab()
    listing, alert = page.locator(".society .listing"), page.get_by_role("alert")
    click(page, "Committee")
    expect(field(page, "People")).to_have_value("15")
    choose(page, "Ties", "lattice")
    expect(alert).to_contain_text("“Ties” was not changed: 15 people do not fill a lattice")
    expect(dropdown(page, "Ties")).to_contain_text("everyone")
    click(page, "Reset")
    expect(page.locator(".clock")).to_have_text("step 0")
    expect(alert).to_contain_text("lattice")
    choose(page, "Rule", "Sznajd")
    expect(listing).to_contain_text('p=0.97, rule="sznajd", core=3)')
    expect(alert).to_have_count(0)

    for text, reason in (("", "it must be a number"), ("200", "at most 101 people")):
        enter(page, "People", text)
        expect(alert).to_contain_text(reason)
        expect(field(page, "People")).to_have_value("15")
    enter(page, "People", "4")
    expect(listing).to_contain_text("people=4,")
    expect(alert).to_have_count(0)
    choose(page, "Ties", "scale-free")
    expect(alert).to_contain_text("scale-free ties of degree 4 need more than 4 people")
    click(page, "Dismiss")
    expect(alert).to_have_count(0)


def test_a_typed_value_acts_on_enter_or_on_leaving_the_field(new_tab):
    page = new_tab()
    click(page, "Step")
    field(page, "People").fill("20")
    page.wait_for_timeout(1000)  # as a slow typist would
    field(page, "People").press_sequentially("0")
    field(page, "People").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("“People” was not changed")
    expect(field(page, "People")).to_have_value("9")
    expect(page.locator(".clock")).to_have_text("step 1")

    click(page, "Deadlock")
    expect(marked(page)).to_have_text("Deadlock")
    field(page, "Seed").fill("77")
    runs_on(page)
    expect(field(page, "Seed")).to_have_value("77")
    expect(seen(page, ".listing")).to_contain_text("seed=8,")
    field(page, "Seed").press("Tab")
    expect(seen(page, ".listing")).to_contain_text("seed=77,")
    field(page, "People").press("ArrowUp")
    expect(seen(page, ".listing")).to_contain_text("people=10,")


def test_tabs_are_apart_and_shortcuts_outlive_a_dropdown(new_tab):
    first, second = new_tab(), new_tab()
    choose(second, "Ties", "ring")
    expect(seen(second, ".listing")).to_contain_text('ties="ring"')
    expect(second.get_by_role("combobox", name="Ties")).to_be_focused()
    second.keyboard.press("s")  # which is also the first letter of an option
    expect(second.locator(".clock")).to_have_text("step 1")
    expect(second.get_by_role("listbox")).to_have_count(0)
    field(second, "Zealots").press_sequentially("1")  # which is also the key of a preset
    second.keyboard.press("Enter")
    expect(second.locator(".clock")).to_have_text("step 1, a change waits")
    click(second, "Step")
    expect(second.locator(".labels rect.zealot")).to_have_count(1)
    expect(first.locator(".labels rect.zealot")).to_have_count(0)
    expect(first.locator(".clock")).to_have_text("step 0")


def test_a_society_rests_again_after_a_change(new_tab):
    page = new_tab()
    choose(page, "Speed", "300 steps/s")
    click(page, "Play")
    expect(page.locator(".clock")).to_contain_text("frozen")
    expect(page.get_by_role("button", name="Play")).to_be_disabled()
    first = step(page)
    page.keyboard.press(",")
    expect(page.locator(".clock")).to_have_text(f"step {first + 10}, frozen")


def test_the_code_stays_whole_and_in_sight_while_p_is_dragged(new_tab, python):
    page = new_tab()
    click(page, "Deadlock")
    expect(marked(page)).to_have_text("Deadlock")
    for p in range(30, 62, 2):
        slide(page, "Listening, p", p / 100)
        expect(seen(page, ".listing")).to_contain_text(f'{{"p": {p / 100}}}}})')
    pause(page)
    for kind, opening in (("Command", "hopinion run"), ("Python", "import")):
        click(page, kind)
        expect(seen(page, ".listing")).to_contain_text(opening)
        assert seen(page, ".listing").evaluate("e => e.scrollHeight <= e.clientHeight")
        expect(page.locator(".fold")).to_have_count(1)
    selected = seen(page, ".listing").evaluate(
        "e => (getSelection().selectAllChildren(e), `${getSelection()}`)"
    )
    assert selected.count('"p"') == 16 and python(selected).sizes["sample"] == 1


def test_the_curve_says_what_it_is_and_all_work_ends_with_the_tab(new_tab, server):
    page = new_tab()
    enter(page, "Size, L", "10")
    enter(page, "Zealots", "2")
    choose(page, "Ties", "ring")
    slide(page, "Temperature", 0.2)
    click(page, "Consensus curve")
    expect(page.locator(".curve").get_by_role("button", name="Download")).to_be_enabled()
    expect(page.locator(".curve .detail")).to_contain_text(
        "ties: ring; voter rule; T = 0.3; 2 zealots for the heart"
    )
    assert len(page.locator(".curve polyline").first.get_attribute("points").split()) == 2 * 16
    choose(page, "Samples", "1000")
    click(page, "Close")
    expect(page.locator(".curve")).to_be_hidden()  # until then it keeps the keyboard to itself

    enter(page, "Size, L", "500")
    click(page, "Consensus curve")  # many minutes of work, with nothing left to compile
    expect(page.locator(".curve .listing")).to_contain_text("neurons=250000")
    expect(page.locator(".curve .busy")).to_have_text("Working…")

    def resting():
        before = sum(server[1].cpu_times()[:2])
        time.sleep(0.3)
        return sum(server[1].cpu_times()[:2]) - before < 0.02

    assert not all(resting() for _ in range(5))
    page.close()
    assert any(resting() for _ in range(100))

    click(page := new_tab(), "Deadlock")  # it would go on for five minutes
    runs_on(page)
    page.close()
    assert any(resting() for _ in range(100))


def test_a_hidden_tab_stands_still(new_tab):
    click(page := new_tab(), "Deadlock")
    runs_on(page)
    browser = page.context.new_cdp_session(page)
    window = {"windowId": browser.send("Browser.getWindowForTarget")["windowId"]}

    def still():
        before = step(page)
        time.sleep(0.5)
        return step(page) == before

    browser.send("Browser.setWindowBounds", window | {"bounds": {"windowState": "minimized"}})
    assert any(still() for _ in range(10))
    browser.send("Browser.setWindowBounds", window | {"bounds": {"windowState": "normal"}})
    runs_on(page)


def test_a_run_and_its_controls_survive_a_lost_connection(new_tab):
    click(page := new_tab(), "Deadlock")
    runs_on(page)
    slide(page, "Listening, p", 0.6)  # so the value to go back to is one that the browser itself has sent
    expect(seen(page, ".listing")).to_contain_text('{"p": 0.6}')
    # The line goes dead, and the browser does not know it yet.
    page.evaluate("""() => {
        const send = socket.emit.bind(socket);
        socket.emit = (kind, message) => kind == "event" ? window.lost = socket.id : send(kind, message);
    }""")
    slide(page, "Listening, p", 0.2)
    page.wait_for_function("window.lost")
    before = step(page)
    page.evaluate("() => { socket.io.engine.close() }")
    page.wait_for_function("socket.connected && socket.id != lost")
    expect(slider(page, "Listening, p")).to_have_attribute("aria-valuenow", "0.6")
    runs_on(page)
    expect(seen(page, ".listing")).not_to_contain_text('"p": 0.2')
    assert step(page) > before


def test_a_network_is_steered_by_clicks_and_sliders(new_tab, python, unpack):
    page = new_tab("Network")
    expect(seen(page, ".readings")).to_contain_text("−heart is the heart with every neuron flipped")
    assert page.locator(".graph circle").count() == 300
    assert page.locator(".graph .dashed").get_attribute("d")

    def point_at(person):
        disc = page.locator(".graph circle").nth(person).bounding_box()
        page.mouse.dblclick(disc["x"] + disc["width"] / 2, disc["y"] + disc["height"] / 2)

    point_at(42)
    expect(field(page, "Person")).to_have_value("42")
    click(page, "Boat zealot")
    point_at(7)
    expect(page.locator(".description")).to_contain_text("Person 7: boat zealot")
    expect(page.locator(".graph rect")).to_have_count(1)
    thinks, _, boat = (image.get_attribute("src") for image in page.locator(".mind img").all())
    assert thinks == boat

    click(page, "Play")
    runs_on(page)
    for label in ("Tolerance", "Unfollowing", "Plasticity"):
        slide(page, label, 0.5)
    expect(seen(page, ".readings .legend")).to_contain_text("memories")
    pause(page)
    result = python(seen(page, ".listing").text_content())
    expect(seen(page, ".readings .legend")).to_contain_text(f"alignment {result.alignment.item():.2f}")
    unpack(download(page))
    last = pd.read_csv("opinions.csv").query(f"step == {step(page)}").opinion
    drawn = page.locator(".graph").evaluate(
        "e => [...e.querySelectorAll('circle')].map(c => c.getAttribute('fill'))"
    )
    assert drawn == [people_drawing.COLOURS[opinion] for opinion in last]


def test_a_drawing_is_not_lost_and_is_recalled(new_tab, unpack, python):
    page, line = new_tab("Memory"), np.full((32, 32), -1)
    line[7:9] = 1
    click(page, "Clear")
    stroke(page, 0.01, 1.1, 0.25)
    stroke(page, -0.05, 0.5, 0.75)  # from outside, which draws nothing
    for replace in ("Damage", "Letters"):
        shows(page, line)
        drawn = page.locator(".canvas").get_attribute("src")
        click(page, replace)
        expect(page.locator(".canvas")).not_to_have_attribute("src", drawn)
        page.keyboard.press("Control+z")
    click(page, "Store drawing")
    expect(page.locator(".stored[aria-pressed=true]")).to_have_text("drawing 1")
    page.keyboard.press("Control+z")
    expect(page.locator(".stored")).to_have_count(3)
    page.keyboard.press("Control+Shift+z")
    expect(page.locator(".stored")).to_have_count(4)
    page.reload()
    expect(page.locator(".clock")).to_have_text("step 0")
    open_view(page, "Memory")
    shows(page, line)
    page.keyboard.press("d")
    page.get_by_role("button", name="Recall").dblclick()
    expect(seen(page, ".headline")).to_have_text("Recalled “drawing 1”")
    shows(page, line)
    unpack(download(page))
    assert (hp.hopfield.read_image("cue.png") != line).sum() == 307
    np.testing.assert_array_equal(python(seen(page, ".listing").inner_text()).state, line)


def test_stored_pictures_come_back_with_their_rule(new_tab):
    page = new_tab("Memory")
    gallery, own = page.locator(".stored"), [*pictures.NAMES, "A", "N"]
    field(page, "Letters").fill("ABCDEFGHIJKLMNOP")
    click(page, "Store letters")
    expect(page.get_by_role("alert")).to_contain_text("room for 16 pictures")
    expect(field(page, "Letters")).to_have_value("ABCDEFGHIJKLMNOP")
    click(page, "Forget")  # as the message advises
    expect(page.get_by_role("alert")).to_have_count(0)
    click(page, "Undo")
    enter(page, "Letters", "ANNA")
    expect(gallery).to_have_text(own)
    expect(field(page, "Letters")).to_have_value("")

    page.get_by_role("button", name="Forget").dblclick()
    choose(page, "Learning rule", "Storkey")
    expect(seen(page, ".listing")).to_contain_text("storkey")
    expect(gallery).to_have_text(own[:-1])
    for _ in range(2):
        click(page, "Undo")
    expect(gallery).to_have_text(own)
    expect(dropdown(page, "Learning rule")).to_contain_text("Hebb")

    choose(page, "Learning rule", "pseudo-inverse")
    click(page, "Overload")
    expect(gallery).to_have_count(3)
    click(page, "Bring back my pictures")
    expect(gallery).to_have_text(own)
    expect(dropdown(page, "Learning rule")).to_contain_text("pseudo-inverse")
    expect(slider(page, "Random patterns")).to_have_attribute("aria-valuenow", "0")


def test_lessons_set_every_control_and_heat_shows_on_its_slider(new_tab):
    page = new_tab("Memory")
    slide(page, "Damage", 0.82)
    expect(marked(page)).to_have_count(0)
    for lesson, recalled in (("Letters", "H"), ("Dense", "heart")):
        click(page, lesson)
        expect(marked(page)).to_have_text(lesson)
        expect(slider(page, "Damage")).to_have_attribute("aria-valuenow", "0.3")
        click(page, "Recall")
        expect(seen(page, ".headline")).to_have_text(f"Recalled “{recalled}”")

    click(page, "Spurious")
    click(page, "Heat and cool")
    warm = re.compile(r"0\.[3-9]")
    expect(slider(page, "Temperature")).to_have_attribute("aria-valuenow", warm)
    slide(page, "Temperature", 0.6)
    expect(seen(page, ".listing")).to_contain_text("recall(cue, temperature=0.9,")
    expect(slider(page, "Temperature")).to_have_attribute("aria-valuenow", "0.9")

    click(page, "Letters")
    choose(page, "Learning rule", "Hebb")  # whose wells are so deep that it takes more heat
    click(page, "Heat and cool")
    expect(slider(page, "Temperature")).to_have_attribute("aria-valuenow", re.compile(r"^(1\.[6-9]|[2-9])"))


def test_files_that_are_left_out_stay_named_and_names_stay_text(new_tab, tmp_path):
    page = new_tab("Memory")
    name, alert, gallery = "<b>Ann & Bo<b>.png", page.get_by_role("alert"), page.locator(".stored")
    good = {f"{width}.png": pictures.as_png(stripes(width)) for width in (2, 4, 8)}
    upload(page, tmp_path, {"<b>notes.txt": b"words", "large.png": bytes(MOST_UPLOAD + 1)} | good)
    expect(gallery).to_have_count(6)
    expect(alert).to_contain_text("“<b>notes.txt” was not stored: it is not a picture")
    expect(alert).to_contain_text("“large.png” was not stored: a picture may have at most 20 MB")
    assert page.locator("section b").count() == 0
    for _ in range(3):
        upload(page, tmp_path, {name: pictures.as_png(stripes(1))})
        expect(page.locator(".stored[aria-pressed=true]")).to_have_text(name)
        shows(page, stripes(1))
        click(page, "Forget")
        expect(gallery).to_have_count(6)
    click(page, "Undo")
    click(page, "Recall")
    expect(seen(page, ".headline")).to_have_text(f"Recalled “{name}”")
    expect(page.locator(".memory .legend")).to_contain_text(name)
    expect(alert).to_have_count(0)
    assert page.locator("section b").count() == 0


OVERFLOWING = """[document.documentElement, ...document.querySelectorAll('.card, .listing')]
    .filter(e => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1)
    .map(e => e.className)"""
CUT_SHORT = """[...document.querySelectorAll('.legend span, .verdict > *')]
    .filter(e => e.scrollWidth > e.clientWidth).map(e => e.textContent)"""
SMALL_TEXT = """[...document.querySelectorAll('.top *, .view *')]
    .filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()))
    .map(e => [e.textContent, getComputedStyle(e)])
    .map(([text, style]) => [text, parseFloat(style.fontSize) * new DOMMatrix(style.transform).a])
    .filter(([_, size]) => size < 11)"""


def test_everything_fits_projectors_laptops_and_phones(new_tab):
    page = new_tab()
    page.add_style_tag(content="* { transition: none !important }")
    for view in ("Society", "Network", "Memory"):
        open_view(page, view)
        for width, height in ((1024, 768), (1280, 620), (1920, 1080)):
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_function("innerHeight == document.querySelector('.q-page').clientHeight")
            assert page.evaluate(OVERFLOWING) == page.evaluate(SMALL_TEXT) == [], (view, width)
        page.set_viewport_size({"width": 870, "height": 700})
        assert page.evaluate(CUT_SHORT) == [], view
        page.set_viewport_size({"width": 390, "height": 844})
        assert page.evaluate(CUT_SHORT) == [], view
        for part in (".stage", ".readings", ".main"):
            expect(seen(page, part)).to_be_in_viewport(ratio=1)
        assert page.evaluate(SMALL_TEXT) == []
        assert page.evaluate(OVERFLOWING)[1:] == [] and page.evaluate("document.body.scrollWidth") == 390
    click(page, "Store letters")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_it_answers_only_this_computer(server):
    address, process = urlsplit(server[0]), server[1]
    listening = [tuple(c.laddr) for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
    assert set(listening) == {("127.0.0.1", address.port)}
    connection = HTTPConnection(address.netloc)
    connection.request("GET", "/", headers={"Host": "elsewhere.invalid"})
    assert connection.getresponse().status == 400
    connection.close()


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, err = cli("explore", "--port", port, "--no-browser")
    assert status == 2 and f"port {port} is in use" in err


def test_without_the_extra_it_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "nicegui", None)
    status, _, err = cli("explore")
    assert status == 2 and 'pip install ".[explore]"' in err
