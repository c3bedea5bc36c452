"""The messages that a tracker logged, from a BIDS recording's `physioevents.tsv.gz`."""

from pathlib import Path

import numpy as np

from gazelab.analysis.readers.clocks import typical_step
from gazelab.analysis.readers.formats.bids.sidecars import sidecar_of
from gazelab.analysis.readers.tables.table import Table
from gazelab.geometry import Floats
from gazelab.tabular.archives import gunzip


def read_messages(root: Path, samples: Path, stamps: Floats) -> list[tuple[float, str]]:
    """Those beside a file of samples, on the clock of its `stamps`. Most recordings have none."""
    path = samples.with_name(samples.name.replace("_physio.tsv", "_physioevents.tsv"))
    sidecar = sidecar_of(root, path, "physioevents") if path.is_file() else {}
    header, source = tuple(sidecar.get("Columns", ())), sidecar.get("OnsetSource")
    if "message" not in header or source not in ("timestamp", "n/a") or not (text := gunzip(path)):
        return []
    rows = Table(str(path), text, header).read(
        {"onset": (header.index("onset"), "number"), "text": (header.index("message"), "label")}, []
    )
    rows = rows[rows["onset"].notna() & ~rows["text"].isin(("", "n/a"))]
    onsets = rows["onset"].to_numpy(float)
    if source == "n/a":  # They then count rows from 0, and may lie before the first.
        row = onsets.clip(0, len(stamps) - 1).astype(np.intp)
        onsets = stamps[row] + (onsets - row) * typical_step(stamps)
    return list(zip(onsets.tolist(), rows["text"].tolist(), strict=True))
