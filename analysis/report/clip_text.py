"""What the report says of clips: how they were played and mapped, and whether viewers agreed."""

from collections.abc import Container, Iterator

import pandas as pd

from gazelab.analysis.comparisons.summary_tables import TAKEN_WHOLE
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.trails import PIECE_S
from gazelab.analysis.models import detr_model, itti_koch_model, user_maps
from gazelab.analysis.report.recording_facts import RecordingFacts
from gazelab.analysis.report.text_table import Cell, TextTable, text_table
from gazelab.analysis.report.verdicts import Verdict, too_few
from gazelab.analysis.report.wording import between, counted, joined, level, number, span, titled
from gazelab.analysis.results import Results
from gazelab.analysis.statistics.chance_level import OTHER_WINDOWS
from gazelab.session.trials import Playback

_MODELS = {
    "itti-koch": (
        "On clips, Itti-Koch also had channels for flicker and for motion in four directions, "
        f"taken {itti_koch_model.STEP_RATE_HZ} times a second and not across cuts."
    ),
    "detr": f"DETR’s map of a window was the mean over {detr_model.RATE_HZ} frames a second.",
    "boxes": "The mask of a window was all that the boxes swept over in it.",
    **dict.fromkeys(
        ("folder", "callable"),
        f"A supplied map of a window was the mean over {user_maps.RATE_HZ} frames a second.",
    ),
}


def clip_trials(results: Results) -> pd.DataFrame:
    return results.trials[results.dataset.is_clip]


def clips_shown(results: Results) -> str:
    """Their lengths and rates, as a sentence. Empty if there were none."""
    shown = clip_trials(results)[["scene", "modality"]].drop_duplicates().to_numpy()
    clips = [results.study.scenes[scene].images[modality].clip for scene, modality in shown]
    facts = pd.DataFrame([(c.duration_s, c.frames / c.duration_s) for c in clips if c])
    if facts.empty:
        return ""
    rates = joined((f"{round(rate, 2):g}" for rate in facts[1].agg(["min", "max"])), "to")
    return f"The clips lasted {span(facts[0], 1)} s, at {rates} frames a second."


def playback(facts: RecordingFacts) -> tuple[str, int]:
    """What the logs say of the clips' frames, and how many presentations have no log."""
    clips = facts.trials[facts.results.dataset.is_clip[facts.trials.index]]
    if clips.empty:
        return "", 0
    logged = clips[clips["dropped_clip_frames"].notna()]
    if logged.empty:
        return "", len(clips)
    played = (each.playback for s in facts.sessions for _, each in s.presentations)
    timed = sum(filter(None, played), Playback())
    text = (
        f"{'Clips were played without sound, and the' if facts.own else 'The'} frame on show was "
        f"logged at each refresh. Of {counted(logged['clip_frames'].sum(), 'frame')} that were "
        f"due, {logged['dropped_clip_frames'].sum():,} never came on the screen"
    )
    text += f", and {timed.delayed:,} came late" * bool(timed.frames)
    return f"{text}.", len(clips) - len(logged)


def playback_methods(facts: RecordingFacts) -> Iterator[str]:
    text, unlogged = playback(facts)
    yield text
    if unlogged:
        yield (
            f"For {counted(unlogged, 'presentation')} of clips no log said which frame was on "
            "show, so each frame was taken to have come at its own time."
        )


def pursuit_methods(results: Results) -> str:
    sampled = results.trials.loc[results.dataset.in_motion, "samples"].notna()
    detected = (
        "On clips, smooth pursuit was told from fixation by how far the gaze travelled between "
        "saccades, and both counted as looking."
    )
    ready = "Imported fixations on clips had no pursuit: each stood still while the clip moved on."
    return " ".join([detected] * bool(sampled.any()) + [ready] * (not sampled.all()))


def window_methods(results: Results, model_kinds: Container[str]) -> Iterator[str]:
    if not results.dataset.is_clip.any():
        return
    yield (
        f"A clip had a heatmap for each window of {results.study.protocol.analysis.map_window_s:g} "
        f"s of its own time, from pieces of fixations and pursuits of up to {1000 * PIECE_S:g} ms. "
        "A viewer was included in a window if they looked at the clip during it and the clip "
        "ran past its middle. A window was used if it included at least half of those who saw "
        "that clip in that condition."
    )
    windows = (
        each for whole in results.map_sources.values() for each in (whole.windows or {}).values()
    )
    if sizes := [len(each.participants) for each in windows if isinstance(each, HumanMap)]:
        yield f"The windows that were used had {between(pd.Series(sizes), 'viewer')}."
    if len(results.windows):
        yield (
            "Clips were compared window by window, and a clip’s score was the mean over its "
            "windows. In scores on fixations, each piece counted as one fixation."
        )
        yield from dict.fromkeys(text for kind, text in _MODELS.items() if kind in model_kinds)
    if results.summary["note"].str.contains(TAKEN_WHOLE).any():
        yield "Where a clip was compared with a still image, it had one map of its whole length."


def window_statistics(results: Results) -> Iterator[str]:
    if len(results.synchrony):
        yield (
            "Agreement between viewers was the correlation of each viewer’s map of a window with "
            "that of the other viewers, averaged over viewers, windows and clips."
        )
        if results.synchrony["gain_low"].count():
            yield f"Its gain over the higher chance level had a {level(results)} t interval."
    tables = [each for each in (results.comparisons_over_time, results.synchrony) if len(each)]
    others = {
        "chance": f"the same moment of up to {OTHER_WINDOWS} other clips",
        "chance_moments": f"up to {OTHER_WINDOWS} other windows of its own clip",
    }
    if met := [words for key, words in others.items() if any(t[key].count() for t in tables)]:
        yield f"For chance, a window was compared with {', and separately with '.join(met)}."
    if any(table["low"].count() for table in tables):
        yield "The statistics treated clips and viewers as independent units, but not windows."


def synchrony_verdict(results: Results) -> Verdict | None:
    """Whether viewers agree more at one moment than across moments and across clips."""
    if results.synchrony.empty:
        return None
    question = "Did viewers of a clip look at the same places at the same moments?"
    table = titled(results, results.synchrony)
    text = (
        "At the same moment, the correlation between one viewer’s map and that of the other "
        f"viewers was {span(table['value'], 2)}"
        f"{f' in the {len(table)} conditions' * (len(table) > 1)}."
    )
    others = {"chance_moments": "other moments of the same clip", "chance": "other clips"}
    if chances := joined(
        f"{span(table[column], 2)} with maps from {other}"
        for column, other in others.items()
        if table[column].count()
    ):
        text += f" For comparison, it was {chances}, which shows what chance gives."
    if (tested := table.dropna(subset="gain_low")).empty:
        need = "A test needs at least two clips that each last for two windows or more."
        return Verdict(question, "Not tested", f"{text} {need}", [])
    clear = tested.loc[tested["gain_low"] > 0, "title"]
    every = len(clear) == len(table)
    where = "" if every or clear.empty else f" for {joined(f'“{name}”' for name in clear)}"
    text += (
        f" The gain over chance was {span(tested['gain'], 2)}, and its "
        f"{level(results)} interval {'lay' if len(clear) else 'did not lie'} wholly above "
        f"zero{where}."
    )
    if clear.empty:
        text += too_few(tested["n_scenes"].max(), "clip")
    verdict = "Yes" if every else "In some conditions" if len(clear) else "No clear evidence"
    return Verdict(question, verdict, text, [], holds=every)


def synchrony_table(results: Results) -> TextTable:
    def with_interval(value: float, low: float, high: float) -> Cell:
        return Cell(number(value), "" if pd.isna(low) else f"{number(low)} to {number(high)}")

    table = titled(results, results.synchrony) if len(results.synchrony) else results.synchrony
    rows: list[dict[str, Cell | str]] = [
        {
            "Condition": row["title"],
            "#Clips": str(row["n_scenes"]),
            "#Same moment": with_interval(row["value"], row["low"], row["high"]),
            "#Other moments": number(row["chance_moments"]),
            "#Other clips": number(row["chance"]),
            "#Gain over chance": with_interval(row["gain"], row["gain_low"], row["gain_high"]),
        }
        for row in table.to_dict("records")
    ]
    note = (
        "Each figure is the mean CC between one viewer’s map of a window and the other viewers’ "
        "map. The gain is the figure for the same moment minus the higher of the other two. The "
        f"{level(results)} intervals allow for the choice of clips and of participants, and are "
        "not corrected for the number of conditions."
    )
    return text_table("Agreement between viewers of a clip", rows, [note])
