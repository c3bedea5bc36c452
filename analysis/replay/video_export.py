"""Videos of the scenes with the viewers' gaze, or a heatmap of it, over them."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np

from gazelab.analysis.cache import Cache
from gazelab.analysis.dataset import Dataset, prepare_dataset
from gazelab.analysis.maps.grids import fitted
from gazelab.analysis.replay.moments import Moments, gaze_at, still_timing
from gazelab.analysis.replay.painting import paint_areas, paint_gaze, paint_stamp, with_heat
from gazelab.analysis.replay.video_choice import VideoChoice, choose_videos
from gazelab.errors import GazelabError
from gazelab.geometry import Floats
from gazelab.progress import Progress, silent, tracked
from gazelab.session.info import Source
from gazelab.stimuli.areas.regions import Region, scene_regions
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.video.decoding import frames_at
from gazelab.stimuli.video.encoding import write_clip
from gazelab.store.change import changing
from gazelab.store.ownership import LEDGER_FILE
from gazelab.store.results import CACHE_FOLDER, VIDEOS_FOLDER, VIDEOS_NOTE, holds_videos
from gazelab.study import Study
from gazelab.study.freshness import replace_videos

_LONGER_SIDE_PX = 640, 1920
"""A smaller scene is enlarged, so that its stamp can be read, and a larger one is shrunk."""
_HEAT_REACH_S = 0.25
_NOT_REAL = {"simulated": "Simulated gaze, not people", "mouse": "Mouse positions, not gaze"}
_NOTE = f"""These videos were made by gazelab export-video.

A ring is one viewer's gaze during a fixation or a pursuit, on the frame that was then on show.
A heatmap holds the gaze from {_HEAT_REACH_S} s before its frame to {_HEAT_REACH_S} s after it,
and is scaled to its own peak.

Withdrawing or renaming a participant deletes them, if they lie within the study's folder.
"""


@dataclass(frozen=True)
class ExportedVideos:
    folder: Path
    files: tuple[Path, ...]
    notes: tuple[str, ...]


def export_videos(
    study: Study | str | os.PathLike[str],
    folder: str | os.PathLike[str] | None = None,
    *,
    scenes: str | Collection[str] = (),
    where: Mapping[str, str] | None = None,
    participant: str | None = None,
    trial: int | None = None,
    heatmap: bool = False,
    areas: bool = False,
    with_excluded: bool = False,
    gaze: Source | None = None,
    progress: Progress = silent,
) -> ExportedVideos:
    """Write an MP4 for each scene, modality and task, by default into `results/videos`.

    `scenes` and `where`, such as `{"task": "counting", "group": "A"}`, narrow the trials. With a
    `participant`, each of their presentations gets a video, or only those of one `trial`.
    No file of yours is replaced.
    """
    study = study if isinstance(study, Study) else Study.open(study)
    usual = study.results_folder / VIDEOS_FOLDER
    target = usual if folder is None else Path(folder)
    _check_folder(study, target)
    scenes = [scenes] if isinstance(scenes, str) else scenes
    wanted = {name: str(value) for name, value in (where or {}).items()}
    with changing(study.folder) as change:
        draft = change.draft(target)
        kept = study.results_folder / CACHE_FOLDER / "analysis"
        cache = Cache(kept) if kept.exists() else None
        dataset = prepare_dataset(study, gaze=gaze, cache=cache, progress=progress)
        videos = choose_videos(dataset, scenes, wanted, participant, trial, with_excluded)
        moments = {each.name: _moments(dataset, each) for each in videos}
        videos = [each for each in videos if moments[each.name].duration_s > 0]
        # In the order of the trials, each participant's samples are read once.
        rows = sorted((row, each.name) for each in videos for row in each.rows.tolist())
        gaze_px = {row: gaze_at(dataset, row, moments[name]) for row, name in rows}
        names = []
        for video in tracked(videos, "Writing videos", len(videos), progress):
            has_excluded = not dataset.trials["included"].iloc[video.rows].all()
            kinds = "heatmap" if heatmap else "gaze", "areas" * areas, "excluded" * has_excluded
            source = dataset.gaze * (dataset.gaze != "human")
            names.append("+".join(filter(None, (video.name, source, *kinds))) + ".mp4")
            own = moments[video.name]
            viewers_px = np.stack([gaze_px.pop(row) for row in video.rows.tolist()], axis=1)
            frames = _frames(dataset, video, own, viewers_px, heatmap=heatmap, areas=areas)
            write_clip(draft / names[-1], frames, own.times_s, own.duration_s)
        (draft / VIDEOS_NOTE).write_text(_NOTE, encoding="utf-8")
        if target.resolve() == usual.resolve():
            replace_videos(change, study, draft)
        else:
            change.publish(draft, target, outdated=lambda name: False)
    notes = [*dataset.notes, *change.notes]
    if study.folder.resolve() not in target.resolve().parents and folder is not None:
        notes.append(f"{target} lies outside the study, so a withdrawal will not delete it.")
    return ExportedVideos(target, tuple(target / name for name in names), tuple(notes))


def _check_folder(study: Study, folder: Path) -> None:
    """A withdrawal deletes all that gazelab wrote in a folder of videos, so they share none."""
    place = folder.resolve()
    taken = (each.resolve() for each in (study.stimuli_folder, study.sessions_folder))
    if (
        place in (study.folder.resolve(), study.results_folder.resolve())
        or any(each in (place, *place.parents) for each in taken)
        or ((folder / LEDGER_FILE).exists() and not holds_videos(folder))
    ):
        raise GazelabError(f"gazelab keeps other files in {folder}. Give the videos their own.")
    if folder.is_file() or folder.suffix.lower() == ".mp4":
        raise GazelabError(
            f"{folder} is a file's name. Give a folder, and gazelab names the files."
        )


def _moments(dataset: Dataset, video: VideoChoice) -> Moments:
    """A still image lasts as long as the longest of its presentations."""
    longest_s = float(dataset.trials["trial_duration_s"].iloc[video.rows].max())
    timing = dataset.study.timing(video.scene, video.modality)
    return Moments.of(timing or still_timing(longest_s, dataset.study.scenes[video.scene].shape))


def _frames(
    dataset: Dataset,
    video: VideoChoice,
    moments: Moments,
    viewers_px: Floats,
    *,
    heatmap: bool,
    areas: bool,
) -> Iterator[Pixels]:
    """`viewers_px` has x and y for each moment and viewer."""
    study, trials = dataset.study, dataset.trials.iloc[video.rows]
    scene = study.scenes[video.scene]
    image, settings = scene.images[video.modality], study.protocol.analysis
    scale = np.clip(max(scene.shape), *_LONGER_SIDE_PX) / max(scene.shape)
    height, width = (max(2, 2 * round(side * scale / 2)) for side in scene.shape)
    pictures: Iterator[Pixels]
    if image.clip:
        path = study.image_path(video.scene, video.modality)
        pictures = frames_at(path, moments.frames, size_px=(width, height))
    else:
        pictures = repeat(fitted(study.pixels(video.scene, video.modality), (height, width)))
    regions: list[Region] = []
    if areas:
        measured = scene.without_tags(settings.areas.leave_out)
        found = scene_regions(study.stimuli_folder, video.scene, measured)
        regions = [each for each in found if not each.combined and (image.clip or not each.moving)]
    sigma_px = settings.sigma_deg * trials[["y_px_per_deg", "x_px_per_deg"]].median().to_numpy()
    stamps = (
        _NOT_REAL.get(dataset.gaze),
        "Simulated image" * image.simulated,
        "With excluded trials" * (not trials["included"].all()),
    )
    stamp, times_s = ". ".join(filter(None, stamps)), moments.times_s
    for at, (time_s, picture) in enumerate(zip(times_s, pictures, strict=False)):
        if heatmap:
            near = slice(*times_s.searchsorted((time_s - _HEAT_REACH_S, time_s + _HEAT_REACH_S)))
            fading = np.maximum(1 - np.abs(times_s[near] - time_s) / _HEAT_REACH_S, 0)
            weights = (fading * (moments.ends_s[near] - times_s[near])).repeat(len(trials))
            points_px = viewers_px[near].reshape(-1, 2)
            painted = with_heat(picture, points_px, weights, sigma_px, scene.shape)
        else:
            painted = picture.copy()
        paint_areas(painted, filter(None, (each.at(moments.frame_s[at]) for each in regions)))
        if not heatmap:
            paint_gaze(painted, viewers_px[at], scene.shape)
        if stamp:
            paint_stamp(painted, stamp)
        yield painted
