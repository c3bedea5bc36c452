"""The BIDS files of one unbroken recording."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.bids.event_rows import events_table
from gazelab.analysis.bids.privacy import tells_the_time
from gazelab.analysis.bids.sampling import Ticks
from gazelab.analysis.readers.formats.bids import RECEIVED, RECORDED_EYES
from gazelab.analysis.readers.formats.bids.frame_table import FRAME_COLUMNS, FRAMES
from gazelab.analysis.readers.recording import Recording
from gazelab.protocols.steps import ImageId
from gazelab.session.blocks import in_order
from gazelab.session.columns import ROWS_AT_ONCE, as_lines
from gazelab.session.folder import Session
from gazelab.session.info import Device

_POINT = {
    "x_coordinate": {"Description": "Right of the screen's left edge.", "Units": "pixel"},
    "y_coordinate": {"Description": "Below the screen's top edge.", "Units": "pixel"},
}
_SAMPLE_COLUMNS = {
    "timestamp": {"Description": "On the clock of the recording computer.", "Units": "us"},
    **_POINT,
    **{
        f"eye_position_{axis}": {"Description": "In the frame of DisplayArea.", "Units": "mm"}
        for axis in "xyz"
    },
    RECEIVED: {"Description": "0 in a row that stands for a sample which the tracker never sent."},
}
_PUPIL = {
    "mm": {"Description": "Pupil diameter.", "Units": "mm"},
    "diameter_au": {"Description": "Pupil diameter.", "Units": "arbitrary"},
    "area_au": {"Description": "Pupil area.", "Units": "arbitrary"},
}
_FIXATION_COLUMNS = {
    "fixation_onset": {"Description": "On the clock of the events.", "Units": "s"},
    "fixation_duration": {"Description": "How long the fixation lasted.", "Units": "s"},
    **_POINT,
}


def columns_for(eye: str | None, device: Device) -> list[str]:
    """Those of `gaze.tsv` that give one eye's files, and tell which others were tracked."""
    own = "y_norm", "point_valid", device.pupil_column, "pupil_valid", "origin_valid"
    names = *own, *(f"origin_{axis}_mm" for axis in "xyz")
    return [*(f"{each}_x_norm" for each in RECORDED_EYES), *(f"{eye}_{name}" for name in names)]


def run_files(
    session: Session,
    run: int,
    recording: Recording,
    task: str,
    stim_files: Mapping[ImageId, str],
    identifying: bool,
    stem: Callable[[str], str],
) -> dict[str, Any]:
    """Each file's content by its name. `stem` gives the run's entities, with an acquisition.

    An eye gets its files only if the recording was read with the `columns_for` it.
    """
    screen, first_us = recording.screen, int(recording.time_us[0])
    shift_us = first_us if tells_the_time(session, first_us) and not identifying else 0
    common = {"TaskName": task, "GazeSource": recording.source}
    if identifying and session.info.started:
        common["SessionStart"] = session.info.started
    files: dict[str, Any] = {}
    if recording.has_samples:
        eyes = [eye for eye in RECORDED_EYES if f"{eye}_x_norm" in recording.columns]
        # A session's table has the columns of all its runs, also of eyes that this one lacked.
        eyes = [e for e in eyes if np.isfinite(recording.columns[f"{e}_x_norm"]).any()] or eyes[:2]
        ticks = Ticks.of(recording)
        about = _SAMPLE_COLUMNS | {"pupil_size": _PUPIL[recording.device.pupil_unit]}
        for number, eye in enumerate(eyes, 1):
            if f"{eye}_y_norm" not in recording.columns:
                continue
            columns, files[f"_recording-eye{number}_physio.tsv.gz"] = _packed(
                _samples(recording, eye, ticks, shift_us)
            )
            files[f"_recording-eye{number}_physio.json"] = {
                **common,
                **_tracker(recording, eye, ticks, identifying),
                **_calibration(session, run, recording, eye),
                "Columns": columns,
                **{name: about[name] for name in columns},
            }
    else:
        onset_us, duration_us, x_px, y_px = recording.columns.values()
        values = (onset_us - shift_us) / 1e6, duration_us / 1e6, x_px, y_px
        text = _text(dict(zip(_FIXATION_COLUMNS, values, strict=True)))
        files["_beh.tsv"] = "\t".join(_FIXATION_COLUMNS).encode() + b"\n" + text
        files["_beh.json"] = common | {"MeasuredOnsets": recording.has_onsets} | _FIXATION_COLUMNS
    zero_us = first_us if recording.has_samples else shift_us
    rows, described = events_table(recording, zero_us, stim_files, identifying=identifying)
    files["_events.tsv"] = rows or "onset\tduration\n"
    files["_events.json"] = {
        **common,
        "StimulusPresentation": {
            "ScreenDistance": round(screen.distance_mm / 1000, 9),
            "ScreenOrigin": ["top", "left"],
            "ScreenResolution": [screen.width_px, screen.height_px],
            "ScreenSize": [round(screen.width_mm / 1000, 9), round(screen.height_mm / 1000, 9)],
        },
        **described,
    }
    own = stem("" if recording.has_samples else "_acq-fixations")
    files = {own + ending: content for ending, content in files.items()}
    if frames := _frames(recording, zero_us, stim_files):
        files[f"{stem(FRAMES)}_beh.tsv"] = frames
        files[f"{stem(FRAMES)}_beh.json"] = common | FRAME_COLUMNS
    return files


def _frames(recording: Recording, zero_us: int, stim_files: Mapping[ImageId, str]) -> str:
    """A row for each flip of each clip. It is empty if the recording logs none."""
    lines = [
        f"{flip_s:.6f}\t{stim_files[shown.stimulus.image]}\t{frame}\t{clip_s:.6f}\n"
        for shown in recording.showings
        if (log := recording.frames_of(shown))
        for flip_s, frame, clip_s in zip(
            (log.time_us - zero_us) / 1e6, log.frame, log.clip_s, strict=True
        )
    ]
    return "\t".join(FRAME_COLUMNS) + "\n" + "".join(lines) if lines else ""


def _samples(
    recording: Recording, eye: str, ticks: Ticks, shift_us: int
) -> Iterator[dict[str, NDArray[Any]]]:
    """The file's columns, some of its rows at a time."""
    screen, every = recording.screen, range(ticks.rows[-1] + 1)
    for start in every[::ROWS_AT_ONCE]:
        block = every[start : start + ROWS_AT_ONCE]
        columns: dict[str, NDArray[Any]] = {}
        columns["timestamp"] = ticks.times_us(recording.time_us, block) - shift_us
        samples = slice(*ticks.rows.searchsorted((block.start, block.stop)))
        own = {name: values[samples] for name, values in recording.columns.items()}
        rows, count = ticks.rows[samples] - start, len(block)
        for theirs, ours, flag, scale in (
            ("x_coordinate", "x_norm", "point", screen.width_px),
            ("y_coordinate", "y_norm", "point", screen.height_px),
            ("pupil_size", recording.device.pupil_column, "pupil", 1),
            *((f"eye_position_{axis}", f"origin_{axis}_mm", "origin", 1) for axis in "xyz"),
        ):
            if f"{eye}_{ours}" in own:
                valid = own.get(f"{eye}_{flag}_valid", 1) == 1
                values = np.where(valid, (own[f"{eye}_{ours}"] * scale).round(9), np.nan)
                columns[theirs] = np.full(count, np.nan)
                columns[theirs][rows] = values
        if ticks.padded:
            columns[RECEIVED] = np.bincount(rows, minlength=count)
        yield columns


def _packed(blocks: Iterable[Mapping[str, NDArray[Any]]]) -> tuple[list[str], bytes]:
    """The columns' names, and the rows as an archive."""
    packed, names = io.BytesIO(), list[str]()
    # With no time in its header, the archive does not tell when it was written.
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=1, mtime=0) as file:
        for own, text in in_order(lambda columns: (list(columns), _text(columns)), blocks):
            names = own
            file.write(text)
    return names, packed.getvalue()


def _text(columns: Mapping[str, NDArray[Any]]) -> bytes:
    return as_lines(columns.values()).replace(b"nan", b"n/a")


def _tracker(recording: Recording, eye: str, ticks: Ticks, identifying: bool) -> dict[str, Any]:
    device = recording.device
    fields = {
        "PhysioType": "eyetrack",
        "RecordedEye": RECORDED_EYES[eye],
        "SampleCoordinateSystem": "gaze-on-screen",
        "SamplingFrequency": ticks.rate_hz,
        "NominalRate": ticks.rate_hz == device.rate_hz,
        "NominalFrequency": None if ticks.rate_hz == device.rate_hz else device.rate_hz,
        "StartTime": 0,
        "ManufacturersModelName": device.model,
        "SoftwareVersions": device.firmware,
        "DeviceSerialNumber": device.serial if identifying else None,
        "DisplayArea": device.display_area.model_dump() if device.display_area else None,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _calibration(session: Session, run: int, recording: Recording, eye: str) -> dict[str, Any]:
    """The last accepted calibration, without the operator's freely typed reason."""
    events = [event for event in session.events if event["run"] == run]
    attempts = {e["attempt"]: e for e in events if e["event"] == "calibration_attempt"}
    accepted = next((e for e in reversed(events) if e["event"] == "calibration_accepted"), {})
    rows = attempts.get(accepted.get("attempt"), {}).get("validation", ())
    errors = [r["accuracy_deg"] for r in rows if r["eye"] == eye and r["accuracy_deg"] is not None]
    fields: dict[str, Any] = {}
    if errors:
        fields = {
            "AverageCalibrationError": float(np.mean(errors)),
            "MaximalCalibrationError": max(errors),
        }
    elif not attempts and accepted.get("accuracy_deg") is not None:
        fields = {"AverageCalibrationError": accepted["accuracy_deg"]}
    if attempts:
        size_px = recording.screen.width_px, recording.screen.height_px
        points = session.protocol.calibration.points
        fields |= {
            "CalibrationCount": sum(e["event"] == "calibration_attempt" for e in events),
            "CalibrationType": f"HV{len(points)}",
            "CalibrationPosition": np.multiply(points, size_px).round(1).tolist(),
            "CalibrationUnit": "pixel",
        }
    return fields
