"""From each stored format of a session to the next."""

from typing import Any

from gazelab.protocols.yaml.typed import without


def _to_format_2(info: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept a fingerprint of each import, from which a former id could be guessed."""
    imported = info.get("imported")
    if isinstance(imported, dict) and isinstance(runs := imported.get("runs"), list):
        runs = [without(run, "fingerprint") if isinstance(run, dict) else run for run in runs]
        info = info | {"imported": imported | {"runs": runs}}
    return info | {"format": 2}


UPGRADES = (_to_format_2,)
