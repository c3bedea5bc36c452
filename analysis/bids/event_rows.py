"""A recording's `events.tsv`, and what its sidecar says of the columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from gazelab.analysis.bids.stimulus_files import label
from gazelab.analysis.readers.formats.bids.events_table import VARIABLE
from gazelab.analysis.readers.recording import Media, Recording, duration_s, is_plain, trial_span_us
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.session.trials import Response, Trial

Row = dict[str, Any]
_COLUMNS = {
    "task": "The task of the trial.",
    "scene": "The view that the image shows, or (screen) in a trial without an image.",
    "modality": "The kind of image, such as rgb or event.",
    **{
        f"image_{edge}_px": "Of the image on the screen."
        for edge in ("left", "top", "width", "height")
    },
    "interrupted": "Whether the presentation was broken off.",
    "eyes": "The eyes whose calibration was accepted.",
    "accuracy": "Of the calibration in force, as validated.",
    "drift": "The offset at the fixation cross before.",
    "count": "The number that the participant gave.",
    "count_time": "From the onset until the count was confirmed.",
    "count_by": "Who keyed the count in: the participant or the operator.",
    "steps": "Each step of the trial, and how many seconds after the image's onset it began.",
    "calibration_concerns": "What was wrong with the calibration in force.",
    "frames_shown": "For how many of the screen's frames the image was drawn.",
    "frames_late": "How many of those came late.",
    "clip_frames": "How many of the clip's own frames were due.",
    "clip_dropped": "How many of those no flip showed.",
    "clip_delayed": "How many of those were shown late, because they were not decoded in time.",
    "longest_duration": "The most that the presentation was planned to last.",
    "event_type": "What the row is: a step, a presentation, a response or a marker.",
    "trial": "The trial's number in its session.",
    "practice": "Whether the trial was practice, which the analysis leaves out.",
    "excluded": "Whether the researcher left this trial out.",
    "name": "What the study calls the step, the image or the response.",
    "kind": "Of a step, such as cross or show, or of a response, such as key or rating.",
    "response": "The answer, whose time is the row's onset. It is n/a if there was none, and for "
    "a typed answer that is withheld.",
    "correct": "1 for a right response, and 0 for a wrong or a missing one.",
    "response_by": "Who gave the input: the participant or the operator.",
    "click_x_px": "Right of the screen's left edge.",
    "click_y_px": "Below the screen's top edge.",
    "marker": "The code that was sent to other recordings, such as EEG.",
}
_UNITS = {
    **{name: "pixel" for name in _COLUMNS if name.endswith("_px")},
    **dict.fromkeys(("accuracy", "drift"), "degree"),
    **dict.fromkeys(("count_time", "longest_duration"), "s"),
}


def events_table(
    recording: Recording, zero_us: int, stim_files: Mapping[ImageId, str], *, identifying: bool
) -> tuple[list[Row], dict[str, Any]]:
    """The rows in order of time, and the description of each column that BIDS does not define.

    Where every trial is one image and at most a count, each is a single row.
    """
    variables = _variables(recording.trials)
    plain = not recording.markers and all(map(is_plain, recording.trials))
    rows: list[Row] = []
    for trial in recording.trials:
        shown = list(_presentations(trial, stim_files))
        common: Row = {
            "task": trial.task,
            "excluded": _yes(trial.excluded is not None),
            **{c: trial.variables.get(n) for c, n in variables.items()},
        }
        if plain:
            rows.append(_in_one_row(trial, shown[0]) | common)
        else:
            common |= {"trial": trial.number, "practice": _yes(trial.practice)}
            given = (_response(each, identifying) for each in trial.responses)
            rows += [row | common for row in (*_steps(trial), *shown, *given)]
    rows += [_row("marker", time_us, 0, marker=code) for time_us, code in recording.markers]
    first = ["onset", "duration", "trial_type", *(() if plain else ("event_type", "trial"))]
    columns = list(dict.fromkeys([*first, *(name for row in rows for name in row)]))
    columns.sort(key=variables.__contains__)
    table = [
        {name: row.get(name) for name in columns} | {"onset": (row["onset"] - zero_us) / 1e6}
        for row in sorted(rows, key=lambda row: row["onset"])
    ]
    described: dict[str, Any] = {
        name: {"Description": text, **({"Units": _UNITS[name]} if name in _UNITS else {})}
        for name, text in _COLUMNS.items()
        if rows and name in columns
    }
    for column, name in variables.items():
        described[column] = {"LongName": name, "Description": "A variable of the trial."}
    return table, described


def _variables(trials: Sequence[Trial[Media]]) -> dict[str, str]:
    """The trials' variables other than the task, each under the name of its column."""
    columns: dict[str, str] = {}
    for name in dict.fromkeys(name for trial in trials for name in trial.variables):
        column = VARIABLE + "_".join(map(label, name.lower().replace("_", " ").split()))
        while column in columns:
            column += str(len(columns))
        columns |= {column: name} if name != "task" else {}
    return columns


def _in_one_row(trial: Trial[Media], shown: Row) -> Row:
    given = trial.responses[0] if trial.responses else None
    steps = (f"{each.kind}:{(each.onset_us - trial.onset_us) / 1e6:.6f}" for each in trial.steps)
    return {name: cell for name, cell in shown.items() if name not in ("event_type", "name")} | {
        "count": given and given.value,
        "count_time": given and (given.time_us - trial.onset_us) / 1e6,
        "count_by": given and given.by,
        "steps": " ".join(steps),
    }


def _row(event_type: str, onset_us: int, lasting_s: float | None, **cells: Any) -> Row:
    """Its `onset` is still on the recording's clock."""
    types = {"trial_type": event_type, "event_type": event_type}
    return {"onset": onset_us, "duration": lasting_s, **types, **cells}


def _presentations(trial: Trial[Media], stim_files: Mapping[ImageId, str]) -> Iterator[Row]:
    for shown in trial.presentations:
        image, rect = shown.stimulus.placed.image, shown.stimulus.placed.rect
        played = shown.playback
        yield _row(
            "presentation",
            shown.onset_us,
            duration_s(shown),
            trial_type=trial.task if image == NO_IMAGE else f"{trial.task}_{image.modality}",
            stim_file=stim_files.get(image),
            task=trial.task,
            name=shown.name,
            **image._asdict(),
            **{f"image_{edge}": value for edge, value in asdict(rect).items()},
            interrupted=_yes(shown.interrupted),
            eyes=" ".join(trial.eyes or ()),
            accuracy=trial.accuracy_deg,
            drift=shown.drift_deg,
            calibration_concerns="; ".join(trial.calibration_concerns),
            frames_shown=shown.frames,
            frames_late=shown.late_frames,
            longest_duration=shown.longest_s,
            **{f"clip_{n}": count for n, count in asdict(played).items()} if played else {},
        )


def _steps(trial: Trial[Media]) -> Iterator[Row]:
    """The last one's duration is known only if a presentation or a response ended it."""
    last_us = max([trial_span_us(trial)[1], *(each.time_us for each in trial.responses)])
    ends_us = [step.onset_us for step in trial.steps[1:]]
    for step, end_us in zip_longest(trial.steps, ends_us):
        known_us = end_us if end_us is not None or last_us <= step.onset_us else last_us
        lasting_s = None if known_us is None else (known_us - step.onset_us) / 1e6
        yield _row("step", step.onset_us, lasting_s, kind=step.kind, name=step.name)


def _response(response: Response, identifying: bool) -> Row:
    x_px, y_px = response.place_px or (None, None)
    return _row(
        *("response", response.time_us, 0),
        kind=response.kind,
        name=response.name,
        response=response.value if identifying or response.kind != "text" else None,
        response_time=None if response.rt_us is None else response.rt_us / 1e6,
        correct=None if response.correct is None else int(response.correct),
        response_by=response.by,
        click_x_px=x_px,
        click_y_px=y_px,
    )


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
