"""The whole analysis of a study, step by step."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from gazelab.analysis.areas.area_tables import area_tables
from gazelab.analysis.areas.measured_scenes import measured_scenes, unmeasured_area_notes
from gazelab.analysis.areas.small_areas import small_area_notes
from gazelab.analysis.cache import Cache, digest
from gazelab.analysis.comparisons.compare_study import Comparer
from gazelab.analysis.comparisons.sensitivity import sensitivity_table, windows_tried_s
from gazelab.analysis.comparisons.summary_tables import maps_table
from gazelab.analysis.dataset import prepare_dataset, with_gaze
from gazelab.analysis.last_analysis import Inputs, LastAnalysis
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.models import ModelMap
from gazelab.analysis.models.model_cache import prune_models
from gazelab.analysis.observations import observe
from gazelab.analysis.results import Results, write_tables
from gazelab.analysis.results.headlines import headlines_of
from gazelab.analysis.results.provenance import provenance_of
from gazelab.analysis.results.saved_maps import write_maps
from gazelab.errors import GazelabError, suggest
from gazelab.progress import Progress, silent
from gazelab.session.info import Source
from gazelab.stimuli.scenes import Scene
from gazelab.store.change import changing
from gazelab.store.results import CACHE_FOLDER, publish_results
from gazelab.study import Study
from gazelab.study.freshness import fingerprints, replace_videos
from gazelab.study.tags import leave_out_notes


def analyze(
    study: Study | str | os.PathLike[str],
    *,
    gaze: Source | None = None,
    models: Mapping[str, Callable[..., Any]] | None = None,
    quick: bool = False,
    sensitivity: bool = False,
    maps: bool = False,
    progress: Progress = silent,
) -> Results:
    """Analyse a study and replace its results. No session is changed, nor any file of yours.

    `gaze` picks the sessions: human ones by default, if there are any. `models` gives a function
    for each of the protocol's models of kind `callable`. `quick` leaves out the statistics and
    the report. `sensitivity` adds the table under other thresholds and kernels. `maps` also
    writes each map at full size into `results/maps`; `Results.map` needs no such files.
    """
    study = study if isinstance(study, Study) else Study.open(study)
    models = models or {}
    _check_callables(study, models)
    with changing(study.folder) as change:
        folder = change.draft(study.results_folder)
        cache = Cache(study.results_folder / CACHE_FOLDER / "analysis")
        inputs = Inputs(study, gaze, quick, sensitivity, maps)
        # Before anything is read, so that an edit made meanwhile will count as a change.
        outline, contents = inputs.outline, inputs.contents

        # From samples to trials and fixations, and who is excluded.
        dataset = prepare_dataset(study, gaze=gaze, cache=cache, progress=progress)
        made_from = fingerprints(study, dataset.sessions)

        # Dwell on the areas of interest.
        scenes = measured_scenes(dataset.study, dataset.trials["scene"].unique(), models, progress)
        tables = area_tables(dataset, scenes)

        # One table of all the measures, with all that is known of each trial.
        observations = observe(dataset, tables["areas"])
        tables["observations"] = observations.table

        # The protocol's claims about those measures.
        if study.protocol.effects:
            # These need SciPy, which is slow to import.
            from gazelab.analysis.effects.effect_tables import effect_tables
            from gazelab.analysis.effects.pupil_confounds import with_pupil_notes
            from gazelab.analysis.time_course.course_tables import course_tables

            tables |= effect_tables(study.protocol, observations.table)
            tables["effects"] = with_pupil_notes(tables["effects"], dataset, observations.table)
            tables |= course_tables(dataset, scenes, observations)

        # Heatmaps and models, their metrics, and the statistics on those.
        comparer = Comparer(dataset, models, cache, progress)
        tables |= comparer.quick_tables() if quick else comparer.full_tables()
        if maps or not quick:
            tables["maps"] = maps_table(comparer.pairing)
        if sensitivity:
            tables["sensitivity"] = sensitivity_table(comparer)

        # The files, which replace the last results all at once.
        stamped = with_gaze(tables, dataset.gaze)
        notes = *dataset.notes, *leave_out_notes(study), *small_area_notes(dataset, scenes)
        notes = *notes, *unmeasured_area_notes(dataset, scenes)
        provenance = provenance_of(dataset) | {"fingerprints": made_from}
        sources, grids = comparer.pairing.maps, comparer.pairing.grids
        results = Results(dataset, folder, notes, provenance, scenes, sources, grids, **stamped)
        write_tables(results)

        # The rest of the files are slow to make, and stay if they could only come out the same.
        answers, last = _answers(sources, scenes), LastAnalysis.of(inputs)
        if not (last and last.answers == answers and last.wrote(folder)):
            if maps:
                write_maps(results, progress)
            if not quick:
                from gazelab.analysis.report import write_report  # Matplotlib is slow to import.

                write_report(results, progress)
                cache.prune()
                # Other gaze than the study's own may have been shown the scenes at another size.
                runs = comparer.pairing.runs if gaze in (None, "human") else {}
                prune_models(study, windows_tried_s(study.protocol.analysis), runs)
            files = publish_results(change, folder, study.results_folder, quick=quick)
            LastAnalysis(outline, contents, answers, files, headlines_of(results)).save(study)
        replace_videos(change, study)
    return replace(results, folder=study.results_folder, notes=(*results.notes, *change.notes))


def _answers(maps: Mapping[MapId, HumanMap | ModelMap], scenes: Mapping[str, Scene]) -> str:
    """A hash of all that the models gave: their maps, and their boxes as areas."""
    keys = [each.key for each in maps.values() if isinstance(each, ModelMap)]
    return digest(keys, *(scene.model_dump_json() for scene in scenes.values()))


def _check_callables(study: Study, models: Iterable[str]) -> None:
    wanted = [name for name, model in study.protocol.models.items() if model.kind == "callable"]
    for name in models:
        if name not in wanted:
            raise GazelabError(
                f"{study.protocol_file} has no model {name} of kind callable. "
                f"{suggest(name, wanted)} Add it under models, and name it in a comparison."
            )
