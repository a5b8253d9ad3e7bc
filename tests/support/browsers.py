"""Chromium, through Playwright. A script error on any page fails the test."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import missing

PATIENCE_MS = 60_000
NAMES = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}

STOP_TIMERS = """() => {
  const waiting = new Set(), clear = clearTimeout;
  let now = 0;
  window.setTimeout = (call, ms = 0) => {
    const timer = { call, due: now + ms };
    waiting.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => waiting.delete(timer) || clear(timer);
  AbortSignal.timeout = (ms) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), ms);
    return controller.signal;
  };
  window.passTime = (ms) => {
    now += ms;
    for (const timer of [...waiting]) if (timer.due <= now && waiting.delete(timer)) timer.call();
  };
}"""


# Not for the whole run: while Playwright is open, no other event loop can start in this thread.
@pytest.fixture(scope="module")
def browser():
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    if not found:
        missing("Chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=QUIET)


@pytest.fixture
def open_page(browser):
    """Opens a page in a clean browser. The options are those of Playwright's `new_context`."""
    contexts, errors = [], []

    def opened(url=None, *, cookies=None, **options):
        context = browser.new_context(**{"viewport": {"width": 1200, "height": 800}} | options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda failure: errors.append(failure.error))
        context.add_cookies(
            [
                {"name": name, "value": value, "domain": "127.0.0.1", "path": "/"}
                for name, value in (cookies or {}).items()
            ]
        )
        contexts.append(context)
        page = context.new_page()
        if url:
            page.goto(url)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not errors


def stop_timers(page):
    """The page's timers then run only through the function returned, which takes milliseconds."""
    page.evaluate(STOP_TIMERS)
    return lambda ms: page.evaluate("ms => passTime(ms)", ms)


def pause(page):
    """Waits until the page no longer takes the same press again for a slip."""
    page.evaluate("import('/static/play/carry_over.js').then((module) => module.outwaitRepeats())")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def at(locator, x, y):
    """The point at these fractions of an element."""
    box = locator.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def swipe(page, start, end, steps=6):
    device = page.context.new_cdp_session(page)
    for step in range(steps + 1):
        x, y = (one + (other - one) * step / steps for one, other in zip(start, end, strict=True))
        kind = "touchMove" if step else "touchStart"
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def click_frame(page, x, y):
    """At fractions of the frame."""
    frame = page.locator(".frame.clickable")
    box = frame.bounding_box()
    frame.click(position={"x": x * box["width"], "y": y * box["height"]})


def type_answer(page, text):
    counter = page.locator("#counter").inner_text()
    field = page.locator("input[name=answer]:enabled")
    field.fill(text)
    field.press("Enter")
    expect(page.locator("#counter")).not_to_have_text(counter)


def play_flap_trial(page, answer="dog"):
    page.locator(".frame.clickable").wait_for()
    for index in range(page.locator(".pips i:not(.used)").count()):
        click_frame(page, 0.2 + 0.2 * (index % 4), 0.25 + 0.5 * (index // 4))
    type_answer(page, answer)
