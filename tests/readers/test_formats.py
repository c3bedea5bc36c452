"""Adding a format: a table by declaring it, and any other file by a reader."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.importing import import_recordings
from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.analysis.readers.formats import READERS, plain_table
from gazelab.analysis.readers.tables.engine import TableReader
from gazelab.analysis.readers.tables.table_format import Spellings, TableFormat
from gazelab.analysis.readers.tables.validity import lost_on_tobii_scale
from gazelab.errors import GazelabError
from tests.readers.recordings import SCREEN, pictures, samples, saved, seen

SAMPLES = TableFormat(
    "Owl samples",
    signs=("tick", "lookh"),
    columns={
        "time": "Tick",
        "combined_x": "Look H",
        "combined_y": Spellings("Look V", "Look down"),
        "combined_point_valid": "Doubt",
        "combined_pupil_mm": "Aperture",
        "participant": "Bird",
        "stimulus": "Slide",
    },
    time_unit="s",
    coordinates="share",
    lost_flags=lost_on_tobii_scale,
    lost_points={"combined": [(0.5, -7)]},
)
FIXATIONS = TableFormat(
    "Owl fixations",
    signs=("stay",),
    columns={"time": "From", "duration": "Stay", "combined_x": "H", "combined_y": "V"},
    time_unit="ms",
    coordinates="px-from-centre",
)
OPTIONS = SCREEN | {"readers": [TableReader(SAMPLES, FIXATIONS, *plain_table.FORMATS)]}
CLEAN = samples()
PX = CLEAN[["x_px", "y_px"]].to_numpy()


@pytest.fixture
def owl():
    gaze = {
        "Tick": CLEAN["time_ms"] / 1000,
        "Look H": PX[:, 0] / 1920,
        "Look down": PX[:, 1] / 1080,
    }
    return pd.DataFrame(gaze).assign(Doubt=0, Aperture=3.5, Bird="P7", Slide="a.png")


def test_declared_columns_units_and_codes_are_read(tmp_path, owl):
    owl.loc[3, "Doubt"], owl.loc[4, "Doubt"] = 4, 1
    owl.loc[9, ["Look H", "Look down"]] = 0.5, -7
    path = saved(tmp_path / "a.csv", owl.rename(columns=str.upper), sep=";", decimal=",")
    with pytest.raises(GazelabError, match="no header that gazelab knows"):
        read_recordings(path, **SCREEN)
    [recording] = read_recordings(path, **OPTIONS)
    assert (recording.format, recording.participant) == ("Owl samples", "P7")
    np.testing.assert_array_equal(recording.time_us, CLEAN["time_ms"] * 1000)
    expected = PX.copy()
    expected[[3, 9]] = np.nan
    np.testing.assert_allclose(recording.gaze().eyes_px["combined"], expected)
    np.testing.assert_array_equal(recording.columns["combined_pupil_mm"][2:5], [3.5, np.nan, 3.5])


def test_a_declared_format_imports_with_its_messages_and_added_labels(tmp_path, owl):
    path = saved(tmp_path / "a.csv", owl.assign(task="search"))
    path.write_text(path.read_text().replace("\n5.5,", "\n5.495,MSG,cue\n5.5,"))
    images = pictures(tmp_path / "images", "a.png")
    [session] = import_recordings(tmp_path / "study", path, images=images, **OPTIONS).sessions
    assert list(map(seen, session.trials)) == [("a", "rgb", "search")]
    np.testing.assert_array_equal(
        read_recordings(session.folder)[0].time_us, CLEAN["time_ms"] * 1000
    )


def test_a_chosen_column_wins_and_has_the_unit_of_its_own_name(tmp_path, owl):
    rows = owl.assign(raw_x_px=PX[:, 0] + 5, raw_y_px=PX[:, 1], late_ms=CLEAN["time_ms"] + 7)
    columns = {"x": "raw_x_px", "time": "late_ms"}
    [recording] = read_recordings(saved(tmp_path / "a.csv", rows), columns=columns, **OPTIONS)
    assert recording.time_us[0] == 5_007_000
    np.testing.assert_allclose(recording.gaze().eyes_px["combined"], np.add(PX, (5, 0)))


@pytest.mark.parametrize("lacks", ["Look down", "Tick"])
def test_a_missing_column_is_asked_for(tmp_path, owl, lacks):
    reader = TableReader(replace(SAMPLES, signs=("lookh",)))
    with pytest.raises(
        GazelabError, match="Export it with Tick" if lacks == "Tick" else "an x and a y"
    ):
        read_recordings(
            saved(tmp_path / "a.csv", owl.drop(columns=lacks)), readers=[reader], **SCREEN
        )


def test_a_declared_duration_makes_the_rows_fixations(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "From,Stay,H,V,Net\n100,200,0,0,150\n400,250,-60,40,90\n"
    )
    found = fixations_of(read_recordings(path, **OPTIONS))
    np.testing.assert_allclose(found, [[0.1, 0.2, 960, 540], [0.4, 0.25, 900, 580]])
    chosen = read_recordings(path, columns={"duration": "Net"}, time_unit="ms", **OPTIONS)
    np.testing.assert_allclose(fixations_of(chosen)["duration_s"], [0.15, 0.09])


def test_the_first_reader_that_recognises_a_path_reads_it(tmp_path):
    class Owl:
        def recognises(self, path):
            return path.suffix == ".owl"

        def read(self, path, hints):
            return [replace(each, format="Owl") for each in READERS[-1].read(path, hints)]

    paths = (saved(tmp_path / name, CLEAN) for name in ("a.owl", "a.csv"))
    found = [read_recordings(path, readers=[Owl(), *READERS], **SCREEN)[0].format for path in paths]
    assert found == ["Owl", "table of samples"]
