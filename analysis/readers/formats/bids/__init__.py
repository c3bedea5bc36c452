"""Eye tracking in BIDS: a dataset, a folder of one, or one of its recordings."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from gazelab.analysis.readers.assembly.assemble import Facts, assemble
from gazelab.analysis.readers.coordinates import StatedScreen
from gazelab.analysis.readers.formats.bids.device_messages import read_messages
from gazelab.analysis.readers.formats.bids.events_table import EXCLUDED, read_events
from gazelab.analysis.readers.formats.bids.frame_table import read_frame_table
from gazelab.analysis.readers.formats.bids.sidecars import rows_in, says_yes, sidecar_of, table_in
from gazelab.analysis.readers.hints import US_PER_UNIT, Hints
from gazelab.analysis.readers.recording import Recording
from gazelab.analysis.readers.rows import by_recording
from gazelab.analysis.readers.tables.cells import Wanted
from gazelab.analysis.readers.tables.table import Table
from gazelab.errors import GazelabError
from gazelab.session.info import Device, PupilUnit, Source
from gazelab.stimuli.scenes import read_scene_list
from gazelab.tabular.archives import gunzip

SAMPLES, FIXATIONS = "_physio.tsv.gz", "_beh.tsv"
_OURS = re.compile(r"_acq-fixations_(run-\d+_)?beh\.tsv$")
_GAZE_SUFFIXES = ".asc", ".csv", ".tsv", ".xlsx", ".gazedata", ".hdf5", ".h5"
RECORDED_EYES = {"left": "left", "right": "right", "combined": "cyclopean"}
RECEIVED = "sample_received"
PARTICIPANT_COLUMNS = ("participant_id", "original_id", "group", "gaze_source", "excluded")
_TIME_UNITS = {
    **{unit: unit for unit in US_PER_UNIT},
    **{"µs": "us", "μs": "us", "second": "s", "millisecond": "ms", "microsecond": "us"},
}


def recognises(path: Path) -> bool:
    """Any folder, so that reading can say why one is no dataset."""
    return path.is_dir() or _holds_gaze(path)


def _holds_gaze(file: Path) -> bool:
    """Samples have no header, so only the name tells. Ready fixations are our own addition."""
    return file.name.endswith(SAMPLES) or bool(_OURS.search(file.name))


def _usual_files(folder: Path) -> str:
    """A pattern for the commonest kind of gaze file in a folder, or else one level down."""
    for depth in ("*", "*/*"):
        files = islice(folder.glob(f"{depth}.*"), 10_000)
        kinds = Counter(each.suffix for each in files if each.suffix.lower() in _GAZE_SUFFIXES)
        if kinds:
            return f"{folder.name}/{depth}{kinds.most_common(1)[0][0]}"
    return f"{folder.name}/*.csv"


def read(path: Path, hints: Hints) -> list[Recording]:
    """The eyes' files of one recording are read together, whichever of them is named."""
    hints.refuse_columns(path)
    path = path.absolute()
    root = next(
        (p for p in (path, *path.parents) if (p / "dataset_description.json").is_file()), None
    )
    if root is None and path.is_dir():
        raise GazelabError(
            f"{path} is neither a gazelab session nor a BIDS dataset. Name the gaze files in it, "
            f"as in {_usual_files(path)}."
        )
    root = root or path.parent
    by_name: dict[Path, list[Path]] = defaultdict(list)
    pattern = "sub-*/**/sub-*" if path == root else "**/sub-*"
    for file in sorted(path.glob(pattern) if path.is_dir() else path.parent.glob("*")):
        if _holds_gaze(file):
            by_name[_without_eye(file)].append(file)
    people = {
        row["participant_id"]: row for row in rows_in(root / "participants.tsv", "participant_id")
    }
    recordings = []
    for name, files in by_name.items():
        if path.is_dir() or path in files:
            try:
                recordings += _recording(root, name, files, people, hints)
            except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
                raise GazelabError(
                    f"{files[0]}: an entry in its sidecars is missing or wrong ({error}). "
                    "Check the dataset with the BIDS validator."
                ) from error
    shared = read_scene_list(root / "stimuli")[1]
    return [replace(each, shared_areas=shared) for each in recordings]


def _without_eye(file: Path) -> Path:
    return file.with_name(re.sub(r"_recording-[^_]+|_physio\.tsv\.gz|_beh\.tsv", "", file.name))


def _recording(
    root: Path, name: Path, files: Sequence[Path], people: dict[str, Any], hints: Hints
) -> list[Recording]:
    ready = files[0].name.endswith(FIXATIONS)
    sidecars = {file: sidecar_of(root, file, "beh" if ready else "physio") for file in files}
    if not ready and not all(sidecars.values()):
        raise GazelabError(f"{files[0]} has no sidecar. Keep its _physio.json beside it.")
    sidecars = {f: s for f, s in sidecars.items() if ready or s.get("PhysioType") == "eyetrack"}
    if not sidecars:
        return []
    file, sidecar = next(iter(sidecars.items()))
    shown_on = sidecar_of(root, name, "events").get("StimulusPresentation", {})
    if ready:
        columns = {"time": "fixation_onset", "duration_us": "fixation_duration"}
        columns |= {"combined_x": "x_coordinate", "combined_y": "y_coordinate"}
        table = table_in(file, "fixation_onset")
        rows = table.read(
            {ours: (table.find(theirs), "number") for ours, theirs in columns.items()}, []
        )
        rows = rows.assign(duration_us=(rows["duration_us"] * 1e6).round())
        unit: str | None = "s"
    else:
        rows = _samples(sidecars)
        stated = str(sidecar.get("timestamp", {}).get("Units", "")).lower()
        unit = _TIME_UNITS.get(stated, _TIME_UNITS.get(stated.removesuffix("s")))
    subject = next((part for part in name.name.split("_") if part.startswith("sub-")), name.name)
    person = people.get(subject, {})
    rows["participant"] = person.get("original_id", subject.removeprefix("sub-"))
    rows["recording"] = name.name.removeprefix(f"{subject}_")
    device = Device(
        model=sidecar.get("ManufacturersModelName", "unknown"),
        rate_hz=sidecar.get(
            "SamplingFrequency" if sidecar.get("NominalRate", True) else "NominalFrequency"
        ),
        serial=sidecar.get("DeviceSerialNumber"),
        display_area=sidecar.get("DisplayArea"),
        pupil_unit=_pupil_unit(sidecar) or "mm",
    )
    facts = Facts(file, "BIDS", unit, _coordinates(sidecar, shown_on), _geometry(shown_on), device)
    messages = [] if ready else read_messages(root, file, rows["time"].to_numpy(float))
    # The trials in the events stand, unless the user says which messages mark others.
    if messages and (hints.messages_chosen or not read_events(root, name, 0)[0]):
        facts = replace(facts, messages=messages)
    recordings = assemble(next(by_recording(rows, str(file))), facts, hints)
    source = sidecar.get("GazeSource", person.get("gaze_source", "human"))
    if source not in get_args(Source):
        raise ValueError(f"GazeSource is {source}")
    zero_us = (
        0 if ready else int(recordings[0].time_us[0]) - round(sidecar.get("StartTime", 0) * 1e6)
    )
    trials, markers = read_events(root, name, zero_us) if len(recordings) == 1 else ((), ())
    return [
        replace(
            each,
            trials=each.trials or trials,
            markers=markers,
            frames=read_frame_table(name, zero_us),
            has_onsets=sidecar.get("MeasuredOnsets", True),
            source=source,
            group=person.get("group"),
            answers={k: v for k, v in person.items() if k not in PARTICIPANT_COLUMNS},
            excluded=EXCLUDED if says_yes(person, "excluded") else None,
        )
        for each in recordings
    ]


def _samples(sidecars: dict[Path, dict[str, Any]]) -> pd.DataFrame:
    eyes = []
    for file, sidecar in sidecars.items():
        if sidecar.get("SampleCoordinateSystem", "gaze-on-screen") != "gaze-on-screen":
            raise GazelabError(
                f"{file} holds {sidecar['SampleCoordinateSystem']}, not gaze-on-screen."
            )
        eye = {theirs: ours for ours, theirs in RECORDED_EYES.items()}[
            sidecar["RecordedEye"].lower()
        ]
        table = Table(str(file), gunzip(file), tuple(sidecar["Columns"]))
        needed = {"time": "timestamp", f"{eye}_x": "x_coordinate", f"{eye}_y": "y_coordinate"}
        wanted: Wanted = {
            ours: (table.header.index(name), "number") for ours, name in needed.items()
        }
        wanted |= {
            f"{eye}_origin_{a}_mm": (table.find(f"eye_position_{a}"), "number") for a in "xyz"
        }
        if unit := _pupil_unit(sidecar):
            size = "pupil_mm" if unit == "mm" else "pupil_au"
            wanted[f"{eye}_{size}"] = table.find("pupil_size"), "number"
        wanted[RECEIVED] = table.find(RECEIVED), "number"
        rows = table.read(wanted, []).dropna(subset="time")
        if RECEIVED in rows:  # Taken for lost samples, the filler rows would make blinks.
            rows = rows[rows[RECEIVED] != 0].drop(columns=RECEIVED)
        eyes.append(rows.assign(tie=rows.groupby("time").cumcount()).set_index(["time", "tie"]))
    return pd.concat(eyes, axis=1).reset_index("time").reset_index(drop=True)


def _pupil_unit(sidecar: dict[str, Any]) -> PupilUnit | None:
    """BIDS allows any unit or none, and leaves it to the description to tell of an area."""
    if "pupil_size" not in sidecar.get("Columns", ()):
        return None
    about = sidecar.get("pupil_size", {})
    units, described = (str(about.get(key)).lower() for key in ("Units", "Description"))
    if units in ("mm", "millimeter", "millimetre", "millimeters", "millimetres"):
        return "mm"
    return "area_au" if "area" in described or units.endswith(("2", "²")) else "diameter_au"


def _coordinates(sidecar: dict[str, Any], shown_on: dict[str, Any]) -> str | None:
    """None where the dataset leaves it open: from a centre, BIDS does not say which way y runs."""
    unit = str(sidecar.get("x_coordinate", {}).get("Units", "")).lower().removesuffix("s")
    if set(shown_on.get("ScreenOrigin", ())) == {"top", "left"}:
        return {"pixel": "px", "px": "px", "mm": "mm"}.get(unit)
    if set(shown_on.get("ScreenOrigin", ())) == {"bottom", "left"} and unit in ("pixel", "px"):
        return "px-from-bottom"
    return None


def _geometry(shown_on: dict[str, Any]) -> StatedScreen:
    px, size_m, distance_m = (
        None if shown_on.get(key) == "n/a" else shown_on.get(key)
        for key in ("ScreenResolution", "ScreenSize", "ScreenDistance")
    )
    return StatedScreen(
        (int(px[0]), int(px[1])) if px else None,
        (round(size_m[0] * 1000, 6), round(size_m[1] * 1000, 6)) if size_m else None,
        round(float(np.ravel(distance_m)[-1]) * 1000, 6) if distance_m else None,
    )
