"""The still images and their maps for the page, as sharp as the page's budget allows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.maps.grids import fitted
from gazelab.analysis.maps.overlay import at_most, shrunk
from gazelab.analysis.report.embedding import Embedded, as_arrays, encoded, from_array
from gazelab.analysis.report.page_budget import STILL_SIZES, StillSize, shared_out
from gazelab.analysis.results import Results
from gazelab.analysis.threads import in_threads
from gazelab.progress import Progress
from gazelab.store.results import CACHE_FOLDER

_EXACT_PX = 72
"""A heatmap this small is enlarged so much that JPEG's noise would pass for gaze."""


@dataclass(frozen=True)
class ScenePictures:
    size: StillSize
    stimuli: Mapping[str, Embedded]
    """By modality."""
    maps: Mapping[str, Mapping[str, Embedded]]
    """The `heat` and the `mask` of each, by its `file` in the table `maps`."""

    def weights(self) -> dict[Embedded, int]:
        layers = (file for each in self.maps.values() for file in each.values())
        return {file: file.page_bytes for file in (*self.stimuli.values(), *layers)}


def scene_pictures(
    results: Results, shown: Mapping[str, Sequence[str]], budget_bytes: float, progress: Progress
) -> dict[str, ScenePictures]:
    """`shown` has the modalities of each scene that are still images."""
    study, cache = results.study, Cache(results.study.results_folder / CACHE_FOLDER / "report")
    files: dict[str, list[str]] = {name: [] for name in shown}
    for file, which in results.map_ids.items():
        if which.side.modality in shown.get(which.scene, ()):
            files[which.scene].append(file)

    def stimulus(name: str, modality: str, size: StillSize) -> Embedded:
        def compute() -> Arrays:
            pixels = shrunk(study.pixels(name, modality), size.longest_px)
            return as_arrays(picture=encoded(pixels, size.kind, size.quality))

        scene = study.scenes[name]
        inputs = "picture", scene.images[modality].sha256, scene.shape, size
        return from_array(cache.get(inputs, compute)["picture"])

    def layers(file: str, size: StillSize) -> dict[str, Embedded]:
        drawn = results.drawn_map(results.map_ids[file])

        def compute() -> Arrays:
            # The mask is the one that was scored, and never a threshold on the small heatmap.
            scored = drawn.binary() if drawn.is_mask else drawn.scored.mask
            mask = encoded(fitted(scored, at_most(drawn.shape, size.mask_px)), "png")
            if drawn.is_mask:
                return as_arrays(heat=mask, mask=mask)
            kind = "png" if size.map_px <= _EXACT_PX else "jpeg"
            heat = encoded(drawn.levels(at_most(drawn.shape, size.map_px)), kind, 90)
            return as_arrays(heat=heat, mask=mask)

        found = cache.get(("map", *drawn.inputs, size), compute)
        return {key: from_array(each) for key, each in found.items()}

    def of_scene(wanted: tuple[str, StillSize]) -> ScenePictures:
        name, size = wanted
        stimuli = {modality: stimulus(name, modality, size) for modality in shown[name]}
        return ScenePictures(size, stimuli, {file: layers(file, size) for file in files[name]})

    def make(wanted: Sequence[tuple[str, StillSize]]) -> list[ScenePictures]:
        px_each = max((prod(study.scenes[name].shape) for name, _ in wanted), default=1)
        return in_threads(of_scene, wanted, "Report: scenes", progress, px_each=px_each)

    made = shared_out(list(shown), STILL_SIZES, make, ScenePictures.weights, budget_bytes)
    cache.prune()
    return made
