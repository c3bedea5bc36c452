"""The protocol of a study that an import makes, which grows with each later import."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from statistics import median
from typing import Any

from ruamel.yaml.comments import CommentedMap

from gazelab.analysis.readers.recording import Recording, duration_s, is_plain
from gazelab.geometry import Screen
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.schema.values import DEFAULT_MODALITY
from gazelab.protocols.templates import template_text
from gazelab.protocols.yaml.edit import editing, in_line
from gazelab.session.imported import origins, screen_of
from gazelab.stimuli.scenes import Scene
from gazelab.study import Study
from gazelab.study.editor_schema import SCHEMA_LINE

DEFAULT_GROUP, DEFAULT_TASK = "all", "free_viewing"
_SUBSET = "imported"
_MODELS = {"itti_koch": "Itti-Koch", "centre_bias": "centre bias"}
_ONLY_FOR_RECORDING = ("consent", "debrief", "questions", "language", "effects")


def grows(protocol: Protocol) -> bool:
    """Whether it takes any trial: imports wrote its design, or it has none.

    A design that a person wrote is never changed.
    """
    return not protocol.tasks or {name.split()[0] for name in protocol.subsets} == {_SUBSET}


def usual_screen(study: Study) -> Screen | None:
    """The protocol's screen, unless it only happens to be that of the first of unlike imports."""
    if grows(study.protocol):
        sessions = (session for session in study.sessions() if session.info.imported)
        runs = ((s, run) for s in sessions for run in range(1, len(origins(s)) + 1))
        if len({screen_of(session, run) for session, run in runs}) > 1:
            return None
    return study.protocol.screen.geometry


def start_protocol(path: Path, first: Recording) -> None:
    """The template with this screen and no design yet, nor anything said to participants."""
    paragraphs = template_text("free-viewing").split("\n\n")
    kept, dropping = [], False
    for paragraph in paragraphs:
        line = next((x for x in paragraph.splitlines() if not x.startswith("#")), "")
        dropping = line.startswith(_ONLY_FOR_RECORDING) or (dropping and line.startswith(" "))
        if not dropping:
            kept.append(paragraph)
    path.write_text(f"{SCHEMA_LINE}\n" + "\n\n".join(kept), encoding="utf-8")
    with editing(path) as protocol:
        protocol["title"] = "Imported recordings"
        protocol["screen"].update(vars(first.screen))
        protocol["tracker"].ca.items.pop("rate_hz", None)  # That comment is about the Nano.
        protocol["tracker"]["rate_hz"] = min(max(round(first.rate_hz or 60), 10), 2000)
        for section in ("tasks", "subsets", "groups", "comparisons"):
            protocol[section] = CommentedMap()
        for section in ("calibration", "subsets"):
            protocol.yaml_set_comment_before_after_key(section, before="\n")


def extend_protocol(
    path: Path, runs: Mapping[str, Sequence[Recording]], scenes: Mapping[str, Scene]
) -> None:
    """Add what each group's recordings show. What is there stays, so earlier sessions still fit.

    A recording that would need steps is described by its session alone, as with a user's script.
    """
    durations_s: dict[str, list[float]] = defaultdict(list)
    counted = set()
    shown: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for group, recordings in runs.items():
        plain = (run for run in recordings if all(map(is_plain, run.trials)))
        for trial in (trial for run in plain for trial in run.trials):
            for each in trial.presentations:
                scene, modality = each.stimulus.image
                shown[group, trial.task, modality].add(scene)
                still = not scenes[scene].images[modality].clip  # A clip has its own length.
                durations_s[trial.task] += [duration_s(each)] * still
            counted |= {trial.task} if trial.answer("count") is not None else set()
    with editing(path) as protocol:
        before = _conditions(protocol)
        for task, seconds in durations_s.items():
            counting = {"response": "count"} if task in counted else {}
            settings = protocol["tasks"].setdefault(task, CommentedMap(counting))
            if seconds and not settings.keys() & {"duration_s", "steps"}:
                settings.insert(0, "duration_s", min(max(round(median(seconds), 1), 0.1), 86_400))
        for (group, task, modality), names in shown.items():
            name = f"{_SUBSET} {group} {task} {modality}"
            subset = protocol["subsets"].setdefault(name, {"modality": modality, "scenes": []})
            subset["scenes"] = in_line(sorted({*map(str, subset["scenes"]), *names}))
            tasks = protocol["groups"].setdefault(group, {})
            tasks[task] = in_line(list(dict.fromkeys([*tasks.get(task, ()), name])))
        for tasks in protocol["groups"].values():
            seen = [
                s for ns in tasks.values() for n in ns for s in protocol["subsets"][n]["scenes"]
            ]
            if len(set(seen)) < len(seen):
                protocol["allow_repeated_scenes"] = True
        _add_comparisons(protocol, before)


def _conditions(protocol: Any) -> dict[tuple[str, str], set[str]]:
    """The scenes seen under each task and modality."""
    scenes: dict[tuple[str, str], set[str]] = defaultdict(set)
    for tasks in protocol["groups"].values():
        for task, names in tasks.items():
            for subset in (protocol["subsets"][name] for name in names):
                scenes[task, subset.get("modality", DEFAULT_MODALITY)].update(subset["scenes"])
    return scenes


def _add_comparisons(protocol: Any, before: Mapping[tuple[str, str], set[str]]) -> None:
    """Each new condition against the models, and against those that differ from it in one way."""
    conditions, rows = _conditions(protocol), {}
    for task, modality in (each for each in conditions if each not in before):
        label = f"{task}, {modality}" if len(conditions) > 1 else "Viewers"
        for model, title in _MODELS.items():
            if model in (protocol.get("models") or ()):
                rows[f"{label} vs {title}"] = ("task", task, modality), ("model", model, modality)
    for a, b in combinations(conditions, 2):
        newly = conditions[a] & conditions[b] and not before.get(a, set()) & before.get(b, set())
        if newly and (a[0] == b[0] or a[1] == b[1]):
            rows[f"{', '.join(a)} vs {', '.join(b)}"] = ("task", *a), ("task", *b)
    if rows and not protocol.get("comparisons"):
        protocol["comparisons"] = CommentedMap()
    for title, sides in rows.items():
        pair = [in_line({kind: name, "modality": modality}) for kind, name, modality in sides]
        protocol["comparisons"].setdefault(title, dict(zip("ab", pair, strict=True)))
