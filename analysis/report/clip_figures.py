"""The figures of clips: agreement over time, and a clip's maps window by window."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.maps.overlay import at_most, backdrop, heat_overlay
from gazelab.analysis.maps.windows import Window, scene_windows
from gazelab.analysis.report.figure_layout import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    WIDTH_IN,
    FigureLayout,
    fitted,
)
from gazelab.analysis.report.wording import METRICS, has_modalities, level, stamp, titled
from gazelab.analysis.results import Results
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.video.decoding import frames_at

_MOST_COLUMNS = 4
_MOST_MARKED = 20  # Windows. A longer curve is a plain line.
_MOST_TILES, _TILE_PX, _TALLEST_IN = 6, 320, 1.1
_FEWEST_BANDED = 3  # Clips. The interval of two is 13 times their difference, and fills the plot.
_FAINT: dict[str, Any] = {"color": GREY, "alpha": 0.3, "lw": 0.5, "marker": "."}
_LEVELS: dict[str, tuple[str, dict[str, Any]]] = {
    "chance_moments": ("Chance: other moments", {"color": INK, "ls": "--", "marker": "_"}),
    "chance": ("Chance: other clips", {"color": INK, "ls": ":", "marker": "x"}),
    "ceiling": ("Ceiling", {"color": ORANGE, "marker": "D", "mfc": "white"}),
}


def draw_synchrony(results: Results) -> Figure:
    means, clips = (
        dict(list(titled(results, table).groupby("title", sort=False)))
        for table in (results.synchrony_over_time, results.synchrony_windows)
    )
    return _courses(results, means, clips, "CC of a viewer with the others")


def draw_comparisons(results: Results, maps: str, metric: str) -> Figure:
    table, windows = results.comparisons_over_time, results.windows
    table = table[(table["maps"] == maps) & (table["metric"] == metric) & (table["n_scenes"] > 0)]
    windows = windows[windows["maps"] == ("continuous" if maps == "fixations" else maps)]
    means, clips = (
        dict(list(each.groupby("comparison", sort=False)))
        for each in (table, windows.assign(value=windows[metric]))
    )
    subject = "fixations" if maps == "fixations" else f"{maps} maps"
    return _courses(results, means, clips, f"{METRICS[metric].title} on {subject}")


def _courses(
    results: Results,
    means: Mapping[Any, pd.DataFrame],
    clips: Mapping[Any, pd.DataFrame],
    measure: str,
) -> Figure:
    """A panel for each of the `means`, all on one scale, with each of its clips behind it."""
    longest = max(map(len, means.values()))
    bands = -(-len(means) // (_MOST_COLUMNS if longest <= _MOST_MARKED else 1))
    columns = -(-len(means) // bands)
    left_in, band_in = 0.52, 1.85
    pitch_in = (WIDTH_IN - left_in) / columns
    unbanded = any(
        ((o["n_scenes"] < _FEWEST_BANDED) & o["low"].notna()).any() for o in means.values()
    )
    layout = FigureLayout(band_in * bands + 0.38 + 0.16 * unbanded, stamp(results))
    if unbanded:
        words = "With only two clips, an interval is too wide to draw. The CSV file has it."
        layout.text(WIDTH_IN / 2, band_in * bands + 0.44, words, ha="center", color=GREY)
    entries: dict[str, Artist] = {}
    every = pd.concat([*means.values(), *(clips[name] for name in means)])
    values = every.filter(["value", *_LEVELS]).to_numpy(float)
    least, most = min(0, np.nanmin(values)), np.nanmax(values)
    margin = 0.06 * (most - least) or 0.05
    for place, (name, own) in enumerate(means.items()):
        band, column = divmod(place, columns)
        x_in, y_in = left_in + pitch_in * column, 0.28 + band_in * band
        title = fitted(str(name), int(17 * pitch_in), 1)
        axes = layout.panel(x_in, y_in, pitch_in - 0.16, band_in - 0.66, title)
        axes.set(xlim=(0, every["end_s"].max()), ylim=(least - margin, most + margin))
        axes.tick_params(labelleft=not column)
        layout.text(x_in + pitch_in / 2 - 0.08, y_in + band_in - 0.4, "Clip time (s)", ha="center")
        if not column:
            layout.text(0.1, y_in + (band_in - 0.66) / 2, measure, rotation=90, ha="center")
        size = 2.8 if len(own) <= _MOST_MARKED else 0
        if (count := clips[name]["scene"].nunique()) > 1:
            look: dict[str, Any] = _FAINT | (
                {"alpha": 0.8, "lw": 0.7} if count < _FEWEST_BANDED else {}
            )
            for _, one in clips[name].groupby("scene"):
                (entries["One clip"],) = axes.plot(
                    _middles_s(one), one["value"], ms=size / 2, **look
                )
        time_s, interval = _middles_s(own), f"{level(results)} interval"
        low, high = (own[end].where(own["n_scenes"] >= _FEWEST_BANDED) for end in ("low", "high"))
        if low.count() > 1:
            entries[interval] = axes.fill_between(time_s, low, high, color=BLUE, alpha=0.2, lw=0)
        elif low.count():
            entries[interval] = axes.vlines(time_s, low, high, color=BLUE, lw=1)
        for key, (label, style) in _LEVELS.items():
            if key in own and own[key].count():
                (entries[label],) = axes.plot(time_s, own[key], lw=0.9, ms=size, mew=0.7, **style)
        (entries["Mean over clips"],) = axes.plot(
            time_s, own["value"], "o-", color=BLUE, lw=1.3, ms=size
        )
    order = sorted(entries, key=lambda label: (label[0] != "M", not label[0].isdigit()))
    layout.legend(band_in * bands, {label: entries[label] for label in order}, 3)
    return layout.figure


def _middles_s(rows: pd.DataFrame) -> "pd.Series[float]":
    return (rows["start_s"] + rows["end_s"]) / 2


def draw_clip(results: Results, name: str) -> Figure:
    """A row for each map and a column for each of some windows, over the window's middle frame."""
    study, scene = results.study, results.study.scenes[name]
    windows = scene_windows(scene, study.protocol.analysis.map_window_s)
    picked = np.linspace(0, len(windows) - 1, min(len(windows), _MOST_TILES)).round()
    windows = [windows[int(n)] for n in picked]
    sides = {which.stem: which.side for which in results.map_sources if which.scene == name}
    rows = results.maps[results.maps["scene"] == name].sort_values("modality", kind="stable")
    shape, left_in = at_most(scene.shape, _TILE_PX), 1.1
    wide_in = min((WIDTH_IN - left_in) / len(windows) - 0.04, _TALLEST_IN * shape[1] / shape[0])
    tall_in = wide_in * shape[0] / shape[1]
    layout = FigureLayout(0.22 + len(rows) * (tall_in + 0.04), stamp(results))
    layout.text(0.05, 0.11, fitted(name, 16, 1), size=8)
    for column, (start_s, end_s) in enumerate(windows):
        x_in = left_in + (wide_in + 0.04) * column + wide_in / 2
        layout.text(x_in, 0.11, f"{start_s:g} to {round(end_s, 2):g} s", ha="center")
    under = {each: _backdrops(results, name, each, windows, shape) for each in {*rows["modality"]}}
    for band, row in enumerate(rows.to_dict("records")):
        y_in, side = 0.22 + (tall_in + 0.04) * band, sides[row["file"]]
        still = not scene.images[side.modality].clip
        title = (row["source"] or row["condition"]) + f", {side.modality}" * has_modalities(results)
        words = fitted(title + " (still, all of its time)" * still, 18, 4)
        layout.text(left_in - 0.06, y_in + tall_in / 2, words, ha="right")
        maps = results.window_maps(name, side)
        for column, window in enumerate(windows[:1] if still else windows):
            x_in = left_in + (wide_in + 0.04) * column
            source = results.map_sources[MapId(name, side)] if still else maps.get(window)
            if source is None:
                layout.text(
                    x_in + wide_in / 2, y_in + tall_in / 2, "no map", ha="center", color=GREY
                )
                continue
            heat = source.drawn(shape)
            levels = (255 * heat / (heat.max() or 1)).astype(np.uint8)
            pixels = heat_overlay(levels, under[side.modality][column])
            layout.picture(x_in, y_in, wide_in, tall_in, pixels)
    return layout.figure


def _backdrops(
    results: Results, name: str, modality: str, windows: Sequence[Window], shape: tuple[int, int]
) -> list[Pixels]:
    study = results.study
    if (timing := study.timing(name, modality)) is None:
        return [backdrop(study.pixels(name, modality), _TILE_PX)]
    numbers = (timing.frame_at(window.middle_s) for window in windows)
    frames = frames_at(study.image_path(name, modality), numbers, size_px=shape[::-1])
    return list(map(backdrop, frames))
