"""What all pages share: the tabs, the look, the scenes' images, and how an error is shown."""

from io import BytesIO
from pathlib import Path

from flask import Blueprint, Response, jsonify, render_template, request, send_file
from PIL import Image
from werkzeug.exceptions import HTTPException, NotFound

from gazelab import analysis
from gazelab.app.served import current_study, served
from gazelab.errors import GazelabError, explained

TABS = {"study": "Study", "areas": "Areas", "review": "Review"}
"""By the name of each page's blueprint, whose view `page` the tab leads to."""

_REPORT_FILES = Path(analysis.__path__[0]) / "report" / "web"

blueprint = Blueprint("shell", __name__)


def render_page(template: str, **context: object) -> str:
    """A page in the shell or, by way of `_error`, the mistakes that keep the study from opening."""
    return render_template(template, tabs=TABS, title=current_study().protocol.title, **context)


@blueprint.get("/report.css")
def look() -> Response:
    return send_file(_REPORT_FILES / "report.css")


@blueprint.get("/outlines.js")
def outlines() -> Response:
    return send_file(_REPORT_FILES / "outlines.js")


@blueprint.get("/api/image")
def image() -> Response:
    """A scene as the participants saw it: upright and in sRGB, whatever its file's format."""
    study = current_study()
    name, modality = request.args.get("scene", ""), request.args.get("modality")
    images = study.scenes[name].images if name in study.scenes else {}
    if (modality := modality or next(iter(images), "")) not in images:
        raise NotFound(f"The study has no {modality or 'such'} image of scene {name}.")
    picture = Image.fromarray(study.pixels(name, modality))
    if longest_px := request.args.get("longest_px", type=int):
        picture.thumbnail((max(longest_px, 1),) * 2)
    picture.save(content := BytesIO(), "JPEG", quality=95, subsampling=0)
    return Response(content.getvalue(), mimetype="image/jpeg")


@blueprint.app_errorhandler(GazelabError)
@blueprint.app_errorhandler(OSError)
@blueprint.app_errorhandler(HTTPException)
def _error(error: Exception) -> tuple[Response | str, int]:
    """What the commands would print. The status is 409 for whatever the library refuses."""
    message, status = explained(error), 409
    if isinstance(error, HTTPException):
        message, status = error.description or error.name, error.code or 500
    if status == 500:
        message = "gazelab met an unexpected error. The terminal that runs it has the details."
    if request.path.startswith("/api/"):
        return jsonify(error=message), status
    name = served().folder.resolve().name
    return render_template(
        "problem.html", tabs=TABS, title=name, lines=message.splitlines()
    ), status
