import importlib.util
import shutil

import pytest

from tests.experiment import desk, fake_tobii, rigs


def require(*modules, programs=()):
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    if missing := missing + [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"{', '.join(missing)} not installed")


@pytest.fixture
def study(tmp_path):
    """Eight short trials: four of free viewing, then four of counting."""
    return rigs.short_study(tmp_path / "étude 1")


@pytest.fixture
def sdk():
    require("tobii_research")


@pytest.fixture
def device(sdk):
    """The fake device under the real SDK's Python layer."""
    device = fake_tobii.install(fake_tobii.FakeDevice())
    yield device
    device.released.set()
    device.callbacks.clear()


@pytest.fixture
def windows(sdk):
    require("psychopy", programs=["Xvfb", "xdotool", "xrandr"])


@pytest.fixture
def x(windows):
    """One monitor of 1920 x 1080."""
    with desk.xvfb((1920, 1080)) as name:
        yield name
