"""The observations that a protocol is going to give, as far as they are known beforehand."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.areas.dwell_time import CLIP_MEASURES, MEASURES
from gazelab.analysis.dataset.responses import RESPONSE_COLUMNS
from gazelab.analysis.dataset.variables import with_variables
from gazelab.analysis.observations.levels import CLIP_LEVELS, KEYS, LEVELS
from gazelab.protocols.schedule import planned_trials
from gazelab.protocols.schema.conditions import ANSWER, is_of_participant
from gazelab.protocols.schema.effects import AREA, FEWEST, Effect
from gazelab.protocols.schema.pupil import PUPIL_COLUMNS, PUPIL_MEASURES
from gazelab.protocols.steps import NO_IMAGE, PlannedImage, PlannedTrial, ShowStep
from gazelab.stimuli.areas.regions import usable_regions
from gazelab.study import Study

OF_AREA = AREA, "tags", "combined", "area_percent", *MEASURES
OWN_COLUMNS = (
    *(*LEVELS, *OF_AREA, *PUPIL_COLUMNS),
    *("first_of_presentation", "first_of_display", "first_of_trial"),
)
"""Those that the observations of every study have."""


def own_columns(study: Study) -> tuple[str, ...]:
    """Those that a study's observations have, whatever its variables and responses."""
    has_clips = any(scene.is_moving for scene in study.scenes.values())
    return (*OWN_COLUMNS, *CLIP_LEVELS, *CLIP_MEASURES) if has_clips else OWN_COLUMNS


def needs_area(measure: str) -> bool:
    return measure in (*OF_AREA, *CLIP_MEASURES) and measure != "first_saccade_s"


def planned_observations(study: Study) -> pd.DataFrame:
    """A row for each presentation and area of one participant from each group, with no measures."""
    study, protocol = study.with_screen(), study.protocol
    planned = [
        ({"participant": group, "group": group, "trial": number, **shown}, trial.variables)
        for group in protocol.groups
        for number, trial in enumerate(planned_trials(protocol, group))
        if not trial.practice
        for shown in _presentations(study, trial)
    ]
    if not planned:
        return pd.DataFrame()
    keys, variables = (pd.DataFrame(map(dict, each)) for each in zip(*planned, strict=True))
    variables = variables.drop(columns=["task", "subset"], errors="ignore")
    taken = *own_columns(study), *RESPONSE_COLUMNS
    table = with_variables(keys, variables.mask(variables == ""), taken)
    names = {scene: _area_names(study, scene) for scene in table["scene"].unique()}
    images = zip(table["scene"], table.pop("image_area"), strict=True)
    areas = [[*names[scene], *filter(None, [whole])] for scene, whole in images]
    return table.assign(area=pd.Series(areas)).explode(AREA, ignore_index=True)


def stand_in(study: Study, planned: pd.DataFrame, effect: Effect) -> tuple[pd.DataFrame, Effect]:
    """A whole study for an effect, with noise for its measure, and the effect as it applies there.

    What only the sessions will tell is assumed: the levels are equally common, and every
    observation meets `where`.
    """
    unknown = [factor for factor in effect.factors if factor.by not in planned]
    copies = FEWEST * 2 ** len(effect.factors)
    table = pd.concat([planned.assign(copy=n) for n in range(copies)], ignore_index=True)
    table["participant"] = table.groupby(["participant", "copy"]).ngroup()
    for bit, factor in enumerate(unknown):
        turn = table["copy"] + table["trial"] * (not is_of_participant(factor.by))
        table[factor.by] = np.take(factor.levels, turn // 2**bit % 2)
        for name, group in study.protocol.groups.items():
            if answers := group.answers.get(factor.by.removeprefix(ANSWER)):
                own = table["group"] == name
                table.loc[own, factor.by] = np.take(answers, table.loc[own, "copy"] % len(answers))
    level = (LEVELS | CLIP_LEVELS).get(effect.measure, "trial")
    level = "area" if needs_area(effect.measure) else level
    level = "display" if effect.measure in (*PUPIL_MEASURES, "first_saccade_s") else level
    keys = KEYS[level if level not in ("scene", "participant") else "presentation"]
    unit = table.groupby(list(keys), dropna=False).ngroup().to_numpy()
    table[effect.measure] = np.random.default_rng(0).normal(size=len(table))[unit]
    return table, effect.revised(where={k: v for k, v in effect.where.items() if k in planned})


def _presentations(study: Study, trial: PlannedTrial) -> Iterator[dict[str, Any]]:
    shows = [step.images for step in trial.steps if isinstance(step, ShowStep)]
    displays = enumerate(shows or [(PlannedImage(NO_IMAGE),)], 1)
    placed = ((display, each, len(images)) for display, images in displays for each in images)
    for number, (display, planned, at_once) in enumerate(placed, 1):
        scene, modality = planned.image
        subsets = study.protocol.subsets.items()
        holding = (n for n, each in subsets if each.modality == modality and scene in each.scenes)
        yield {
            "presentation": number,
            "display": display,
            "task": trial.task,
            "scene": scene,
            "modality": modality,
            "presentation_name": planned.name,
            "image_area": planned.name or f"image {number}" * (at_once > 1),
            "subset": trial.variables.get("subset") or ", ".join(holding) or None,
            "scene_source": study.scenes[scene].source,
        }


def _area_names(study: Study, scene: str) -> list[str]:
    """Those of a scene, with the tag of a model's boxes, which may be found in any."""
    settings = study.protocol.analysis.areas
    kept = study.scenes[scene].without_tags(settings.leave_out)
    names = [region.name for region in usable_regions(study.stimuli_folder, scene, kept)[0]]
    if settings.model:
        names.append(f"all {study.protocol.model_tag(settings.model) or settings.model.lower()}")
    return list(dict.fromkeys(names))
