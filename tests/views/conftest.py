"""Headless Chromium. A script's error, or a request beyond the page's origin, fails a test."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, expect, sync_playwright

import graphstream as gs

expect.set_options(timeout=30_000)


class Tab:
    """A page, read as a user reads it."""

    def __init__(self, page):
        self.page = page

    def sees(self, text, within="body"):
        expect(self.page.locator(within)).to_contain_text(text, use_inner_text=True)

    def selects(self, edge):
        expect(self.page.locator("#detail h2")).to_have_text(edge)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def rows(self, table="#edges"):
        return self.texts(f"{table} tbody td:first-child")

    def boxes(self, selector):
        script = "(all) => all.map((each) => each.getBoundingClientRect().toJSON())"
        return self.page.locator(selector).evaluate_all(script)

    def shape(self, title):
        """The dot or the edge of the network whose tooltip begins with this line."""
        shapes = "#network :is(.dot, .group, .edge)"
        titles = [text.partition("\n")[0] for text in self.texts(f"{shapes} > title")]
        return self.page.locator(shapes).nth(titles.index(title))

    def centre(self, title, part=":is(circle, polygon)"):
        box = self.shape(title).locator(part).bounding_box()
        return complex(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def click_on(self, title):
        point = self.centre(title)
        self.page.mouse.click(point.real, point.imag)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def search(self, text):
        self.page.get_by_label("Find a series").fill(text)
        self.page.keyboard.press("Enter")

    def slide(self, *keys):
        for key in keys:
            self.page.get_by_role("slider").press(key)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            flags = ["--disable-background-networking"]
            chromium = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=flags
            )
        except Error:
            if os.environ.get("CI") or shutil.which("chromium"):
                raise
            pytest.skip("These tests need Chromium: playwright install chromium")
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    context = browser.new_context()
    faults = []

    def open_tab(url, width=1280, height=720):
        def guard(route):
            faults.append(route.request.url)
            route.abort()

        def is_foreign(address):
            return address.startswith("http") and urlsplit(address).netloc != urlsplit(url).netloc

        page = context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.route(is_foreign, guard)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", note_error)
        page.goto(url)
        return Tab(page)

    def note_error(message):
        is_cut_connection = "net::ERR_" in message.text  # some tests cut it on purpose
        if message.type == "error" and not is_cut_connection:
            faults.append(message.text)

    yield open_tab
    context.close()
    assert not faults


@pytest.fixture
def report_of(visit, tmp_path):
    def open_report(graphs, **size):
        path = tmp_path / "report.html"
        gs.History(graphs).export(path)
        tab = visit(path.as_uri(), **size)
        tab.page.locator("#network svg").wait_for()
        return tab

    return open_report
