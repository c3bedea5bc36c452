"""Titta's and ioHub's files."""

import ast
import json
import pickle
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.errors import GazelabError
from tests.readers.recordings import SCREEN, assert_found, samples

MESSAGES = pd.DataFrame(
    [
        [5_000_000, "fix on"],
        [5_100_000, "onset_im1.jpeg"],
        [6_000_000, "offset_im1.jpeg"],
        [6_200_000, "onset_im1.jpeg"],
    ],
    columns=["system_time_stamp", "msg"],
).astype({"msg": object})


def store_like_pandas(table, path, key):
    with h5py.File(path, "a") as file:
        group = file.create_group(key)
        group.attrs["nblocks"] = len(kinds := table.dtypes.unique())
        for number, kind in enumerate(kinds):
            block = table.loc[:, table.dtypes == kind]
            group[f"block{number}_items"] = np.array(list(block), "S")
            if kind.hasobject:
                stored = group.create_dataset(f"block{number}_values", (1,), h5py.vlen_dtype("u1"))
                stored[0] = np.frombuffer(pickle.dumps(block.to_numpy()), "u1")
            else:
                group[f"block{number}_values"] = block.to_numpy()


def store_with_pandas(table, path, key):
    pytest.importorskip("tables")
    table.to_hdf(path, key=key)


def titta(path, store, messages=MESSAGES):
    gaze = samples()
    rows = pd.DataFrame({"system_time_stamp": gaze["time_ms"] * 1000})
    for eye in ("left", "right"):
        rows[f"{eye}_gaze_point_on_display_area_x"] = (gaze["x_px"] / 1920).astype("f4")
        rows[f"{eye}_gaze_point_on_display_area_y"] = (gaze["y_px"] / 1080).astype("f4")
        rows[f"{eye}_gaze_point_valid"] = eye == "left"
        rows[[f"{eye}_gaze_origin_in_user_coordinates_{axis}" for axis in "xyz"]] = (
            0.0,
            100.0,
            640.0,
        )
    store(rows, path, key="gaze")
    store(messages, path, key="msg")
    area = {"top_left": [-264, 307, 10], "top_right": [264, 307, 10], "bottom_left": [-264, 10, 10]}
    info = {"model": "Tobii Pro Spectrum", "sampling_frequency": 100.0, "display_area": area}
    path.with_suffix(".json").write_text(json.dumps(info))
    return path


@pytest.mark.parametrize(
    "store", [store_like_pandas, pytest.param(store_with_pandas, marks=pytest.mark.lab)]
)
def test_titta(tmp_path, store):
    [recording] = read_recordings(titta(tmp_path / "P3.h5", store), screen_px=(1920, 1080))
    assert (recording.participant, recording.device.rate_hz) == ("P3", 100)
    assert list(vars(recording.screen).values()) == [1920, 1080, 528, 297, 630]
    assert np.isnan(recording.gaze().eyes_px["right"]).all()
    assert [
        (s.stimulus.name, s.onset_us, s.offset_us, s.interrupted) for s in recording.showings
    ] == [
        ("im1.jpeg", 5_100_000, 6_000_000, False),
        ("im1.jpeg", 6_200_000, 7_000_000, True),
    ]
    assert_found(fixations_of([recording]))


def test_a_message_that_is_not_text_is_never_built(tmp_path):
    path = titta(tmp_path / "P3.h5", store_like_pandas, MESSAGES.assign(msg=Path("a.png")))
    with pytest.raises(GazelabError, match="holds a pickled pathlib"):
        read_recordings(path, **SCREEN)


def own_types():
    event = [("session_id", "u1"), ("time", "f8"), ("filter_id", "i2")]
    gaze = [(f"{eye}_gaze_{axis}", "f4") for eye in ("left", "right") for axis in "xy"]
    return [*event, *gaze, ("status", "u1")], [*event, ("msg_offset", "f4"), ("text", "S128")]


def psychopys_types():
    """In another process, as importing PsychoPy changes this one."""
    pytest.importorskip("tables")
    code = (
        "from psychopy.iohub.devices.eyetracker import BinocularEyeSampleEvent as S;"
        "from psychopy.iohub.devices.experiment import MessageEvent as M;"
        "print([S.NUMPY_DTYPE.descr, M.NUMPY_DTYPE.descr])"
    )
    output = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    return ast.literal_eval(next(x for x in output.stdout.splitlines() if x.startswith("[[")))


@pytest.mark.parametrize("types", [own_types, pytest.param(psychopys_types, marks=pytest.mark.lab)])
def test_iohub(tmp_path, types):
    sample_type, message_type = types()
    gaze, rows = samples(), np.zeros(200, sample_type)
    rows["session_id"], rows["time"], rows["status"] = 1, gaze["time_ms"] / 1000, 2
    rows["left_gaze_x"], rows["left_gaze_y"] = (
        (gaze["x_px"] - 960) / 1080,
        (540 - gaze["y_px"]) / 1080,
    )
    messages = np.zeros(2, message_type)
    messages["session_id"], messages["time"] = 1, (5.25, 6.5)
    messages["text"] = b"trial 1 shows cat.png", b"blank"
    with h5py.File(path := tmp_path / "data.hdf5", "w") as file:
        file["data_collection/events/eyetracker/BinocularEyeSampleEvent"] = rows
        file["data_collection/events/experiment/MessageEvent"] = messages
        file["data_collection/session_meta_data"] = np.array(
            [(1, b"001", b'{"participant": "P9"}')],
            [("session_id", "u4"), ("code", "S256"), ("user_variables", "S99")],
        )
    with pytest.raises(GazelabError, match="--coordinates psychopy-height"):
        read_recordings(path, **SCREEN)
    [recording] = read_recordings(
        path,
        coordinates="psychopy-height",
        onset_message="trial * shows {image}",
        offset_message="blank",
        **SCREEN,
    )
    assert recording.participant == "P9"
    assert [(s.stimulus.name, s.onset_us, s.offset_us) for s in recording.showings] == [
        ("cat.png", 5_250_000, 6_500_000)
    ]
    assert_found(fixations_of([recording]))


def test_iohubs_mouse_is_not_taken_for_an_eye(tmp_path):
    gaze = samples()
    rows = pd.DataFrame(
        {"session_id": 1, "time": gaze["time_ms"] / 1000, "filter_id": 0, "eye": 22}
    )
    rows = rows.assign(gaze_x=gaze["x_px"] - 960, gaze_y=540 - gaze["y_px"], status=0)
    rows = rows.assign(pupil_measure1=5.0, pupil_measure1_type=77)
    with h5py.File(path := tmp_path / "data.hdf5", "w") as file:
        file["data_collection/events/eyetracker/MonocularEyeSampleEvent"] = rows.to_records(False)
    found = fixations_of(read_recordings(path, coordinates="psychopy-pix", **SCREEN))
    assert_found(found)
    assert set(found["source"]) == {"mouse"}
