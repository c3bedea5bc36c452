"""What BIDS allows in another program's dataset, and gazelab's own export never holds."""

import gzip
import json

import numpy as np
import pytest

from gazelab.analysis.readers import read_recordings

STEM = "sub-01_task-look"
SHOWN_ON = {
    "ScreenDistance": 0.6,
    "ScreenOrigin": ["top", "left"],
    "ScreenResolution": [1920, 1080],
    "ScreenSize": [0.528, 0.297],
}


def write(folder, suffix, rows, sidecar):
    path = folder / f"{STEM}_recording-eye1_{suffix}.tsv.gz"
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
    path.write_bytes(gzip.compress(text.encode()))
    (folder / f"{STEM}_recording-eye1_{suffix}.json").write_text(json.dumps(sidecar))
    return path


def physio(folder, **more):
    """A second at 500 Hz, from 7000 ms on."""
    (folder / f"{STEM}_events.json").write_text(json.dumps({"StimulusPresentation": SHOWN_ON}))
    sidecar = {
        "PhysioType": "eyetrack",
        "RecordedEye": "left",
        "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
        "timestamp": {"Units": "ms"},
        "x_coordinate": {"Units": "pixel"},
    }
    rows = [(7000 + 2 * n, 900 + n % 3, 500 + n % 2, 4.5) for n in range(500)]
    return write(folder, "physio", rows, sidecar | more)


def spans_ms(recording):
    return [(s.stimulus.name, s.onset_us / 1e3, s.offset_us / 1e3) for s in recording.showings]


@pytest.mark.parametrize(
    ("about", "unit"),
    [
        ({}, "diameter_au"),
        ({"Units": "pixel"}, "diameter_au"),
        ({"Units": "pixel", "Description": "Pupil area"}, "area_au"),
        ({"Units": "mm^2"}, "area_au"),
        ({"Units": "millimeters"}, "mm"),
    ],
)
def test_a_pupil_in_any_unit_is_kept(tmp_path, about, unit):
    [recording] = read_recordings(physio(tmp_path, pupil_size=about))
    assert recording.device.pupil_unit == unit
    np.testing.assert_array_equal(recording.gaze().pupils["left"], 4.5)


@pytest.mark.parametrize(
    ("source", "onsets"), [("timestamp", (6990, 7100, 7120, 7900)), ("n/a", (-5, 50, 60, 450))]
)
def test_the_trackers_messages_can_mark_the_trials(tmp_path, source, onsets):
    path, texts = physio(tmp_path), ("ready", '"show cat.png"', "n/a", "blank")
    sidecar = {"Columns": ["onset", "message"], "OnsetSource": source}
    write(tmp_path, "physioevents", zip(onsets, texts, strict=True), sidecar)
    assert read_recordings(path)[0].messages[0] == (6_990_000, "ready")
    (tmp_path / f"{STEM}_events.tsv").write_text("onset\tduration\tstim_file\n0\t0.5\tdog.png\n")
    assert spans_ms(read_recordings(path)[0]) == [("dog.png", 7000, 7500)]
    [marked] = read_recordings(path, onset_message="show {image}", offset_message="blank")
    assert spans_ms(marked) == [("cat.png", 7100, 7900)]
