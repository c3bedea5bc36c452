"""Gaze recorded anywhere. The format is recognised from the content."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.readers.assembly.trial_variables import with_images_named, without_images
from gazelab.analysis.readers.doubts import doubts
from gazelab.analysis.readers.formats import READERS, Reader
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.questions import asking_once
from gazelab.analysis.readers.recording import Media, Recording
from gazelab.errors import GazelabError, ProblemsError, listing
from gazelab.files import to_id
from gazelab.protocols.schema.methods import FixationMethod
from gazelab.session.blocks import in_order

__all__ = ["Hints", "Media", "Recording", "fixations_of", "read_recordings"]
_OF_PURSUIT = "kind", "start_x_px", "start_y_px", "end_x_px", "end_y_px", "speed_deg_s"


def read_recordings(
    path: str | os.PathLike[str], *, readers: Sequence[Reader] = READERS, **hints: Any
) -> list[Recording]:
    """Every recording in a gaze file, a session folder or a BIDS dataset.

    `hints` are the fields of `Hints`, such as `screen_px=(1920, 1080)`, `screen_mm=(528, 297)` and
    `distance_mm=650`. All that are needed and missing are asked for in one `GazelabError`.
    """
    return asking_once(partial(recordings_in, Path(path), readers=readers), hints)


def recordings_in(
    path: Path, *, readers: Sequence[Reader] = READERS, **hints: Any
) -> list[Recording]:
    """As `read_recordings`, but it stops at the first question."""
    given = Hints(**hints)
    if not path.exists():
        raise GazelabError(f"{path} does not exist.")
    reader = next((each for each in readers if each.recognises(path)), None)
    recordings = reader.read(path, given) if reader else []
    if not recordings:
        raise GazelabError(f"{path} has no gaze samples.")
    recordings = _believed(recordings, given)
    if given.image and not given.one_image:
        recordings = [with_images_named(each, given.image) for each in recordings]
    if given.no_images:
        recordings = [replace(r, trials=tuple(map(without_images, r.trials))) for r in recordings]
    if given.participant:
        if len(names := dict.fromkeys(each.participant for each in recordings)) > 1:
            raise GazelabError(f"{path} holds {listing(names)}, so leave out --participant.")
        return [replace(each, participant=given.participant, unnamed=False) for each in recordings]
    return recordings


def _believed(recordings: list[Recording], hints: Hints) -> list[Recording]:
    found = list(in_order(doubts, recordings))
    if any(found) and not hints.accept_doubtful:
        way_through = "If the recording really is like that, give --accept-doubtful."
        raise ProblemsError([*[doubt for each in found for doubt in each][:10], way_through])
    pairs = zip(recordings, found, strict=True)
    return [replace(each, notes=(*each.notes, *own)) for each, own in pairs]


def fixations_of(
    recordings: Sequence[Recording],
    *,
    method: FixationMethod = "adaptive",
    pursuit: bool = False,
    **conventions: Any,
) -> pd.DataFrame:
    """`onset_s` on each recording's own clock, `duration_s`, and `x_px` and `y_px` on the screen.

    With several recordings, `participant` and `run` tell them apart. Gaze that is not a person's
    says so in `source`. Ready fixations are passed through. `conventions` are `start` and
    `min_saccade_deg`, as in `detect_fixations`. With `pursuit`, smooth pursuits have rows too, and
    every row has its `kind`, its start and its end, and a pursuit its `speed_deg_s`.
    """
    from gazelab.analysis.fixations import eye_movements

    tables = []
    runs: dict[str, int] = {}
    for recording in recordings:
        if recording.has_samples:
            gaze = recording.gaze()
            found = eye_movements(
                gaze, recording.screen, method=method, pursuit=pursuit, **conventions
            )
            found = found[found["kind"].isin(["fixation", "pursuit"])]
            # With stamps in whole milliseconds, a mean interval can reach past the next sample.
            next_s = np.append(gaze.time_s, np.inf)[found["last_sample"].to_numpy(int) + 1]
            longest_s = next_s - found["onset_s"]
            found = found.assign(duration_s=np.minimum(found["duration_s"], longest_s))
        elif pursuit:
            raise GazelabError(
                f"{recording.where} has ready fixations and no samples, so no pursuit can be found "
                "in it. Export the samples, or leave out --pursuit."
            )
        else:
            found = pd.DataFrame(recording.columns)
            found = found.assign(
                onset_s=found["onset_us"] / 1e6, duration_s=found["duration_us"] / 1e6
            )
        found = found[["onset_s", "duration_s", "x_px", "y_px", *(_OF_PURSUIT if pursuit else ())]]
        if len(recordings) > 1:
            participant = to_id(recording.participant)
            runs[participant] = runs.get(participant, 0) + 1
            found = found.assign(participant=participant, run=runs[participant])
        if any(each.source != "human" for each in recordings):
            found = found.assign(source=recording.source)
        tables.append(found)
    return pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)
