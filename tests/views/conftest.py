"""Headless Chromium. A console error, or a request beyond the page's origin, fails a test."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, sync_playwright

MODEL = "(name) => Bokeh.documents[0].get_model_by_name(name)"


class Tab:
    """A page, read through the models that Bokeh draws."""

    def __init__(self, page):
        self.page = page

    def data(self, source, column):
        return self.page.evaluate(
            f"([s, c]) => [...({MODEL})(s + '_data').data[c]]", [source, column]
        )

    def sees(self, text):
        self.page.get_by_text(text).filter(visible=True).first.wait_for()

    def heading(self, text):
        self.page.get_by_role("heading", name=text, exact=True).wait_for()

    def click_at(self, chart, x, y):
        """Click a point, in a chart's own coordinates."""
        script = f"""async ([name, x, y]) => {{
            const view = Bokeh.index.find_one(({MODEL})(name))
            view.el.scrollIntoView({{block: "center"}})
            await new Promise((done) => setTimeout(done, 350))
            const box = view.el.getBoundingClientRect()
            const {{x_scale, y_scale}} = view.frame
            return [box.left + x_scale.compute(x), box.top + y_scale.compute(y)]
        }}"""
        self.page.mouse.click(*self.page.evaluate(script, [chart, x, y]))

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
    context, faults = browser.new_context(viewport={"width": 1440, "height": 1000}), []
    context.set_default_timeout(30_000)

    def open_tab(url):
        def guard(route):
            if urlsplit(route.request.url).netloc == urlsplit(url).netloc:
                route.continue_()
            else:
                faults.append(route.request.url)
                route.abort()

        page = context.new_page()
        page.route("http*://**", guard)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(url)
        return Tab(page)

    yield open_tab
    context.close()
    assert not faults
