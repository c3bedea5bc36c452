"""The Study page: what `gazelab status` says, `gazelab analyze`, and the report."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, current_app
from pydantic import BaseModel
from werkzeug.exceptions import NotFound

from gazelab.app.analysis_job import AnalysisJob
from gazelab.app.served import asked, current_study, idle_study
from gazelab.app.sessions import figures_of, reading_all
from gazelab.app.shell import render_page
from gazelab.session.info import Source
from gazelab.session.quality import judge
from gazelab.store.results import REPORT_FILE
from gazelab.study.status import STATES, sessions_in_use, study_status

blueprint = Blueprint("study", __name__)
_BESIDE_THE_REPORTS_POLICY = {
    # The policy within the file applies as well. These keep a study that someone else sent, and
    # whose report could say anything, from using the secret in its address.
    "Content-Security-Policy": "connect-src 'none'; frame-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "unsafe-none",
}


def job() -> AnalysisJob:
    found: AnalysisJob = current_app.extensions["analysis"]
    return found


@blueprint.get("/")
def page() -> str:
    return render_page("study.html", folder=current_study().folder.resolve())


@blueprint.get("/api/status")
def status() -> dict[str, Any]:
    study = current_study()
    with reading_all():
        found = study_status(study, lambda s, protocol: judge(s, protocol, *figures_of(s)))
    in_use = sessions_in_use(study)
    return {
        "sessions": [
            {
                **info.model_dump(include={"participant", "group", "source", "excluded"}),
                "state": "in use now" if info.participant in in_use else STATES[info.status],
                "excluded_trials": len(info.excluded_trials),
                **asdict(quality),
            }
            for info, quality in found.sessions
        ],
        "source": found.source,
        "groups": found.groups,
        "next_group": found.next_group,
        "coverage": [each._asdict() for each in found.coverage],
        "scenes": len({image.scene for _, image in found.viewers}),
        "without_areas": found.without_areas,
        "problems": found.problems,
        "notes": found.notes,
        "results": found.results,
    }


class _Analysis(BaseModel):
    gaze: Source | None = None


@blueprint.get("/api/analysis")
def progress() -> dict[str, Any]:
    return asdict(job().now)


@blueprint.post("/api/analysis")
def analyse() -> dict[str, Any]:
    idle_study("The analysis")
    job().start(asked(_Analysis).gaze)
    return progress()


@blueprint.post("/api/analysis/stop")
def stop() -> dict[str, Any]:
    job().stop()
    return progress()


@blueprint.get("/report")
def report() -> Response:
    path = current_study().results_folder / REPORT_FILE
    if path.is_symlink() or not path.is_file():
        raise NotFound("There is no report yet. Run the analysis on the Study page.")
    return Response(path.read_bytes(), headers=_BESIDE_THE_REPORTS_POLICY, mimetype="text/html")
