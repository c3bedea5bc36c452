"""What a paper on eye tracking should report, after Dunn et al. (2024), and what is known of it."""

from collections.abc import Iterator
from typing import NamedTuple

from gazelab.analysis.report.clip_text import clips_shown, playback
from gazelab.analysis.report.recording_facts import RecordingFacts
from gazelab.analysis.report.wording import DETECTORS, capitalised, joined
from gazelab.protocols.schedule import planned_trials

GUIDELINE = "Dunn et al. 2024, Behavior Research Methods 56:4351"


class ChecklistItem(NamedTuple):
    """Where the sessions differ in what they tell, it has both `known` and a `gap`."""

    topic: str
    known: str
    gap: str


def checklist(facts: RecordingFacts) -> list[ChecklistItem]:
    return [
        ChecklistItem(topic, known, gap * bool(partly or not known))
        for topic, known, partly, gap in _items(facts)
    ]


def _items(facts: RecordingFacts) -> Iterator[tuple[str, str, object, str]]:
    """A topic, what is known, whether that is only a part, and what would have to be added."""
    results, trials = facts.results, facts.trials
    stated, sampled = results.study.protocol.reporting, trials["samples"].notna()
    unnamed = not stated.tracker and any(s.info.device.model == "unknown" for s in facts.sessions)
    yield (
        "Make and model",
        facts.tracker,
        unnamed,
        "The tracker’s make and model. Set reporting.tracker.",
    )
    software = [f"Recorded with gazelab {facts.versions}."] * bool(facts.versions)
    software.append(f"Analysed with gazelab {results.provenance['versions']['gazelab']}.")
    yield "Software", " ".join(software), facts.imported, "The recording software and its version."
    no_rate = any(s.info.device.rate_hz is None for s in facts.sessions) and not sampled.all()
    yield "Sampling rate", facts.rates.replace("at ", ""), no_rate, "The sampling rate."
    yield (
        "Head restraint",
        facts.head,
        False,
        "Whether the head was restrained. Set reporting.head_rest.",
    )
    no_eyes = any(not t.eyes for session in facts.sessions for t in session.main_trials)
    yield "Eyes", capitalised(facts.eyes), no_eyes, "Which eyes were recorded."
    yield "Lighting", stated.lighting or "", False, "The room’s lighting. Set reporting.lighting."
    unmeasured = trials["accuracy_deg"].isna().any()
    yield (
        "Calibration",
        capitalised(facts.calibration),
        facts.imported or unmeasured,
        "The calibration.",
    )
    yield "Accuracy", facts.accuracy, unmeasured, "The accuracy that the calibration reached."
    precision = f"{facts.precision}, root mean square from sample to sample" * bool(facts.precision)
    yield "Precision", precision, not sampled.all(), "The precision."
    yield "Data loss", facts.loss, not sampled.all(), "The data loss."
    detector = DETECTORS[results.study.protocol.analysis.fixations.method]
    pursuit = ", with pursuit on clips" * bool(
        sampled[results.dataset.in_motion[trials.index]].any()
    )
    yield (
        "Processing",
        f"Fixations from {detector}{pursuit}, as under Analysis" * bool(sampled.any()),
        not sampled.all(),
        "How the imported fixations were detected.",
    )
    sizes, distances = (joined(each, "or") for each in zip(*facts.screens, strict=True))
    assumed = "Confirmation of the {}, which an import may have assumed."
    distances = capitalised(distances)
    yield "Viewing distance", distances, facts.imported, assumed.format("viewing distance")
    yield "Screen size", sizes, facts.imported, assumed.format("screen’s size")
    if clips := clips_shown(results):
        played, unlogged = playback(facts)
        gap = "Which player showed the clips, whether with sound, and whether it dropped frames."
        yield "Playback", f"{clips} {played}".strip(), unlogged, gap
    plans = {session.info.group: session.protocol for session in facts.own}
    planned = (trial for group, plan in plans.items() for trial in planned_trials(plan, group))
    if any(step.ending.gaze for trial in planned for step in trial.steps):
        yield (
            "Latency",
            "",
            False,
            "The delay from gaze to screen, since a step waited for the gaze.",
        )
