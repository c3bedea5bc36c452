"""The Areas page. The drawing is kept in the browser until it is saved as a list of edits."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from flask import Blueprint
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, ValidationError
from werkzeug.exceptions import BadRequest, NotFound

from gazelab.app.served import asked, current_study, idle_study
from gazelab.app.shell import render_page
from gazelab.protocols.schema.values import Name, Tags
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.keyframes import Keyframe, Spans
from gazelab.stimuli.areas.regions import usable_regions
from gazelab.stimuli.areas.shapes import AreaShape
from gazelab.stimuli.scenes import Scene
from gazelab.study import Study
from gazelab.study.area_edits import AreaEdit, edit_areas, proposed_areas

if TYPE_CHECKING:
    import pandas as pd

    from gazelab.analysis.areas.outline_proposals import OutlineProposer
    from gazelab.analysis.dataset import Dataset

blueprint = Blueprint("areas", __name__)


class _Keyframe(BaseModel):
    time_s: FiniteFloat | None
    shapes: list[AreaShape] = Field(min_length=1)


class _Drawn(BaseModel):
    keyframes: list[_Keyframe] = Field(min_length=1)
    """An area that stands still has one, without a time."""
    visible_s: Spans | None = None
    tags: Tags = ()
    proposed_by: Name | None = None

    def area(self) -> Area:
        rest = {"visible_s": self.visible_s, "tags": self.tags}
        if [each.time_s for each in self.keyframes] == [None]:
            return Area.made_of(self.keyframes[0].shapes, **rest)
        keyframes = [Keyframe.made_of(each.shapes, time_s=each.time_s) for each in self.keyframes]
        return Area.model_validate({"keyframes": keyframes, **rest})


class _Edit(BaseModel):
    scene: str | None
    name: str
    old: Area | None
    new: _Drawn | None

    def for_library(self) -> AreaEdit:
        if self.new is None:
            return AreaEdit(self.scene, self.name, self.old, None)
        try:
            return AreaEdit(self.scene, self.name, self.old, self.new.area(), self.new.proposed_by)
        except ValidationError as error:
            raise BadRequest(f"{self.name}: {error.errors()[0]['msg']}") from error


class _Edits(BaseModel):
    edits: list[_Edit]


class _OfScene(BaseModel):
    scene: str

    def among(self, study: Study) -> Scene:
        if self.scene not in study.scenes:
            raise NotFound(f"The study has no scene {self.scene}.")
        return study.scenes[self.scene]


class _Click(_OfScene):
    modality: str
    frame: NonNegativeInt | None = None
    x_px: FiniteFloat
    y_px: FiniteFloat


@blueprint.get("/areas")
def page() -> str:
    return render_page("areas.html")


@blueprint.get("/api/areas")
def listed() -> dict[str, Any]:
    return _for_page(current_study())


@blueprint.post("/api/areas")
def save() -> dict[str, Any]:
    edits = [edit.for_library() for edit in asked(_Edits).edits]
    return _for_page(edit_areas(current_study().folder, edits))


@blueprint.get("/api/areas/outlines")
def outlines() -> dict[str, Any]:
    """The outlines of a scene's masks by file, and what is wrong with its saved areas."""
    study, query = current_study(), asked(_OfScene)
    scene = query.among(study)
    regions, problems = usable_regions(study.stimuli_folder, query.scene, scene)
    masks: dict[str, object] = {}
    for region in regions:
        if not region.combined and (area := scene.all_areas[region.name]).masks:
            still = region.at(area.visible_s[0][0] if area.visible_s else 0)
            pieces = zip(area.parts, still.pieces if still else (), strict=False)
            masks |= {part.mask: rings for part, rings in pieces if part.mask}
    return {"masks": list(masks.items()), "problems": problems}


@blueprint.get("/api/areas/aids")
def aids() -> dict[str, Any]:
    """What the page can show and do besides the areas themselves."""
    from gazelab.analysis.areas.outline_proposals import why_no_proposals
    from gazelab.analysis.areas.scene_scales import scene_scales

    scales = scene_scales(study := current_study())
    return {
        "margin_deg": study.protocol.analysis.areas.margin_deg,
        "accuracy_deg": scales.accuracy_deg,
        "gaze": scales.gaze,
        "px_per_deg": list(scales.px_per_deg.items()),
        "why_no_proposals": why_no_proposals(),
    }


@blueprint.get("/api/areas/gaze")
def gaze() -> dict[str, Any]:
    """Where the included trials' fixations lie on each still image, and their gaze in each frame
    of one scene's clips. Positions count from the top-left corner."""
    from gazelab.analysis.dataset import prepare_dataset

    dataset = prepare_dataset(idle_study("Finding all fixations"))
    fixations, included = dataset.fixations, dataset.trials["included"].to_numpy()
    kept = fixations[(included & ~dataset.is_clip)[dataset.trial_index(fixations)]]
    images = [
        [*image, _from_corner(rows)]
        for image, rows in kept.groupby(["scene", "modality"], observed=True)
    ]
    scene, clips = asked(_OfScene).scene, dataset.trials.reset_index()[included & dataset.is_clip]
    for modality, rows in clips[clips["scene"] == scene].groupby("modality", observed=True):
        images.append([scene, modality, _gaze_by_frame(dataset, rows.index)])
    return {"source": dataset.gaze, "images": images}


def _gaze_by_frame(dataset: "Dataset", rows: Iterable[int]) -> dict[int, list[list[float]]]:
    """A position for each presentation that showed the frame during a fixation or a pursuit."""
    import pandas as pd

    found = defaultdict(list)
    for gaze in map(dataset.clip_gaze, rows):
        samples = pd.DataFrame({"frame": gaze.frame, "x_px": gaze.x_px, "y_px": gaze.y_px})
        medians = samples[gaze.look >= 0].dropna().groupby("frame").median()
        for frame, point in zip(medians.index.tolist(), _from_corner(medians), strict=True):
            found[frame].append(point)
    return found


def _from_corner(rows: "pd.DataFrame") -> list[list[float]]:
    points = (rows[["x_px", "y_px"]].dropna().astype(float) + 0.5).round(1)
    return [[x, y] for x, y in points.to_numpy().tolist()]


@blueprint.post("/api/areas/proposal")
def proposal() -> dict[str, Any]:
    from gazelab.analysis.areas.outline_proposals import MODEL

    study, click = idle_study("Proposing an outline"), asked(_Click)
    if click.modality not in click.among(study).images:
        raise NotFound(f"Scene {click.scene} has no {click.modality} image.")
    clip = click.among(study).images[click.modality].clip
    if click.frame not in (range(clip.frames) if clip else [None]):
        raise BadRequest("frame: give one of a clip's frames, and none for a still image.")
    image = study.image_path(click.scene, click.modality)
    found = _proposer().propose(image, click.x_px, click.y_px, frame=click.frame)
    return {"shapes": [area.as_typed() for area in found], "proposed_by": MODEL}


@cache
def _proposer() -> "OutlineProposer":
    from gazelab.analysis.areas.outline_proposals import OutlineProposer

    return OutlineProposer()


def _for_page(study: Study) -> dict[str, Any]:
    """In lists, as a script's objects would put names that are numbers in another order."""
    shared, scenes = study.shared_areas, study.scenes
    proposed = {name: proposed_areas(scene) for name, scene in scenes.items()}

    def entry(name: str | None, holder: Any, models: dict[str, str]) -> dict[str, Any]:
        return {
            "id": name,
            "width_px": holder.width_px,
            "height_px": holder.height_px,
            "areas": [
                [key, area.as_typed(), models.get(key)] for key, area in holder.areas.items()
            ],
        }

    return {
        "shared": entry(None, shared, next(iter(proposed.values()), {})),
        "scenes": [
            entry(name, scene, proposed[name])
            | {
                "duration_s": scene.duration_s,
                "images": [[key, it.simulated, bool(it.clip)] for key, it in scene.images.items()],
            }
            for name, scene in scenes.items()
        ],
    }
