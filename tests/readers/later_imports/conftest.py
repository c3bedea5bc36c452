"""A study that does not exist yet, and ways to import into it."""

import pytest

from gazelab.analysis.importing import import_recordings
from tests.readers.later_imports.viewings import OPTIONS, SCREEN, SIZE
from tests.readers.recordings import pictures, saved


@pytest.fixture
def images(tmp_path):
    return pictures(tmp_path / "images", *(f"{n}.png" for n in range(1, 5)), size=SIZE)


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def bring(tmp_path, study, images):
    def run(table, name="gaze.csv", **options):
        path = saved(tmp_path / name, table)
        return import_recordings(study, path, **{"images": images, **SCREEN, **options})

    return run


@pytest.fixture
def bring_real(gazelab, data, study):
    def run(name, *options, distance_mm=600, images=data / "osie" / "images", fails=False):
        options = "--images", images, *OPTIONS, "--distance-mm", distance_mm, *options
        return gazelab("import", study, data / "faults" / name, *options, fails=fails)

    return run
