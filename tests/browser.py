"""A real browser for tests of HTML pages. Import both fixtures: `from tests.browser import browser, page`."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A 1280 by 900 page. A request for anything but the opened file, or a script error, fails the test."""
    faults = []

    def block(route):
        faults.append(f"request for {route.request.url}")
        route.abort()

    def note_other_files(request):
        if request.url.startswith("file:") and not request.is_navigation_request():
            faults.append(f"request for {request.url}")

    context = browser.new_context(viewport={"width": 1280, "height": 900}, offline=True)
    context.route(lambda url: not url.startswith("file:"), block)
    tab = context.new_page()
    tab.on("request", note_other_files)
    tab.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    tab.on("console", lambda message: message.type == "error" and faults.append(f"console: {message.text}"))
    yield tab
    context.close()
    assert not faults
