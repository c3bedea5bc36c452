"""The report's figures. Each is a new Matplotlib `Figure`, to change or save as you like."""

import textwrap
from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gazelab.analysis.maps.overlay import PREVIEW_PX, backdrop, heat_overlay, shrunk
from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS
from gazelab.analysis.report.clip_figures import draw_clip, draw_comparisons, draw_synchrony
from gazelab.analysis.report.comparison_rows import (
    has_moments,
    has_statistics,
    rows_of,
    scale,
    tables_of,
)
from gazelab.analysis.report.effect_answers import EffectAnswer, effect_answers
from gazelab.analysis.report.effect_figure import draw_effect
from gazelab.analysis.report.figure_layout import (
    BAND,
    BLUE,
    COLOURS,
    GREY,
    INK,
    MARKERS,
    ORANGE,
    WIDTH_IN,
    FigureLayout,
    fitted,
    legend_height_in,
)
from gazelab.analysis.report.wording import (
    METRICS,
    TABLE_TITLES,
    ScoredOn,
    has_modalities,
    level,
    metrics_of,
    stamp,
    titled,
)
from gazelab.analysis.results import Results
from gazelab.errors import ArgumentError, GazelabError, suggest

__all__ = [
    "agreement",
    "available",
    "comparisons_over_time",
    "convergence",
    "effect",
    "quality",
    "scene",
    "sensitivity",
    "synchrony",
]
_MOST_NAMED = 40
_VARIED = {
    "binarise": "Binarisation: method and share",
    "sigma_deg": "Sigma of the Gaussian",
    "map_window_s": "Length of a clip’s windows",
}
_QUALITY = {
    "mean_accuracy_deg": "Accuracy (°)",
    "median_rms_s2s_deg": "Precision (°)",
    "mean_loss_percent": "Data loss (%)",
    "median_drift_deg": "Drift (°)",
}


def available(results: Results) -> dict[str, Callable[[], Figure]]:
    """The figures that these results have data for, by file name, each drawn when called."""
    return drawings_of(results, effect_answers(results))


def drawings_of(results: Results, effects: list[EffectAnswer]) -> dict[str, Callable[[], Figure]]:
    found: dict[str, Callable[[], Figure]] = {
        f"effect-{each.number}": partial(draw_effect, each) for each in effects if each.estimated
    }
    found |= {
        f"agreement-{kind}": partial(agreement, results, kind)
        for kind, rows in tables_of(results).items()
        if any(row.n_scenes for row in rows)
    }
    for figure, table in (
        (scene, results.maps),
        (synchrony, results.synchrony),
        (convergence, results.convergence),
        (sensitivity, results.sensitivity.filter(AGREEMENT_METRICS)),
        (quality, results.participants[list(_QUALITY)]),
    ):
        if table.notna().any(axis=None):
            found[figure.__name__] = partial(figure, results)
    if len(over_time := results.comparisons_over_time) and _scored(over_time, "continuous", "cc"):
        found["comparisons-over-time"] = partial(comparisons_over_time, results)
    return found


def effect(results: Results, name: str | None = None) -> Figure:
    """An effect, by default the first: its levels, their difference and any time course."""
    answers = {each.name: each for each in effect_answers(results)}
    _need(len(answers), "effects. Add some to the protocol")
    name = next(iter(answers)) if name is None else name
    if name not in answers:
        raise ArgumentError(f"There is no effect {name}. {suggest(name, answers)}")
    _need(answers[name].estimated, f"estimate of it. {answers[name].answer.rstrip('.')}")
    return draw_effect(answers[name])


def agreement(results: Results, maps: ScoredOn = "binary") -> Figure:
    """Each comparison's value and interval between its chance level and its ceiling."""
    rows = rows_of(results, maps)
    _need(len(rows), "comparisons. Add some to the protocol")
    if maps == "fixations":
        _need(len(results.predictions.columns), "scores on fixations. Analyse without quick")
    top_in, row_in, left_in, pitch_in = 0.28, 0.32, 1.72, 1.055
    bottom_in = top_in + row_in * len(rows)
    layout = FigureLayout(bottom_in + 0.5, stamp(results))
    for place, row in enumerate(rows):
        y_in = top_in + row_in * (place + 0.5)
        name = fitted(row.name, 28, 1 if row.source else 2)
        layout.text(left_in - 0.08, y_in - 0.055 * bool(row.source), name, ha="right")
        if row.source:
            source = fitted(row.source, 36, 1)
            layout.text(left_in - 0.08, y_in + 0.07, source, ha="right", size=5.5, color=GREY)
        if not row.n_scenes:
            layout.text(left_in + 0.05, y_in, "no result", color=GREY)
    y = np.arange(len(rows))
    for column, metric in enumerate(rows[0].scores):
        title = METRICS[metric].title + " (low is good)" * METRICS[metric].lower_is_better
        axes = layout.panel(left_in + pitch_in * column, top_in, 0.93, bottom_in - top_in, title)
        axes.set(xlim=scale(rows, metric), ylim=(len(rows) - 0.5, -0.5))
        axes.yaxis.set_visible(False)
        of = pd.DataFrame(vars(row.scores[metric]) for row in rows)
        axes.plot(*_spans(of["chance"], of["ceiling"]), color=BAND, lw=8, solid_capstyle="butt")
        axes.plot(*_spans(of["low"], of["high"]), color=BLUE, lw=1.3, solid_capstyle="butt")
        if any(map(has_moments, rows)):
            (moments,) = axes.plot(of["chance_moments"], y, "x", color=INK, ms=3.8, mew=0.9)
        marks = (
            axes.plot(of["chance"], y, "|", color=INK, ms=8, mew=1.2)[0],
            axes.plot(of["ceiling"], y, "D", color=ORANGE, mfc="white", ms=3.8, mew=1)[0],
            axes.plot(of["value"], y, "o", color=BLUE, ms=3.4)[0],
        )
    subject = "fixations" if maps == "fixations" else f"{maps} maps"
    entries = {f"Mean on {subject}": marks[2]}
    if has_statistics(rows):
        entries |= {f"{level(results)} interval": axes.lines[1], "Chance": marks[0]}
        if any(map(has_moments, rows)):
            entries["Chance: other moments"] = moments
        entries |= {"Ceiling": marks[1]}
    layout.legend(bottom_in + 0.26, entries, len(entries))
    return layout.figure


def scene(results: Results, name: str | None = None) -> Figure:
    """One scene, by default the first: each stimulus, its heatmaps, and their binary maps.

    A clip has the heatmaps of up to six of its windows instead.
    """
    _need(len(results.maps), "maps. Analyse without quick, and with some trial included")
    names = list(results.maps["scene"].unique())
    name = names[0] if name is None else name
    if name not in names:
        raise ArgumentError(f"There are no maps of scene {name}. {suggest(name, names)}")
    study, own = results.study, results.maps[results.maps["scene"] == name]
    if any(study.scenes[name].images[modality].clip for modality in own["modality"]):
        return draw_clip(results, name)
    shown = {
        modality: rows
        for modality in study.scenes[name].images
        if (rows := own[own["modality"] == modality].to_dict("records"))
    }
    columns = 1 + max(map(len, shown.values()))
    pitch_in, (height, width) = (WIDTH_IN - 0.04) / columns, study.scenes[name].shape
    tall_in = min((pitch_in - 0.05) * height / width, 2.2)
    letters = int(17 * pitch_in)
    titles = {
        row.file: row.source or f"{row.condition} (n = {row.viewers})" for row in own.itertuples()
    }
    # Conditions often differ in one word, which must not be cut.
    lines = min(max(len(textwrap.wrap(str(title), letters)) for title in titles.values()), 4)
    more_in = 0.12 * (lines - 1)
    band_in = 2 * tall_in + 0.32 + more_in
    layout = FigureLayout(band_in * len(shown), stamp(results))

    def tile(column: int, y_in: float, pixels: Any, title: str = "") -> None:
        x_in = 0.045 + pitch_in * column
        layout.picture(x_in, y_in, pitch_in - 0.05, tall_in, pixels)
        words = fitted(title, letters, lines)
        layout.text(x_in + pitch_in / 2 - 0.025, y_in - 0.09 - more_in / 2, words, ha="center")

    for band, (modality, rows) in enumerate(shown.items()):
        y_in = band_in * band + 0.22 + more_in
        stimulus = shrunk(study.pixels(name, modality), PREVIEW_PX)
        tile(0, y_in, stimulus, name + f", {modality}" * has_modalities(results))
        layout.text(pitch_in - 0.05, y_in + 1.5 * tall_in + 0.05, "Binary maps", ha="right")
        under = backdrop(stimulus)
        for column, row in enumerate(rows, 1):
            drawn = results.drawn_map(results.map_ids[row["file"]])
            heat, mask = drawn.preview(), shrunk(drawn.binary(), PREVIEW_PX).view(np.uint8)
            tile(column, y_in, heat_overlay(heat, under), str(titles[row["file"]]))
            tile(column, y_in + tall_in + 0.05, np.dstack([255 * mask] * 3))
    return layout.figure


def synchrony(results: Results) -> Figure:
    """How far each condition's viewers agree over clip time, with the chance levels."""
    _need(len(results.synchrony), "synchrony. It needs resamples and two viewers of a clip")
    return draw_synchrony(results)


def comparisons_over_time(
    results: Results, maps: ScoredOn = "continuous", metric: str = "cc"
) -> Figure:
    """Each comparison of clips over clip time, with its interval, chance levels and ceiling."""
    table = results.comparisons_over_time
    _need(len(table), "comparisons over time. They need resamples, and clips on both sides")
    if maps not in TABLE_TITLES or metric not in metrics_of(maps):
        raise ArgumentError(f"There is no {metric} on {maps}. {suggest(metric, metrics_of(maps))}")
    _need(_scored(table, maps, metric), f"window with a score of {metric}")
    return draw_comparisons(results, maps, metric)


def _scored(table: pd.DataFrame, maps: str, metric: str) -> int:
    return int(table.loc[(table["maps"] == maps) & (table["metric"] == metric), "value"].count())


def convergence(results: Results, metric: str = "cc") -> Figure:
    """How alike the maps of two separate groups of viewers become as the groups grow."""
    _need(len(results.convergence), "convergence. It needs resamples and two viewers of an image")
    if metric not in AGREEMENT_METRICS:
        raise ArgumentError(
            f"There is no convergence of {metric}. {suggest(metric, AGREEMENT_METRICS)}"
        )
    table = results.convergence[results.convergence["metric"] == metric]
    curves = titled(results, table).groupby("title")
    layout = FigureLayout(2.1 + legend_height_in(len(curves), 2), stamp(results))
    lines = {}
    for column, kind in enumerate(("binary", "continuous")):
        title = f"{METRICS[metric].title} on {kind} maps"
        axes = layout.panel(0.45 + 3.45 * column, 0.28, 2.95, 1.42, title)
        axes.locator_params(axis="x", integer=True, min_n_ticks=1, nbins=8)
        layout.text(1.925 + 3.45 * column, 1.98, "Viewers in each group", ha="center")
        for (label, rows), style in zip(curves, _styles(), strict=False):
            own = rows[rows["maps"] == kind]
            (line,) = axes.plot(own["viewers"], own["value"], **style)
            lines[str(label)] = line
        axes.set_ylim(min(0, table["value"].min() - 0.05), 1.03)
    layout.legend(2.1, lines, 2)
    return layout.figure


def sensitivity(results: Results, maps: ScoredOn = "binary") -> Figure:
    """The table's values under other binarisations, kernels and windows. Grey marks the chosen."""
    _need(len(results.sensitivity), "sensitivity table. Analyse with sensitivity")
    table = results.sensitivity
    table = table[(table["maps"] == maps) & (table["n_scenes"] > 0)]
    _need(len(table), f"sensitivity of scores on {maps} maps")
    table = table.sort_values(
        [*table.filter(["binarise", "share", "sigma_deg", "map_window_s"])], kind="stable"
    )
    bands = [each for each in _VARIED if each in {*table["varied"]}]
    height_in = 0.35 + 1.75 * len(bands)
    names = {row.name: row.source for row in rows_of(results, maps) if row.n_scenes}
    layout = FigureLayout(height_in + legend_height_in(len(names), 2), stamp(results))
    lines = {}
    for band, varied in enumerate(bands):
        rows, caption = table[table["varied"] == varied], f"{_VARIED[varied]} ({maps} maps)"
        if varied == "binarise":
            settings = rows["binarise"] + rows["share"].map(" {:g}".format).replace(" nan", "")
        else:
            settings = rows[varied].map("{:g}".format) + ("°" if varied == "sigma_deg" else " s")
        place, labels = pd.factorize(settings)
        y_in = 0.28 + 1.75 * band + 0.4 * bool(band)
        layout.text(WIDTH_IN / 2, y_in + (1.28 if band else 1.68), caption, ha="center")
        for column, metric in enumerate(AGREEMENT_METRICS):
            axes = layout.panel(0.36 + 1.385 * column, y_in, 1.05, 1.02, METRICS[metric].title)
            axes.set_xticks(range(len(labels)), list(labels), rotation=0 if band else 90)
            axes.axvline(place[rows["chosen"].argmax()], color=BAND, lw=8, zorder=0)
            for (name, source), style in zip(names.items(), _styles(), strict=False):
                own = (rows["comparison"] == name).to_numpy()
                (line,) = axes.plot(place[own], rows[metric][own], **style)
                lines[name if source in name else f"{name} ({source})"] = line
    layout.legend(height_in, lines, 2)
    return layout.figure


def quality(results: Results) -> Figure:
    """Each participant's data quality, in one order for all the measures."""
    people = results.participants
    measured = [column for column in _QUALITY if people[column].count()]
    _need(len(measured), "measures of quality. They need gaze samples")
    people = people.sort_values(measured, ascending=False, ignore_index=True)
    named = len(people) <= _MOST_NAMED
    top_in, left_in, height_in = 0.28, 0.95, 0.105 * min(max(len(people), 4), _MOST_NAMED)
    bottom_in = top_in + height_in + (0.22 if named else 0.65)
    layout = FigureLayout(bottom_in + 0.2, stamp(results))
    pitch_in, row_in = (WIDTH_IN - left_in) / len(measured), height_in / len(people)
    kept = people["participant_included"]
    for place, column in enumerate(measured):
        x_in, values = left_in + pitch_in * place, people[column].astype(float)
        axes = layout.panel(x_in, top_in, pitch_in - 0.2, height_in, _QUALITY[column])
        axes.set(yticks=[], ylim=(len(people) - 0.5, -0.5), xlim=(0, 1.1 * values.max() or 1))
        axes.hlines(people.index, 0, values, color=BAND, lw=min(1, 50 * row_in))
        marks = {
            "Included": axes.plot(values[kept], people.index[kept], "o", color=BLUE, ms=2.8)[0],
            "Excluded": axes.plot(values[~kept], people.index[~kept], "x", color=ORANGE, ms=4)[0],
        }
        for line in marks.values():
            line.set_clip_on(False)
        if not named:
            worst = (
                fitted(name, 20, 1) for name in people["participant"][values.nlargest(3).index]
            )
            words = "\n".join(["Highest:", *worst])
            layout.text(x_in, top_in + height_in + 0.2, words, va="top", size=6)
    if named:
        for row, name in enumerate(people["participant"]):
            y_in = top_in + row_in * (row + 0.5)
            layout.text(left_in - 0.05, y_in, fitted(name, 15, 1), ha="right", size=6)
    else:
        layout.text(
            left_in - 0.05, top_in + height_in / 2, "A row for\neach participant", ha="right"
        )
    layout.legend(bottom_in, marks, 2)
    return layout.figure


def _spans(starts: "pd.Series[float]", ends: "pd.Series[float]") -> tuple[Any, Any]:
    """A level segment in each row, as one line with gaps."""
    x = np.column_stack([starts, ends, np.full(len(starts), np.nan)])
    return x.ravel(), np.arange(len(starts)).repeat(3)


def _styles() -> Any:
    pairs = zip(cycle(COLOURS), cycle(MARKERS))
    return ({"color": colour, "marker": marker, "ms": 3, "lw": 1} for colour, marker in pairs)


def _need(count: int, what: str) -> None:
    if not count:
        raise GazelabError(f"This figure cannot be drawn: the results have no {what}.")
