"""Who and what is left out by the protocol's rules, and why."""

from collections.abc import Iterable, Sequence

import pandas as pd

from gazelab.protocols.analysis_settings import Exclusions
from gazelab.session.folder import Session

_Rule = tuple[str, str, float | None, str]
"""A column, its name in words, the most that it may be, and its unit."""


def apply_exclusions(
    trials: pd.DataFrame, sessions: Sequence[Session], rules: Exclusions
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The trials and the participants, with `included` and `reason`, and the exclusions."""
    reasons = _past_limits(
        trials,
        ("loss_percent", "data loss", rules.max_trial_loss_percent, "%"),
        ("drift_deg", "drift", rules.max_trial_drift_deg, "°"),
    )
    for own, interrupted, count in zip(
        reasons, trials["interrupted"], trials["on_image_fixations"], strict=True
    ):
        if interrupted and rules.interrupted_trials:
            own.append("interrupted")
        if count < rules.min_trial_fixations:
            own.append(f"{count} fixations on the image is under {rules.min_trial_fixations}")
    trials = _with_reasons(trials, reasons)
    participants = _participants(trials, sessions, rules)

    exclusions = pd.concat([participants[~participants["included"]], trials[~trials["included"]]])
    columns = ["participant", "group", "trial", "task", "scene", "modality", "reason"]
    exclusions = exclusions[columns].astype({"trial": "Int64"}).reset_index(drop=True)

    theirs = trials["participant"].map(participants.set_index("participant")["reason"])
    for own, reason in zip(reasons, theirs, strict=True):
        if reason:
            own.append(f"participant excluded: {reason}")
    return _with_reasons(trials, reasons), participants, exclusions


def _participants(
    trials: pd.DataFrame, sessions: Sequence[Session], rules: Exclusions
) -> pd.DataFrame:
    infos = [session.info for session in sessions]
    figures = (
        trials.assign(excluded=100.0 * ~trials["included"])
        .groupby("participant")
        .agg(
            trials=("trial", "size"),
            excluded_trials_percent=("excluded", "mean"),
            loss_percent=("loss_percent", "mean"),
            accuracy_deg=("accuracy_deg", "mean"),
            rms_s2s_deg=("rms_s2s_deg", "median"),
            drift_deg=("drift_deg", "median"),
        )
    )
    table = pd.DataFrame(
        [(info.participant, info.group, info.status) for info in infos],
        columns=["participant", "group", "status"],
    ).join(figures.astype({"trials": "Int64"}), on="participant")
    reasons = _past_limits(
        table,
        ("loss_percent", "data loss", rules.max_participant_loss_percent, "%"),
        ("accuracy_deg", "accuracy", rules.max_participant_accuracy_deg, "°"),
        (
            "excluded_trials_percent",
            "share of excluded trials",
            rules.max_excluded_trials_percent,
            "%",
        ),
    )
    for own, info, lost in zip(reasons, infos, table["excluded_trials_percent"], strict=True):
        if info.excluded is not None:
            own.append(f"by the researcher: {info.excluded}")
        elif not own and not lost < 100:
            own.append("no usable trial")
    answers = pd.DataFrame([dict(info.answers) for info in infos]).add_prefix("answer_")
    return _with_reasons(table, reasons).join(answers)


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
