"""The `.gazedata` files of E-Prime with a Tobii: the tracker's columns, then the experiment's."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from gazelab.analysis.readers.assembly.assemble import Facts
from gazelab.analysis.readers.assembly.trial_messages import IMAGE_FILE
from gazelab.analysis.readers.assembly.trial_times import changing_variables
from gazelab.analysis.readers.assembly.trial_variables import BOOKKEEPING
from gazelab.analysis.readers.formats.tobii_legacy_sdk import GAZE_SIGN, LEGACY, LegacyTable
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.rows import VARIABLE, complete
from gazelab.analysis.readers.tables.cells import Wanted
from gazelab.analysis.readers.tables.table import Table
from gazelab.analysis.readers.tables.table_format import Layout, Spellings, messages_in
from gazelab.tabular.layout import squash

_OF_THE_TRACKER = re.compile(r"|id|cursor.*|.*time.*|.*(left|right)eye|aoi(stimulus)?")


class _GazeData(LegacyTable):
    def find_columns(self, table: Table, hints: Hints) -> Wanted:
        wanted = super().find_columns(table, hints)
        taken = {at for at, _ in wanted.values()}
        for at, name in enumerate(table.header):
            theirs = _OF_THE_TRACKER.fullmatch(squash(name)) or BOOKKEEPING.fullmatch(name)
            if at not in taken and not theirs:
                wanted[VARIABLE + name] = at, "remark"
        return wanted

    def describe(
        self, rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
    ) -> Iterator[tuple[pd.DataFrame, Facts]]:
        """What is on the screen changes within a trial, in CurrentObject or in Stimulus."""
        spelled = {
            squash(name.removeprefix(VARIABLE)): name for name in rows.columns if VARIABLE in name
        }
        shown = spelled.get("stimulus")
        changing = changing_variables(rows)
        phase = next((n for n in (spelled.get("currentobject"), shown) if n in changing), None)
        # With phases, the image that a trial names was on the screen for only some of them.
        if shown and phase in (None, shown) and "stimulus" not in rows and _has_images(rows[shown]):
            rows = rows.rename(columns={shown: "stimulus"})
        elif phase:
            facts = replace(facts, messages=messages_in(rows, phase), phases=True)
        facts = replace(facts, geometry=replace(facts.geometry, screen_px=_resolution(rows)))
        return super().describe(rows, facts, layout, hints)


FORMATS = (
    _GazeData(
        "E-Prime",
        signs=("rttime", GAZE_SIGN),
        columns={
            **LEGACY.columns,
            "time": Spellings("TETTime", "RTTimeMicro", "RTTime"),
            "participant": "Subject",
            "recording": "Session",
            "trial": Spellings("TrialId", "Trial", "RunningSample"),
            "cursor_x": "CursorX",
            "cursor_y": "CursorY",
        },
        never_guessed=("stimulus",),
        coordinates=LEGACY.coordinates,
        lost_flags=LEGACY.lost_flags,
        lost_points=LEGACY.lost_points,
    ),
)


def _has_images(names: "pd.Series[str]") -> bool:
    return any(re.search(IMAGE_FILE, name) for name in names.unique())


def _resolution(rows: pd.DataFrame) -> tuple[int, int] | None:
    """Where the cursor followed the gaze, it is the eyes' mean in whole pixels."""
    sizes = []
    for axis in "xy":
        px, left, right = complete(rows, [[f"cursor_{axis}", f"left_{axis}", f"right_{axis}"]]).T
        seen = (np.minimum(left, right) > 0.1) & (np.maximum(left, right) < 1)
        px, share = px[seen], (left + right)[seen] / 2
        if len(px) < 50 or share.std() < 0.01:
            return None
        near = round(float(np.median((px + 0.5) / share).clip(0, 1e5)))
        fits = {n: np.mean(np.floor(share * n) == px) for n in range(near - 2, near + 3)}
        if max(fits.values()) < 0.9:
            return None
        sizes.append(max(fits, key=fits.__getitem__))
    return sizes[0], sizes[1]
