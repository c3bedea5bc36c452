"""The pupil measures of all a study's sessions, in one unit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.pupil.luminance import OnShow, measure_luminance
from gazelab.analysis.pupil.measures import FIGURES, IMPOSSIBLE, REASONS
from gazelab.errors import listing
from gazelab.geometry import Floats, Indices
from gazelab.progress import Progress
from gazelab.protocols.schema.pupil import PUPIL_COLUMNS, PUPIL_MEASURES
from gazelab.session.folder import Session
from gazelab.session.info import PupilUnit
from gazelab.study import Study

UNIT_WORDS: dict[PupilUnit, str] = {
    "mm": "a diameter in mm",
    "diameter_au": "a diameter in arbitrary units",
    "area_au": "an area in arbitrary units",
}


@dataclass(frozen=True, eq=False)
class PupilCourses:
    """Each presentation's change from its baseline, from the onset on in `COURSE_STEP_S`."""

    change: NDArray[np.float32]
    """One presentation after the other."""
    steps: Indices
    """How many values each has."""
    luminance: Sequence[Floats] = ()
    """In a study of clips, each presentation's light from the screen, by `LUMINANCE_STEP_S`."""


def study_pupil(
    study: Study,
    sessions: Sequence[Session],
    measured: Sequence[Arrays],
    on_show: Iterator[OnShow] | None,
    cache: Cache | None,
    progress: Progress,
) -> tuple[pd.DataFrame, PupilCourses, list[str]]:
    """A row of `PUPIL_COLUMNS` for each presentation, their courses, and notes.

    Units cannot be converted, so only the sessions in the commonest one get numbers.
    """
    joined = {name: np.concatenate([each[name] for each in measured]) for name in measured[0]}
    table = pd.DataFrame(joined["figures"], columns=list(FIGURES))
    table["pupil_missing"] = np.array([None, *REASONS[1:]])[joined["reason"]]
    notes: list[str] = []
    light: list[Floats] = []
    pairs = list(zip(sessions, measured, strict=True))
    if odd := [
        s.info.participant for s, own in pairs if REASONS.index(IMPOSSIBLE) in own["reason"]
    ]:
        notes.append(
            f"The pupil sizes of {listing(odd)} are said to be in mm, but no pupil has such a "
            "size, so they are not used. Check their unit in the file that they came from."
        )
    units = {
        session.info.participant: session.info.device.pupil_unit
        for session, own in pairs
        if np.isfinite(own["figures"]).any()
    }
    if units:
        counts = Counter(units.values())
        unit = max(UNIT_WORDS, key=lambda each: counts[each])
        others = [who for who, own in units.items() if own != unit]
        unlike = np.repeat(
            [session.info.participant in others for session in sessions],
            [len(own["reason"]) for own in measured],
        )
        table.loc[unlike, list(PUPIL_MEASURES)] = np.nan
        table.loc[unlike, "pupil_missing"] = "in another unit than the study's other sessions"
        table["pupil_unit"] = np.where(table["pupil_change"].notna(), unit, np.array(None))
        luminance, light = measure_luminance(study, sessions, on_show, cache, progress)
        table = table.join(luminance)
        if others:
            notes.append(
                f"The pupil of {listing(others)} is left out, because it is not "
                f"{UNIT_WORDS[unit]} as in the other sessions, and units are never pooled."
            )
    courses = PupilCourses(joined["course"], joined["steps"], light)
    return table.reindex(columns=list(PUPIL_COLUMNS)), courses, notes
