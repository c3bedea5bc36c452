"""The HDF5 files of Titta and of PsychoPy's ioHub."""

import io
import json
import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.readers import tobii_sdk
from gazelab.analysis.readers.archives import check_expansion
from gazelab.analysis.readers.assemble import Facts, assemble, by_recording
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.recording import Recording
from gazelab.errors import GazelabError
from gazelab.session.info import Device, DisplayArea

_IOHUB_SAMPLES = "data_collection/events/eyetracker/{}EyeSampleEvent"
_IOHUB_MESSAGES = "data_collection/events/experiment/MessageEvent"
_PUPIL_DIAMETER_MM = 77


def read(path: Path, hints: Hints) -> list[Recording]:
    try:
        with h5py.File(path, "r") as file:
            if "data_collection" in file:
                return _iohub(path, file, hints)
            if "gaze" in file:
                return _titta(path, file, hints)
    except (OSError, KeyError, ValueError, TypeError, EOFError, pickle.UnpicklingError) as error:
        raise GazelabError(
            f"{path} is cut short, damaged or of an unknown layout ({error}). Copy it again."
        ) from error
    raise GazelabError(f"{path} is HDF5, but neither Titta's nor ioHub's. Save the gaze as CSV.")


def _array(path: Path, dataset: h5py.Dataset) -> NDArray[Any]:
    check_expansion(path, dataset.nbytes)
    if dataset.external or dataset.is_virtual or Path(dataset.file.filename) != path:
        raise GazelabError(f"{path} keeps its data in other files. Save it as one file.")
    values: NDArray[Any] = dataset[()]
    return values


def _titta(path: Path, file: h5py.File, hints: Hints) -> list[Recording]:
    gaze = _pandas_columns(path, file["gaze"])
    if not gaze:
        raise GazelabError(f"{path} has no gaze samples: the recording was never started.")
    rows = pd.DataFrame(
        {
            ours: gaze[name].astype(np.float32 if gaze[name].itemsize <= 4 else float)
            for ours, _, names in tobii_sdk.spellings()
            for name in names
            if name in gaze
        }
    )
    sent = _pandas_columns(path, file["msg"]) if "msg" in file else {}
    messages = zip(sent.get("system_time_stamp", ()), sent.get("msg", ()), strict=True)
    facts = Facts(
        path, "Titta", "us", "share", messages=[(float(at), str(text)) for at, text in messages]
    )
    return tobii_sdk.recordings(rows, replace(facts, device=_titta_device(path, file)), hints)


def _titta_device(path: Path, file: h5py.File) -> Device:
    """Titta writes the tracker's details as attributes, and with the screen's in a JSON file."""
    info = dict(file.attrs)
    if (beside := path.with_suffix(".json")).is_file():
        info |= json.loads(beside.read_bytes())
    area = None
    if corners := info.get("display_area"):
        names = ("top_left", "top_right", "bottom_left")
        area = DisplayArea(**{f"{name}_mm": corners[name] for name in names})
    return Device(
        model=info.get("model", "Tobii"),
        rate_hz=info.get("sampling_frequency"),
        serial=info.get("serial_number"),
        firmware=info.get("firmware_version"),
        display_area=area,
    )


def _pandas_columns(path: Path, group: h5py.Group) -> dict[str, NDArray[Any]]:
    """A DataFrame that pandas stored in its fixed format: blocks of columns of one type."""
    columns: dict[str, NDArray[Any]] = {}
    for block in range(int(group.attrs["nblocks"])):
        stored = group[f"block{block}_values"]
        if "shape" in stored.attrs:  # It stands in for an empty block.
            continue
        names = [name.decode() for name in _array(path, group[f"block{block}_items"])]
        values = _array(path, stored)
        if values.dtype == object:
            values = _Inert(io.BytesIO(values[0].tobytes())).load().values()
        columns |= dict(zip(names, values.reshape(-1, len(names)).T, strict=True))
    return columns


class _PickledArray:
    """Stands in for everything that a pickle names, and only keeps the state that it is given."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def values(self) -> NDArray[Any]:
        _, shape, _, _, items = self.state
        texts = [str(item) if isinstance(item, str | int | float) else "" for item in items]
        return np.array(texts, object).reshape(shape)


class _Inert(pickle.Unpickler):
    """pandas pickles columns of text. This reads them without importing or calling anything."""

    def find_class(self, module: str, name: str) -> type[_PickledArray]:
        if module.partition(".")[0] != "numpy":
            raise pickle.UnpicklingError(f"it holds a pickled {module}.{name}")
        return type("Array", (_PickledArray,), {})


def _iohub(path: Path, file: h5py.File, hints: Hints) -> list[Recording]:
    def table(name: str) -> Any:
        return _array(path, file[name]) if name in file else ()

    kinds = (table(_IOHUB_SAMPLES.format(kind)) for kind in ("Binocular", "Monocular", ""))
    samples = max(
        (*kinds, table("data_collection/events/eyetracker/GazepointSampleEvent")), key=len
    )
    if not len(samples):
        raise GazelabError(f"{path} has no eye samples. Was the tracker set to save its events?")
    if hints.coordinates is None:
        raise GazelabError(
            f"{path} is an ioHub file, whose gaze is in the units of the PsychoPy window, which it "
            "does not state. Give --coordinates psychopy-height (Builder's default), psychopy-pix, "
            "psychopy-norm, psychopy-cm or psychopy-deg."
        )
    samples = samples[samples["filter_id"] == 0]  # A filter adds copies of the samples.
    rows = pd.DataFrame({"time": samples["time"], "recording": samples["session_id"].astype(str)})
    status, fields = samples["status"], samples.dtype.names
    if "left_gaze_x" in fields:  # The status is 20 without the left eye and 2 without the right.
        eyes = {"left": ("left_", status // 10 == 0), "right": ("right_", status % 10 == 0)}
    else:
        eye = {(21,): "left", (22,): "right"}.get(
            tuple(np.unique(samples["eye"])) if "eye" in fields else (), "combined"
        )
        eyes = {eye: ("", status == 0)}
    for eye, (prefix, valid) in eyes.items():
        for axis in "xy":
            name = f"{prefix}gaze_{axis}"
            rows[f"{eye}_{axis}"] = np.where(
                valid, samples[name if name in fields else axis], np.nan
            )
        pupil = f"{prefix}pupil_measure1"
        if pupil in fields and (samples[f"{pupil}_type"] == _PUPIL_DIAMETER_MM).all():
            rows[f"{eye}_pupil_mm"] = np.where(valid, samples[pupil], np.nan)

    # PsychoPy's MouseGaze does not name itself, but its pupil is always exactly 5 mm.
    if "pupil_measure1" in fields and (samples["pupil_measure1"] == 5).all():
        rows["source"] = "mouse"

    sessions = {str(s["session_id"]): s for s in table("data_collection/session_meta_data")}
    recordings = []
    for part in by_recording(rows, str(path)):
        session = part["recording"].iloc[0]
        messages = [
            (float(each["time"] + each["msg_offset"]), each["text"].decode(errors="replace"))
            for each in table(_IOHUB_MESSAGES)
            if str(each["session_id"]) == session
        ]
        part = part.assign(participant=_iohub_participant(sessions.get(session), len(sessions)))
        recordings += assemble(part, Facts(path, "ioHub", "s", messages=messages), hints)
    return recordings


def _iohub_participant(session: Any, sessions: int) -> str:
    """Builder puts its own session number in the code, and the participant in the file's name."""
    if session is None:
        return ""
    variables = json.loads(session["user_variables"] or b"{}")
    named = variables.get("participant") if isinstance(variables, dict) else None
    return str(named or (session["code"].decode(errors="replace") if sessions > 1 else ""))
