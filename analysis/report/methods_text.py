"""A methods section, written from what the sessions recorded and the analysis really did."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from gazelab.analysis.areas.first_saccade import SMALLEST_DEG
from gazelab.analysis.areas.visits import CLIP_METHODS
from gazelab.analysis.dataset.displays import DISPLAY_ID
from gazelab.analysis.dataset.exclusions import BRIEF_S
from gazelab.analysis.dataset.trial_tables import counted_tags, trial_count
from gazelab.analysis.effects.selection import in_words
from gazelab.analysis.effects.sentences import effects_methods
from gazelab.analysis.maps.grids import PX_PER_DEG
from gazelab.analysis.pupil.sentences import pupil_methods
from gazelab.analysis.report.cautions import mishaps
from gazelab.analysis.report.checklist import ChecklistItem, checklist
from gazelab.analysis.report.clip_text import playback_methods, pursuit_methods, window_methods
from gazelab.analysis.report.comparison_rows import rows_of
from gazelab.analysis.report.design_text import design
from gazelab.analysis.report.effect_answers import spelled_effects
from gazelab.analysis.report.procedure_text import procedure
from gazelab.analysis.report.recording_facts import RecordingFacts
from gazelab.analysis.report.statistics_text import approximations, map_statistics
from gazelab.analysis.report.wording import (
    DETECTORS,
    METRICS,
    abbreviations,
    counted,
    joined,
    mean_and_sd,
    number,
    of_images,
    span,
    stamp,
)
from gazelab.analysis.results import Results
from gazelab.analysis.time_course.sentences import time_course_methods
from gazelab.geometry import Screen
from gazelab.protocols.schema.comparisons import ModelSide
from gazelab.protocols.schema.pupil import PUPIL_MEASURES
from gazelab.session.imported import has_onsets

FEWEST_ANSWERS = 5
"""A summary of fewer answers than this would give away individual ones."""
_BINARY = {
    "mass": "the smallest region that holds {:g}% of the map’s mass",
    "peak": "the pixels at {:g}% of the map’s peak or more",
    "area": "the highest {:g}% of the map’s pixels",
    "otsu": "the pixels above Otsu’s threshold",
}
_RULES = (  # A setting, the trials' column that it needs, and its words.
    ("max_trial_loss_percent", "loss_percent", "trials with over {:g}% data loss"),
    ("max_trial_drift_deg", "drift_deg", "trials with over {:g}° of drift"),
    ("max_participant_loss_percent", "loss_percent", "participants with over {:g}% data loss"),
    ("max_participant_accuracy_deg", "accuracy_deg", "participants less accurate than {:g}°"),
    ("max_excluded_trials_percent", "included", "participants who lost over {:g}% of trials"),
)


@dataclass(frozen=True)
class MethodsText:
    paragraphs: dict[str, str]
    """By heading."""
    checklist: list[ChecklistItem]
    to_add: list[str]
    """What else a paper needs, and no session recorded."""


def methods_of(results: Results) -> MethodsText:
    facts = RecordingFacts(results)
    sentences = {
        "Participants": _participants(results),
        "Design": design(results),
        "Apparatus": _apparatus(results, facts),
        "Procedure": procedure(results, facts.sessions),
        "Data quality": _quality(results, facts),
        "Analysis": _analysis(results),
        "Pupil": _pupil(results),
        "Effects": _effects(results),
        "Statistics": map_statistics(results),
        "Approximations": approximations(results),
        "Abbreviations": iter([abbreviations(results, METRICS if len(results.summary) else ())]),
    }
    paragraphs = {heading: " ".join(filter(None, each)) for heading, each in sentences.items()}
    return MethodsText(
        {heading: text for heading, text in paragraphs.items() if text},
        checklist(facts),
        list(_to_add(results, facts)),
    )


def _answers(results: Results) -> dict[str, str]:
    """The included participants' answers in sum, by question. Free text is never shown."""
    people = results.participants[results.participants["participant_included"]]
    summaries = {}
    for name, question in results.study.protocol.questions.items():
        given = people.get(f"answer_{name}", pd.Series(dtype=object)).dropna()
        given = given[given != ""]
        if question.kind == "number":
            given = pd.to_numeric(given, errors="coerce").dropna()
        if question.kind == "text" or len(given) < FEWEST_ANSWERS:
            continue
        if question.kind == "number":
            summaries[question.text] = f"{mean_and_sd(given, 1, '')}, n = {len(given)}"
        else:
            counts = given.value_counts().items()
            summaries[question.text] = ", ".join(f"{answer} {count}" for answer, count in counts)
    return summaries


def _participants(results: Results) -> Iterator[str]:
    people = results.participants
    kept = people[people["participant_included"]]
    yield stamp(results)
    yield f"The analysis includes {len(kept)} of {counted(len(people), 'recorded participant')}."
    if len(sizes := kept.groupby("group").size()) > 1:
        yield f"The groups were {joined(f'{name} (n = {n})' for name, n in sizes.items())}."
    yield from (f"{question}: {summary}." for question, summary in _answers(results).items())


def _apparatus(results: Results, facts: RecordingFacts) -> Iterator[str]:
    if facts.imported:
        whose = counted(facts.imported, "participant")
        yield f"The gaze of {whose} was recorded elsewhere and imported."
    if facts.versions:
        scripted = not any(session.protocol.tasks for session in facts.own)
        how = "by the researchers’ own script, and recorded " * scripted
        yield f"Sessions were run {how}with gazelab {facts.versions}."
    if facts.tracker:
        yield f"The tracker was: {facts.tracker} {facts.rates}".strip() + "."
    elif facts.rates:
        yield f"Gaze was sampled {facts.rates}."
    yield f"The screen had {joined(map(' at a '.join, facts.screens), 'or')}."
    yield facts.head
    if lighting := results.study.protocol.reporting.lighting:
        yield f"Lighting: {lighting.rstrip('.')}."
    corrected = Counter(
        (_lengths(info.recorded_screen), _lengths(info.screen))
        for info in (session.info for session in facts.sessions)
        if info.recorded_screen
    )
    for (then, now), count in corrected.items():
        yield (
            f"For {counted(count, 'participant')}, the screen’s measurements were corrected after "
            f"recording, from {then} to {now}."
        )
    if (trials := of_images(facts.trials)).empty:
        return
    scenes = [results.study.scenes[name] for name in trials["scene"]]
    width_deg = [scene.width_px for scene in scenes] / trials["x_px_per_deg"]
    height_deg = [scene.height_px for scene in scenes] / trials["y_px_per_deg"]
    yield (
        f"Images were about {span(width_deg, 0)}° wide and {span(height_deg, 0)}° high, at the "
        "scale of the screen’s centre."
    )


def _lengths(screen: Screen) -> str:
    return f"{screen.width_mm:g} × {screen.height_mm:g} mm at {screen.distance_mm:g} mm"


def _quality(results: Results, facts: RecordingFacts) -> Iterator[str]:
    yield f"The tracker was {facts.calibration}." * bool(facts.calibration)
    yield f"Gaze came from {facts.eyes}." * bool(facts.eyes)
    people, trials = results.participants, results.trials
    kept = people[people["participant_included"]]
    figures = {
        "accuracy at validation": facts.accuracy,
        "precision during trials (root mean square from sample to sample)": facts.precision,
        "data loss (as a share of the expected samples)": facts.loss,
    }
    if measured := [f"{name} was {figure}" for name, figure in figures.items() if figure]:
        yield f"Averaged over the included participants, {joined(measured)}."
    shown = trials[trials["participant"].isin(kept["participant"])].drop_duplicates(DISPLAY_ID)
    if frames := shown["frames"].sum():
        late = 100 * shown["late_frames"].sum() / frames
        what = "an image" if len(of_images(shown)) == len(shown) else "a stimulus"
        yield f"Of the frames that showed them {what}, {number(late, 1)}% came late."
    yield from playback_methods(facts)
    for what, who in mishaps(results).items():
        yield f"{what} for {len(who)} of {counted(len(kept), 'included participant')}."
    limits = results.study.protocol.analysis.exclusions
    rules = ["interrupted trials"] * limits.interrupted_trials + [
        text.format(limit)
        for key, column, text in _RULES
        if (limit := getattr(limits, key)) is not None and trials[column].count()
    ]
    if least := limits.min_trial_fixations:
        few = f"fewer than {least} fixations" if least > 1 else "no fixation"
        if results.dataset.in_motion.any():
            few += " or pursuits" if least > 1 else " or pursuit"
        on_image = (
            trials["judged_fixations"] == trials["on_image_fixations"]
        ) | results.dataset.in_motion
        where = "image" if (on_image & (trials["images_at_once"] == 1)).all() else "display"
        brief = (trials["trial_duration_s"] < BRIEF_S) & ~trials["interrupted"]
        unless = f" (unless it lasted under {BRIEF_S:g} s)" * bool(brief.any())
        rules.insert(0, f"trials with {few} on the {where}{unless}")
    if rules:
        yield f"The rules were to exclude {joined(rules)}."
    if by_hand := sum(session.info.excluded is not None for session in results.dataset.sessions):
        yield f"The researcher excluded {counted(by_hand, 'participant')}."
    if singly := sum(len(each.info.excluded_trials) for each in results.dataset.read_sessions):
        yield f"The researcher excluded {counted(singly, 'single trial')}, with any responses."
    left = trials[trials["included"]]
    yield f"This left {trial_count(left):,} of {counted(trial_count(trials), 'trial')}."
    if partly := trial_count(left) + trial_count(trials[~trials["included"]]) - trial_count(trials):
        yield f"In {partly:,} of those, the gaze of only some displays was kept."
    responses = results.responses.query("response_included and response_kind != 'count'")
    if len(responses):
        yield (
            "A response was kept even if its trial’s gaze broke a rule, so the responses of "
            f"{counted(trial_count(responses), 'trial')} were analysed."
        )
        limited = [
            f"“{name}” ({in_words(variable, value)})"
            for name, effect in spelled_effects(results).items()
            for variable, value in effect.where.items()
            if variable.endswith("rt_s")
        ]
        unless = f", except in {joined(limited)}" if limited else ""
        yield f"None was left out for being fast or slow{unless}."


def _analysis(results: Results) -> Iterator[str]:
    settings, sampled = results.study.protocol.analysis, results.trials["samples"].notna()
    yield f"Data were analysed with gazelab {results.provenance['versions']['gazelab']}."
    if sampled.any():
        yield f"Fixations were detected with {DETECTORS[settings.fixations.method]}."
        if settings.fixations.start == "landing":
            yield "Each began when its saccade landed, and included the oscillation after it."
        elif settings.fixations.method == "adaptive":
            yield "Each began once the eye had settled after its saccade."
        if least_deg := settings.fixations.min_saccade_deg:
            yield f"Fixations on either side of a saccade of less than {least_deg:g}° were joined."
    if not sampled.all():
        ready = counted(trial_count(results.trials[~sampled]), "trial")
        yield f"The fixations of {ready} were taken as imported."
    yield pursuit_methods(results)
    dropped = results.fixations["at_onset"].any() and not settings.keep_onset_fixation
    image = "image" if len(of_images(results.trials)) else "screen"
    whose = "the image’s" if image == "image" else "the"
    onset = f", and any under way at {whose} onset," if dropped else ""
    yield f"Fixations off the {image}{onset} were left out of the maps."
    if (results.trials["images_at_once"] > 1).any():
        yield (
            "Each of several images that were shown at once had its own map and was an area of "
            "interest, and shares of dwell time were of the whole display."
        )
    read = results.dataset.read_sessions
    if untimed := sum(not has_onsets(s, trial.run) for s in read for trial in s.main_trials):
        yield (
            f"The fixations of {counted(untimed, 'trial')} came without onsets, so the first of "
            "each trial was kept, and times from the image’s onset leave out the saccades."
        )
    yield (
        f"Heatmaps sum a Gaussian (sigma {settings.sigma_deg:g}°) at each fixation"
        + ", weighted by its duration" * (settings.weight == "duration")
        + ", with each participant counting equally" * settings.equal_participants
        + "."
    )
    yield f"All maps were drawn at {PX_PER_DEG:.1f} pixels per degree of the image as it was shown."
    region = _BINARY[settings.binarise.method].format(100 * settings.binarise.share)
    yield f"A binary map keeps {region}."
    if rows := [row for row in rows_of(results, "binary") if row.n_scenes]:
        gaussian = settings.ssim_window == "gaussian"
        yield (
            "Binary and continuous maps were compared scene by scene with SSIM "
            f"({'11 × 11 Gaussian window' if gaussian else 'one window over the map'}), Pearson’s "
            "CC, IoU, SIM and KLS (1 minus the Jensen–Shannon divergence in bits). Maps were "
            "scored against fixations with NSS, AUC-Judd, shuffled AUC, KL divergence and "
            "information gain over a map of the other scenes’ fixations."
        )
    if sources := joined(row.source for row in rows if row.source):
        yield f"Model maps came from: {sources}."
    protocol = results.study.protocol
    compared = (protocol.comparisons[row.name] for row in rows)
    sides = (side for each in compared for side in (each.a, each.b))
    kinds = {protocol.models[side.model].kind for side in sides if isinstance(side, ModelSide)}
    if "itti-koch" in kinds:
        yield "Itti-Koch was run on each image at the maps’ scale."
    yield from window_methods(results, kinds)
    if "centre-bias" in kinds:
        yield (
            "The centre bias was a Gaussian on the image’s centre, with sigmas of a quarter of its "
            "width and height."
        )
    if len(results.areas):
        yield (
            f"Areas of interest had a margin of {settings.areas.margin_deg:g}°, and counted every "
            "fixation from the image’s onset, including one that was already under way. An area "
            "that was never fixated had a dwell of zero and no time to a first fixation. The first "
            f"saccade was the first of at least {SMALLEST_DEG:g}°."
        )
        moving = results.dataset.in_motion
        yield CLIP_METHODS * bool(moving.any())
        yield (
            "Every visit after the first was a revisit."
            if moving.all()
            else (
                f"{'On still images, a' if moving.any() else 'A'} visit was a run of consecutive "
                "fixations in an area, and every visit after the first was a revisit."
            )
        )
    yield count_scoring(results)


def count_scoring(results: Results) -> str:
    """What each task's counts were scored against. Empty if none was scored."""
    scored = results.trials.loc[results.trials["count_error"].notna(), "task"].unique()
    tags, tasks_by_tag = counted_tags(results.study), defaultdict(list)
    in_view = ", as far as they came into view" * bool(results.dataset.is_clip.any())
    for task in scored:
        own = joined((f"“{tag}”" for (name, _), tag in tags.items() if name == task), "or")
        tasks_by_tag[own].append(f"“{task}”")
    return " ".join(
        f"Counts in {joined(tasks)} were scored against the number of areas with the tag {tag} "
        f"in each scene{in_view}."
        for tag, tasks in tasks_by_tag.items()
    )


def _pupil(results: Results) -> Iterator[str]:
    protocol = results.study.protocol
    if any(effect.measure in PUPIL_MEASURES for effect in spelled_effects(results).values()):
        shown = results.observations.query("first_of_display and included")
        if cleaning := pupil_methods(protocol.analysis.pupil, shown):
            yield cleaning
            yield (
                "The screen’s luminance was worked out from the images’ sRGB values, and not "
                "measured. The pupil was corrected neither for it nor for the direction of gaze."
            )


def _effects(results: Results) -> Iterator[str]:
    yield effects_methods(results.effects)
    settings, moving = results.study.protocol.analysis.time_course, results.dataset.in_motion.any()
    yield time_course_methods(settings, results.clusters, has_clips=bool(moving))


def _to_add(results: Results, facts: RecordingFacts) -> Iterator[str]:
    if results.gaze != "human":
        yield "Recordings of people’s gaze. This text describes none."
    yield from (f"A sentence that addresses this caution: {note}" for note in results.notes)
    if mishaps(results):
        yield "Why the participants with the problems under Data quality were kept."
    yield "Ethical approval, consent, recruitment, payment and the participants’ eyesight."
    if not _answers(results):
        yield "The participants’ age and other characteristics."
    yield "The tracker’s technique, and the screen’s model."
    if facts.imported:
        yield "The instructions and the trials’ order."
    if results.trials["samples"].isna().any():
        yield "How long the images were shown."
    if any(not session.protocol.tasks for session in facts.own):
        yield "What your script showed, its instructions and the trials’ order."
    yield "Where the stimuli came from, and their licence."
