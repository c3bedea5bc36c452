"""What the columns of a plain table mean, going by their names and by what the user says."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from gazelab.analysis.readers.questions import Question, ask
from gazelab.errors import GazelabError, listing, suggest
from gazelab.tabular.layout import squash

PREFIXES = {"left": "left_", "right": "right_", "combined": ""}
"""What each eye's roles begin with."""
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("ms", "msec", "millis", "millisec", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "usec", "micros", "microsec", "microseconds"), "us"),
    **dict.fromkeys(("ns", "nsec", "nanos", "nanosec", "nanoseconds"), "ns"),
    **dict.fromkeys(("px", "pix", "pixel", "pixels"), "px"),
    **dict.fromkeys(("norm", "normalised", "normalized"), "share"),
    "mm": "mm",
}
_FIX = "(?:(?:current)?fix(?:ation)?)?"
_REGARD = "por|pog|pointofregard"
_GAZE = f"(?:eye)?(?:gaze)?{_FIX}(?:screen)?(?:point|pos|position|{_REGARD})?(?:onsurface)?"
_AXIS = "(?:gaze)?(?:pos|position|coord|coordinate)?"
_CLOCK = "(?:system|recording|sample|elapsed)?"
_TIME = "(?:t|time(?:stamps?)?)"
_NAME = "(?:id|name|code|number|nr|no|index)?"
_BOTH = "binocular|both|combined|cyclopean|b(?=pog)"
_SIDES = {"": _BOTH, "left_": "left|l", "right_": "right|r"}


def _of_each_eye(role: str, before: str, word: str) -> dict[str, str]:
    patterns = {}
    for prefix, names in _SIDES.items():
        side = f"(?:(?:{names})(?:eyes?)?){'' if prefix else '?'}"
        forms = (side + before + word, before + side + word, before + word + side)
        patterns[prefix + role] = "|".join(forms)
    return patterns


def _edge(words: str) -> str:
    return f"{_FIX}(?:(?:{words}){_TIME}?|{_TIME}(?:{words}))"


_PATTERNS = {
    "time": f"t|{_CLOCK}time(?:stamps?)?|{_edge('onset|start|begin')}",
    "end": _edge("offset|end"),
    "duration": f"{_FIX}dur(?:ation)?",
    **_of_each_eye("x", _GAZE, f"x{_AXIS}"),
    **_of_each_eye("y", _GAZE, f"y{_AXIS}"),
    **_of_each_eye("valid", "(?:gaze)?(?:point)?", "(?:(?:is)?valid(?:ity)?(?:code|flag)?|pogv)"),
    **_of_each_eye("lost", "(?:gaze)?", "(?:is)?(?:blink|trackloss|lost|missing|invalid)"),
    "on_surface": f"(?:gaze)?{_FIX}(?:is|detected)?(?:onsurf(?:ace)?|(?:on)?referenceimage)",
    "confidence": "(?:gaze)?confidence",
    **_of_each_eye("pupil", "", "pupil(?:size|diameter|area)?"),
    "frame": "(?:video|clip|movie)frame(?:number|nr|no|index)?",
    "order": "(?:current)?fix(?:ation)?(?:number|nr|index)",
    "participant": f"(?:participant|subject|subj|observer|viewer){_NAME}|pid|recordingsessionlabel",
    "recording": f"(?:recording|session|run){_NAME}",
    "stimulus": f"(?:stimulus|stimuli|stim|image|img|picture|media|scene)(?:file)?{_NAME}",
    "clip": f"(?:video|clip|movie)(?:file)?{_NAME}",
    "trial": f"trial{_NAME}",
    "task": f"task{_NAME}",
    "group": f"group{_NAME}",
    "modality": "modality",
    "source": "source",
    **{f"{e}_px": f"(?:image|stimulus){e}" for e in ("left", "top", "width", "height")},
}
AXES = tuple(prefix + axis for prefix in _SIDES for axis in "xy")


class Column(NamedTuple):
    at: int
    unit: str | None
    named: bool = False
    """The user chose it."""


class _Meaning(NamedTuple):
    role: str | None
    unit: str | None
    stem: str


@lru_cache(maxsize=4096)
def _meaning(header: str) -> _Meaning:
    key = squash(re.sub(r"(?i)[\W_]in(?=[\W_])", "", header[:100]))  # As in time_in_ms.
    endings = sorted((unit for unit in _UNITS if key.endswith(unit)), key=len, reverse=True)
    # A final s is a unit only on its own, as in time_s: "timestamps" is a plural.
    endings = [e for e in endings if e != "s" or re.search(r"[\W_]s\W*$", header, re.IGNORECASE)]
    for ending in (*endings, ""):
        for role, pattern in _PATTERNS.items():
            if re.fullmatch(pattern, stem := key.removesuffix(ending)):
                return _Meaning(role, _UNITS.get(ending), stem)
    return _Meaning(None, _UNITS[endings[0]] if endings else None, key)


def match_roles(header: Sequence[str], named: Mapping[str, str]) -> dict[str, Column]:
    """The column for each role, and of rivals the first. This is enough to know a header by."""
    return {role: columns[0] for role, columns in candidates(header, named).items()}


def settle_roles(
    header: Sequence[str],
    named: Mapping[str, str],
    where: str,
    needed: Collection[str] = _PATTERNS,
) -> dict[str, Column]:
    """The column for each `needed` role, or all the questions that stand in the way."""
    for name in filter(None, named.values()):
        if not _called(header, name):
            raise GazelabError(f"{where} has no column {name}. {suggest(name, header)}")
    found = {r: columns for r, columns in candidates(header, named).items() if r in needed}
    questions = []
    for role, columns in found.items():
        # Choosing x chooses the y that is named like it.
        if len(columns) == 1 or (role in AXES[1::2] and len(found.get(role[:-1] + "x", ())) > 1):
            continue
        names = [header[column.at] for column in columns]
        remedy = f"Choose one with --column {role}=NAME, or delete the others."
        if len(set(names)) == 1:
            remedy = "Delete or rename all but one."
        elif role == "time":
            names += _unknown(header, "time")
        text = f"{where}: the columns {listing(names)} could each be the {role}. {remedy}"
        if len(set(names)) == 1:
            raise GazelabError(text)
        choice = {"columns": {role: names[0]}}
        questions.append(Question(text, ("--column", f"{role}=NAME"), choice))
    ask(questions)
    return {role: columns[0] for role, columns in found.items()}


def candidates(header: Sequence[str], named: Mapping[str, str]) -> dict[str, list[Column]]:
    """The columns that could have each role: the one that is named, else all that are guessed."""
    chosen = {}
    for role, name in named.items():
        role = "stimulus" if role == "clip" else role
        if role not in _PATTERNS:
            raise GazelabError(f"--column: {role} is not a role. {suggest(role, _PATTERNS)}")
        chosen[role] = [Column(at, _meaning(header[at]).unit, True) for at in _called(header, name)]
    taken = {column.at for columns in chosen.values() for column in columns}
    guessed: dict[str, list[Column]] = defaultdict(list)
    for at, name in enumerate(header):
        guess, unit, _ = _meaning(name)
        if guess and at not in taken and not (guess in AXES and _is_eye_position(header, at)):
            guessed[guess].append(Column(at, unit))
    for role, columns in guessed.items():
        # One measure in several units is no rivalry, but beside a surface pixels are a camera's.
        if len({_meaning(header[c.at]).stem for c in columns}) == 1 and "on_surface" not in guessed:
            best = "mm" if role.endswith("pupil") else "px"
            guessed[role] = [column for column in columns if column.unit == best] or columns
    if clips := guessed.pop("clip", None):  # Beside a stimulus, this may be a screen recording.
        guessed.setdefault("stimulus", clips)
    found = _around(chosen, dict(guessed), header) | chosen
    return {role: columns for role, columns in found.items() if columns}


def _around(
    chosen: Mapping[str, list[Column]], guessed: dict[str, list[Column]], header: Sequence[str]
) -> dict[str, list[Column]]:
    """The guesses that neither compete with a chosen column nor belong to one that does."""
    outranked = ["duration"] if chosen.get("end") else []
    outranked += [p + flag for flag in ("valid", "lost") if chosen.get(flag) for p in _SIDES]
    points = {role[:-1]: role for role in AXES if chosen.get(role)}
    outranked += [role for role in AXES if points and role[:-1] not in points]
    found = dict(guessed)
    for prefix, role in points.items():
        at, axis = chosen[role][0].at, role[-1]
        # A point's flags follow it, as when one eye's column is given as x.
        if (own := _meaning(header[at]).role) in AXES and own[:-1] not in (prefix, ""):
            for measure in ("valid", "lost", "pupil"):
                found[prefix + measure] = guessed.get(own[:-1] + measure, guessed.get(measure, []))
        for other in ("y" if axis == "x" else "x", "valid"):
            for sibling in _siblings(header, at, axis, other[0]):
                found[prefix + other] = [Column(sibling, _meaning(header[sibling]).unit)]
    return {role: columns for role, columns in found.items() if role not in outranked}


def _called(header: Sequence[str], name: str) -> list[int]:
    """The columns of exactly this name, or else of any spelling of it."""
    places = [at for at, each in enumerate(header) if name and squash(each) == squash(name)]
    return [at for at in places if header[at] == name] or places


def _siblings(header: Sequence[str], at: int, axis: str, letter: str) -> Iterator[int]:
    """The columns whose names differ from this one's in having `letter` for the `axis`."""
    key = squash(header[at])
    keys = {key[:n] + letter + key[n + 1 :] for n, each in enumerate(key) if each == axis}
    return (place for place, name in enumerate(header) if squash(name) in keys)


def _is_eye_position(header: Sequence[str], at: int) -> bool:
    """Whether the column says where an eye is in space, rather than where it looks."""
    role, unit, stem = _meaning(header[at])
    if "eye" not in stem or re.search(f"gaze|fix|screen|point|{_REGARD}", stem):
        return False
    return unit == "mm" or bool([*_siblings(header, at, str(role)[-1], "z")])


def _unknown(header: Sequence[str], pattern: str) -> list[str]:
    """The columns of no known role in whose names the pattern occurs."""
    return [name for name in header if not _meaning(name).role and re.search(pattern, squash(name))]


def is_binocular(name: str) -> bool:
    return bool(re.search(_BOTH, squash(name)))


def possible_onsets(header: Sequence[str]) -> list[str]:
    """Columns that may say when a fixation began, rather than when its trial did."""
    trials = "(?:trial|stim|image|block|session|recording|experiment)(?!.*fix)"
    return _unknown(header, f"^(?!{trials}).*(?:onset|start|begin)|stamp|^(?:s|fix(?:ation)?)time")


def possible_points(header: Sequence[str]) -> list[str]:
    """Columns that may be the x of a gaze point on the screen."""
    places = map(header.index, _unknown(header, f"^(?!.*(?:vel|acc|dir|vec)).*(?:gaze|{_REGARD})"))
    return [
        header[at]
        for at in places
        if [*_siblings(header, at, "x", "y")] and not [*_siblings(header, at, "x", "z")]
    ]


def remark_columns(header: Sequence[str]) -> list[int]:
    """The columns that may hold a message, or say what kind of row each is."""
    words = "event|message|msg|type|category|annotation|note|comment|marker|trigger"
    names = _unknown(header, f"^(?:row|sample|eyemovement)?(?:{words}|label$|kind$|user$|text$)")
    return [
        header.index(name) for name in names if not re.search("time|dur|index|id$", squash(name))
    ]
