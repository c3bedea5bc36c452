"""Which trials go into which exported video."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazelab.analysis.dataset import Dataset
from gazelab.analysis.maps.map_ids import MapId
from gazelab.errors import GazelabError, listing, suggest
from gazelab.files import fold, to_id
from gazelab.geometry import Indices, Mask
from gazelab.protocols.schema.conditions import Condition
from gazelab.stimuli.scene_names import SceneNames


class VideoChoice(NamedTuple):
    scene: str
    modality: str
    name: str
    rows: Indices
    """Of `trials`."""


def choose_videos(
    dataset: Dataset,
    scenes: Collection[str],
    where: Mapping[str, str],
    participant: str | None,
    trial: int | None,
    with_excluded: bool,
) -> list[VideoChoice]:
    """One for each scene, modality and task or, of one participant, for each presentation."""
    trials = dataset.trials
    chosen = Condition(where).selects(dataset.variables).copy()
    _check_variables(dataset.variables, where)
    if scenes:
        shown, names = trials["scene"].unique(), SceneNames(dataset.study.scenes)
        scenes = [scene for name in scenes for scene in names.meant(name) or [name]]
        if unseen := [name for name in scenes if name not in shown]:
            raise GazelabError(f"No trial shows a scene {unseen[0]}. {suggest(unseen[0], shown)}")
        chosen &= trials["scene"].isin(scenes).to_numpy()
    if participant is not None:
        chosen &= _of_participant(dataset, participant, trial)
    elif trial is not None:
        raise GazelabError("A trial's number is a participant's own. Name the participant too.")
    if not chosen.any():
        raise GazelabError("No trial fits all of these choices at once. Leave one of them out.")
    if not with_excluded and not (kept := chosen & trials["included"].to_numpy()).any():
        reasons = listing(trials["reason"][chosen].unique()[:3])
        raise GazelabError(
            f"Every such trial is excluded: {reasons}. To see them anyway, add --with-excluded."
        )
    rows = np.flatnonzero(chosen if with_excluded else kept)
    own = ["trial", "presentation"] * (participant is not None)
    groups = trials.iloc[rows].groupby(["scene", "modality", "task", *own], observed=True)
    videos = []
    for places in groups.indices.values():
        first = trials.iloc[rows[places[0]]]
        condition = Condition({**where, "modality": first["modality"], "task": first["task"]})
        name = MapId(first["scene"], condition).stem
        if participant is not None:
            number = f"{first['trial']}.{first['presentation']}".removesuffix(".1")
            name = f"{to_id(first['participant'])}+trial={number}+{name}"
        videos.append(VideoChoice(first["scene"], first["modality"], name, rows[places]))
    return videos


def _check_variables(variables: pd.DataFrame, where: Mapping[str, str]) -> None:
    for name, value in where.items():
        if name not in variables:
            raise GazelabError(
                f"The trials have no variable {name}. {suggest(name, variables.columns)}"
            )
        if value not in (values := variables[name].dropna().astype(str).unique()):
            raise GazelabError(f"No trial has {value} as its {name}. {suggest(value, values)}")


def _of_participant(dataset: Dataset, name: str, trial: int | None) -> Mask:
    people = {fold(each.info.participant): each.info for each in dataset.sessions}
    if (info := people.get(fold(name))) is None:
        others = suggest(name, (each.participant for each in people.values()))
        raise GazelabError(f"There is no participant {name} with {dataset.gaze} gaze. {others}")
    if info.excluded is not None:
        raise GazelabError(
            f"{info.participant} is excluded, and so their gaze is not read. See their trials in "
            "gazelab open, or undo it with: gazelab participant include"
        )
    own = dataset.trials["participant"] == info.participant
    if trial is not None and not (own := own & (dataset.trials["trial"] == trial)).any():
        raise GazelabError(
            f"{info.participant} has no trial {trial}, practice aside. The numbers are those of "
            "trials.csv and of gazelab open."
        )
    return own.to_numpy()
