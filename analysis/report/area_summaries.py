"""The areas' measures and transitions in sum. Each participant counts equally."""

from typing import NamedTuple

import pandas as pd

from gazelab.analysis.areas.dwell_time import NO_LATENCY_IF
from gazelab.analysis.dataset.displays import DISPLAY_ID
from gazelab.analysis.dataset.trial_tables import TRIAL_ID
from gazelab.analysis.report.overview_tables import TASK_AND_MODALITY
from gazelab.analysis.report.text_table import Cell, TextTable, text_table
from gazelab.analysis.report.wording import number, titled
from gazelab.analysis.results import Results

_MOST_AREAS = 12
_TRANSITIONS_OF_SCENE = 8
_FEWEST_TRANSITIONS = 3


class AreaColumn(NamedTuple):
    name: str
    heading: str
    digits: int


AREA_COLUMNS = (
    AreaColumn("participants", "People", 0),
    AreaColumn("dwell_s", "Dwell (s)", 2),
    AreaColumn("dwell_percent", "Dwell (%)", 1),
    AreaColumn("area_percent", "Of the image (%)", 1),
    AreaColumn("looked_percent", "Looked at (%)", 0),
    AreaColumn("started_inside_percent", "Started inside (%)", 0),
    AreaColumn("first_fixation_s", "First look (s)", 2),
    AreaColumn("first_visit_s", "First visit (s)", 2),
    AreaColumn("visits", "Visits", 1),
    AreaColumn("revisits", "Revisits", 1),
    AreaColumn("first_saccade_percent", "First saccade there (%)", 0),
)
_OF_CLIPS = (
    AreaColumn("visible_s", "Visible (s)", 2),
    AreaColumn("visible_dwell_percent", "Dwell while visible (%)", 1),
    AreaColumn("appearance_to_look_s", "First look after appearing (s)", 2),
)


def area_columns(areas: pd.DataFrame) -> tuple[AreaColumn, ...]:
    return *AREA_COLUMNS, *(column for column in _OF_CLIPS if column.name in areas)


def area_means(areas: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The `area_columns` as means of participants' means, and their SDs as `dwell_s_sd` and so on.

    A first look is a latency only where the eyes were outside at its time zero.
    """
    areas = areas[areas["looked"].notna()]  # In a clip, an area may never have appeared.
    latencies = {
        name: areas[name].mask(areas[inside].astype(bool))
        for name, inside in NO_LATENCY_IF.items()
        if name in areas
    }
    measures = [column.name for column in area_columns(areas)[1:]]
    figures = areas.assign(
        looked_percent=100.0 * areas["looked"].astype(float),
        first_saccade_percent=100 * areas["first_saccade_to_area"].astype(float),
        started_inside_percent=100.0 * areas["started_inside"].astype(float),
        **latencies,
    ).astype(dict.fromkeys(measures, float))
    each = figures.groupby([*keys, "participant"], sort=False)[measures].mean()
    over = each.groupby(keys, sort=False)
    spreads = over.std().drop(columns="area_percent").add_suffix("_sd").round(3)
    return over.mean().assign(participants=over.size()).join(spreads).reset_index()


def areas_table(results: Results) -> TextTable:
    """The areas that most scenes have. Those with a tag are given together, under it."""
    areas = results.areas[(results.areas["tags"] == "") | results.areas["combined"]]
    names = areas["area"].value_counts().index[:_MOST_AREAS]
    means = area_means(areas[areas["area"].isin(names)], ["area", *TASK_AND_MODALITY])
    rows = []
    for row in titled(results, means.sort_values(["area", *TASK_AND_MODALITY])).to_dict("records"):
        cells: dict[str, Cell | str] = {"Area": row["area"], "Condition": row["title"]}
        for name, heading, digits in area_columns(areas):
            sd = row.get(f"{name}_sd")
            below = "" if pd.isna(sd) else f"SD {number(sd, digits)}"
            cells[f"#{heading}"] = Cell(number(row[name], digits), below)
        rows.append(cells)
    note = (
        "Each participant’s trials were averaged first, and the SD is over participants. Two means "
        "can differ by chance. To test a difference, add it to the protocol’s effects."
    )
    return text_table("Areas of interest over all scenes", rows, [note])


def common_transitions(results: Results) -> pd.DataFrame:
    """The most frequent in each scene and condition. Several images at once share theirs."""
    trials = results.trials
    steps = results.transitions[[*TRIAL_ID, "from_area", "to_area", "count"]]
    shown = trials[[*DISPLAY_ID, "scene", *TASK_AND_MODALITY]].drop_duplicates()
    found = steps.merge(trials[[*TRIAL_ID, "display"]]).merge(shown)
    condition = ["scene", *TASK_AND_MODALITY]
    counts = found.groupby([*condition, "from_area", "to_area"])["count"].sum().reset_index()
    often = counts.sort_values([*condition, "count"], ascending=[True, True, True, False])
    each = _TRANSITIONS_OF_SCENE // len(shown.groupby(TASK_AND_MODALITY))
    return titled(results, often.groupby(condition).head(max(each, _FEWEST_TRANSITIONS)))
