"""Frames a second in the explorer, as headless Chromium draws them without a GPU.

A frame counts when the browser is about to paint and holds a loaded picture that it has not yet painted.

python benchmarks/explorer.py [--large]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import browsing, serving

TARGET = 20  # for 9 people of 100 × 100 neurons
SECONDS = 4
CASES = [(9, 100, 1366, 768), (9, 100, 1920, 1080)]
LARGE_CASES = [(4, 500, 1366, 768), (25, 100, 1366, 768), (101, 100, 1366, 768)]

COUNT_FRAMES = """seconds => new Promise(resolve => {
    const image = document.querySelector(".faces"), began = performance.now();
    let last = image.src, frames = 0;
    requestAnimationFrame(function look(now) {
        if (image.complete && image.src !== last) [last, frames] = [image.src, frames + 1];
        now - began < 1000 * seconds ? requestAnimationFrame(look) : resolve(1000 * frames / (now - began));
    });
})"""


def frame_rate(page, people, side):
    """In the deadlock, which never freezes, so that every frame differs from the last."""
    page.wait_for_selector(".faces[src]", timeout=120_000)
    page.get_by_role("button", name="Deadlock").click()
    page.get_by_role("button", name="Pause").wait_for()
    page.get_by_label("People", exact=True).fill(str(people))
    page.get_by_label("Size, L").fill(str(side))
    page.get_by_text(f"people={people}, neurons={side**2}").wait_for()
    page.get_by_label("Size, L").blur()
    return page.evaluate(COUNT_FRAMES, SECONDS)


if __name__ == "__main__":
    with serving() as (address, _), browsing() as browser:
        for people, side, width, height in LARGE_CASES if "--large" in sys.argv else CASES:
            with browser.new_page(viewport={"width": width, "height": height}) as page:
                page.goto(address)
                rate = frame_rate(page, people, side)
            target = f" (target: {TARGET}; the page asks for 30)" * ((people, side) == (9, 100))
            print(
                f"{people} people of {side} × {side}, window {width} × {height}: {rate:.1f} frames/s{target}"
            )
