"""Power by participants, with a curve for each number of scenes and a panel for each claim."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, style
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from gazelab.analysis.effects.design import counted
from gazelab.analysis.power.forecast import RANGE
from gazelab.analysis.power.outlook import Outlook
from gazelab.analysis.report.figure_layout import GREY, INK, ORANGE, FigureLayout, fitted

_PANEL_IN = 3.4
_TICKS = 3, 6, 12, 24, 48, 96, 192, 384, 768, 1536


def save_figure(outlooks: Sequence[Outlook], path: Path) -> None:
    with style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        power_figure(outlooks).savefig(path, dpi=200)


def power_figure(outlooks: Sequence[Outlook]) -> Figure:
    gaze = outlooks[0].claim.gaze
    stamp = f"The pilot is of {gaze} gaze, not of people's." * (gaze not in ("", "human"))
    layout = FigureLayout(_PANEL_IN * len(outlooks), stamp)
    for number, outlook in enumerate(outlooks):
        _panel(layout, number * _PANEL_IN, outlook)
    return layout.figure


def _panel(layout: FigureLayout, top_in: float, outlook: Outlook) -> None:
    claim, forecast = outlook.claim, outlook.claim.forecast
    layout.text(0.1, top_in + 0.17, fitted(claim.name, 85, 1), size=9, weight="bold")
    layout.text(0.1, top_in + 0.3, fitted(outlook.sentence, 125, 4), va="top")
    axes = layout.panel(0.65, top_in + 0.9, 4.5, 2.0, "")
    layout.text(0.15, top_in + 1.9, "Power", rotation=90, ha="center")
    layout.text(2.9, top_in + 3.17, "Participants", ha="center")
    least, most = min(6, *outlook.participants), max(48, *outlook.participants)
    people = np.geomspace(least, most, 40)
    shades = colormaps["Blues"](np.linspace(0.95, 0.45, len(outlook.items)))
    for items, shade in zip(outlook.items[::-1], shades, strict=True):
        now = items == forecast.items
        label = counted(items, claim.item) + " (now)" * now if items else "These stimuli"
        line: dict[str, Any] = {"color": ORANGE if now else shade, "linewidth": 1.8 if now else 1.1}
        axes.plot(people, outlook.power(people, items), label=label, clip_on=False, **line)
        if now and forecast.measured_spread:
            low, high = forecast.range(people, items, outlook.alpha)
            band: dict[str, Any] = {"color": ORANGE, "alpha": 0.15, "linewidth": 0}
            axes.fill_between(people, low, high, label=f"{RANGE:.0%} range by the pilot", **band)
    axes.axhline(outlook.target, color=GREY, linewidth=0.7, linestyle="--", label="Target")
    ticks = [each for each in _TICKS if least <= each <= most]
    axes.set(xscale="log", xlim=(least, most), ylim=(0, 1))
    axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(np.linspace(0, 1, 6))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(
        loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize=7, labelcolor=INK
    )
