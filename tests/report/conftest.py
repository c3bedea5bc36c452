import pytest

from gazelab.analysis import analyze
from gazelab.protocols.yaml.edit import editing
from tests.report import designs, tabs

browser, tab = tabs.browser, tabs.tab

_ODD = {
    "free viewing": {},
    "no comparisons": {"comparisons": False},
    "one participant": {"viewers": 1},
    "one scene": {"scenes": ["s01"]},
    "no resamples": {"statistics": {"resamples": 0}},
    "all excluded": {"exclusions": {"min_trial_fixations": 99}},
}


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    return analyze(designs.everything(tmp_path_factory.mktemp("é t") / "study"), sensitivity=True)


@pytest.fixture(scope="session", params=_ODD)
def odd(request, tmp_path_factory):
    """The name of an unusual study, and its results."""
    study = designs.free_viewing(tmp_path_factory.mktemp("odd"), **_ODD[request.param])
    return request.param, analyze(study, sensitivity=request.param == "all excluded")


@pytest.fixture(scope="session")
def osie(tmp_path_factory, data, gazelab):
    folder = tmp_path_factory.mktemp("osie") / "study"
    screen = "--screen-px", "800x600", "--screen-mm", "400x300", "--distance-mm", 950
    gazelab(
        "import", folder, data / "osie/fixations.csv", "--images", data / "osie/images", *screen
    )
    with editing(folder / "protocol.yaml") as protocol:
        protocol["analysis"]["statistics"]["resamples"] = 19
    return analyze(folder)
