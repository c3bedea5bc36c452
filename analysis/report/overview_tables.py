"""Small tables that sum up the long ones."""

from typing import Any

import pandas as pd

from gazelab.analysis.report.text_table import Cell, TextTable, text_table
from gazelab.analysis.report.wording import number, titled
from gazelab.analysis.results import Results

TableRows = list[dict[Any, Any]]
TASK_AND_MODALITY = ["task", "modality"]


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
    if "pursuits" in trials:
        pursued = ["pursuits", "pursuit_s"]
        kept[pursued] = by_trial[pursued].sum(min_count=1).astype(float)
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


def responses_table(results: Results) -> TextTable:
    found, rows = responses(results), []
    scored, rated = (any(pd.notna(row[name]) for row in found) for name in ("right", "rating"))
    for row in found:
        name, kind = row["response_name"], row["kind"]
        cells: dict[str, Cell | str] = {
            "Task": row["task"],
            "Response": name + f" ({kind})" * (kind != name),
            "#Trials": str(row["trials"]),
            "#No answer (%)": number(row["missed"], 1),
            "#Median RT (ms)": number(1000 * row["rt_s"], 0),
        }
        if scored:
            cells["#Right (%)"] = number(row["right"], 1)
            cells["#Median RT if right (ms)"] = number(1000 * row["right_rt_s"], 0)
        if rated:
            cells["#Mean rating"] = number(row["rating"], 2)
        rows.append(cells)
    note = (
        "A reaction time (RT) runs from the onset of the step that took the response. A response "
        "counts even if its trial’s gaze was lost."
    )
    return text_table("Responses over all included participants’ trials", rows, [note])


def pupil_table(results: Results) -> TextTable:
    """How much of the pupil was measured in each task and modality, if any was."""
    shown = results.observations.query("first_of_display and included")
    if not shown["pupil_change"].count():
        return text_table("", [])
    rows: list[dict[str, Cell | str]] = []
    for title, own in titled(results, shown).groupby("title", sort=False):
        measured = own.dropna(subset="pupil_change")
        causes = own.loc[own["pupil_change"].isna(), "pupil_missing"].value_counts().items()
        rows.append(
            {
                "Condition": str(title),
                "#With a value": f"{len(measured):,} of {len(own):,}",
                "#Bridged (%)": number(measured["pupil_bridged_percent"].mean(), 1),
                "#Lost (%)": number(measured["pupil_lost_percent"].mean(), 1),
                "#Luminance (0 to 1)": number(own["luminance"].mean()),
                "Without a value": "; ".join(f"{why} ({n})" for why, n in causes) or "none",
            }
        )
    note = (
        "Bridged time was filled in by a straight line, as over a blink, and lost time was left "
        "out. Luminance is that of the whole screen, from the images’ values. Light moves the "
        "pupil far more than thought does."
    )
    return text_table("The pupil in the included presentations", rows, [note])
