"""Who and what is left out by the protocol's rules, and why."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from gazelab.analysis.dataset.displays import DISPLAY_ID, displays_in_motion
from gazelab.analysis.dataset.selection import not_excluded
from gazelab.analysis.dataset.trial_tables import TRIAL_ID, TRIAL_KEY
from gazelab.protocols.schema.analysis import Exclusions
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.folder import Session
from gazelab.session.frames import FRAMES_FILE, frames_unknown
from gazelab.session.quality import SessionQuality, judge

BY_RESEARCHER = "by the researcher: {}"
BRIEF_S = 1.0
"""A display that is over sooner needs no fixation: the eyes need not have moved to it."""
_Rule = tuple[str, str, float | None, str]
"""A column, its name in words, the most that it may be, and its unit."""


def apply_exclusions(
    trials: pd.DataFrame, sessions: Sequence[Session], protocol: Protocol
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The trials and the participants, with who is included and why not, and the exclusions."""
    reasons = trial_reasons(trials, protocol.analysis.exclusions)
    by_hand = {session.info.participant: session.info.excluded_trials for session in sessions}
    unknown = {each.info.participant: frames_unknown(each) for each in not_excluded(sessions)}
    ids = (trials[name] for name in TRIAL_ID)
    for own, who, number, place in zip(reasons, *ids, strict=True):
        if (number, place) in unknown[who]:
            own.append(f"its rows in {FRAMES_FILE} are lost")
        if reason := by_hand[who].get(number):
            own.insert(0, BY_RESEARCHER.format(reason))
    trials = _with_reasons(trials, reasons)
    participants = _participants(trials, sessions, protocol)

    exclusions = pd.concat([participants[~participants["included"]], trials[~trials["included"]]])
    exclusions = exclusions[[*TRIAL_KEY, "reason"]].reset_index(drop=True)
    exclusions = exclusions.astype({"trial": "Int64", "presentation": "Int64"})

    theirs = trials["participant"].map(participants.set_index("participant")["reason"])
    for own, reason in zip(reasons, theirs, strict=True):
        if reason and not own:  # A trial's own reason stays the same as among the exclusions.
            own.append(f"participant excluded: {reason}")
    # A name that the trials have too would stop the two tables from being joined.
    names = {"included": "participant_included", "reason": "participant_reason"}
    return _with_reasons(trials, reasons), participants.rename(columns=names), exclusions


def trial_reasons(trials: pd.DataFrame, rules: Exclusions) -> list[list[str]]:
    """The rules that each presentation breaks."""
    reasons = _past_limits(
        trials,
        ("loss_percent", "data loss", rules.max_trial_loss_percent, "%"),
        ("drift_deg", "drift", rules.max_trial_drift_deg, "°"),
    )
    counts = trials.groupby(DISPLAY_ID)["judged_fixations"].transform("sum")
    kinds = np.where(displays_in_motion(trials), "fixations or pursuits", "fixations")
    for own, interrupted, count, duration_s, looks in zip(
        reasons, trials["interrupted"], counts, trials["trial_duration_s"], kinds, strict=True
    ):
        if interrupted and rules.interrupted_trials:
            own.append("interrupted")
        if count < rules.min_trial_fixations and not 0 < duration_s < BRIEF_S:
            own.append(f"{count} {looks} on the image is under {rules.min_trial_fixations}")
    return reasons


def qualities(
    trials: pd.DataFrame, sessions: Sequence[Session], protocol: Protocol
) -> dict[str, SessionQuality]:
    """What `gazelab status` says of each session that was read, by participant."""
    sampled = trials[trials["samples"].notna()].fillna({"rate_hz": 0}).groupby("participant")
    losses, rates = (sampled[name].agg(list).to_dict() for name in ("loss_percent", "rate_hz"))
    read = {session.info.participant: session for session in not_excluded(sessions)}
    return {
        who: judge(session, protocol, losses.get(who, []), rates.get(who, []))
        for who, session in read.items()
    }


def _participants(
    trials: pd.DataFrame, sessions: Sequence[Session], protocol: Protocol
) -> pd.DataFrame:
    infos, rules = [session.info for session in sessions], protocol.analysis.exclusions
    figures = (
        trials.assign(excluded=100.0 * ~trials["included"])
        .drop_duplicates(DISPLAY_ID)
        .groupby("participant")
        .agg(
            trials=("trial", "nunique"),
            excluded_trials_percent=("excluded", "mean"),
            mean_loss_percent=("loss_percent", "mean"),
            mean_accuracy_deg=("accuracy_deg", "mean"),
            median_rms_s2s_deg=("rms_s2s_deg", "median"),
            median_drift_deg=("drift_deg", "median"),
        )
    )
    table = pd.DataFrame(
        [(info.participant, info.group, info.status) for info in infos],
        columns=["participant", "group", "status"],
    ).join(figures.astype({"trials": "Int64"}), on="participant")
    judged = qualities(trials, sessions, protocol)
    late = {who: each.late_frames_percent for who, each in judged.items()}
    concerns = {who: "; ".join(each.concerns) for who, each in judged.items()}
    table["late_frames_percent"] = table["participant"].map(late).astype(float)
    table["concerns"] = table["participant"].map(concerns).fillna("")
    reasons = _past_limits(
        table,
        ("mean_loss_percent", "data loss", rules.max_participant_loss_percent, "%"),
        ("mean_accuracy_deg", "accuracy", rules.max_participant_accuracy_deg, "°"),
        (
            "excluded_trials_percent",
            "share of excluded trials",
            rules.max_excluded_trials_percent,
            "%",
        ),
    )
    for own, info, lost in zip(reasons, infos, table["excluded_trials_percent"], strict=True):
        if info.excluded is not None:
            own.append(BY_RESEARCHER.format(info.excluded))
        elif not own and not lost < 100:
            own.append("no usable trial")
    return _with_reasons(table, reasons).join(_answers(sessions, protocol))


def _answers(sessions: Sequence[Session], protocol: Protocol) -> pd.DataFrame:
    """Numbers for a number question, unless it once took answers of another kind."""
    answers = pd.DataFrame([dict(session.info.answers) for session in sessions])
    for name, question in protocol.questions.items():
        if question.kind == "number" and name in answers:
            with suppress(ValueError):
                answers[name] = pd.to_numeric(answers[name]).astype(float)
    return answers.add_prefix("answer_")


def _past_limits(table: pd.DataFrame, *rules: _Rule) -> list[list[str]]:
    """Each row's broken rules. A figure that was not measured breaks none."""
    reasons: list[list[str]] = [[] for _ in range(len(table))]
    for column, name, limit, unit in rules:
        for own, value in zip(reasons, table[column], strict=True):
            if limit is not None and value > limit:
                own.append(f"{name} {value:.3g}{unit} is past {limit:g}{unit}")
    return reasons


def _with_reasons(table: pd.DataFrame, reasons: Iterable[list[str]]) -> pd.DataFrame:
    joined = ["; ".join(own) for own in reasons]
    return table.assign(included=[not text for text in joined], reason=joined)
