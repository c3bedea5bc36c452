"""The effects, their levels and their clusters as tables for people."""

from collections.abc import Sequence

from gazelab.analysis.effects.selection import effect_rows
from gazelab.analysis.effects.sentences import unit_words
from gazelab.analysis.report.effect_answers import EffectAnswer
from gazelab.analysis.report.text_table import Cell, TextTable, text_table
from gazelab.analysis.report.wording import NOTHING, capitalised, level, number, p_text, seconds
from gazelab.analysis.results import Results
from gazelab.protocols.schema.pupil import PUPIL_MEASURES

Row = dict[str, Cell | str]


def effects_table(results: Results, answers: Sequence[EffectAnswer]) -> TextTable:
    rows: list[Row] = []
    notes = [
        f"Each difference is the first level minus the second, with its {level(results)} interval "
        "below it. The corrected p is Holm’s. A difference of percentages is in percentage points."
    ]
    for each in answers:
        row, other = each.row, each.effect.interaction
        first, second = (other or each.effect).levels
        what = each.subject + f", where {row['where']}" * bool(row["where"])
        what += ", {} minus {}".format(*each.effect.levels) * bool(other)
        unit = unit_words(row["unit"])[0].strip()
        names = "first_mean", "second_mean", "difference", "low", "high"
        figures = each.figures(*(row[name] for name in names)) if each.estimated else [NOTHING] * 5
        rows.append(
            {
                "Effect": Cell(each.name, capitalised(what) + f" ({unit})" * bool(unit)),
                "Levels": f"{first} and {second}",
                "#First mean": figures[0],
                "#Second mean": figures[1],
                "#Difference": Cell(figures[2], "{} to {}".format(*figures[3:]) * each.estimated),
                "#df": number(row["df"], 1),
                "#p": p_text(row["p_value"]),
                "#Corrected p": p_text(row["p_adjusted"]),
                "#Participants": str(row["n_participants"]),
                "#Items": str(row["n_items"] or NOTHING),
            }
        )
        said = [f"No estimate. {each.answer}"] * (not each.estimated) + each.cautions
        notes.append(f"{each.name}: {' '.join(said)}" * bool(said))
    return text_table("Effects", rows, notes)


def levels_table(answer: EffectAnswer) -> TextTable:
    """Of an effect that has an estimate."""
    unit = unit_words(answer.row["unit"])[0].strip()
    spreads, rows = answer.participant_means.std(), []
    for cell, each in enumerate(answer.levels.to_dict("records")):
        mean, low, high, sd = answer.figures(each["mean"], each["low"], each["high"], spreads[cell])
        row: Row = {
            "Level": each["level"],
            "#Mean" + f" ({unit})" * bool(unit): mean,
            f"#{level(answer.results)} interval": f"{low} to {high}",
            "#SD over participants": sd,
            "#Participants": str(each["n_participants"]),
            "#Values": f"{each['n_observations']:,}",
        }
        rows.append(row)
    if answer.effect.measure in PUPIL_MEASURES:
        shown = effect_rows(answer.results.observations, answer.effect)
        by_level = shown.dropna(subset=answer.effect.measure).groupby("level", observed=False)
        means = by_level[["pupil_bridged_percent", "luminance"]].mean().to_numpy(float)
        for row, (bridged, luminance) in zip(rows, means, strict=True):
            row |= {"#Bridged (%)": number(bridged, 1), "#Luminance (0 to 1)": number(luminance)}
    for row, missing in zip(rows, answer.levels["missing"], strict=True):
        row["Missing"] = missing or "none"
    return text_table(capitalised(answer.subject), rows)


def clusters_table(answers: Sequence[EffectAnswer]) -> TextTable:
    """Every cluster that stands, or else an effect's strongest."""
    rows: list[Row] = []
    notes = [
        "The table lists each cluster that is significant after the correction. For an effect "
        "with none, it lists the strongest. The mass is the sum of the cluster’s t values, and is "
        "positive where the first level is higher. A cluster’s edges do not show when a "
        "difference begins or ends."
    ]
    for each in (answer for answer in answers if len(answer.clusters)):
        found = each.clusters.dropna(subset="p_value")
        shown = found[found["stands"]] if found["stands"].any() else found.nsmallest(1, "p_value")
        rows += [
            {
                "Effect": each.name,
                "Time zero": cluster["align"],
                "#From (s)": seconds(cluster["start_s"]),
                "#To (s)": seconds(cluster["end_s"]),
                "#Mass": number(cluster["mass"], 1),
                "#p": p_text(cluster["p_value"]),
                "#Corrected p": p_text(cluster["p_adjusted"]),
            }
            for cluster in shown.to_dict("records")
        ]
        notes += [
            f"{each.name}: {note}" for note in each.clusters["note"].dropna().unique() if note
        ]
    return text_table("Clusters in the time courses", rows, notes)
