"""The explorer's server and a headless browser, for the tests and the benchmark."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def find_browser():
    return next(filter(None, map(shutil.which, BROWSERS)), None)


@contextmanager
def serving(**options):
    """Runs the real command on a free port, and gives its address and process."""
    command = [sys.executable, "-m", "hopinion", "explore", "--port", "0", "--no-browser"]
    # NiceGUI behaves differently if it sees that pytest is running.
    options["env"] = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0], process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(10)
            finally:
                process.kill()


@contextmanager
def browsing():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_browser(), args=[*_OFFLINE, "--disable-gpu"]
        )
        yield browser
        browser.close()
