"""Which frame of a clip each flip showed. BIDS has no file for that, so this one is our own."""

import re
from pathlib import Path

import numpy as np

from gazelab.analysis.readers.formats.bids.sidecars import table_in
from gazelab.analysis.readers.tables.cells import Wanted
from gazelab.errors import GazelabError
from gazelab.session.frames import ShownFrames

FRAMES = "_acq-frames"
FRAME_COLUMNS = {
    "flip_time": {"Description": "When the screen changed, on the events' clock.", "Units": "s"},
    "clip_file": {"Description": "The clip, as the events name it in stim_file."},
    "frame": {"Description": "The frame that the flip showed, counted from 0."},
    "clip_time": {"Description": "That frame's own time in the clip.", "Units": "s"},
}


def read_frame_table(name: Path, zero_us: int) -> dict[str, ShownFrames]:
    """By clip, for the run of this name. It is empty if the run has no such table."""
    stem = re.sub(r"(_acq-fixations)?(_run-\d+)$", rf"{FRAMES}\2", name.name)
    if stem == name.name or not (path := name.with_name(f"{stem}_beh.tsv")).is_file():
        return {}
    table = table_in(path, "flip_time")
    wanted: Wanted = {
        n: (table.find(n), "label" if n == "clip_file" else "number") for n in FRAME_COLUMNS
    }
    rows = table.read(wanted, []).reindex(columns=list(FRAME_COLUMNS))
    if not (rows.notna().all(axis=None) and rows["frame"].between(0, 1e9).all()):
        raise GazelabError(f"{path} lacks a frame or a time. Restore it, or delete the file.")
    rows = rows.drop_duplicates().sort_values("flip_time", kind="stable")
    return {
        str(clip): ShownFrames(
            zero_us + np.rint(own["flip_time"].to_numpy() * 1e6).astype(np.int64),
            own["frame"].to_numpy(np.int64),
            own["clip_time"].to_numpy(float),
        )
        for clip, own in rows.groupby("clip_file", observed=True)
    }
