"""The Areas page. The drawing is kept in the browser until it is saved as a list of edits."""

from functools import cache
from typing import TYPE_CHECKING, Any

from flask import Blueprint
from pydantic import BaseModel, Field, FiniteFloat
from werkzeug.exceptions import NotFound

from gazelab.app.served import asked, current_study
from gazelab.app.shell import render_page
from gazelab.errors import GazelabError, listing
from gazelab.protocols.schema.values import Name, Tags
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.regions import usable_regions
from gazelab.stimuli.areas.shapes import AreaShape
from gazelab.stimuli.scenes import Scene
from gazelab.study import Study
from gazelab.study.area_edits import AreaEdit, edit_areas, proposed_areas
from gazelab.study.status import sessions_in_use

if TYPE_CHECKING:
    from gazelab.analysis.areas.outline_proposals import OutlineProposer

blueprint = Blueprint("areas", __name__)


class _Drawn(BaseModel):
    shapes: list[AreaShape] = Field(min_length=1)
    tags: Tags = ()
    proposed_by: Name | None = None


class _Edit(BaseModel):
    scene: str | None
    name: str
    old: Area | None
    new: _Drawn | None

    def for_library(self) -> AreaEdit:
        if self.new is None:
            return AreaEdit(self.scene, self.name, self.old, None)
        area = Area.of(self.new.shapes, self.new.tags)
        return AreaEdit(self.scene, self.name, self.old, area, self.new.proposed_by)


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
    masks = {
        part.mask: rings
        for region in regions
        if not region.combined
        for part, rings in zip(scene.all_areas[region.name].parts, region.pieces, strict=False)
        if part.mask
    }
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
    """Where the fixations of the included trials lie on each image, from its top-left corner."""
    from gazelab.analysis.dataset import prepare_dataset

    dataset = prepare_dataset(_idle_study("Finding all fixations"))
    fixations = dataset.fixations
    kept = fixations[dataset.trials["included"].to_numpy()[dataset.trial_index(fixations)]]
    images = [
        [*image, (rows[["x_px", "y_px"]].dropna().astype(float) + 0.5).round(1).to_numpy().tolist()]
        for image, rows in kept.groupby(["scene", "modality"], observed=True)
    ]
    return {"source": dataset.gaze, "images": images}


@blueprint.post("/api/areas/proposal")
def proposal() -> dict[str, Any]:
    from gazelab.analysis.areas.outline_proposals import MODEL

    study, click = _idle_study("Proposing an outline"), asked(_Click)
    if click.modality not in click.among(study).images:
        raise NotFound(f"Scene {click.scene} has no {click.modality} image.")
    image = study.image_path(click.scene, click.modality)
    found = _proposer().propose(image, click.x_px, click.y_px)
    return {"shapes": [area.as_typed() for area in found], "proposed_by": MODEL}


def _idle_study(work: str) -> Study:
    """For work that keeps the computer busy."""
    if in_use := sessions_in_use(study := current_study()):
        raise GazelabError(
            f"The session of {listing(in_use)} is in use. {work} could make a recording miss "
            "frames, so try again when that has ended."
        )
    return study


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
            | {"images": [[key, image.simulated] for key, image in scene.images.items()]}
            for name, scene in scenes.items()
        ],
    }
