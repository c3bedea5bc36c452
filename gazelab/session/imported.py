"""What an imported session keeps about the recordings that it was made from."""

from dataclasses import replace
from typing import Any

from gazelab.geometry import Screen
from gazelab.session.folder import Session

RUN_LENGTHS = "width_mm", "height_mm", "distance_mm"


def origins(session: Session) -> list[dict[str, Any]]:
    """One for each run. A session that was recorded here has none."""
    return list((session.info.imported or {}).get("runs", ()))


def id_from_file(session: Session) -> bool:
    """Whether the participant's id is known to be still the name that their gaze files state."""
    return bool((session.info.imported or {}).get("id_from_file"))


def stimulus_folders(session: Session) -> list[tuple[str, str, str]]:
    """For each stimulus that was named with a folder: that folder, its scene and its modality."""
    paths = (path.split("/", 2) for path in (session.info.imported or {}).get("folders", ()))
    return [(folder, scene, modality) for folder, scene, modality in paths]


def has_onsets(session: Session, run: int) -> bool:
    """Whether a run's times are real, and not made up for fixations that came without any."""
    return all(origin.get("has_onsets", True) for origin in origins(session)[run - 1 : run])


def screen_of(session: Session, run: int) -> Screen:
    """The screen as it was seen in one run. Each imported recording keeps its own lengths."""
    stated = origins(session)
    if run > len(stated):
        return session.info.screen
    own = _lengths(stated[run - 1])
    alike = all(_lengths(each) == own for each in stated)
    return session.info.screen if alike else replace(session.info.screen, **own)


def _lengths(origin: dict[str, Any]) -> dict[str, Any]:
    return {key: origin[key] for key in RUN_LENGTHS if key in origin}
