import pytest

from tests.store.studies import importing


@pytest.fixture
def study(tmp_path, gazelab):
    """Three people's fixations on two scenes. It has no statistics, so that it analyses quickly."""
    folder = tmp_path / "étude 1"
    gazelab(*importing(folder, ["Jane Doe", "S02", "S03"], ["a", "b"]))
    protocol = folder / "protocol.yaml"
    protocol.write_text(protocol.read_text("utf-8").replace("resamples: 499", "resamples: 0"))
    return folder
