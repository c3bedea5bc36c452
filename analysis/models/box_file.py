"""A table of boxes, with a row for each box."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from gazelab.analysis.annotations.table import BOX_COLUMNS, EDGES, read_rows
from gazelab.analysis.importing.matching.image_names import ImageCatalogue
from gazelab.errors import GazelabError, suggest
from gazelab.stimuli.areas.boxes import boxes_within
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.scenes import Scene
from gazelab.study import Study

_ADVICE = "A box file needs the columns scene, left_px, top_px, width_px and height_px."


def read_boxes(
    path: Path, study: Study, *, min_confidence: float | None = None
) -> dict[str, tuple[Box, ...]]:
    """The boxes of each scene that the file names. A row with no numbers marks an empty scene."""
    scenes, catalogue = study.scenes, ImageCatalogue(study, None, {})
    table, rows = read_rows(path, BOX_COLUMNS, _ADVICE)
    if min_confidence is not None and "confidence" not in rows:
        raise GazelabError(f"{path} has no confidence column. Add one, or remove min_confidence.")
    boxes: dict[str, tuple[Box, ...]] = defaultdict(tuple)
    for typed, same in rows.groupby("scene", observed=True, sort=False):
        if (name := catalogue.scene_named(str(typed))) is None:
            raise GazelabError(
                f"{table.where}: the study has no scene {typed!r:.70}. "
                f"{suggest(str(typed), scenes)} Correct its rows, or delete them."
            )
        where = f"{table.where}, scene {name}"
        boxes[name] += _boxes(where, same.dropna(subset=EDGES), scenes[name], min_confidence)
    return dict(boxes)


def _boxes(
    where: str, rows: pd.DataFrame, scene: Scene, min_confidence: float | None
) -> tuple[Box, ...]:
    if min_confidence is not None:
        if not rows["confidence"].between(0, 1).all():
            raise GazelabError(f"{where}: each box needs a confidence from 0 to 1.")
        rows = rows[rows["confidence"] >= min_confidence]
    edges_px = rows[EDGES].to_numpy()
    for edges in edges_px:
        near, far = edges[:2], edges[2:]
        if (far <= near).any():
            problem = "has no width or no height"
        elif (far <= 0).any() or (near >= (scene.width_px, scene.height_px)).any():
            problem = "lies outside the image"
        elif np.all(far - near <= 1) and np.all(near < 1):
            problem = "seems to be in shares of the image"
        else:
            continue
        raise GazelabError(
            f"{where}: the box from ({near[0]:g}, {near[1]:g}) to ({far[0]:g}, {far[1]:g}) "
            f"{problem}. Give it in the pixels of the {scene.width_px}x{scene.height_px} scene, "
            "from its top-left corner."
        )
    return boxes_within(scene.shape, edges_px, (label[:200] for label in rows["label"]))
