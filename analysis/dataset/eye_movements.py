"""One session's eye movements, assigned to its trials."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.fixations import eye_movements
from gazelab.files import sha256
from gazelab.geometry import Screen
from gazelab.protocols.schema.methods import FixationMethod
from gazelab.session.columns import read_fixations
from gazelab.session.events import EVENTS_FILE
from gazelab.session.folder import PROTOCOL_FILE, Session
from gazelab.session.gaze import FIXATIONS_FILE, GAZE_FILE, Gaze, read_gaze
from gazelab.session.imported import has_onsets, screen_of
from gazelab.session.quality import TrialGaze, trial_gaze

KINDS = ("fixation", "saccade", "blink")
TRIAL_FIGURES = (
    *("trial_duration_s", "samples", "rate_hz", "invalid_percent", "loss_percent", "rms_s2s_deg"),
)
MOVEMENT_FIGURES = (
    *("trial_index", "kind", "onset_s", "duration_s", "x_px", "y_px", "amplitude_deg", "at_onset"),
)
_CONTEXT_S = 2  # Gaze around the trials, so that the detector sees whole fixations at their ends.
_SAMPLES_AT_ONCE = 500_000  # Longer sessions go a few trials at a time, which bounds the memory.
_REACTION_S = 0.04  # No eye answers an image sooner.
_TIE_S = 5e-7  # Times are whole microseconds, so any two closer than this are equal.
_Movements = dict[str, NDArray[Any]]


def session_hashes(session: Session) -> dict[str, str]:
    names = GAZE_FILE, FIXATIONS_FILE, EVENTS_FILE, PROTOCOL_FILE
    return {n: sha256(session.folder / n) for n in names if (session.folder / n).exists()}


def read_movements(
    session: Session, hashes: dict[str, str], method: FixationMethod, cache: Cache
) -> Arrays:
    """`trials`, a row of `TRIAL_FIGURES` each, and `movements`, a row of `MOVEMENT_FIGURES` each.

    A movement is cut to its trial and timed from the trial's onset. `kind` indexes `KINDS`.
    """

    def compute() -> Arrays:
        if FIXATIONS_FILE in hashes:
            rows = list(_from_fixations(session))
        else:
            rows = list(_from_samples(session, method))
        return {
            "trials": np.reshape([figures for figures, _ in rows], (-1, len(TRIAL_FIGURES))),
            "movements": np.vstack(
                [np.empty((0, len(MOVEMENT_FIGURES)))]
                + [np.insert(moved, 0, index, 1) for index, (_, moved) in enumerate(rows)]
            ),
        }

    # A session that is being recorded can gain a trial between reading and hashing its events.
    info = session.info
    inputs = "movements", hashes, session.trials, info.screen, info.device, info.imported, method
    return cache.get(inputs, compute)


def _from_samples(
    session: Session, method: FixationMethod
) -> Iterator[tuple[tuple[float, ...], NDArray[Any]]]:
    runs = read_gaze(session.folder, session.info.screen, session.info.device.display_area)
    assigned = trial_gaze(session, runs)
    batches = np.cumsum([len(each.gaze.time_s) for each in assigned]) // _SAMPLES_AT_ONCE
    # The detectors take one rate at a time.
    for (run, eyes, *_), block in groupby(
        zip(assigned, batches, strict=True),
        lambda pair: (pair[0].trial.run, pair[0].trial.eyes, pair[0].rate_hz, pair[1]),
    ):
        trials, screen = [each for each, _ in block], screen_of(session, run)
        start_s = min(each.trial.onset_us / 1e6 for each in trials)
        end_s = max(each.trial.onset_us / 1e6 + each.duration_s for each in trials)
        gaze = runs.get(run, trials[0].gaze).between(start_s - _CONTEXT_S, end_s + _CONTEXT_S)
        table = eye_movements(gaze.only(eyes), screen, method=method)
        found: _Movements = {name: table[name].to_numpy(float) for name in MOVEMENT_FIGURES[2:-1]}
        found["kind"] = np.array([KINDS.index(kind) for kind in table["kind"]])
        steps = _fixation_steps_deg(gaze.only(eyes), screen, table[table["kind"] == "fixation"])
        for each in trials:
            yield _sampled_trial(each, found, steps[np.searchsorted(gaze.time_s, each.gaze.time_s)])


def _sampled_trial(
    each: TrialGaze, found: _Movements, steps_deg: NDArray[Any]
) -> tuple[tuple[float, ...], NDArray[Any]]:
    onset_s = each.trial.onset_us / 1e6
    # What holds the trial's first sample was under way, even if the recording only starts there.
    under_way_s = float(each.gaze.time_s.min(initial=onset_s + _REACTION_S)) + _TIE_S
    steps_deg = steps_deg[np.isfinite(steps_deg)]
    rms_deg = float(np.sqrt(np.mean(steps_deg**2))) if steps_deg.size else np.nan
    figures = each.duration_s, len(each.gaze.time_s), each.rate_hz or np.nan
    quality = each.invalid_percent, each.loss_percent, rms_deg
    return (*figures, *quality), _within(found, onset_s, each.duration_s, under_way_s)


def _fixation_steps_deg(gaze: Gaze, screen: Screen, fixations: Any) -> NDArray[Any]:
    """Each eye's step to each sample from the one before, NaN outside fixations."""
    edges = np.zeros(len(gaze.time_s) + 1)
    np.add.at(edges, fixations["first_sample"].to_numpy(int) + 1, 1)
    np.add.at(edges, fixations["last_sample"].to_numpy(int) + 1, -1)
    steps = np.full((len(gaze.time_s), len(gaze.eyes_px)), np.nan)
    for column, px in enumerate(gaze.eyes_px.values()):
        steps[1:, column] = np.hypot(*np.diff(screen.to_deg(px[:, 0], px[:, 1])))
    steps[np.cumsum(edges[:-1]) == 0] = np.nan
    return steps


def _from_fixations(session: Session) -> Iterator[tuple[tuple[float, ...], NDArray[Any]]]:
    columns = read_fixations(session.folder / FIXATIONS_FILE)
    for trial in session.trials:
        rows = columns["run"] == trial.run
        found = {
            "kind": np.zeros(rows.sum()),
            "onset_s": columns["onset_us"][rows] / 1e6,
            "duration_s": columns["duration_us"][rows] / 1e6,
            "x_px": columns["x_px"][rows],
            "y_px": columns["y_px"][rows],
            "amplitude_deg": np.full(rows.sum(), np.nan),
        }
        onset_s = trial.onset_us / 1e6
        duration_s = (trial.offset_us or trial.onset_us) / 1e6 - onset_s
        unknown = (np.nan,) * (len(TRIAL_FIGURES) - 1)
        under_way_s = onset_s + _TIE_S if has_onsets(session, trial.run) else -np.inf
        yield (duration_s, *unknown), _within(found, onset_s, duration_s, under_way_s)


def _within(found: _Movements, onset_s: float, duration_s: float, under_way_s: float) -> Any:
    start_s = found["onset_s"] - onset_s
    end_s = np.minimum(start_s + found["duration_s"], duration_s)
    start_s = np.maximum(start_s, 0)
    cut = found | {
        "onset_s": start_s,
        "duration_s": end_s - start_s,
        "at_onset": found["onset_s"] < under_way_s,
    }
    rows = cut["duration_s"] > 1e-6
    return np.column_stack([cut[name][rows] for name in MOVEMENT_FIGURES[1:]])
