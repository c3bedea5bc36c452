"""How large a degree is in each scene, for drawing the margin and the accuracy to scale."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from gazelab.analysis.dataset.selection import not_excluded
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.steps import NO_IMAGE, Place, ShowStep
from gazelab.session.imported import screen_of
from gazelab.session.info import Source
from gazelab.study import Study, leading_source
from gazelab.study.shown_scenes import planned_rect


class SceneScales(NamedTuple):
    px_per_deg: Mapping[str, tuple[float, float]]
    """By scene, the least and the most of its own pixels in a degree, among its presentations."""
    accuracy_deg: float | None
    """The mean over the recorded presentations. None if no accuracy was measured."""
    gaze: Source
    """Of the sessions that these come from."""


def scene_scales(study: Study) -> SceneScales:
    """As each scene was shown, or else as it is planned. No samples are read."""
    scenes, settings, sessions = study.scenes, study.protocol.screen, study.sessions()
    source = leading_source(sessions)
    # Degrees across each scene's width.
    recorded: dict[str, set[float]] = defaultdict(set)
    planned: dict[str, set[float]] = defaultdict(set)
    accuracies_deg = []
    for session in not_excluded(each for each in sessions if each.info.source == source):
        for trial, shown in session.presentations:
            if shown.stimulus.image != NO_IMAGE:
                width_deg = shown.stimulus.rect.width_px / screen_of(session, trial.run).px_per_deg
                recorded[shown.stimulus.image.scene].add(width_deg)
            if trial.accuracy_deg is not None:
                accuracies_deg.append(trial.accuracy_deg)

    def planned_deg(scene: str, place: Place | None = None) -> float:
        rect = planned_rect(settings, scenes[scene].shape, place)
        return rect.width_px / settings.geometry.px_per_deg

    steps = (step for trial in all_planned_trials(study.protocol) for step in trial.steps)
    images = (image for step in steps if isinstance(step, ShowStep) for image in step.images)
    for scene, place in {(each.image.scene, each.place) for each in images}:
        if scene in scenes:
            planned[scene].add(planned_deg(scene, place))
    scales = {}
    for name, each in scenes.items():
        widths_deg = recorded[name] or planned[name] or {planned_deg(name)}
        scales[name] = each.width_px / max(widths_deg), each.width_px / min(widths_deg)
    return SceneScales(scales, fmean(accuracies_deg) if accuracies_deg else None, source)
