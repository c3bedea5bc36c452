"""A BIDS recording's trials, from its `events.tsv`."""

from pathlib import Path
from typing import Any

from frozendict import frozendict

from gazelab.analysis.readers.assembly.trial_times import rect_of
from gazelab.analysis.readers.formats.bids.sidecars import inherited, rows_in, says_yes, sidecar_of
from gazelab.analysis.readers.recording import Media, span_us
from gazelab.analysis.readers.rows import RECT_LABELS
from gazelab.analysis.readers.tables.cells import number
from gazelab.errors import GazelabError
from gazelab.files import inside
from gazelab.protocols.schema.values import spelling
from gazelab.session.trials import Person, Presentation, Response, Trial
from gazelab.stimuli.images import SUFFIXES as IMAGE_SUFFIXES

VARIABLE = "variable_"
"""What the column of a trial's variable begins with. Its `LongName` is the variable's name."""


def trials_of_events(root: Path, name: Path, zero_us: int) -> tuple[Trial[Media], ...]:
    """Each row of the events that has an image is a presentation, and most begin a trial."""
    task = next((part[5:] for part in name.name.split("_") if part.startswith("task-")), "")
    variables = {"task": "task"} | {
        about.get("LongName", column): spelling(column)
        for column, about in sidecar_of(root, name, "events").items()
        if column.startswith(VARIABLE)
    }
    trials: list[Trial[Media]] = []
    for path in inherited(root, name, "events.tsv")[-1:]:
        for row in ({"task": task} | row for row in rows_in(path, "onset") if "stim_file" in row):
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
        interrupted=says_yes(row, "interrupted"),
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
    # A fraction is kept, so that the import refuses it.
    value: Any = int(count) if count is not None and count.is_integer() else count
    return (Response("count", value, time_us, by),)
