import pytest

from tests.studies import make_study


@pytest.fixture
def study(tmp_path):
    """Twenty scenes of 160x120 pixels."""
    return make_study(tmp_path / "étude 1")


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch", reason="the models extra is not installed")
