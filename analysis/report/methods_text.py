"""A methods section, written from what the sessions recorded and the analysis really did."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gazelab.analysis.areas.first_saccade import SMALLEST_DEG
from gazelab.analysis.dataset.displays import DISPLAY_ID
from gazelab.analysis.dataset.exclusions import BRIEF_S
from gazelab.analysis.dataset.trial_tables import counted_tags, trial_count
from gazelab.analysis.effects.sentences import effects_methods
from gazelab.analysis.maps.grids import PX_PER_DEG
from gazelab.analysis.pupil.sentences import pupil_methods
from gazelab.analysis.report.cautions import mishaps
from gazelab.analysis.report.comparison_rows import has_statistics, rows_of
from gazelab.analysis.report.procedure_text import procedure
from gazelab.analysis.report.wording import counted, joined, level, number, of_images, stamp
from gazelab.analysis.results import Results
from gazelab.analysis.time_course.sentences import time_course_methods
from gazelab.geometry import Screen
from gazelab.protocols.schema.comparisons import ModelSide
from gazelab.protocols.schema.pupil import PUPIL_MEASURES
from gazelab.session.folder import Session
from gazelab.session.imported import has_onsets, screen_of

FEWEST_ANSWERS = 5
"""A summary of fewer answers than this would give away individual ones."""
_DETECTORS = {
    "adaptive": "gazelab’s adaptive detector",
    "tobii-ivt": "gazelab’s implementation of Tobii’s I-VT filter",
    "idt": "a dispersion threshold (I-DT)",
}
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
    to_add: list[str]
    """What the reporting guideline asks for, and no session recorded."""


def methods_of(results: Results) -> MethodsText:
    # With nobody included, the apparatus and the procedure are still worth describing.
    trials = results.trials
    names = set(trials.loc[trials["included"], "participant"]) or set(trials["participant"])
    sessions = [each for each in results.dataset.sessions if each.info.participant in names]
    sentences = {
        "Participants": _participants(results),
        "Apparatus": _apparatus(results, sessions),
        "Procedure": procedure(results, sessions),
        "Data quality": _quality(results, sessions),
        "Analysis": _analysis(results),
        "Pupil": _pupil(results),
        "Effects": _effects(results),
        "Statistics": _statistics(results),
    }
    paragraphs = {heading: " ".join(filter(None, each)) for heading, each in sentences.items()}
    return MethodsText(
        {heading: text for heading, text in paragraphs.items() if text},
        list(_to_add(results, sessions)),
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
            summaries[question.text] = f"{_mean(given, 1, '')}, n = {len(given)}"
        else:
            counts = given.value_counts().items()
            summaries[question.text] = ", ".join(f"{answer} {count}" for answer, count in counts)
    return summaries


def _mean(values: "pd.Series[Any]", digits: int, unit: str) -> str:
    spread = f" (SD {number(values.std(), digits)}{unit})" if values.count() > 1 else ""
    return f"{number(values.mean(), digits)}{unit}{spread}"


def _span(values: "pd.Series[Any]", digits: int) -> str:
    return joined((number(values.min(), digits), number(values.max(), digits)), "to")


def _participants(results: Results) -> Iterator[str]:
    people = results.participants
    kept = people[people["participant_included"]]
    yield stamp(results)
    yield f"The analysis includes {len(kept)} of {counted(len(people), 'recorded participant')}."
    if len(sizes := kept.groupby("group").size()) > 1:
        yield f"The groups were {joined(f'{name} (n = {n})' for name, n in sizes.items())}."
    yield from (f"{question}: {summary}." for question, summary in _answers(results).items())


def _apparatus(results: Results, sessions: Sequence[Session]) -> Iterator[str]:
    infos = [session.info for session in sessions]
    if imported := sum(info.imported is not None for info in infos):
        yield f"The gaze of {counted(imported, 'participant')} was recorded elsewhere and imported."
    own = [session for session in sessions if session.info.imported is None]
    if versions := joined(session.info.versions.get("gazelab", "") for session in own):
        scripted = not any(session.protocol.tasks for session in own)
        how = "by the researchers’ own script, and recorded " * scripted
        yield f"Sessions were run {how}with gazelab {versions}."
    trials = results.trials[results.trials["participant"].isin([i.participant for i in infos])]
    # Ready fixations show no rate, so theirs is the one that the import stated.
    stated_hz = trials["participant"].map({i.participant: i.device.rate_hz for i in infos})
    rates_hz = trials["rate_hz"].fillna(stated_hz.astype(float)).dropna().round().astype(int)
    rates = rates_hz[~trials.duplicated(["participant", "trial"])].value_counts()
    devices = joined(
        device.model + (f" (firmware {device.firmware})" if device.firmware else "")
        for device in (info.device for info in infos)
    )
    at = joined(
        f"at {rate} Hz" + f" in {counted(n, 'trial')}" * (len(rates) > 1)
        for rate, n in rates.items()
    )
    if devices != "unknown":
        yield f"The tracker was: {devices}{' ' * bool(at)}{at}."
    elif at:
        yield f"Gaze was sampled {at}."
    screens = pd.DataFrame([vars(screen_of(s, t.run)) for s in sessions for t in s.trials])
    sizes = (
        f"{same['width_px'].iloc[0]} × {same['height_px'].iloc[0]} pixels "
        f"({_span(same['width_mm'], 0)} × {_span(same['height_mm'], 0)} mm) at a "
        f"{'' if imported else 'nominal '}distance of {_span(same['distance_mm'], 0)} mm"
        for _, same in screens.groupby(["width_px", "height_px"], sort=False)
    )
    yield f"The screen had {joined(sizes, 'or')}."
    corrected = Counter(
        (_lengths(info.recorded_screen), _lengths(info.screen))
        for info in infos
        if info.recorded_screen
    )
    for (then, now), count in corrected.items():
        yield (
            f"For {counted(count, 'participant')}, the screen’s measurements were corrected after "
            f"recording, from {then} to {now}."
        )
    if (trials := of_images(trials)).empty:
        return
    scenes = [results.study.scenes[name] for name in trials["scene"]]
    width_deg = [scene.width_px for scene in scenes] / trials["x_px_per_deg"]
    height_deg = [scene.height_px for scene in scenes] / trials["y_px_per_deg"]
    yield (
        f"Images were about {_span(width_deg, 0)}° wide and {_span(height_deg, 0)}° high, at the "
        "scale of the screen’s centre."
    )


def _lengths(screen: Screen) -> str:
    return f"{screen.width_mm:g} × {screen.height_mm:g} mm at {screen.distance_mm:g} mm"


def _quality(results: Results, sessions: Sequence[Session]) -> Iterator[str]:
    calibrated = [s for s in sessions if any(t.accuracy_deg is not None for t in s.trials)]
    if layouts := [s.protocol.calibration for s in calibrated if s.info.imported is None]:
        yield (
            f"The tracker was calibrated on {joined((str(len(c.points)) for c in layouts), 'or')} "
            f"points and validated on "
            f"{joined((str(len(c.validation_points)) for c in layouts), 'or')}."
        )
    if eyes := Counter(t.eyes for session in sessions for t in session.main_trials if t.eyes):
        shares = (
            f"{'both eyes' if which[1:] else f'the {which[0]} eye'} in {counted(n, 'trial')}"
            for which, n in eyes.items()
        )
        yield f"Gaze came from {joined(shares)}."
    people, trials = results.participants, results.trials
    kept = people[people["participant_included"]]
    figures = (
        ("accuracy at validation", "mean_accuracy_deg", 2, "°"),
        ("precision during trials (RMS sample-to-sample)", "median_rms_s2s_deg", 2, "°"),
        ("data loss against the expected samples", "mean_loss_percent", 1, "%"),
    )
    if measured := [
        f"{name} was {_mean(kept[column], digits, unit)}"
        for name, column, digits, unit in figures
        if kept[column].count()
    ]:
        yield f"Averaged over the included participants, {joined(measured)}."
    shown = trials[trials["participant"].isin(kept["participant"])].drop_duplicates(DISPLAY_ID)
    if frames := shown["frames"].sum():
        late = 100 * shown["late_frames"].sum() / frames
        what = "an image" if len(of_images(shown)) == len(shown) else "a stimulus"
        yield f"Of the frames that showed them {what}, {number(late, 1)}% came late."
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
        where = "image" if (trials["images_at_once"] == 1).all() else "display"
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
            f"The rules on a trial’s gaze did not apply to its responses, so those of "
            f"{counted(trial_count(responses), 'trial')} were analysed. None was left out for "
            "being fast or slow."
        )


def _analysis(results: Results) -> Iterator[str]:
    settings, sampled = results.study.protocol.analysis, results.trials["samples"].notna()
    yield f"Data were analysed with gazelab {results.provenance['versions']['gazelab']}."
    if sampled.any():
        yield f"Fixations were detected with {_DETECTORS[settings.fixations.method]}."
        if settings.fixations.start == "landing":
            yield "Each began when its saccade landed, and included the oscillation after it."
        elif settings.fixations.method == "adaptive":
            yield "Each began once the eye had settled after its saccade."
        if least_deg := settings.fixations.min_saccade_deg:
            yield f"Fixations on either side of a saccade of less than {least_deg:g}° were joined."
    if not sampled.all():
        ready = counted(trial_count(results.trials[~sampled]), "trial")
        yield f"The fixations of {ready} were taken as imported."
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
            "information gain over the centre bias."
        )
    if sources := joined(row.source for row in rows if row.source):
        yield f"Model maps came from: {sources}."
    protocol = results.study.protocol
    compared = (protocol.comparisons[row.name] for row in rows)
    sides = (side for each in compared for side in (each.a, each.b))
    models = (protocol.models[side.model] for side in sides if isinstance(side, ModelSide))
    if any(model.kind == "itti-koch" for model in models):
        yield "Itti-Koch was run on each image at the maps’ scale."
    if len(results.areas):
        yield (
            f"Areas of interest had a margin of {settings.areas.margin_deg:g}°, and counted every "
            "fixation from the image’s onset, including one that was already under way. An area "
            "that was never fixated had a dwell of zero and no time to a first fixation. The first "
            f"saccade was the first of at least {SMALLEST_DEG:g}°. A visit was a run of "
            "consecutive fixations in an area, and every visit after the first was a revisit."
        )
    yield count_scoring(results)


def count_scoring(results: Results) -> str:
    """What each task's counts were scored against. Empty if none was scored."""
    scored = results.trials.loc[results.trials["count_error"].notna(), "task"].unique()
    tags, tasks_by_tag = counted_tags(results.study), defaultdict(list)
    for task in scored:
        own = joined((f"“{tag}”" for (name, _), tag in tags.items() if name == task), "or")
        tasks_by_tag[own].append(f"“{task}”")
    return " ".join(
        f"Counts in {joined(tasks)} were scored against the number of areas with the tag {tag} "
        "in each scene."
        for tag, tasks in tasks_by_tag.items()
    )


def _pupil(results: Results) -> Iterator[str]:
    protocol = results.study.protocol
    if any(effect.measure in PUPIL_MEASURES for effect in protocol.effects.values()):
        shown = results.observations.query("first_of_display and included")
        if cleaning := pupil_methods(protocol.analysis.pupil, shown):
            yield cleaning
            yield (
                "The screen’s luminance was worked out from the images’ sRGB values, and not "
                "measured. The pupil was corrected neither for it nor for the direction of gaze."
            )


def _effects(results: Results) -> Iterator[str]:
    yield effects_methods(results.effects)
    yield time_course_methods(results.study.protocol.analysis.time_course, results.clusters)


def _statistics(results: Results) -> Iterator[str]:
    rows = [row for row in rows_of(results, "binary") if row.n_scenes]
    if not has_statistics(rows):
        return
    settings = results.study.protocol.analysis.statistics
    yield "Values are means over scenes."
    if results.statistics["low"].count():
        yield (
            f"Their {level(results)} t intervals join the spread between scenes with a bootstrap "
            "of participants within groups. The chance level is the same comparison between "
            "different scenes."
        )
    if any(not row.source for row in rows):
        yield (
            "For two groups of viewers, the ceiling is the metric with viewers dealt to the "
            f"conditions at random at the same sizes ({settings.resamples} resamples, seed "
            f"{settings.seed}). This also gives a permutation test, corrected over metrics by the "
            "maximum statistic and over comparisons by Bonferroni’s method."
        )
    if any(row.source and row.ceiling_viewers for row in rows):
        yield "For a model, the ceiling is one half of the viewers against the other half."
    if results.contrasts["p_value"].count():
        yield "Contrasts are one-sided tests, paired by scene, with Holm’s correction."


def _to_add(results: Results, sessions: Sequence[Session]) -> Iterator[str]:
    sampled = results.trials["samples"].notna()
    if results.gaze != "human":
        yield "Recordings of people’s gaze. This text describes none."
    yield from (f"A word on this: {note}" for note in results.notes)
    if mishaps(results):
        yield "Why the participants with the problems under Data quality were kept."
    yield "Ethical approval, consent, recruitment, payment and the participants’ eyesight."
    if not _answers(results):
        yield "The participants’ age and other characteristics."
    yield "The tracker’s maker, model and technique, and the screen’s model."
    if any(s.info.device.rate_hz is None for s in sessions) and not sampled.all():
        yield "The sampling rate."
    if any(session.info.imported is not None for session in sessions):
        yield "The recording software, the eyes recorded, the instructions and the trials’ order."
        yield "That the screen’s size and distance above are true: an import may have assumed them."
    if results.trials["accuracy_deg"].isna().any():
        yield "The calibration, and the accuracy that it reached."
    if not sampled.all():
        yield "How long the images were shown."
        yield "How the imported fixations were detected, the precision and the data loss."
    yield "Whether the head was restrained, and the room’s lighting."
    if any(not s.info.imported and not s.protocol.tasks for s in sessions):
        yield "What your script showed, its instructions and the trials’ order."
    yield "Where the stimuli came from, and their licence."
