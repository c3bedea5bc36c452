"""The few lines of an analysis that a command prints."""

from typing import Any

from gazelab.analysis.comparisons.summary_tables import shows_combined
from gazelab.analysis.effects.sentences import effect_cautions, effect_sentence
from gazelab.analysis.last_analysis import Headlines
from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS
from gazelab.analysis.results import Results


def headlines_of(results: Results) -> Headlines:
    people = results.participants["participant_included"]
    trials = results.trials.groupby(["participant", "trial"])["included"].any()
    label = "" if results.gaze == "human" else f"{results.gaze.upper()} gaze: "
    tables: dict[str, list[Any]] = {}
    for kind, rows in results.summary.groupby("maps", sort=False):
        scores = [*AGREEMENT_METRICS, *["combined"] * bool(shows_combined(rows))]
        shown = rows[["comparison", "n_scenes", *scores]].astype(dict.fromkeys(scores, float))
        tables[str(kind)] = shown.to_dict("records")
    noted = results.summary[results.summary["note"] != ""].drop_duplicates("comparison")
    return {
        "included": f"{label}{people.sum()} of {len(people)} participants and {trials.sum()} of "
        f"{len(trials)} trials are included.",
        "effects": {
            row["effect"]: [effect_sentence(row), *effect_cautions(row)]
            for _, row in results.effects.iterrows()
        },
        "tables": tables,
        "notes": [*results.notes, *map("{}: {}".format, noted["comparison"], noted["note"])],
    }
