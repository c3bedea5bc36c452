"""gazelab's own session folders, as recordings."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.readers.coordinates import StatedScreen, settle_screen
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.recording import Media, Recording, with_stimuli
from gazelab.files import inside
from gazelab.protocols.steps import ImageId
from gazelab.session.columns import read_fixations
from gazelab.session.folder import Session
from gazelab.session.frames import ShownFrames, session_log
from gazelab.session.gaze import (
    EYES,
    FIXATIONS_FILE,
    GAZE_FILE,
    by_run,
    read_samples,
    sittings_areas,
)
from gazelab.session.imported import has_onsets, screen_of
from gazelab.session.info import INFO_FILE
from gazelab.session.trials import PlacedImage, Trial
from gazelab.stimuli.scenes import read_scene_list

_POSITIONS = [f"{eye}_{name}" for eye in EYES for name in ("x_norm", "y_norm", "point_valid")]
_STATED = "time_unit", "coordinates", "columns", "image", "trials"


def recognises(path: Path) -> bool:
    return (_folder(path) / INFO_FILE).is_file()


def _folder(path: Path) -> Path:
    return path.parent if path.name in (GAZE_FILE, FIXATIONS_FILE, INFO_FILE) else path


def read(path: Path, hints: Hints) -> list[Recording]:
    """A session's runs, with their images if the session lies in its study."""
    folder = _folder(path)
    stimuli = folder.resolve().parent.parent / "stimuli"
    scenes, shared = read_scene_list(stimuli)
    images = {
        ImageId(scene, modality): inside(stimuli, image.file)
        for scene, listed in scenes.items()
        for modality, image in listed.images.items()
    }
    unused = [
        f"--{name.replace('_', '-').replace('columns', 'column')} is not used for a gazelab "
        "session, which states everything."
        for name in _STATED
        if getattr(hints, name)
    ]
    return [
        replace(
            run,
            shared_areas=shared,
            notes=(*unused, *settle_screen(StatedScreen.of(run.screen), hints, run.where)[1]),
        )
        for run in runs_of(Session.open(folder), images).values()
    ]


def runs_of(
    session: Session,
    images: Mapping[ImageId, Path] | None = None,
    *,
    positions_only: bool = False,
    wanted: Collection[str] = (),
) -> dict[int, Recording]:
    """Each run that has any gaze, by its number. `wanted` limits the samples' columns."""
    info, folder = session.info, session.folder
    if (folder / FIXATIONS_FILE).exists():
        clock, table = "onset_us", read_fixations(folder / FIXATIONS_FILE)
    else:
        wanted = _POSITIONS if positions_only else wanted
        clock, table = "system_time_us", read_samples(folder / GAZE_FILE, wanted)
    areas, recordings = sittings_areas(folder), {}
    logs = {} if positions_only else session_log(session)
    for run, own in by_run(table, clock).items():
        columns: dict[str, NDArray[Any]] = {}
        for name, values in own.items():
            if not name.endswith("_us"):
                columns[name] = values
            elif np.isfinite(values).all():
                columns[name] = values.astype(np.int64)
        trials = [trial for trial in session.trials if trial.run == run]
        tracker = {
            "display_area": areas.get(run, info.device.display_area),
            "rate_hz": (trials[0].stated_rate_hz if trials else None) or info.device.rate_hz,
        }
        recordings[run] = Recording(
            where=str(folder),
            format="gazelab",
            participant=info.participant,
            name=str(run),
            screen=screen_of(session, run),
            device=info.device.model_copy(update=tracker),
            columns=columns,
            trials=tuple(
                _as_read(session, trial, int(own[clock][-1]), images or {}) for trial in trials
            ),
            markers=tuple(
                (event["time_us"], event["code"])
                for event in session.events
                if event["event"] == "marker" and event["run"] == run
            ),
            frames=_by_clip(logs, trials),
            has_onsets=has_onsets(session, run),
            source=info.source,
            group=info.group,
            answers=info.answers,
            excluded=info.excluded,
        )
    return recordings


def _by_clip(
    logs: Mapping[tuple[int, int], ShownFrames], trials: Sequence[Trial]
) -> dict[str, ShownFrames]:
    parts = defaultdict(list)
    for trial in trials:
        for place, shown in enumerate(trial.presentations, 1):
            if log := logs.get((trial.number, place)):
                parts["_".join(shown.stimulus.image)].append((log.time_us, log.frame, log.clip_s))
    joined = {name: [*map(np.concatenate, zip(*own, strict=True))] for name, own in parts.items()}
    # A clip that is shown in two places at once has each flip twice.
    once = {name: np.unique(each[0], return_index=True)[1] for name, each in joined.items()}
    return {name: ShownFrames(*(a[once[name]] for a in each)) for name, each in joined.items()}


def _as_read(
    session: Session, trial: Trial, last_us: int, files: Mapping[ImageId, Path]
) -> Trial[Media]:
    def media(placed: PlacedImage) -> Media:
        return Media("_".join(placed.image), placed.rect, *placed.image, files.get(placed.image))

    ended = (replace(s, offset_us=session.end_us(trial, s, last_us)) for s in trial.presentations)
    return with_stimuli(replace(trial, presentations=tuple(ended)), media)
