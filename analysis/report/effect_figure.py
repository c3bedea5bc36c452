"""One effect as a figure: its levels, their difference, and their course over time."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gazelab.analysis.effects.measurements import SHARE
from gazelab.analysis.effects.sentences import unit_words
from gazelab.analysis.report.effect_answers import EffectAnswer
from gazelab.analysis.report.figure_layout import (
    COLOURS,
    GREY,
    INK,
    MARKERS,
    FigureLayout,
    fitted,
    legend_height_in,
)
from gazelab.analysis.report.wording import capitalised, level, stamp
from gazelab.protocols.schema.conditions import ANSWER
from gazelab.protocols.schema.pupil import PUPIL_MEASURES

_TOP_IN, _HEIGHT_IN = 0.42, 1.35
_BELOW_IN = _TOP_IN + _HEIGHT_IN
_LINES = "-", "--", "-.", ":"


def draw_effect(answer: EffectAnswer) -> Figure:
    """Needs an estimate."""
    timed, cells = len(answer.course) > 0, len(answer.levels)
    columns = 4 if cells == 2 else 3
    rows_in = legend_height_in(cells + 2 if timed else 1, columns)
    layout = FigureLayout(_BELOW_IN + 0.42 + rows_in, stamp(answer.results))
    left_in, levels_in, difference_in = (0.5, 1.0 + 0.25 * cells, 0.6) if timed else (1.2, 3, 1.1)
    key = _levels(layout, answer, left_in, levels_in)
    left_in += levels_in + (0.55 if timed else 0.9)
    _difference(layout, answer, left_in, difference_in)
    if timed:
        left_in += difference_in + 0.65
        key |= _course(layout, answer, left_in, 6.9 - left_in)
    layout.legend(_BELOW_IN + 0.42, key, min(columns, len(key)))
    return layout.figure


def _panel(layout: FigureLayout, left_in: float, width_in: float, title: str) -> Axes:
    words = fitted(title, int(16 * (width_in + 0.45)), 2)
    layout.text(left_in + width_in / 2, _TOP_IN - 0.07, words, ha="center", va="bottom", size=7.5)
    return layout.panel(left_in, _TOP_IN, width_in, _HEIGHT_IN, "")


def _with_unit(title: str, unit: str) -> str:
    return title + f" ({unit.strip()})" * bool(unit)


def _scale(unit: str) -> int:
    return 100 if unit == SHARE else 1


def _levels(
    layout: FigureLayout, answer: EffectAnswer, left_in: float, width_in: float
) -> dict[str, Artist]:
    unit, cells = answer.row["unit"], len(answer.levels)
    title = capitalised(answer.subject.removeprefix("the "))
    axes = _panel(layout, left_in, width_in, _with_unit(title, unit_words(unit)[0]))
    axes.set(xlim=(-0.5, cells - 0.5), xticks=[])
    means = _scale(unit) * answer.participant_means.to_numpy()
    if answer.effect.measure.startswith(ANSWER):  # Nobody's own answer is shown.
        means = means[:0]
    # Each pair's points face each other, so that their lines cross no mean.
    inward = np.resize([1, -1], cells)
    x = np.arange(cells) + inward * np.linspace(0.14, 0.26, len(means))[:, None]
    pairs = (np.insert(each.reshape(-1, 2), 2, np.nan, axis=1).ravel() for each in (x, means))
    (people,) = axes.plot(*pairs, ".-", color=GREY, lw=0.3, ms=2.6, alpha=0.55)
    for cell, each in enumerate(answer.levels.to_dict("records")):
        mean, low, high = (_scale(unit) * each[name] for name in ("mean", "low", "high"))
        axes.plot([cell, cell], [low, high], color=COLOURS[cell], lw=1.5)
        axes.plot(cell, mean, MARKERS[cell], color=COLOURS[cell], ms=4.5)
        words = fitted(each["level"], int(18 * width_in / cells), 3)
        x_in = left_in + width_in * (cell + 0.5) / cells
        layout.text(x_in, _BELOW_IN + 0.05, words, ha="center", va="top", size=6.5)
    return {"A participant’s mean": people} if len(means) else {}


def _difference(
    layout: FigureLayout, answer: EffectAnswer, left_in: float, width_in: float
) -> None:
    row, other = answer.row, answer.effect.interaction
    step = unit_words(row["unit"])[1].replace("percentage ", "")
    axes = _panel(
        layout, left_in, width_in, _with_unit("Interaction" if other else "Difference", step)
    )
    value, low, high = (_scale(row["unit"]) * row[name] for name in ("difference", "low", "high"))
    axes.axhline(0, color=GREY, lw=0.6, ls=":")
    axes.plot([0, 0], [low, high], color=INK, lw=1.5)
    axes.plot(0, value, "o", color=INK, ms=4.5)
    axes.set(xlim=(-1, 1), xticks=[])
    axes.margins(y=0.12)
    words = f"with its {level(answer.results)}\ninterval"
    layout.text(left_in + width_in / 2, _BELOW_IN + 0.05, words, ha="center", va="top", size=6.5)


def _course(
    layout: FigureLayout, answer: EffectAnswer, left_in: float, width_in: float
) -> dict[str, Artist]:
    unit, zero = answer.course.iloc[0][["unit", "align"]]
    what = f"Share of looks at {answer.row['area'] or 'each area'}"
    what = "Pupil’s change" if answer.effect.measure in PUPIL_MEASURES else what
    axes = _panel(layout, left_in, width_in, _with_unit(f"{what} over time", unit_words(unit)[0]))
    layout.text(left_in + width_in / 2, _BELOW_IN + 0.26, f"Time from the {zero} (s)", ha="center")
    key: dict[str, Artist] = {}
    for cell, name in enumerate(answer.levels["level"]):
        own = answer.course[answer.course["level"] == name]
        value, low, high = _scale(unit) * own[["value", "low", "high"]].to_numpy(float).T
        time_s, colour = own["time_s"].to_numpy(float), COLOURS[cell]
        axes.fill_between(time_s, low, high, color=colour, alpha=0.18, lw=0)
        (key[name],) = axes.plot(time_s, value, _LINES[cell], color=colour, lw=1.1)
    axes.margins(x=0, y=0.1)
    axes.locator_params(nbins=6)
    if answer.course["time_s"].min() < 0 < answer.course["time_s"].max():
        axes.axvline(0, color=GREY, lw=0.6, ls=":")
    for cluster in answer.clusters[answer.clusters["stands"]].to_dict("records"):
        (key["Cluster"],) = axes.plot(
            [cluster["start_s"], cluster["end_s"]],
            [0.025, 0.025],
            transform=axes.get_xaxis_transform(),
            color=INK,
            lw=2.5,
            solid_capstyle="butt",
        )
    return key
