"""The methods text on the statistics of maps, and on what in them is approximate."""

from collections.abc import Iterator

from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.report.centre_bias_verdicts import against_centre_bias
from gazelab.analysis.report.clip_text import window_statistics
from gazelab.analysis.report.comparison_rows import has_statistics, rows_of
from gazelab.analysis.report.wording import level
from gazelab.analysis.results import Results
from gazelab.analysis.statistics.chance_level import OTHER_SCENES
from gazelab.analysis.statistics.convergence import MOST_WINDOWS
from gazelab.analysis.statistics.resampling import FEW_RESAMPLES, most_bootstraps


def map_statistics(results: Results) -> Iterator[str]:
    rows = [row for row in rows_of(results, "binary") if row.n_scenes]
    if not has_statistics(rows):
        yield from window_statistics(results)
        return
    settings = results.study.protocol.analysis.statistics
    yield "Values are means over scenes."
    if results.statistics["low"].count():
        yield (
            f"Their {level(results)} t intervals combine the spread between scenes with a "
            "bootstrap of participants within groups. The chance level is the same comparison "
            "between different scenes."
        )
    yield from window_statistics(results)
    if any(not row.source for row in rows):
        yield (
            "For two groups of viewers, the ceiling is the score when the viewers are reassigned "
            "to the conditions at random, with the groups’ sizes unchanged "
            f"({settings.resamples} resamples, seed "
            f"{settings.seed}). This also gives a permutation test, corrected over metrics by the "
            "maximum statistic and over comparisons by Bonferroni’s method."
        )
    if any(row.source and row.ceiling_viewers for row in rows):
        yield "For a model, the ceiling is the score between two halves of the viewers."
    if results.contrasts["p_value"].count():
        yield "Contrasts are one-sided tests, paired by scene, with Holm’s correction."
        yield "In clips, they use the windows that both comparisons have." * bool(
            len(results.windows)
        )
    if against_centre_bias(results):
        yield (
            "A model was compared with the centre bias by two-sided t tests, paired by scene, with "
            "Holm’s correction over the scores. These tests treat the viewers as fixed."
        )


def approximations(results: Results) -> Iterator[str]:
    rows = [row for row in rows_of(results, "binary") if row.n_scenes]
    if len(results.maps) or len(results.areas):
        yield "Widths in degrees were turned into pixels at the scale of the screen’s centre."
    if rows:
        yield "Smooth maps were scored in cells of up to 4 × 4 of their pixels."
    if not has_statistics(rows):
        return
    asked = results.study.protocol.analysis.statistics.resamples
    humans = (each for each in results.map_sources.values() if isinstance(each, HumanMap))
    of_clips = all(each.windows is not None for each in humans)
    apart = "0.8 sigma" if of_clips else "0.5 to 0.8 sigma"
    few, most = min(asked, FEW_RESAMPLES), min(asked, most_bootstraps(of_clips))
    still = "still scene" if results.dataset.is_clip.any() else "scene"
    others = f" For chance, each {still} was compared with up to {OTHER_SCENES} others."
    yield (
        "Chance levels, ceilings and all resamples were scored on a coarser grid, with nodes about "
        f"{apart} apart.{others * (not of_clips)} The bootstrap had {most} resamples, whose "
        "scores were approximated from each viewer’s influence. The ceilings of models and of "
        f"scores on fixations had {few} shuffles, and the curves of convergence "
        f"{min(asked, FEW_RESAMPLES // 2)}. Where there were many scenes, each took a share of "
        "these shuffles."
    )
    if len(results.comparisons_over_time):
        yield f"Convergence took up to {MOST_WINDOWS} windows of a clip."
