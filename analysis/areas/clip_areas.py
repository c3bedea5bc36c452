"""The measures of areas, and the moves between them, while a clip is on show."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gazelab.analysis.areas.dwell_time import CLIP_MEASURES, MEASURES
from gazelab.analysis.areas.first_saccade import first_saccade
from gazelab.analysis.areas.image_shares import ImageShare
from gazelab.analysis.areas.shown_areas import ShownAreas
from gazelab.analysis.areas.transitions import Claims, claims
from gazelab.analysis.areas.visits import (
    BRIEF_S,
    LEEWAY_DEG,
    ROUNDING_S,
    Looking,
    enough_s,
    find_visits,
)
from gazelab.analysis.dataset.clip_gaze import ClipGaze, Looks
from gazelab.geometry import Floats, Indices, Mask
from gazelab.stimuli.areas.regions import Region

_NONE: Floats = np.empty(0)


class _Stay(NamedTuple):
    """The samples during an area's visits, and the times at which these begin and end."""

    time_s: Floats = _NONE
    duration_s: Floats = _NONE
    distance_deg: Floats = _NONE
    edges_s: Floats = _NONE


class _Measured(NamedTuple):
    region: Region
    figures: dict[str, Any]
    stay: _Stay
    size: float
    """Its share of the image while it is visible."""


class ClipAreas:
    """Displays must come participant by participant, since one's gaze is held at a time."""

    def __init__(self, shown: ShownAreas, weights: Floats) -> None:
        """`weights` are each presentation's share of its display."""
        self._shown, self._dataset, self._weights = shown, shown.dataset, weights
        trials, saccades = self._dataset.trials, self._dataset.during["saccades"]
        self._px_per_deg = trials[["x_px_per_deg", "y_px_per_deg"]].to_numpy()
        self._sampled = trials["samples"].notna().to_numpy()
        self._saccades_s = saccades["onset_s"].to_numpy()
        self._saccade_rows = self._dataset.rows_by_trial(saccades)
        self._images = list(zip(trials["scene"], trials["modality"], strict=True))
        self._timing = cache(lambda image: self._dataset.study.timing(*image))
        self._reaches_px = pd.Series(shown.margins_px).groupby(trials["scene"]).max().to_dict()
        self._shares: dict[Hashable, list[ImageShare]] = {}

    def of_display(self, rows: Sequence[int]) -> tuple[list[tuple[Any, ...]], list[Claims]]:
        """The rows of the table of areas, and each presentation's claims on the gaze."""
        measured = {row: list(self._measure(row)) for row in rows if self._shown.of_row(row)}
        if not measured:
            return [], []
        names = *MEASURES, "area_percent", *CLIP_MEASURES
        table = [
            (row, region.name, ", ".join(region.tags), region.combined, *map(figures.get, names))
            for row, own in measured.items()
            for region, figures, _, _ in own
        ]
        stays = [each.stay for own in measured.values() for each in own]
        edges_s, kept = _pieces(self._dataset.looks(rows[0]), stays)
        claimed = []
        for row, own in measured.items():
            distances_deg = np.array([_distances_deg(each.stay, edges_s)[kept] for each in own])
            prefix = f"{self._shown.images['name'].iat[row]}: " * (len(rows) > 1)
            regions, sizes = [each.region for each in own], np.array([[each.size] for each in own])
            nearest, places = claims(regions, distances_deg, sizes, prefix), np.arange(kept.sum())
            claimed.append(Claims(np.full_like(places, row), places, *nearest))
        return table, claimed

    def _measure(self, row: int) -> Iterator[_Measured]:
        gaze, margin_px = self._dataset.clip_gaze(row), self._shown.margins_px[row]
        looking, frames, px_per_deg = Looking.of(gaze), gaze.frames, self._px_per_deg[row, 0]
        first = self._first_saccade(row, gaze.looks)
        for region, share in zip(self._shown.of_row(row), self._image_shares(row), strict=True):
            visible = region.visible(frames.clip_s) & (frames.duration_s > 0)
            figures: dict[str, Any] = {"visible_s": frames.duration_s[visible].sum()}
            figures["first_saccade_s"] = first[0] if first else np.nan
            if not visible.any():
                yield _Measured(region, figures, _Stay(), 0)
                continue
            percent = share.percent(margin_px, self._weights[row], frames.clip_s[visible])
            covered = percent @ frames.duration_s[visible]
            figures["area_percent"] = covered / frames.duration_s.sum()
            landing = first[1] if first else None
            found, stay = _looks_at(region, gaze, looking, visible, landing, margin_px, px_per_deg)
            yield _Measured(region, figures | found, stay, covered / figures["visible_s"])

    def _first_saccade(self, row: int, looks: Looks) -> tuple[float, int] | None:
        moves_px, (across, down) = looks.start_px[1:] - looks.end_px[:-1], self._px_per_deg[row]
        moves_deg = np.hypot(moves_px.real / across, moves_px.imag / down)
        saccades_s = self._saccades_s[self._saccade_rows[row]] if self._sampled[row] else None
        if saccades_s is not None:  # A fixation can turn into a pursuit without any.
            gaps_s = np.diff(looks.onset_s) - looks.duration_s[:-1]
            leapt = np.diff(saccades_s.searchsorted(looks.onset_s, "right")) > 0
            moves_deg[~leapt & (gaps_s < BRIEF_S / 10)] = 0
        return first_saccade(looks.onset_s, looks.duration_s, moves_deg, saccades_s)

    def _image_shares(self, row: int) -> list[ImageShare]:
        scene, timing = self._shown.keys[row][0], self._timing(self._images[row])
        clip_s = timing.times_s if timing else None
        # A scene's modalities mostly have the same frames.
        if (
            key := (self._shown.keys[row], timing and timing.times_s.tobytes())
        ) not in self._shares:
            reach_px = self._reaches_px[scene]
            self._shares[key] = [ImageShare(r, reach_px, clip_s) for r in self._shown.of_row(row)]
        return self._shares[key]


def _looks_at(
    region: Region,
    gaze: ClipGaze,
    looking: Looking,
    visible: Mask,
    landing: int | None,
    margin_px: float,
    px_per_deg: float,
) -> tuple[dict[str, Any], _Stay]:
    """`visible` says in which of the frames on show, and `landing` is the first saccade's look."""
    frames, looks, leeway_px = gaze.frames, gaze.looks, LEEWAY_DEG * px_per_deg
    first, last = np.flatnonzero(visible)[[0, -1]]
    own = looking.only(slice(*looking.on_show.searchsorted([first, last + 1])))
    reach_px = margin_px + leeway_px
    distance_px = region.distance(own.x_px, own.y_px, reach_px, frames.clip_s[own.on_show])
    visible_s = float(frames.duration_s @ visible)
    at, visit = find_visits(own, distance_px, margin_px, leeway_px, visible_s)
    inside, dwell_s = own.only(at), own.duration_s @ (distance_px <= margin_px)
    begun = inside.look[inside.time_s - looks.onset_s[inside.look] < BRIEF_S - ROUNDING_S]
    looked, first_s = bool(len(at)), inside.time_s[0] if len(at) else np.nan
    visits, appeared_s = int(visit[-1]) + 1 if looked else 0, frames.time_s[first]
    figures = {
        "looked": looked,
        "dwell_s": dwell_s,
        "dwell_percent": 100 * dwell_s / (looking.duration_s.sum() or np.nan),
        "area_fixations": len(np.unique(inside.look)),
        "first_fixation_s": first_s,
        "first_visit_s": inside.duration_s[visit == 0].sum() if looked else np.nan,
        "started_inside": _was_inside(inside, looks, 0),
        "visits": visits,
        "revisits": visits - looked,
        "first_saccade_to_area": None if landing is None else landing in begun,
        "appeared_s": appeared_s,
        "visible_dwell_percent": 100 * dwell_s / (own.duration_s @ visible[own.on_show] or np.nan),
        "appearance_to_look_s": round(first_s - appeared_s, 6),
        "appeared_inside": _was_inside(inside, looks, appeared_s),
    }
    if region.combined or not looked:
        return figures, _Stay()
    return figures, _stay(own, at, visit, distance_px.clip(max=reach_px) / px_per_deg)


def _was_inside(inside: Looking, looks: Looks, time_s: float) -> bool:
    """Whether the look that was under way at this time visited the area at once."""
    under_way = (looks.at_onset | (looks.onset_s <= time_s))[inside.look]
    since_s = inside.time_s - looks.onset_s[inside.look].clip(time_s)
    return bool((under_way & (since_s < BRIEF_S - ROUNDING_S)).any())


def _stay(looking: Looking, at: Indices, visit: Indices, distance_deg: Floats) -> _Stay:
    firsts = np.flatnonzero(np.diff(visit, prepend=-1))
    starts, ends = at[firsts], at[np.r_[firsts[1:] - 1, -1]]
    during = np.concatenate(list(map(np.arange, starts, ends + 1)))
    edges_s = np.r_[looking.time_s[starts], looking.time_s[ends] + looking.duration_s[ends]]
    return _Stay(looking.time_s[during], looking.duration_s[during], distance_deg[during], edges_s)


def _pieces(looks: Looks, stays: Sequence[_Stay]) -> tuple[Floats, Mask]:
    """Time cut wherever a look or a visit begins or ends, and the pieces that count as looks."""
    edges_s, look = looks.cut(np.zeros(1), *(each.edges_s for each in stays))
    return edges_s, (look >= 0) & (np.diff(edges_s) >= enough_s(np.r_[looks.duration_s, 0][look]))


def _distances_deg(stay: _Stay, edges_s: Floats) -> Floats:
    """Of each piece: 0 if it mostly lies inside, its mean distance, or infinite outside visits."""
    count = len(edges_s) - 1
    piece = (edges_s.searchsorted(stay.time_s + ROUNDING_S) - 1).clip(max=count - 1)
    total_s, inside_s, summed = (
        np.bincount(piece, stay.duration_s * values, count)
        for values in (1, stay.distance_deg == 0, stay.distance_deg)
    )
    mean_deg = np.divide(summed, total_s, out=np.full(count, np.inf), where=total_s > 0)
    return np.where((total_s > 0) & (2 * inside_s >= total_s), 0, mean_deg)
