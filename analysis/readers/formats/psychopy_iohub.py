"""The HDF5 files of PsychoPy's ioHub."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.readers import hdf5
from gazelab.analysis.readers.assembly.assemble import Facts, assemble
from gazelab.analysis.readers.coordinates import coordinates_question
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.questions import OptionsNeededError
from gazelab.analysis.readers.recording import Recording
from gazelab.analysis.readers.rows import by_recording
from gazelab.errors import GazelabError

_SAMPLES = "data_collection/events/eyetracker/{}EyeSampleEvent"
_MESSAGES = "data_collection/events/experiment/MessageEvent"
_PUPIL_DIAMETER_MM = 77


def _recordings(path: Path, file: Any, hints: Hints) -> list[Recording]:
    def table(name: str) -> Any:
        return hdf5.array(path, file[name]) if name in file else ()

    kinds = (table(_SAMPLES.format(kind)) for kind in ("Binocular", "Monocular", ""))
    samples = max(
        (*kinds, table("data_collection/events/eyetracker/GazepointSampleEvent")), key=len
    )
    if not len(samples):
        raise GazelabError(f"{path} has no eye samples. Was the tracker set to save its events?")
    if hints.coordinates is None:
        text = (
            f"{path} is an ioHub file, whose gaze is in the units of the PsychoPy window, which it "
            "does not state. Give --coordinates psychopy-height (Builder's default), psychopy-pix, "
            "psychopy-norm, psychopy-cm or psychopy-deg."
        )
        raise OptionsNeededError(replace(coordinates_question(str(path)), text=text))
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
            for each in table(_MESSAGES)
            if str(each["session_id"]) == session
        ]
        part = part.assign(participant=_participant(sessions.get(session), len(sessions)))
        recordings += assemble(part, Facts(path, "ioHub", "s", messages=messages), hints)
    return recordings


def _participant(session: Any, sessions: int) -> str:
    """Builder puts its own session number in the code, and the participant in the file's name."""
    if session is None:
        return ""
    variables = json.loads(session["user_variables"] or b"{}")
    named = variables.get("participant") if isinstance(variables, dict) else None
    return str(named or (session["code"].decode(errors="replace") if sessions > 1 else ""))


READER = hdf5.Hdf5Reader("data_collection", _recordings)
