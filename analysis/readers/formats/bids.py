"""Eye tracking in BIDS: a dataset, a folder of one, or one of its recordings."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
from frozendict import frozendict

from gazelab.analysis.readers.assembly.assemble import Facts, assemble
from gazelab.analysis.readers.assembly.trial_times import rect_of
from gazelab.analysis.readers.coordinates import StatedScreen
from gazelab.analysis.readers.hints import US_PER_UNIT, Hints
from gazelab.analysis.readers.recording import Media, Recording, span_us
from gazelab.analysis.readers.rows import RECT_LABELS, by_recording
from gazelab.analysis.readers.tables.archives import gunzip
from gazelab.analysis.readers.tables.cells import CellKind, number
from gazelab.analysis.readers.tables.table import Table, open_tables
from gazelab.errors import GazelabError
from gazelab.files import inside
from gazelab.protocols.schema.values import spelling
from gazelab.session.info import Device, Source
from gazelab.session.trials import Person, Presentation, Response, Trial
from gazelab.stimuli.images import SUFFIXES as IMAGE_SUFFIXES

SAMPLES, FIXATIONS = "_physio.tsv.gz", "_beh.tsv"
_OURS = re.compile(r"_acq-fixations_(run-\d+_)?beh\.tsv$")
RECORDED_EYES = {"left": "left", "right": "right", "combined": "cyclopean"}
RECEIVED = "sample_received"
VARIABLE = "variable_"
"""What the column of a trial's variable begins with. Its `LongName` is the variable's name."""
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
            f"as in {path.name}/*.csv."
        )
    root = root or path.parent
    by_name: dict[Path, list[Path]] = defaultdict(list)
    pattern = "sub-*/**/sub-*" if path == root else "**/sub-*"
    for file in sorted(path.glob(pattern) if path.is_dir() else path.parent.glob("*")):
        if _holds_gaze(file):
            by_name[_without_eye(file)].append(file)
    people = {
        row["participant_id"]: row for row in _rows(root / "participants.tsv", "participant_id")
    }
    recordings = []
    for name, files in by_name.items():
        if path.is_dir() or path in files:
            try:
                recordings += _recording(root, name, files, people, hints)
            except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
                raise GazelabError(
                    f"{files[0]}: an entry in its sidecars is missing or wrong ({error}). "
                    "Check the dataset with the BIDS validator."
                ) from error
    return recordings


def _without_eye(file: Path) -> Path:
    return file.with_name(re.sub(r"_recording-[^_]+|_physio\.tsv\.gz|_beh\.tsv", "", file.name))


def _inherited(root: Path, file: Path, ending: str) -> list[Path]:
    """The files that apply to this one, from the most general to the most particular."""
    entities = set(file.name.partition(".")[0].split("_"))
    folders = [folder for folder in reversed(file.parents) if folder.is_relative_to(root)]
    found = (sorted(f.glob(f"*{ending}"), key=lambda p: len(p.name)) for f in folders)
    return [p for paths in found for p in paths if set(p.name.split("_")[:-1]) <= entities]


def _sidecar(root: Path, file: Path, suffix: str) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for path in _inherited(root, file, f"{suffix}.json"):
        try:
            merged |= json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise GazelabError(f"{path} is not valid JSON ({error}). Correct it.") from error
    return merged


def _table(path: Path, needs: str) -> Table:
    """With the columns in BIDS's spelling, except that participants' answers keep their own."""
    advice = f"BIDS asks for {needs}."
    table = open_tables(path, lambda header: needs in map(spelling, header), advice)[0]
    kept = needs == "participant_id" and needs in table.header
    return table if kept else replace(table, header=tuple(map(spelling, table.header)))


def _rows(path: Path, needs: str) -> list[dict[Any, Any]]:
    """A small table's rows as text, without the cells that are n/a."""
    lines = path.read_bytes().strip().splitlines() if path.is_file() else []
    if len(lines) < 2 or lines[0].decode("utf-8-sig", "replace").strip() == needs:
        return []  # It has no rows, or no other column.
    table = _table(path, needs)
    rows = table.read({name: (at, "label") for at, name in enumerate(table.header)})
    kept = (
        {k: v for k, v in row.items() if v not in ("", "n/a")} for row in rows.to_dict("records")
    )
    return [row for row in kept if needs in row or "stim_file" in row]


def _yes(row: dict[str, str], column: str) -> bool:
    return row.get(column, "").casefold() in ("yes", "true", "1")


def _recording(
    root: Path, name: Path, files: Sequence[Path], people: dict[str, Any], hints: Hints
) -> list[Recording]:
    ready = files[0].name.endswith(FIXATIONS)
    sidecars = {file: _sidecar(root, file, "beh" if ready else "physio") for file in files}
    if not ready and not all(sidecars.values()):
        raise GazelabError(f"{files[0]} has no sidecar. Keep its _physio.json beside it.")
    sidecars = {f: s for f, s in sidecars.items() if ready or s.get("PhysioType") == "eyetrack"}
    if not sidecars:
        return []
    file, sidecar = next(iter(sidecars.items()))
    shown_on = _sidecar(root, name, "events").get("StimulusPresentation", {})
    if ready:
        columns = {"time": "fixation_onset", "duration_us": "fixation_duration"}
        columns |= {"combined_x": "x_coordinate", "combined_y": "y_coordinate"}
        table = _table(file, "fixation_onset")
        rows = table.read(
            {ours: (table.find(theirs), "number") for ours, theirs in columns.items()}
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
    )
    facts = Facts(file, "BIDS", unit, _coordinates(sidecar, shown_on), _geometry(shown_on), device)
    recordings = assemble(next(by_recording(rows, str(file))), facts, hints)
    source = sidecar.get("GazeSource", person.get("gaze_source", "human"))
    if source not in get_args(Source):
        raise ValueError(f"GazeSource is {source}")
    zero_us = (
        0 if ready else int(recordings[0].time_us[0]) - round(sidecar.get("StartTime", 0) * 1e6)
    )
    trials = _trials(root, name, zero_us) if len(recordings) == 1 else ()
    return [
        replace(
            each,
            trials=each.trials or trials,
            has_onsets=sidecar.get("MeasuredOnsets", True),
            source=source,
            group=person.get("group"),
            answers={k: v for k, v in person.items() if k not in PARTICIPANT_COLUMNS},
            excluded="Excluded in the BIDS dataset" if _yes(person, "excluded") else None,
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
        wanted: dict[str, tuple[int | None, CellKind]] = {
            ours: (table.header.index(theirs), "number")
            for ours, theirs in (
                ("time", "timestamp"),
                (f"{eye}_x", "x_coordinate"),
                (f"{eye}_y", "y_coordinate"),
            )
        }
        wanted |= {
            f"{eye}_origin_{a}_mm": (table.find(f"eye_position_{a}"), "number") for a in "xyz"
        }
        if sidecar.get("pupil_size", {}).get("Units") == "mm":
            wanted[f"{eye}_pupil_mm"] = table.find("pupil_size"), "number"
        wanted[RECEIVED] = table.find(RECEIVED), "number"
        rows = table.read(wanted).dropna(subset="time")
        if RECEIVED in rows:  # Taken for lost samples, the filler rows would make blinks.
            rows = rows[rows[RECEIVED] != 0].drop(columns=RECEIVED)
        eyes.append(rows.assign(tie=rows.groupby("time").cumcount()).set_index(["time", "tie"]))
    return pd.concat(eyes, axis=1).reset_index("time").reset_index(drop=True)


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


def _trials(root: Path, name: Path, zero_us: int) -> tuple[Trial[Media], ...]:
    """Each row of the events that has an image is a presentation, and most begin a trial."""
    task = next((part[5:] for part in name.name.split("_") if part.startswith("task-")), None)
    variables = {"task": "task"} | {
        about.get("LongName", column): spelling(column)
        for column, about in _sidecar(root, name, "events").items()
        if column.startswith(VARIABLE)
    }
    trials: list[Trial[Media]] = []
    for path in _inherited(root, name, "events.tsv")[-1:]:
        for row in ({"task": task} | row for row in _rows(path, "onset") if "stim_file" in row):
            shown = _presentation(root, path, row, zero_us)
            goes_on = trials and (_whole(row, "place_in_trial") or 1) > 1
            earlier = trials.pop().presentations if goes_on else ()
            trial = Trial(
                (*earlier, shown),
                frozendict(
                    {key: row[column] for key, column in variables.items() if row.get(column)}
                ),
                _responses(row, shown),
                eyes=tuple(row.get("eyes", "").split()) or None,
                accuracy_deg=number(row.get("accuracy")),
                calibration_concerns=tuple(
                    filter(None, row.get("calibration_concerns", "").split("; "))
                ),
            )
            trials.append(trial)
    return tuple(sorted(trials, key=lambda trial: trial.onset_us))


def _presentation(root: Path, path: Path, row: dict[str, Any], zero_us: int) -> Presentation[Media]:
    onset_s, duration_s = number(row.get("onset")), number(row.get("duration"))
    if onset_s is None or duration_s is None or duration_s < 0:
        raise GazelabError(f"{path}: {row['stim_file']} has no onset or no duration.")
    onset_us, file = zero_us + round(onset_s * 1e6), inside(root / "stimuli", row["stim_file"])
    media = Media(
        row["stim_file"],
        rect_of([row.get(f"image_{edge}") for edge in RECT_LABELS]),
        row.get("scene"),
        row.get("modality"),
        file if file.is_file() and file.name.lower().endswith(IMAGE_SUFFIXES) else None,
    )
    return Presentation(
        media,
        onset_us,
        offset_us=onset_us + round(duration_s * 1e6),
        interrupted=_yes(row, "interrupted"),
        drift_deg=number(row.get("drift")),
        frames=_whole(row, "frames_shown"),
        late_frames=_whole(row, "frames_late"),
    )


def _whole(row: dict[str, Any], column: str) -> int | None:
    value = number(row.get(column))
    return int(value) if value is not None and 0 <= value <= 1e9 else None


def _responses(row: dict[str, Any], shown: Presentation[Media]) -> tuple[Response, ...]:
    """`count_by` alone says that none was given. A count without a time came at the offset."""
    count, after_s = number(row.get("count")), number(row.get("count_time"))
    if count is None and "count_by" not in row:
        return ()
    onset_us, offset_us = span_us(shown)
    time_us = offset_us if after_s is None else onset_us + round(after_s * 1e6)
    by: Person = "participant" if row.get("count_by") == "participant" else "operator"
    return (Response("count", None if count is None else int(count), time_us, by),)
