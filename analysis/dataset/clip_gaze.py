"""The gaze on a clip sample by sample, each with the frame on show and the look that it is in."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazelab.analysis.dataset.clip_frames import TIE_S, FramesOnShow
from gazelab.analysis.dataset.samples import SessionSamples
from gazelab.analysis.fixations.both_eyes import gaze_px
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.fixations.trace import ComplexPoints
from gazelab.geometry import Floats, Indices, Mask
from gazelab.session.folder import Session
from gazelab.study import Study

_NOWHERE = complex(np.nan, np.nan)


class Looks(NamedTuple):
    """A presentation's fixations and pursuits in order of time, with places as x + iy."""

    onset_s: Floats
    duration_s: Floats
    start_px: ComplexPoints
    end_px: ComplexPoints
    pursued: Mask
    at_onset: Mask

    def cut(self, *times_s: Floats) -> tuple[Floats, Indices]:
        """The edges of time cut at these and at each look's ends, and each piece's look or -1."""
        over_s = self.onset_s + self.duration_s
        edges_s = np.unique(np.concatenate([self.onset_s, over_s, *times_s]).round(6))
        middles_s = (edges_s[:-1] + edges_s[1:]) / 2
        look = self.onset_s.searchsorted(middles_s) - 1
        look[middles_s > np.r_[over_s, 0][look]] = -1
        return edges_s, look


@dataclass(frozen=True, eq=False)
class ClipGaze:
    """A value for each sample. The one before the onset counts from the onset on.

    Ready fixations, and the gaps between them, are cut wherever the frame changes.
    """

    time_s: Floats
    duration_s: Floats
    x_px: Floats
    y_px: Floats
    """In the scene. NaN is lost, but a gap that a look bridges is filled in."""
    frame: Indices
    clip_s: Floats
    look: Indices
    """The place of its fixation or pursuit in `looks`, or -1 in saccades and loss."""
    looks: Looks
    frames: FramesOnShow

    @property
    def in_onset_fixation(self) -> Mask:
        """Which samples belong to a fixation that was under way at the onset."""
        return np.asarray(np.r_[self.looks.at_onset & ~self.looks.pursued, False][self.look])


Wanted = Mapping[int, tuple[Looks, FramesOnShow]]
"""By the place of a presentation among its session's."""


def session_clip_gaze(
    study: Study, session: Session, wanted: Wanted
) -> Iterator[tuple[int, ClipGaze]]:
    samples, place = SessionSamples(session, positions_only=True), 0
    if not samples.exist:
        yield from ((at, _of_fixations(*each)) for at, each in wanted.items())
        return
    as_pro_lab = study.protocol.analysis.fixations.method == "tobii-ivt"
    for gaze, shown in samples.stretches():
        own = {at: each for at, each in enumerate(shown, place) if at in wanted}
        place += len(shown)
        if not own:
            continue
        clock = SampleClock.of(gaze.time_s)
        px = gaze_px(gaze, clock, as_pro_lab=as_pro_lab)
        ends_s = np.append(clock.time_s[1:], clock.time_s[-1:] + clock.period_s)
        for at, each in own.items():
            onset_s, placed = each.presentation.onset_us / 1e6, each.presentation.stimulus
            first = ends_s.searchsorted(onset_s + 2 * TIE_S)
            rows = slice(first, clock.time_s.searchsorted(onset_s + each.duration_s - TIE_S))
            shape = study.scenes[placed.image.scene].shape
            x_px, y_px = placed.rect.to_image_px(px.real[rows], px.imag[rows], shape)
            time_s, end_s = ((t[rows] - onset_s).round(6) for t in (clock.time_s, ends_s))
            spans_s = time_s, np.minimum(end_s, each.duration_s)
            yield at, _of_samples(*spans_s, x_px + 1j * y_px, clock.period_s, *wanted[at])


def _of_samples(
    time_s: Floats,
    end_s: Floats,
    px: ComplexPoints,
    period_s: float,
    looks: Looks,
    frames: FramesOnShow,
) -> ClipGaze:
    over_s = looks.onset_s + looks.duration_s
    # A look lasts for a period beyond its last sample, unless the offset cut it short.
    cut = over_s > frames.duration_s.sum() - 2 * TIE_S
    look = looks.onset_s.searchsorted(time_s.clip(0) + 2 * TIE_S) - 1
    look[time_s >= np.r_[np.where(cut, np.inf, over_s - period_s / 2), 0][look]] = -1
    end_s = np.minimum(end_s, np.r_[over_s, np.inf][look])
    return _joined(time_s.clip(0), end_s, _bridged(time_s, px, look), look, looks, frames)


def _bridged(time_s: Floats, px: ComplexPoints, look: Indices) -> ComplexPoints:
    lost = np.isnan(px)
    if len(gaps := np.flatnonzero(lost & (look >= 0))) and len(seen := np.flatnonzero(~lost)):
        after = seen.searchsorted(gaps)
        before, after = seen[(after - 1).clip(0)], seen[after.clip(max=len(seen) - 1)]
        # At the presentation's ends, only one side of a gap may be in the same look.
        between = np.interp(time_s[gaps], time_s[seen], px[seen])
        own_before, own_after = look[before] == look[gaps], look[after] == look[gaps]
        px[gaps] = np.select(
            [own_before & own_after, own_before, own_after],
            [between, px[before], px[after]],
            _NOWHERE,
        )
    look[np.isnan(px)] = -1
    return px


def _of_fixations(looks: Looks, frames: FramesOnShow) -> ClipGaze:
    edges_s, look = looks.cut(np.r_[frames.time_s, frames.duration_s.sum()])
    px = np.r_[looks.start_px, _NOWHERE][look]
    return _joined(edges_s[:-1], edges_s[1:], px, look, looks, frames)


def _joined(
    time_s: Floats,
    end_s: Floats,
    px: ComplexPoints,
    look: Indices,
    looks: Looks,
    frames: FramesOnShow,
) -> ClipGaze:
    at = frames.index_at(time_s)
    on_show = frames.frame[at], frames.clip_s[at]
    return ClipGaze(time_s, end_s - time_s, px.real, px.imag, *on_show, look, looks, frames)
