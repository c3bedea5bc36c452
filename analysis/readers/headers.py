"""What the columns of a plain table mean, going by their names."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from gazelab.analysis.readers.table import squash
from gazelab.errors import GazelabError, listing, suggest

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "usec", "micros", "microseconds"), "us"),
    **dict.fromkeys(("ns", "nanoseconds"), "ns"),
    **dict.fromkeys(("px", "pix", "pixel", "pixels"), "px"),
    **dict.fromkeys(("norm", "normalised", "normalized"), "share"),
    "mm": "mm",
}
_FIX = "(?:(?:current)?fix(?:ation)?)?"
_GAZE = f"(?:eye)?(?:gaze)?{_FIX}(?:screen)?(?:point|pos|position|por|pointofregard)?"
_CLOCK = "(?:system|recording|sample|elapsed)?"
_NAME = "(?:id|name|code|number|nr|no|index)?"


def _of_each_eye(role: str, before: str, word: str) -> dict[str, str]:
    patterns = {role: before + word}
    for eye in ("left", "right"):
        side = f"(?:{eye}|{eye[0]})"
        forms = (side + before + word, before + side + word, before + word + side)
        patterns[f"{eye}_{role}"] = "|".join(forms)
    return patterns


_PATTERNS = {
    "time": f"t|{_CLOCK}time(?:stamps?)?|{_FIX}(?:onset|start)(?:time|t)?",
    "end": f"{_FIX}(?:offset|end)(?:time|t)?",
    "duration": f"{_FIX}dur(?:ation)?",
    **_of_each_eye("x", _GAZE, "x(?:pos|position|coord|coordinate|gaze)?"),
    **_of_each_eye("y", _GAZE, "y(?:pos|position|coord|coordinate|gaze)?"),
    **_of_each_eye("valid", "(?:gaze)?(?:point)?", "(?:is)?valid(?:ity)?"),
    **_of_each_eye("pupil", "", "pupil(?:size|diameter)?"),
    "order": "(?:current)?fix(?:ation)?(?:number|nr|index)",
    "participant": f"(?:participant|subject|subj|observer|viewer){_NAME}|pid",
    "recording": f"(?:recording|session|run){_NAME}",
    "stimulus": f"(?:stimulus|stimuli|stim|image|img|picture|media|scene)(?:file)?{_NAME}",
    "trial": f"trial{_NAME}",
    "task": f"task{_NAME}",
    "group": f"group{_NAME}",
    "modality": "modality",
    "source": "source",
    **{f"{e}_px": f"(?:image|stimulus){e}" for e in ("left", "top", "width", "height")},
}


class Column(NamedTuple):
    at: int
    unit: str | None


@lru_cache(maxsize=4096)
def _meaning(header: str) -> tuple[str | None, str | None]:
    """A header's role and unit."""
    key = squash(re.sub(r"(?i)[\W_]in(?=[\W_])", "", header))  # As in time_in_ms.
    endings = sorted((unit for unit in _UNITS if key.endswith(unit)), key=len, reverse=True)
    # A final s is a unit only on its own, as in time_s: "timestamps" is a plural.
    endings = [e for e in endings if e != "s" or re.search(r"[\W_]s\W*$", header, re.IGNORECASE)]
    for ending in (*endings, ""):
        for role, pattern in _PATTERNS.items():
            if re.fullmatch(pattern, key.removesuffix(ending)):
                return role, _UNITS.get(ending)
    return None, _UNITS[endings[0]] if endings else None


def match_roles(
    header: Sequence[str], named: Mapping[str, str], where: str | None = None
) -> dict[str, Column]:
    """The column for each role. With `where`, what is ambiguous or wrongly `named` is an error."""
    found: dict[str, list[Column]] = defaultdict(list)
    taken = {squash(name) for name in named.values()}
    for at, name in enumerate(header):
        role, unit = _meaning(name[:100])
        if role and role not in named and squash(name) not in taken:
            found[role].append(Column(at, unit))
    for role, name in named.items():
        if role not in _PATTERNS:
            raise GazelabError(f"--column: {role} is not a role. {suggest(role, _PATTERNS)}")
        places = [at for at, each in enumerate(header) if name and squash(each) == squash(name)]
        if places:
            found[role] = [Column(at, _meaning(header[at])[1]) for at in places]
        elif name and where:
            raise GazelabError(f"{where} has no column {name}. {suggest(name, header)}")
    for role, columns in found.items():
        found[role] = columns = [column for column in columns if column.unit == "px"] or columns
        if len(columns) > 1 and where:
            raise GazelabError(
                f"{where}: the columns {listing(header[c.at] for c in columns)} could each be the "
                f"{role}. Choose one with --column {role}=NAME, or delete the others."
            )
    return {role: columns[0] for role, columns in found.items()}
