"""Fixtures for all tests, and the rule that CI skips nothing."""

import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from gazelab.cli import main

# With the lab extra, a plain `gazelab check` would search the network for trackers.
os.environ["GAZELAB_FILES_ONLY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The real recordings and images, which lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def gazelab():
    """Run a command in this process. It must succeed, or with fails=True end in a clear error."""

    def run(*arguments, fails=False, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


def pytest_collection_modifyitems(items):
    """A browser or an X server keeps its own time, so a test of one gets a second try.

    The summary lists each such rerun. All other tests must pass at once.
    """
    for item in items:
        if item.get_closest_marker("browser") or "windows" in item.fixturenames:
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test is a failure in CI: {report.longrepr}"
    return report
