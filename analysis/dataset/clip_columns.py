"""What the table of trials says of clips: their frames, and how many things there were to count."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.dataset.clip_frames import clip_images, study_frames
from gazelab.analysis.dataset.displays import clip_rows
from gazelab.errors import listing
from gazelab.geometry import Floats
from gazelab.session.folder import Session
from gazelab.stimuli.areas.regions import usable_regions
from gazelab.study import Study


def clip_columns(
    study: Study, sessions: Sequence[Session], trials: pd.DataFrame, tags: "pd.Series[str]"
) -> dict[str, Any]:
    """Those that a study of still images lacks, or has otherwise. `tags` are what is counted."""
    clips = clip_images(study)
    if not any(shown.stimulus.image in clips for s in sessions for _, shown in s.presentations):
        return {}

    @cache
    def first_frames(name: str, modality: str, tag: str) -> "Floats | None":
        """Where each area of a tag first appears. None if time in a clip does not bear on them."""
        scene, timing = study.scenes[name], study.timing(name, modality)
        moving = {key for key, area in (scene.tagged(tag) or {}).items() if area.is_moving}
        if not moving or timing is None:
            return np.empty(0) if moving else None
        regions = usable_regions(study.stimuli_folder, name, scene)[0]
        seen = (each.visible(timing.times_s) for each in regions if each.name in moving)
        return np.array([frames.argmax() if frames.any() else np.inf for frames in seen])

    shown, rows = study_frames(study, sessions, trials["trial_duration_s"]), []
    for frames, scene, modality, tag, count in zip(
        shown, trials["scene"], trials["modality"], tags, trials["true_count"], strict=True
    ):
        is_clip = (scene, modality) in clips
        if (firsts := first_frames(scene, modality, tag)) is not None:
            count = count - np.count_nonzero(firsts > frames.frame.max()) if is_clip else None
        rows.append((count, frames.due if is_clip else None, frames.dropped))
    names = "true_count", "clip_frames", "dropped_clip_frames"
    columns = zip(names, zip(*rows, strict=True), strict=True)
    return {name: pd.array(list(values), "Int64") for name, values in columns}


def frame_notes(trials: pd.DataFrame) -> list[str]:
    clips, notes = trials[clip_rows(trials) & trials["included"]], []
    if clips.empty:
        return []
    if len(who := clips["participant"][clips["dropped_clip_frames"].isna()].unique()):
        notes.append(
            f"The recordings of {listing(who)} do not say which frame was on the screen, so each "
            "frame of a clip is assumed to have come on time. If the player fell behind, gaze is "
            "matched to the wrong frames."
        )
    if dropping := (clips["dropped_clip_frames"] > 0).sum():
        notes.append(
            f"In {dropping} of {len(clips)} presentations of clips, some frames never came on the "
            "screen. Gaze is matched to the frames that did. See dropped_clip_frames in "
            "trials.csv."
        )
    return notes
