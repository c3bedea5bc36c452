"""What an imported session keeps about the recordings that it was made from."""

from typing import Any

from gazelab.session.folder import Session


def origins(session: Session) -> list[dict[str, Any]]:
    """One for each run. A session that was recorded here has none."""
    return list((session.info.imported or {}).get("runs", ()))


def has_onsets(session: Session, run: int) -> bool:
    """Whether a run's times are real, and not made up for fixations that came without any."""
    return all(origin.get("has_onsets", True) for origin in origins(session)[run - 1 : run])
