"""A report in a browser's tab. Each test ends by checking the console and the network."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.report import chromium

TAB, ENTER, ESCAPE, END, HOME = "\ue004", "\ue007", "\ue00c", "\ue010", "\ue011"
LEFT, RIGHT, DOWN = "\ue012", "\ue014", "\ue015"


class Tab:
    def __init__(self, browser):
        self.browser, self.opened = browser, set()

    def open(self, results, size=(1366, 768), address=""):
        chromium.resize(self.browser, *size)
        self.browser.get("about:blank")
        self.opened.add(uri := (results.folder / "report.html").as_uri())
        self.browser.get(uri + address)
        self.painted()

    @property
    def address(self):
        return self.run("return location.hash")

    def top(self, selector):
        return self.each(selector, "e.getBoundingClientRect().top")[0]

    def click(self, selector):
        self.run("arguments[0].scrollIntoView({block: 'center'})", self[selector])
        self[selector].click()

    def emulate(self, **media):
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)

    def seen(self, selector):
        return Image.open(io.BytesIO(self[selector].screenshot_as_png)).convert("RGB")

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def each(self, selector, expression="e.textContent"):
        found = f"[...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return self.run(f"return Promise.all({found})", selector)

    def press(self, selector, keys):
        self[selector].send_keys(keys)

    def until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.browser, 30, 0.02).until(lambda _: condition())

    def painted(self):
        self.until(lambda: self["#scenes"].get_attribute("aria-busy") == "false")

    def pixels(self, selector):
        height, width, values = self.run(
            "const { width, height } = arguments[0], context = arguments[0].getContext('2d');"
            "return [height, width, [...context.getImageData(0, 0, width, height).data]]",
            self[selector],
        )
        return np.reshape(values, (height, width, 4))


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    with chromium.start(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def tab(browser):
    yield (tab := Tab(browser))
    tab.emulate()
    # Both are read first, so that one test's entries are never blamed on the next.
    logged, asked = browser.get_log("browser"), set(chromium.requests(browser))
    # Chromium's own hints, below a warning, come and go with its version and its timing.
    assert not (faults := [e for e in logged if e["level"] in ("WARNING", "SEVERE")]), faults
    assert asked == tab.opened, asked ^ tab.opened
