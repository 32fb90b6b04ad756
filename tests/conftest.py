import errno
import gc
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

HTML = Path(__file__).parent.parent / "_build" / "html"
# Started first, so that no core is left alone with one of them at the end.
SLOW = [
    "book",
    "publishing",
    "explorer",
    "compiling",
    "conformance",
    "workers",
    "cache",
    "install",
]

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin
gc.set_threshold(50_000)  # importing and compiling make many objects, and keep most


def pytest_collection_modifyitems(items):
    place = {f"test_{name}": n for n, name in enumerate(SLOW)}
    items.sort(key=lambda item: place.get(item.path.stem, len(SLOW)))


@pytest.fixture(autouse=True)
def own_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("BANDITS_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def full_disk(monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", refuse)


def unavailable(reason):
    """Skip, except in CI, where a check that did not run must not look like a pass."""
    (pytest.fail if os.environ.get("REQUIRE_BOOK") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def book():
    if not (HTML / "index.html").exists():
        unavailable("The book is not built: run `python run.py book` first.")
    return HTML


@pytest.fixture(scope="session")
def browser():
    names = os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        unavailable("Chromium was not found: install it, or set CHROMIUM to its path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            args=["--disable-background-networking", "--disable-gpu"],
        )


@pytest.fixture(scope="session")
def tab(browser):
    """One offline tab for all tests, since opening a tab costs more than loading a page."""
    context = browser.new_context(offline=True, has_touch=True, reduced_motion="reduce")
    context.set_default_timeout(120_000)  # for a busy machine
    expect.set_options(timeout=30_000)
    return context.new_page()


@pytest.fixture
def open_page(book, tab):
    """Open a built page from file://. An outside request or a script error fails the test."""
    problems = []

    def asked(request):
        if not request.url.startswith(("file:", "data:", "blob:", "about:")):
            problems.append(f"outside request: {request.url}")

    def failed(request):
        if request.failure != "net::ERR_ABORTED":  # the test went to another page
            problems.append(f"failed: {request.url}")

    def raised(error):
        problems.append(f"script error: {error}")

    listeners = {"request": asked, "requestfailed": failed, "pageerror": raised}
    for event, listener in listeners.items():
        tab.on(event, listener)

    def visit(name, width=1280):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(f"{book.as_uri()}/{name}")
        return tab

    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not problems
