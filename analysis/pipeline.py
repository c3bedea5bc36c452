"""The whole analysis of a study, step by step."""

import os
import platform
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from gazelab import __version__
from gazelab.analysis.areas.measures import area_tables
from gazelab.analysis.cache import Cache
from gazelab.analysis.comparisons.run import Comparer
from gazelab.analysis.dataset.exclusions import apply_exclusions
from gazelab.analysis.dataset.eye_movements import read_movements, session_hashes
from gazelab.analysis.dataset.sessions import Selection, select
from gazelab.analysis.dataset.trials import movement_tables, tabulate
from gazelab.analysis.models import model_vehicles
from gazelab.analysis.results import Results, write_tables
from gazelab.analysis.threads import in_threads
from gazelab.errors import GazelabError, suggest
from gazelab.files import sha256
from gazelab.progress import Progress, silent
from gazelab.session.folder import Session
from gazelab.session.info import Source
from gazelab.stimuli.scenes import Box
from gazelab.store.change import changing
from gazelab.store.results import CACHE_FOLDER, publish_results
from gazelab.study import Study

Models = Mapping[str, Callable[..., Any]]
_LIBRARIES = "numpy", "pandas", "scipy", "opencv-python-headless", "pyarrow", "matplotlib"


def analyze(
    study: Study | str | os.PathLike[str],
    *,
    gaze: Source | None = None,
    models: Models | None = None,
    quick: bool = False,
    sensitivity: bool = False,
    progress: Progress = silent,
) -> Results:
    """Analyse a study and replace its results. No session is changed, nor any file of yours.

    `gaze` picks the sessions: human ones by default, if there are any. `models` gives a function
    for each of the protocol's models of kind `callable`. `quick` leaves out the statistics, the
    map files and the report. `sensitivity` adds the table under other thresholds and kernels.
    """
    study = study if isinstance(study, Study) else Study.open(study)
    models, settings = models or {}, study.protocol.analysis
    _check_callables(study, models)
    with changing(study.folder) as change:
        selection, folder = select(study, gaze), change.draft(study.results_folder)
        cache = Cache(study.results_folder / CACHE_FOLDER / "analysis")
        hashes = {session.folder: session_hashes(session) for session in selection.active}

        def read(session: Session) -> Any:
            return read_movements(session, hashes[session.folder], settings.fixations, cache)

        found = in_threads(read, selection.active, "Finding fixations", progress)
        trials, movements = tabulate(study, selection.active, found)
        trials, participants, exclusions = apply_exclusions(
            trials, selection.sessions, study.protocol
        )
        movements["used"] &= trials["included"].to_numpy()[movements["trial_row"]]

        comparer = Comparer(study, trials, movements, models, cache, progress)
        tables = {"trials": trials, "participants": participants, "exclusions": exclusions}
        tables |= movement_tables(trials, movements)
        vehicles = _vehicles(study, trials, models, progress)
        tables |= area_tables(study, trials, movements, vehicles)
        tables |= (
            comparer.quick_tables() if quick else comparer.full_tables(folder, selection.source)
        )
        if sensitivity:
            tables["sensitivity"] = comparer.sensitivity_table()
        results = Results(
            study,
            folder,
            selection.source,
            selection.notes,
            selection.sessions,
            _provenance(study, selection, hashes),
            vehicles,
            **{name: table.assign(gaze=selection.source) for name, table in tables.items()},
        )
        write_tables(results)
        if not quick:
            from gazelab.analysis.report import write_report  # Matplotlib is slow to import.

            write_report(results, progress)
            cache.prune()
        publish_results(change, folder, study.results_folder, quick=quick)
    return replace(results, folder=study.results_folder, notes=(*results.notes, *change.notes))


def _check_callables(study: Study, models: Models) -> None:
    wanted = [name for name, model in study.protocol.models.items() if model.kind == "callable"]
    for name in models:
        if name not in wanted:
            raise GazelabError(
                f"{study.protocol_file} has no model {name} of kind callable. "
                f"{suggest(name, wanted)} Add it under models, and name it in a comparison."
            )


def _vehicles(
    study: Study, trials: pd.DataFrame, models: Models, progress: Progress
) -> dict[str, tuple[Box, ...] | None]:
    """The boxes that serve as areas of interest: the scenes' own, or a model's."""
    chosen, scenes = study.protocol.analysis.areas, list(trials["scene"].unique())
    if chosen.model is None:
        return {scene: study.scenes[scene].vehicles for scene in scenes if chosen.vehicles}
    return model_vehicles(study, chosen.model, scenes, models, progress)


def _provenance(
    study: Study, selection: Selection, hashes: Mapping[Path, Mapping[str, str]]
) -> dict[str, Any]:
    sections = {"analysis", "models", "comparisons", "contrasts"}
    settings = study.protocol.model_dump(mode="json", include=sections)
    for name, model in study.protocol.models.items():
        settings["models"][name]["path"] = model.public_path
    cells = sorted({trial.cell for session in selection.active for trial in session.trials})
    return {
        "gaze": selection.source,
        "notes": selection.notes,
        "versions": {"gazelab": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "settings": settings,
        "sha256": {
            "protocol": sha256(study.protocol_file),
            "stimuli": study.stimulus_hashes(cells),
            "sessions": {s.info.participant: hashes[s.folder] for s in selection.active},
        },
    }
