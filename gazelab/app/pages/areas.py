"""The Areas page."""

from flask import Blueprint

from gazelab.app.shell import render_page

blueprint = Blueprint("areas", __name__)


@blueprint.get("/areas")
def page() -> str:
    return render_page("areas.html")
