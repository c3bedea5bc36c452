"""The fixation reports and the sample reports of SR Research's Data Viewer."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from gazelab.analysis.readers import clocks
from gazelab.analysis.readers.assembly.assemble import Facts
from gazelab.analysis.readers.assembly.trial_variables import BOOKKEEPING
from gazelab.analysis.readers.formats.eyelink.displays import ONSET
from gazelab.analysis.readers.formats.eyelink.fixations import FIRST_FIXATION_US
from gazelab.analysis.readers.formats.eyelink.log import without_offset
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.rows import LABELS, VARIABLE, eyes_of
from gazelab.analysis.readers.tables.cells import Wanted
from gazelab.analysis.readers.tables.table import Table
from gazelab.analysis.readers.tables.table_format import Layout, Spellings, TableFormat, labels_of
from gazelab.errors import listing
from gazelab.session.gaze import EYES

_OWN = re.compile(
    r"(?i)(current|next|previous|last)_(fix|sac)\w*|(ip|ia|sample|resolution|video_frame)_\w+"
    r"|(left|right|average)_(gaze|pupil|fix|saccade|in|interest|velocity|acceleration)_\w+"
    r"|h?target_(x|y|distance|flags|visible|velocity_.|acceleration_.)|eye_(used|tracked)"
    r"|trial_(index|label|start_time|fixation_total)|recording_session_label|timestamp|"
)
"""Data Viewer's own columns, and those without a name. The others are trial variables."""
_BETWEEN_TRIALS_MS = 1000


class _Report(TableFormat):
    def find_columns(self, table: Table, hints: Hints) -> Wanted:
        """By their exact names: Experiment Builder's Trial_Index_ is not TRIAL_INDEX."""
        keys = [re.sub(r"[\s.]", "_", name.upper()) for name in table.header]
        places, wanted = {key: at for at, key in reversed(list(enumerate(keys)))}, Wanted()
        for name, declared in self.columns.items():
            spellings = Spellings(declared) if isinstance(declared, str) else declared
            at = next((places[each] for each in spellings.names if each in places), None)
            if at is not None and not (name in LABELS and name in hints.columns):
                wanted[name] = at, spellings.kind or "number"
        settled = dict.fromkeys({"recording", "source", "trial", *wanted} & {*LABELS}, "")
        wanted |= labels_of(table, settled | dict(hints.columns))
        taken = {at for at, _ in wanted.values()}
        return wanted | {
            VARIABLE + name: (at, "remark")
            for at, name in enumerate(table.header)
            if at not in taken and not (_OWN.fullmatch(keys[at]) or BOOKKEEPING.fullmatch(name))
        }

    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        for name in _variables(rows):
            if (undefined := rows[name].isin(["UNDEFINED", "UNDEFINEDnull"])).any():
                rows[name] = rows[name].mask(undefined, "")
        if "trial" not in rows:
            rows["trial"] = pd.Categorical(self._trial_starts(rows).cumsum()).rename_categories(str)
            layout.notes.append(
                "The report has no TRIAL_INDEX, so a trial ends where its times or its numbering "
                "break off. If it has neither, export it again with TRIAL_INDEX."
            )
        same_trial = ~_changes(rows["trial"])
        if "participant" in rows:
            same_trial &= ~_changes(rows["participant"])
        if mixed := [n for n in _variables(rows) if (_changes(rows[n]) & same_trial).any()]:
            names = listing(name.removeprefix(VARIABLE) for name in mixed)
            layout.notes.append(
                f"These columns change within a trial, so are no variables: {names}."
            )
        return super().decode(rows, layout, hints)

    def _trial_starts(self, rows: pd.DataFrame) -> "pd.Series[bool]":
        """At each break, and wherever most of the variables change that usually do so at one."""
        starts, votes = self._breaks(rows), []
        for name in _variables(rows):
            changes = _changes(rows[name])
            if 0 < changes.sum() <= 2 * (changes & starts).sum():
                votes.append(changes)
        return starts | pd.Series(np.sum(votes, axis=0) > len(votes) / 2, rows.index, bool)

    def _breaks(self, rows: pd.DataFrame) -> "pd.Series[bool]":
        """Each trial counts its fixations and their times anew."""
        return (rows.filter(["time", "end", "order"]).diff() < 0).any(axis=1)


class _FixationReport(_Report):
    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        """With all of a participant's trials on one clock."""
        rows = super().decode(rows, layout, hints)
        if not (times := [name for name in ("time", "end") if name in rows]):
            return rows
        people = [name for name in ("participant", "recording") if name in rows]
        trial = rows.groupby([*people, "trial"], observed=True, sort=False).ngroup()
        lasted_ms = rows["duration"] if "duration" in rows else rows["end"] - rows[times[0]]
        start_ms = rows["time"] if "time" in rows else rows["end"] - lasted_ms
        if "trial_start" in rows and rows["trial_start"].notna().all():
            zero_ms = rows["trial_start"]
            onset_ms = (rows["period_start"] - zero_ms).fillna(0) if "period_start" in rows else 0
        else:
            room_ms = (start_ms + lasted_ms).groupby(trial).max().fillna(0) + _BETWEEN_TRIALS_MS
            whose = rows[people[0]].groupby(trial).first().to_numpy() if people else room_ms * 0
            zero_ms, onset_ms = trial.map(room_ms.groupby(whose).cumsum() - room_ms), 0
            layout.notes.append(
                "The report has no TRIAL_START_TIME, so its trials are laid one second apart. Each "
                "begins at the report's time zero."
            )
        first_ms = start_ms.groupby(trial).transform("min")
        under_way = first_ms < onset_ms + FIRST_FIXATION_US / 1000
        moved = {name: rows[name] + zero_ms for name in times}
        return rows.assign(**moved, trial_onset=zero_ms + first_ms.where(under_way, onset_ms))


class _SampleReport(_Report):
    def _breaks(self, rows: pd.DataFrame) -> "pd.Series[bool]":
        step_ms = clocks.typical_step(rows["time"].to_numpy()[:5000])
        return rows["time"].diff().abs() > 10 * step_ms

    def describe(
        self, rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
    ) -> Iterator[tuple[pd.DataFrame, Facts]]:
        seen = [eye for eye in EYES if f"{eye}_x" in rows and rows[f"{eye}_x"].notna().any()]
        # The average of one eye is that eye, whose pupil is in columns of its own.
        kept = [eye for eye in seen if eye != "combined"] or seen or eyes_of(rows)
        rows = rows.drop(
            columns=rows.filter(regex=f"^({'|'.join({*EYES} - {*kept})})_[xyp]").columns
        )
        unit, notes = hints.pupil_unit or layout.pupil_unit, list(facts.notes)
        if layout.pupil_unit == "area_au" and not hints.pupil_unit:
            notes.append(
                "The pupil is taken to be an area, which is EyeLink's default. If the tracker was "
                "set to diameters, give --pupil-unit diameter_au."
            )
        messages = list(_messages(rows))
        if not (hints.messages_chosen or hints.trials):
            rows = _from_onsets(rows, [at for at, text in messages if ONSET.match(text)])
        device = facts.device.model_copy(update={"model": "EyeLink", "pupil_unit": unit})
        yield rows, replace(facts, device=device, messages=messages, flags_loss=True, notes=notes)


def _variables(rows: pd.DataFrame) -> list[str]:
    return [name for name in rows.columns if name.startswith(VARIABLE)]


def _changes(labels: "pd.Series[str]") -> "pd.Series[bool]":
    """Where one label follows another at once."""
    before = labels.shift()
    return before.notna() & (before != "") & (labels != "") & (labels != before)


def _messages(rows: pd.DataFrame) -> Iterator[tuple[float, str]]:
    """A sample lists all of those that came since the one before it."""
    if "message" in rows:
        said = rows[rows["message"] != ""]
        for time_ms, texts in zip(said["time"], said["message"], strict=True):
            for offset_ms, text in map(without_offset, texts.split(";")):
                yield time_ms - offset_ms, text


def _from_onsets(rows: pd.DataFrame, onsets_ms: list[float]) -> pd.DataFrame:
    """Without a trial for the samples that come before their trial's first onset message."""
    marked = pd.Series(
        np.diff(np.searchsorted(sorted(onsets_ms), rows["time"], "right"), prepend=0)
    )
    by_trial = (marked > 0).groupby(rows["trial"].to_numpy())
    early = (by_trial.transform("any") & (by_trial.cumsum() == 0)).to_numpy()
    labels = (name for name in ("trial", "stimulus") if name in rows)
    return rows.assign(**{name: rows[name].astype(object).mask(early, "") for name in labels})


_WHO = {
    "participant": Spellings("RECORDING_SESSION_LABEL", kind="label"),
    "trial": Spellings("TRIAL_INDEX", "TRIAL_LABEL", kind="tag"),
}
FORMATS = (
    _FixationReport(
        "Data Viewer fixations",
        signs=("currentfixx", "currentfixy"),
        columns={
            **_WHO,
            "time": "CURRENT_FIX_START",
            "end": "CURRENT_FIX_END",
            "duration": "CURRENT_FIX_DURATION",
            "order": "CURRENT_FIX_INDEX",
            "combined_x": "CURRENT_FIX_X",
            "combined_y": "CURRENT_FIX_Y",
            "trial_start": "TRIAL_START_TIME",
            "period_start": "IP_START_TIME",
        },
        time_unit="ms",
        coordinates="px",
        has_messages=False,
    ),
    _SampleReport(
        "Data Viewer samples",
        signs=(
            "(left|right|average)gazex",
            "recordingsessionlabel|sample(message|index)|(left|right)inblink|trialstarttime",
        ),
        columns={
            **_WHO,
            "time": "TIMESTAMP",
            "frame": "VIDEO_FRAME_INDEX",
            "message": Spellings("SAMPLE_MESSAGE", kind="remark"),
            **{
                f"{eye}_{ours}": f"{side}_{theirs}"
                for eye, side in zip(EYES, ("LEFT", "RIGHT", "AVERAGE"), strict=True)
                for ours, theirs in (("x", "GAZE_X"), ("y", "GAZE_Y"), ("pupil_au", "PUPIL_SIZE"))
            },
        },
        time_unit="ms",
        pupil_unit="area_au",
        coordinates="px",
        has_messages=False,
    ),
)
