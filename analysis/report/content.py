"""What the report says, worked out once for both the page and the manuscript's files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gazelab.analysis.report import (
    cautions,
    comparison_rows,
    overview_tables,
    robustness,
    verdicts,
    wording,
)
from gazelab.analysis.report.area_summaries import area_columns, areas_table
from gazelab.analysis.report.centre_bias_verdicts import against_centre_bias, behind
from gazelab.analysis.report.checklist import GUIDELINE
from gazelab.analysis.report.clip_text import synchrony_table, synchrony_verdict
from gazelab.analysis.report.comparison_rows import ComparisonRow
from gazelab.analysis.report.effect_answers import EffectAnswer, effect_answers
from gazelab.analysis.report.effect_tables import clusters_table, effects_table, levels_table
from gazelab.analysis.report.methods_text import MethodsText, count_scoring, methods_of
from gazelab.analysis.report.text_table import TextTable
from gazelab.analysis.results import Results

_MOST_EXCLUSIONS = 200


@dataclass(frozen=True)
class ReportContent:
    results: Results
    effects: list[EffectAnswer]
    tables: Mapping[wording.ScoredOn, list[ComparisonRow]]
    """Of the comparisons."""
    claims: list[verdicts.Verdict]
    against_centre: Mapping[str, verdicts.Verdict]
    """By the name of a model's comparison."""
    synchrony: verdicts.Verdict | None
    summaries: Mapping[str, TextTable]
    """The other tables that a manuscript gets, by name. None is empty."""
    methods: MethodsText

    def template_values(self) -> dict[str, Any]:
        """For the page's sections. `sections` has the title of each that there is data for."""
        results, protocol = self.results, self.results.study.protocol
        ranks = robustness.rank_matrices(results)
        stable = robustness.stabilities(results)
        sections = {
            "answer": "Answer",
            "effects": "Effects" * bool(self.effects),
            "comparisons": "Comparisons" * bool(self.tables),
            "over_time": "Over time" * bool(self.synchrony or len(results.comparisons_over_time)),
            "behaviour": "Behaviour",
            "robustness": "Robustness" * bool(ranks or stable),
            "scenes": "Scenes",
            "scanpaths": "Scanpaths",
            "areas": "Areas" * (not results.areas.empty),
            "quality": "Data quality",
            "participants": "Participants",
            "methods": "Methods",
        }
        exclusions = wording.titled(results, results.exclusions.head(_MOST_EXCLUSIONS))
        return vars(self) | {
            "sections": {name: title for name, title in sections.items() if title},
            "protocol": protocol,
            "ranks": ranks,
            "stabilities": stable,
            "guideline": GUIDELINE,
            "behind": behind,
            "robustness": robustness,
            "published": {n: c.published for n, c in protocol.comparisons.items() if c.published},
            "count_scoring": count_scoring(results),
            "exclusions": exclusions.fillna({"trial": 0}).to_dict("records"),
            "area_columns": area_columns(results.areas),
            "levels_table": levels_table,
            "cautions": cautions,
            "verdicts": verdicts,
            "overview_tables": overview_tables,
            "comparison_rows": comparison_rows,
        }


def content_of(results: Results) -> ReportContent:
    effects = effect_answers(results)
    summaries = {
        "effects": effects_table(results, effects),
        "clusters": clusters_table(effects),
        "synchrony": synchrony_table(results),
        "responses": overview_tables.responses_table(results),
        "areas": areas_table(results),
        "pupil": overview_tables.pupil_table(results),
    }
    return ReportContent(
        results,
        effects,
        comparison_rows.tables_of(results),
        list(verdicts.judged_contrasts(results)),
        against_centre_bias(results),
        synchrony_verdict(results),
        {name: table for name, table in summaries.items() if table.rows},
        methods_of(results),
    )
