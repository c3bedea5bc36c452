from contextlib import ExitStack

import pytest

from gazelab.app.server import Server
from tests.app import firefox
from tests.app.drawing import Hand
from tests.app.visitors import Client, Tab
from tests.report import chromium


@pytest.fixture
def serve():
    """Start a server of a study's folder on a free loopback port, and give a client of it."""
    with ExitStack() as stack:
        yield lambda folder: Client(stack.enter_context(Server(folder)))


@pytest.fixture(scope="session")
def app_browser(tmp_path_factory):
    browser = chromium.start(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.quit()


@pytest.fixture
def visit(app_browser, serve):
    """Open a page of a study in the one shared browser. No script may fail or break the policy."""

    def open_page(folder, page="", size=(1366, 768)):
        chromium.resize(app_browser, *size)
        return Tab(app_browser, serve(folder)).go(page)

    yield open_page
    logged = app_browser.get_log("browser")
    app_browser.get("about:blank")
    app_browser.get_log("browser")
    assert [
        e["message"] for e in logged if e["level"] == "SEVERE" and e["source"] != "network"
    ] == []


@pytest.fixture(scope="module")
def firefox_browser():
    browser = firefox.start()
    yield browser
    browser.quit()


@pytest.fixture(params=["chromium", "firefox"])
def open_areas(request, serve):
    if request.param == "chromium":
        visit = request.getfixturevalue("visit")
        return lambda study: Hand(visit(study.folder, "areas?scene=s01"))
    browser = request.getfixturevalue("firefox_browser")
    return lambda study: Hand(Tab(browser, serve(study.folder)).go("areas?scene=s01"))
