"""Small tables that sum up the long ones."""

from typing import Any

import pandas as pd

from gazelab.analysis.report.wording import titled
from gazelab.analysis.results import Results

TableRows = list[dict[Any, Any]]
TASK_AND_MODALITY = ["task", "modality"]
_MOST_AREAS = 12


def conditions(results: Results) -> TableRows:
    """How each task and modality was viewed, over its included trials."""
    trials, each = results.trials, [*TASK_AND_MODALITY, "participant", "trial"]
    error = trials["count_error"].astype(float)
    shown = trials.assign(
        error=error,
        right=100 * (error == 0).astype(float).where(error.notna()),
        count=trials["response"].astype(float),
        fixated_s=trials["fixations"] * trials["mean_fixation_s"],
    )
    by_trial = shown[trials["included"]].groupby(each)
    kept = by_trial[["off_image_percent", "loss_percent", "count", "error", "right"]].mean()
    kept["fixations"] = by_trial["fixations"].sum()
    kept["mean_fixation_s"] = by_trial["fixated_s"].sum(min_count=1) / kept["fixations"]
    table = (
        trials.groupby(each, sort=False)["included"]
        .any()
        .groupby(TASK_AND_MODALITY, sort=False)
        .agg(trials="size", included="sum")
        .join(kept.groupby(TASK_AND_MODALITY).mean())
    )
    return titled(results, table.reset_index()).to_dict("records")


def responses(results: Results) -> TableRows:
    """Each task's included responses by name. Spoken counts are among the `conditions`."""
    kept = results.responses.query("response_included and response_kind != 'count'")
    rated = kept["response"].where(kept["response_kind"] == "rating")
    figures = pd.DataFrame(
        {
            "missed": 100.0 * (kept["response"].isna() & kept["rt_s"].isna()),
            "right": 100 * kept["correct"],
            "right_rt_s": kept["rt_s"].where(kept["correct"] == 1),
            "rating": rated.astype(float),
        }
    )
    return (
        figures.join(kept[["task", "response_name", "response_kind", "rt_s"]])
        .groupby(["task", "response_name"], sort=False)
        .agg(
            kind=("response_kind", "first"),
            trials=("missed", "size"),
            missed=("missed", "mean"),
            right=("right", "mean"),
            rt_s=("rt_s", "median"),
            right_rt_s=("right_rt_s", "median"),
            rating=("rating", "mean"),
        )
        .reset_index()
        .to_dict("records")
    )


def area_means(areas: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Means over trials. The first look is a latency only where the eyes began outside."""
    inside = areas["started_inside"].astype(bool)
    return (
        areas.assign(
            looked=100.0 * areas["looked"].astype(float),
            first_saccade=100 * areas["first_saccade_to_area"].astype(float),
            inside=100.0 * inside,
            first_fixation_s=areas["first_fixation_s"].mask(inside),
        )
        .groupby(keys, sort=False)
        .agg(
            trials=("looked", "size"),
            dwell_percent=("dwell_percent", "mean"),
            area_percent=("area_percent", "mean"),
            looked_percent=("looked", "mean"),
            started_inside_percent=("inside", "mean"),
            first_fixation_s=("first_fixation_s", "mean"),
            visits=("visits", "mean"),
            first_visit_s=("first_visit_s", "mean"),
            first_saccade_percent=("first_saccade", "mean"),
        )
        .reset_index()
    )


def common_areas(results: Results) -> TableRows:
    """The areas that most scenes have. Those with a tag are given together, under it."""
    areas = results.areas[(results.areas["tags"] == "") | results.areas["combined"]]
    names = areas["area"].value_counts().index[:_MOST_AREAS]
    means = area_means(areas[areas["area"].isin(names)], ["area", *TASK_AND_MODALITY])
    return titled(results, means.sort_values(["area", *TASK_AND_MODALITY])).to_dict("records")


def rank_matrices(results: Results) -> dict[str, dict[tuple[str, str], float]]:
    """For each kind of map, Spearman's correlation between two metrics over all pairs of maps."""
    ranks = results.rank_agreement.dropna(subset="spearman")
    return {
        str(kind): {(a, b): rho for a, b, rho in rows[["metric_a", "metric_b", "spearman"]].values}
        for kind, rows in ranks[ranks["over"] == "scenes"].groupby("maps")
    }
