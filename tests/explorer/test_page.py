"""The real command, driven through headless Chromium."""

import base64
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
import psutil
import pytest
from browsing import BROWSERS, browsing, find_browser, serving
from playwright.sync_api import expect

import hopinion as hp
from hopinion.explorer import pictures
from hopinion.explorer.memory import MOST_UPLOAD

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

    def open_tab():
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or problems.append(sent)
        )
        page.goto(address)
        expect(page.locator(".clock")).to_have_text("step 0")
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


def open_memory(page):
    page.get_by_role("tab", name="Memory").click()
    expect(seen(page, ".headline")).to_have_text("Ready to recall")


def canvas(page):
    return hp.hopfield.read_image(
        base64.b64decode(page.locator(".canvas").get_attribute("src").split(",")[1])
    )


def test_a_deadlock_is_broken_by_keyboard_and_the_code_repeats_it(new_tab, python, unpack):
    page = new_tab()
    page.keyboard.press("2")
    expect(page.locator(".clock")).to_have_text(re.compile(r"step \d\d"))
    expect(seen(page, ".verdict")).to_contain_text("9 undecided")
    page.get_by_role("slider", name="Listening, p").focus()
    for shown in ("0.70", "0.80", "0.90"):
        page.keyboard.press("PageUp")
        expect(page.locator(".slider .value").first).to_have_text(shown)
    expect(seen(page, ".headline")).to_contain_text("Consensus on the")
    page.keyboard.press("p")
    expect(page.get_by_role("button", name="Play")).to_be_visible()

    result = python(seen(page, ".listing").inner_text())
    opinion = int(result.opinion[0, 0])
    expect(seen(page, ".headline")).to_contain_text(pictures.NAMES[abs(opinion) - 1])
    expect(seen(page, ".verdict")).to_contain_text(f"Since step {result.consensus_step.item():.0f};")
    assert page.locator(".society .chart polyline").count() == 9 * 2 + 1
    unpack(download(page))
    np.testing.assert_array_equal(hp.load("run.nc").overlap, result.overlap)


def test_tabs_are_apart_and_bad_settings_are_explained(new_tab):
    first, second = new_tab(), new_tab()
    click(first, "Step")
    expect(first.locator(".clock")).to_have_text("step 1")
    second.get_by_label("People", exact=True).fill("500")
    expect(second.get_by_role("alert")).to_contain_text("at most 101 people")
    second.get_by_label("People", exact=True).fill("4")
    expect(second.locator(".labels rect")).to_have_count(4)
    expect(second.locator(".society .problem")).to_be_empty()
    second.get_by_label("Zealots", exact=True).fill("1")
    expect(second.locator(".labels rect.zealot")).to_have_count(1)
    expect(first.locator(".labels rect")).to_have_count(9)
    expect(first.locator(".clock")).to_have_text("step 1")
    click(first, "Reset")
    expect(first.locator(".clock")).to_have_text("step 0")


def test_the_curve_is_drawn_and_all_work_ends_with_the_tab(new_tab, server):
    page = new_tab()
    page.get_by_label("Size, L").fill("10")
    expect(seen(page, ".listing")).to_contain_text("neurons=100,")
    click(page, "Consensus curve")
    expect(page.locator(".curve").get_by_role("button", name="Download")).to_be_enabled()
    assert len(page.locator(".curve polyline").first.get_attribute("points").split()) == 2 * 16
    click(page, "Close")

    page.get_by_label("Size, L").fill("500")
    page.get_by_label("People", exact=True).fill("10")
    expect(page.locator(".society .listing")).to_contain_text("people=10, neurons=250000")
    page.get_by_role("slider", name="Temperature").press("PageUp")
    click(page, "Consensus curve")
    page.get_by_label("Samples").click()
    page.get_by_role("option", name="1000").click()  # many minutes of work
    expect(page.locator(".curve .listing")).to_contain_text("samples=1000")

    def resting():
        before = sum(server[1].cpu_times()[:2])
        time.sleep(0.5)
        return sum(server[1].cpu_times()[:2]) - before < 0.03

    assert not all(resting() for _ in range(2))
    page.close()
    assert any(resting() for _ in range(60))

    click(page := new_tab(), "Deadlock")  # it would go on for five minutes
    expect(page.locator(".clock")).to_have_text(re.compile(r"step [1-9]"))
    page.close()
    assert any(resting() for _ in range(60))


def test_a_drawing_is_stored_damaged_and_recalled(new_tab, unpack, python):
    open_memory(page := new_tab())
    click(page, "Clear")
    frame = page.locator(".canvas").bounding_box()
    page.mouse.move(frame["x"] + 2, frame["y"] + frame["height"] / 4)
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"] - 2, frame["y"] + frame["height"] / 4, steps=3)
    page.mouse.up()
    click(page, "Store drawing")
    expect(page.locator(".stored[aria-pressed=true]")).to_have_text("drawing 1")
    drawn = canvas(page)
    assert (drawn[7:9] == 1).all() and (drawn[11:] == -1).all()
    page.keyboard.press("d")
    page.keyboard.press("p")
    expect(seen(page, ".headline")).to_have_text("Recalled “drawing 1”")
    np.testing.assert_array_equal(canvas(page), drawn)
    unpack(download(page))
    assert (hp.hopfield.read_image("cue.png") != drawn).sum() == 307
    np.testing.assert_array_equal(python(seen(page, ".listing").inner_text()).state, drawn)


def test_uploads_are_limited_and_their_names_stay_text(new_tab, tmp_path):
    open_memory(page := new_tab())

    def upload(name, content):
        with page.expect_file_chooser() as asking:
            page.get_by_role("button", name="Upload").press("Enter")
        (file := tmp_path / name).write_bytes(content)
        asking.value.set_files(file)

    name, stripes = "<b>Ann & Bo<b>.png", np.indices((32, 32))[0] % 2 == 0
    upload(name, pictures.as_png(stripes))
    expect(page.locator(".stored[aria-pressed=true]")).to_have_text(name)
    np.testing.assert_array_equal(canvas(page) > 0, stripes)
    click(page, "Recall")
    expect(seen(page, ".headline")).to_have_text(f"Recalled “{name}”")
    expect(page.locator(".memory .legend")).to_contain_text(name)
    upload(name, b"words")
    expect(page.get_by_role("alert")).to_contain_text(f"{name} is not a picture")
    assert page.locator("section b").count() == 0
    upload("large.png", bytes(MOST_UPLOAD + 1))
    expect(page.get_by_role("alert")).to_contain_text("at most 20 MB")
    expect(page.locator(".stored")).to_have_count(4)


def test_everything_fits_laptops_and_projectors(new_tab):
    page = new_tab()
    overflowing = """[document.documentElement, ...document.querySelectorAll('.card')]
        .filter(e => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1)
        .map(e => e.className)"""
    for _ in ("Society", "Memory"):
        for width, height in ((1024, 768), (1280, 620), (1920, 1080)):
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_function("innerHeight == document.querySelector('.q-page').clientHeight")
            assert page.evaluate(overflowing) == []
        open_memory(page)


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
