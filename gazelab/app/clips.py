"""A clip's timing, and any of its frames by number, for the pages that show clips.

A browser's own player seeks only roughly and knows few codecs, so the frames are decoded here.
"""

from typing import Any

from flask import Blueprint, Response, current_app
from pydantic import BaseModel
from werkzeug.exceptions import NotFound

from gazelab.analysis.maps.overlay import at_most
from gazelab.app.served import asked, current_study
from gazelab.stimuli.scenes import Clip
from gazelab.study import Study

blueprint = Blueprint("clips", __name__)
_LONGEST_PX = 1280


class _Clip(BaseModel):
    scene: str
    modality: str


class _Frame(_Clip):
    frame: int


@blueprint.get("/api/clip")
def timing() -> dict[str, Any]:
    study, wanted = current_study(), asked(_Clip)
    _listed(study, wanted)
    found = study.timing(wanted.scene, wanted.modality)
    assert found is not None
    return {"times_s": found.times_s.round(6).tolist(), "duration_s": found.duration_s}


@blueprint.get("/api/frame")
def frame() -> Response:
    study, wanted = current_study(), asked(_Frame)
    frames = _listed(study, wanted).frames
    if not 0 <= wanted.frame < frames:
        raise NotFound(f"The clip of scene {wanted.scene} has the frames 0 to {frames - 1}.")
    height, width = at_most(study.scenes[wanted.scene].shape, _LONGEST_PX)
    path = study.image_path(wanted.scene, wanted.modality)
    content = current_app.extensions["frames"].jpeg(path, (width, height), wanted.frame)
    return Response(content, mimetype="image/jpeg")


def _listed(study: Study, wanted: _Clip) -> Clip:
    images = study.scenes[wanted.scene].images if wanted.scene in study.scenes else {}
    if wanted.modality not in images or (clip := images[wanted.modality].clip) is None:
        raise NotFound(f"The study has no {wanted.modality} clip of scene {wanted.scene}.")
    return clip
